slice_name: Queue
viz_type: table
params:
  viz_type: table
  query_mode: raw
  all_columns: [watch, state, backlog, failed, rows_per_second, seconds_left, last_checked_at, problem]
  order_by_cols: ['["watch", true]']
  table_timestamp_format: '%Y-%m-%d %H:%M'
  show_cell_bars: false
  allow_render_html: false
  column_config:
    rows_per_second: {d3NumberFormat: ',.1f'}
    seconds_left: {d3NumberFormat: ',.0f'}
uuid: 047b233a-9a48-5fd1-9275-091c16de45ba
dataset_uuid: f37bf995-ffbc-59b3-86c1-d8280c261e7d
version: 1.0.0
