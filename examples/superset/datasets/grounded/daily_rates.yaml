table_name: daily_rates
schema: grounded
main_dttm_col: day
columns:
- {column_name: watch, type: TEXT, verbose_name: Watch}
- {column_name: day, type: DATE, is_dttm: true}
- {column_name: scored, type: BIGINT}
- {column_name: flagged, type: BIGINT}
metrics:
- {metric_name: rows_scored, verbose_name: Rows scored, expression: sum(scored), d3format: ',d'}
- {metric_name: share_flagged, verbose_name: Share flagged, expression: 'sum(flagged) / nullif(sum(scored), 0)', d3format: .1%}
uuid: 52d57f49-c066-5fd4-a3c6-bb92c6c1d2d0
database_uuid: f691cc48-7cac-566b-adaf-681605bc95ae
version: 1.0.0
