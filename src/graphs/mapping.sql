-- Describes the tables $1 for mapping, a row each. $2 lists the columns to map as values, or is NULL for all.
WITH mapped AS (
    SELECT c.oid, c.relname, n.nspname,
           CASE WHEN count(*) OVER (PARTITION BY c.relname) > 1 THEN n.nspname || '.' ELSE '' END || c.relname AS name,
           CASE WHEN c.relkind NOT IN ('r', 'p') THEN 'it is not a table'
                WHEN c.relrowsecurity THEN 'it has row security'
                WHEN c.relpersistence = 't' THEN 'it is temporary' END AS refusal,
           coalesce((SELECT conkey FROM pg_constraint WHERE conrelid = c.oid AND contype IN ('p', 'u')
                     ORDER BY contype, conname LIMIT 1), '{}') AS key
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.oid = ANY ($1::oid[])
), field AS (
    SELECT attrelid, attnum, attname, coalesce(nullif(t.typbasetype, 0), t.oid)::regtype AS type,
           array_position(m.key, attnum) AS key_place,
           ARRAY(SELECT listed FROM jsonb_array_elements_text($2::jsonb) listed
                 WHERE listed IN (attname, m.relname || '.' || attname, m.nspname || '.' || m.relname || '.' || attname)) AS listed_as
    FROM mapped m JOIN pg_attribute ON attrelid = m.oid JOIN pg_type t ON t.oid = atttypid
    WHERE attnum > 0 AND NOT attisdropped
), reference AS (
    SELECT conrelid, conkey, confrelid, confkey, conpfeqop, target.name,
           format('%I.%I', target.nspname, target.relname) AS target,
           'r' || k.oid AS alias,
           ARRAY(SELECT attname FROM field WHERE attrelid = conrelid AND attnum = ANY (conkey) ORDER BY attnum) AS columns,
           ARRAY(SELECT attname FROM field WHERE attrelid = confrelid AND key_place > 0 ORDER BY key_place) AS key
    FROM pg_constraint k JOIN mapped target ON target.oid = confrelid
    WHERE contype = 'f' AND conrelid = ANY ($1::oid[]) AND target.key <> '{}'
), value AS (
    SELECT * FROM field
    WHERE ($2 IS NULL AND type <> 'bytea'::regtype OR listed_as <> '{}')
      AND NOT EXISTS (SELECT FROM reference WHERE conrelid = attrelid AND attnum = ANY (conkey))
)
SELECT jsonb_build_object(
    'refusal', refusal,
    'listed', ARRAY(SELECT unnest(listed_as) FROM field WHERE attrelid = m.oid),
    'source', jsonb_build_object('schema', nspname, 'table', relname, 'columns', ARRAY(
        SELECT attname FROM field f
        WHERE attrelid = m.oid AND (
            key_place > 0
            OR EXISTS (SELECT FROM value v WHERE (v.attrelid, v.attnum) = (f.attrelid, f.attnum))
            OR EXISTS (SELECT FROM reference WHERE conrelid = m.oid AND attnum = ANY (conkey)
                                                OR confrelid = m.oid AND attnum = ANY (confkey))))),
    'table', jsonb_build_object(
        'name', name,
        'key', ARRAY(SELECT attname FROM field WHERE attrelid = m.oid AND key_place > 0 ORDER BY key_place),
        'columns', ARRAY(
            SELECT jsonb_build_object('name', attname, 'datatype', CASE
                WHEN type = ANY ('{int2,int4,int8}'::regtype[]) THEN 'integer'
                WHEN type = ANY ('{numeric,money}'::regtype[]) THEN 'decimal'
                WHEN type = ANY ('{float4,float8}'::regtype[]) THEN 'double'
                WHEN type = ANY ('{timestamp,timestamptz}'::regtype[]) THEN 'dateTime'
                WHEN type = 'date'::regtype THEN 'date'
                WHEN type = 'bool'::regtype THEN 'boolean'
                ELSE 'string' END)
            FROM value WHERE attrelid = m.oid ORDER BY attnum),
        'references', ARRAY(
            SELECT jsonb_build_object('columns', columns, 'table', r.name, 'key', r.key)
            FROM reference r WHERE conrelid = m.oid ORDER BY conkey, alias)),
    -- JSON spells dates and booleans as XML Schema does, whatever the settings.
    'query', format('SELECT %s FROM %I.%I t %s',
        (SELECT string_agg(format('to_jsonb(%s) #>> ''{}''', expression), ', ' ORDER BY part, place, alias, number) FROM (
            SELECT 1, '{}'::int2[], '', key_place, format('t.%I', attname) FROM field WHERE attrelid = m.oid AND key_place > 0
            UNION ALL
            SELECT 2, '{}', '', attnum, format('t.%I%s', attname, CASE WHEN type = 'money'::regtype THEN '::numeric' END)
            FROM value WHERE attrelid = m.oid
            UNION ALL
            SELECT 3, conkey, alias, number, format('%I.%I', alias, attname)
            FROM reference r, unnest(r.key) WITH ORDINALITY AS k (attname, number) WHERE conrelid = m.oid
        ) AS selected (part, place, alias, number, expression)),
        nspname, relname,
        (SELECT string_agg(format('LEFT JOIN %s %I ON %s', target, alias, (
            SELECT string_agg(format('%I.%I OPERATOR(%s.%s) t.%I',
                                     alias, other.attname, oprnamespace::regnamespace, oprname, own.attname), ' AND ')
            FROM unnest(r.conkey, r.confkey, r.conpfeqop) AS pair (own, other, equals)
            JOIN field own ON (own.attrelid, own.attnum) = (r.conrelid, pair.own)
            JOIN field other ON (other.attrelid, other.attnum) = (r.confrelid, pair.other)
            JOIN pg_operator ON pg_operator.oid = equals)), ' ')
         FROM reference r WHERE conrelid = m.oid)))
FROM mapped m ORDER BY name
