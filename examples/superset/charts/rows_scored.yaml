slice_name: Rows scored
viz_type: big_number_total
params: {viz_type: big_number_total, metric: rows_scored, y_axis_format: ',d', header_font_size: 0.6}
uuid: 267e5dc9-ad3e-56e3-ace6-a9b56cf95b3f
dataset_uuid: 52d57f49-c066-5fd4-a3c6-bb92c6c1d2d0
version: 1.0.0
