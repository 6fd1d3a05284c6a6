slice_name: Riskiest flagged rows
viz_type: table
params:
  viz_type: table
  query_mode: aggregate
  groupby: [watch, question_html, response_html]
  metrics: [max_risk, row_count, latest_key]
  timeseries_limit_metric: max_risk
  order_desc: true
  row_limit: 100
  allow_render_html: true
  show_cell_bars: false
  column_config:
    latest_key: {horizontalAlign: right, columnWidth: 90}
    question_html: {columnWidth: 220}
    watch: {columnWidth: 140}
uuid: 5dd875c7-ec50-5332-a6c7-278927252295
dataset_uuid: 333dc776-e7ea-59c9-8f12-a6cd1d9894a9
version: 1.0.0
