table_name: queue_status
schema: grounded
columns:
- {column_name: watch, type: TEXT, verbose_name: Watch}
- {column_name: state, type: TEXT, verbose_name: State}
- {column_name: backlog, type: BIGINT, verbose_name: Backlog}
- {column_name: failed, type: BIGINT, verbose_name: Failed}
- {column_name: rows_per_second, type: DOUBLE PRECISION, verbose_name: Rows per second}
- {column_name: seconds_left, type: DOUBLE PRECISION, verbose_name: Seconds left}
- {column_name: last_checked_at, type: TIMESTAMP WITH TIME ZONE, is_dttm: true, verbose_name: Last scored}
- {column_name: problem, type: TEXT, verbose_name: Problem}
metrics:
- {metric_name: total_backlog, verbose_name: Backlog, expression: sum(backlog), d3format: ',d'}
uuid: f37bf995-ffbc-59b3-86c1-d8280c261e7d
database_uuid: f691cc48-7cac-566b-adaf-681605bc95ae
version: 1.0.0
