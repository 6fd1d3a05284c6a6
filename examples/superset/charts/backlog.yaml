slice_name: Backlog
viz_type: big_number_total
params: {viz_type: big_number_total, metric: total_backlog, y_axis_format: ',d', header_font_size: 0.6}
uuid: d88b90e1-7232-5d91-85fe-0be22b0e5e84
dataset_uuid: f37bf995-ffbc-59b3-86c1-d8280c261e7d
version: 1.0.0
