table_name: claim_audit
schema: grounded
main_dttm_col: occurred_at
columns:
- {column_name: watch, type: TEXT, verbose_name: Watch}
- {column_name: occurred_at, type: TIMESTAMP WITH TIME ZONE, is_dttm: true}
- {column_name: verdict, type: TEXT, verbose_name: Verdict}
metrics:
- {metric_name: claims, verbose_name: Claims, expression: count(*), d3format: ',d'}
uuid: efd5b2cc-087f-57f5-bc5f-f58956907e7c
database_uuid: f691cc48-7cac-566b-adaf-681605bc95ae
version: 1.0.0
