slice_name: Claims by verdict
viz_type: pie
params:
  viz_type: pie
  groupby: [verdict]
  metric: claims
  donut: true
  innerRadius: 42
  outerRadius: 68
  show_legend: true
  show_labels: true
  label_type: value
  show_labels_threshold: 0
  number_format: ',d'
  sort_by_metric: true
uuid: 00c82d98-4ac9-511d-b50d-2605b27d1ae2
dataset_uuid: efd5b2cc-087f-57f5-bc5f-f58956907e7c
version: 1.0.0
