slice_name: Share flagged
viz_type: big_number_total
params: {viz_type: big_number_total, metric: share_flagged, y_axis_format: .1%, header_font_size: 0.6}
uuid: 98a3e34b-9663-5e3e-b00b-88f856968c2d
dataset_uuid: 52d57f49-c066-5fd4-a3c6-bb92c6c1d2d0
version: 1.0.0
