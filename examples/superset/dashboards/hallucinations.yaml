dashboard_title: Hallucinations
slug: grounded
published: true
css: |
  mark { background: #ffd9d6; color: #000; }
  td small { font-size: inherit; opacity: 0.65; }
position:
  DASHBOARD_VERSION_KEY: v2
  ROOT_ID:
    id: ROOT_ID
    type: ROOT
    children: [GRID_ID]
  GRID_ID:
    id: GRID_ID
    type: GRID
    children: [ROW-totals, ROW-trends, ROW-flagged, ROW-queue]
  ROW-totals:
    id: ROW-totals
    type: ROW
    children: [CHART-rows_scored, CHART-share_flagged, CHART-backlog]
    meta: {background: BACKGROUND_TRANSPARENT}
  CHART-rows_scored:
    id: CHART-rows_scored
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-totals]
    meta: {chartId: 1, uuid: 267e5dc9-ad3e-56e3-ace6-a9b56cf95b3f, width: 4, height: 16}
  CHART-share_flagged:
    id: CHART-share_flagged
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-totals]
    meta: {chartId: 2, uuid: 98a3e34b-9663-5e3e-b00b-88f856968c2d, width: 4, height: 16}
  CHART-backlog:
    id: CHART-backlog
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-totals]
    meta: {chartId: 3, uuid: d88b90e1-7232-5d91-85fe-0be22b0e5e84, width: 4, height: 16}
  ROW-trends:
    id: ROW-trends
    type: ROW
    children: [CHART-share_per_day, CHART-claims_by_verdict]
    meta: {background: BACKGROUND_TRANSPARENT}
  CHART-share_per_day:
    id: CHART-share_per_day
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-trends]
    meta: {chartId: 4, uuid: 3f2532d5-bf58-56f9-8e68-a39115138ed9, width: 8, height: 38}
  CHART-claims_by_verdict:
    id: CHART-claims_by_verdict
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-trends]
    meta: {chartId: 5, uuid: 00c82d98-4ac9-511d-b50d-2605b27d1ae2, width: 4, height: 38}
  ROW-flagged:
    id: ROW-flagged
    type: ROW
    children: [CHART-riskiest]
    meta: {background: BACKGROUND_TRANSPARENT}
  CHART-riskiest:
    id: CHART-riskiest
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-flagged]
    meta: {chartId: 6, uuid: 5dd875c7-ec50-5332-a6c7-278927252295, width: 12, height: 48}
  ROW-queue:
    id: ROW-queue
    type: ROW
    children: [CHART-queue]
    meta: {background: BACKGROUND_TRANSPARENT}
  CHART-queue:
    id: CHART-queue
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-queue]
    meta: {chartId: 7, uuid: 047b233a-9a48-5fd1-9275-091c16de45ba, width: 12, height: 22}
metadata:
  filter_bar_orientation: HORIZONTAL
  cross_filters_enabled: false
  label_colors: {supported: '#5ac189', unsupported: '#fcc700', contradicted: '#e04355'}
  native_filter_configuration:
  - id: NATIVE_FILTER-watch
    type: NATIVE_FILTER
    name: Watch
    filterType: filter_select
    targets:
    - datasetUuid: f37bf995-ffbc-59b3-86c1-d8280c261e7d
      column: {name: watch}
    controlValues: {multiSelect: true}
    defaultDataMask:
      filterState: {}
      extraFormData: {}
    cascadeParentIds: []
    scope:
      rootPath: [ROOT_ID]
      excluded: []
uuid: 4f2b9e4f-904b-583d-8510-1c26008c1ea6
version: 1.0.0
