# The view escapes html, but question is plain text.
table_name: flagged
schema: grounded
main_dttm_col: occurred_at
columns:
- {column_name: watch, type: TEXT, verbose_name: Watch}
- {column_name: row_key, type: TEXT}
- {column_name: occurred_at, type: TIMESTAMP WITH TIME ZONE, is_dttm: true}
- {column_name: risk, type: DOUBLE PRECISION}
- {column_name: response_html, type: TEXT, verbose_name: Response, expression: html}
- {column_name: question_html, type: TEXT, verbose_name: Question, expression: '''<span>'' || replace(replace(question, ''&'', ''&amp;''),
    ''<'', ''&lt;'') || ''</span>'''}
metrics:
- {metric_name: max_risk, verbose_name: Risk, expression: max(risk), d3format: .2f}
- {metric_name: row_count, verbose_name: Rows, expression: count(*), d3format: ',d'}
- {metric_name: latest_key, verbose_name: Latest key, expression: '(array_agg(row_key ORDER BY occurred_at DESC NULLS LAST))[1]'}
uuid: 333dc776-e7ea-59c9-8f12-a6cd1d9894a9
database_uuid: f691cc48-7cac-566b-adaf-681605bc95ae
version: 1.0.0
