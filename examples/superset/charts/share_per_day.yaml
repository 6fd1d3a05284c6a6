slice_name: Share flagged per day
viz_type: echarts_timeseries_line
params:
  viz_type: echarts_timeseries_line
  x_axis: day
  time_grain_sqla: P1D
  metrics: [share_flagged]
  groupby: [watch]
  y_axis_format: .0%
  x_axis_time_format: '%b %d'
  markerEnabled: true
  markerSize: 5
  show_legend: true
  rich_tooltip: true
  row_limit: 10000
uuid: 3f2532d5-bf58-56f9-8e68-a39115138ed9
dataset_uuid: 52d57f49-c066-5fd4-a3c6-bb92c6c1d2d0
version: 1.0.0
