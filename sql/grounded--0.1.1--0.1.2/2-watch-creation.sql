
-- Setting a watch. The library calls these as their owner, and names the role that asked.

CREATE TYPE grounded_store.watched_column AS (name text, type regtype, is_array boolean, value text);

-- Its value is given as the type under any domains. A type's owner chooses functions that others then run, such as its casts,
-- so it must be a superuser. An enum has no such function where it is only a key.
CREATE FUNCTION grounded_store.watched_column(caller oid, relation regclass, alias text, name text, is_key boolean DEFAULT false)
RETURNS grounded_store.watched_column LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    type pg_type;
BEGIN
    SELECT t.* INTO type FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
    WHERE attrelid = relation AND attname = name AND attnum > 0;
    IF NOT FOUND THEN
        RAISE 'column "%" of table % does not exist', name, relation USING ERRCODE = 'undefined_column';
    ELSIF NOT has_column_privilege(caller, relation, name, 'SELECT') THEN
        RAISE 'permission denied for column "%" of table %', name, relation USING ERRCODE = 'insufficient_privilege';
    END IF;
    WHILE type.typtype = 'd' LOOP
        SELECT * INTO type FROM pg_type WHERE oid = type.typbasetype;
    END LOOP;
    IF NOT (is_key AND type.typtype = 'e') AND NOT (SELECT rolsuper FROM pg_roles WHERE oid = type.typowner) THEN
        RAISE 'column "%" has type %, which cannot be watched', name, type.oid::regtype USING ERRCODE = 'datatype_mismatch',
            HINT = 'Let a superuser own the type.';
    END IF;
    RETURN ROW(name, type.oid::regtype, type.typcategory = 'A', format('%s.%I::%s', alias, name, format_type(type.oid, -1)));
END
$$;

CREATE FUNCTION grounded_store.primary_key(relation regclass) RETURNS text[] LANGUAGE sql STABLE
RETURN (SELECT array_agg(attname::text ORDER BY n)
        FROM pg_constraint CROSS JOIN unnest(conkey) WITH ORDINALITY AS key (number, n)
        JOIN pg_attribute ON attrelid = conrelid AND attnum = number WHERE conrelid = relation AND contype = 'p');

-- Locks a table that is to get triggers, and gives its name for a FROM clause.
CREATE FUNCTION grounded_store.watched_table(caller oid, relation regclass) RETURNS text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    class pg_class;
BEGIN
    SELECT * INTO class FROM pg_class WHERE oid = relation;
    IF NOT FOUND THEN
        RAISE 'table % does not exist', relation USING ERRCODE = 'undefined_table';
    ELSIF NOT (has_table_privilege(caller, relation, 'TRIGGER') AND has_schema_privilege(caller, class.relnamespace, 'USAGE')) THEN
        RAISE 'permission denied for table %', relation USING ERRCODE = 'insufficient_privilege',
            HINT = 'A watch takes TRIGGER on its tables, and SELECT on the columns that it reads.';
    ELSIF class.relkind NOT IN ('r', 'p') OR class.relpersistence = 't' THEN
        RAISE '% is not a table, or is a temporary one', relation USING ERRCODE = 'wrong_object_type';
    ELSIF class.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = relation) THEN
        RAISE 'table % has children by inheritance', relation USING ERRCODE = 'feature_not_supported',
            HINT = 'Watch each child.';
    END IF;
    EXECUTE format('LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE', relation);
    RETURN CASE class.relkind WHEN 'r' THEN 'ONLY ' ELSE '' END || relation;
END
$$;

-- The columns start with the keys.
CREATE FUNCTION grounded_store.create_queue(prefix text, queue text, relation regclass, keys text, key_count integer, columns text[])
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    listed text := (SELECT string_agg(quote_ident(name), ', ' ORDER BY n) FROM unnest(columns) WITH ORDINALITY AS c (name, n)
                    WHERE name IS NOT NULL AND n = array_position(columns, name));
    part text := prefix || '_' || queue;
    kind text;
    events text;
    virtual text := (SELECT min(attname) FROM pg_attribute WHERE attrelid = relation AND attname = ANY (columns) AND attgenerated = 'v');
BEGIN
    IF virtual IS NOT NULL THEN
        RAISE 'column "%" is virtual, so no trigger sees it change', virtual USING ERRCODE = 'feature_not_supported',
            HINT = 'Make it GENERATED ALWAYS AS (...) STORED.';
    END IF;
    EXECUTE format('CREATE TABLE grounded_store.%1$s USING heap AS SELECT %2$s WITH NO DATA;
                    ALTER TABLE grounded_store.%1$s REPLICA IDENTITY FULL', part, keys);
    FOR kind, events IN VALUES ('rows', 'INSERT OR DELETE OR UPDATE OF ' || listed), ('updates', 'UPDATE'), ('truncate', 'TRUNCATE') LOOP
        -- ALWAYS covers the rows that logical replication brings.
        EXECUTE format('
            CREATE TRIGGER grounded_%1$s_%2$s AFTER %3$s ON %4$s FOR EACH %5$s EXECUTE FUNCTION grounded_store.enqueue(%1$L, %6$s);
            ALTER TABLE %4$s ENABLE ALWAYS TRIGGER grounded_%1$s_%2$s',
            part, kind, events, relation, CASE kind WHEN 'truncate' THEN 'STATEMENT' ELSE 'ROW' END, key_count);
    END LOOP;
END
$$;

-- A condition that needs the privileges that a query of these columns does. A view alone would not ask for the schema's.
CREATE FUNCTION grounded_store.permission(relation regclass, alias text, columns text) RETURNS text LANGUAGE sql STABLE
RETURN format('NOT EXISTS (SELECT %3$s FROM %1$s %2$s LIMIT 0)
               AND (SELECT has_schema_privilege(relnamespace, ''USAGE'') FROM pg_class WHERE oid = %1$L::regclass)', relation, alias, columns);

-- The type's own operator if both sides have that type, as for citext.
CREATE FUNCTION grounded_store.equality(one regtype, other regtype) RETURNS text LANGUAGE sql STABLE
RETURN coalesce((
    SELECT format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname)
    FROM pg_type t JOIN pg_opclass ON opcintype = t.oid AND opcdefault JOIN pg_am am ON am.oid = opcmethod AND amname = 'btree'
    JOIN pg_amop ON (amopfamily, amoplefttype, amoprighttype, amopstrategy) = (opcfamily, opcintype, opcintype, 3)
    JOIN pg_operator o ON o.oid = amopopr WHERE t.oid = one AND other IN (t.oid, typarray)), '=');

-- For a source in another table: makes the queues of what changes there and the views of the rows that this concerns, and
-- gives the expression for a row's passages and the condition for reading them.
CREATE FUNCTION grounded_store.create_lookup(
    caller oid, prefix text, keys_from text, reference grounded_store.watched_column, source_table regclass, key_column text,
    text_column text, link_table regclass, link_columns text[], OUT passages text, OUT permitted text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    source text := grounded_store.watched_table(caller, source_table);
    source_key text[] := grounded_store.primary_key(source_table);
    key grounded_store.watched_column;
    passage grounded_store.watched_column := grounded_store.watched_column(caller, source_table, 's', text_column);
    link text := grounded_store.watched_table(caller, link_table);
    link_from grounded_store.watched_column := grounded_store.watched_column(caller, link_table, 'l', link_columns[1]);
    link_to grounded_store.watched_column := grounded_store.watched_column(caller, link_table, 'l', link_columns[2]);
    referred text := CASE WHEN reference.is_array THEN reference.value ELSE format('ARRAY[%s]', reference.value) END;
    changed text := format('SELECT k1 FROM grounded_store.%s_source', prefix);
    -- Of the queue's name, and then of the keys and tables, the reference, its operator, and what it must be among.
    concerned text := format('CREATE VIEW grounded_store.%s_by_%%s WITH (security_invoker) AS SELECT %%s WHERE ', prefix)
        || CASE WHEN reference.is_array THEN 'EXISTS (SELECT FROM unnest(%s) AS one WHERE one %s ANY (%s))' ELSE '%s %s ANY (%s)' END;
    ordering text;
    -- What compares the row's reference, and what compares the passage's key.
    first_equals text;
    equals text;
BEGIN
    IF text_column IS NULL OR key_column IS NULL AND cardinality(source_key) IS DISTINCT FROM 1 THEN
        RAISE 'a source_table needs a source_text_column, and a source_key_column unless its primary key is one column'
            USING ERRCODE = 'invalid_parameter_value';
    END IF;
    key := grounded_store.watched_column(caller, source_table, 's', coalesce(key_column, source_key[1]));
    first_equals := grounded_store.equality(coalesce(link_from.type, key.type), reference.type);
    equals := grounded_store.equality(key.type, coalesce(link_to.type, reference.type));
    SELECT string_agg((grounded_store.watched_column(caller, source_table, 's', name, true)).value, ', ')
    INTO ordering FROM unnest(coalesce(source_key, ARRAY[text_column])) AS name;
    permitted := grounded_store.permission(source_table, 's', concat_ws(', ', key.value, passage.value, ordering));
    PERFORM grounded_store.create_queue(prefix, 'source', source_table, format('%s AS k1 FROM %s s', key.value, source), 1,
                                        ARRAY[key.name, text_column]);
    IF link IS NOT NULL THEN
        PERFORM grounded_store.create_queue(prefix, 'link', link_table, format('%s AS k1 FROM %s l', link_from.value, link), 1, link_columns);
        EXECUTE format(concerned, 'link', keys_from, reference.value, first_equals, format('SELECT k1 FROM grounded_store.%s_link', prefix));
        changed := format('SELECT %s FROM %s l WHERE %s %s ANY (%s)', link_from.value, link, link_to.value, equals, changed);
        referred := format('ARRAY(SELECT %s FROM %s l WHERE %s %s ANY (%s))', link_to.value, link, link_from.value, first_equals, referred);
        permitted := permitted || ' AND ' || grounded_store.permission(link_table, 'l', link_from.value || ', ' || link_to.value);
    END IF;
    EXECUTE format(concerned, 'source', keys_from, reference.value, first_equals, changed);
    passages := format('CASE WHEN %s IS NOT NULL THEN ARRAY(SELECT %s::text FROM %s s WHERE %s %s ANY (%s) ORDER BY %s) END',
                       reference.value, passage.value, source, key.value, equals, referred, ordering);
END
$$;

-- The view that users read. Its owner's rights reach the results, but the inner view's tables are read with the caller's.
CREATE FUNCTION grounded_store.create_checks(name text, prefix text, key_names text[], has_lookup boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own_names text[] := '{row_key,occurred_at,question,response,status,fedscore,hallucinated,risk,claims,html,model,checked_at,error,result_id}';
    keys text := (SELECT string_agg(format('i.k%s AS %I', n, CASE WHEN key = ANY (own_names) THEN 'key_' ELSE '' END || key), ', ')
                  FROM unnest(key_names) WITH ORDINALITY AS k (key, n));
    -- Row-level security may hide passages from a reader of the row.
    claims text := CASE WHEN NOT has_lookup THEN 'r.claims' ELSE $sql$
        CASE WHEN r.claims = '[]' OR r.digest = i.digest THEN r.claims
        ELSE (SELECT jsonb_agg(claim - '{evidence,evidence_start,evidence_end,evidence_passage}'::text[])
              FROM jsonb_array_elements(r.claims) AS claim) END $sql$ END;
BEGIN
    EXECUTE format($sql$
        CREATE VIEW grounded_checks.%1$I WITH (security_barrier) AS
        SELECT %3$s, concat(%4$s) AS row_key, coalesce(i.occurred_at, r.first_checked_at, now()) AS occurred_at, i.question, i.response,
               CASE WHEN r.id IS NULL THEN 'pending' WHEN r.error IS NOT NULL THEN 'failed'
                    WHEN r.fedscore IS NULL THEN 'unchecked' ELSE 'scored' END AS status,
               r.fedscore, r.fedscore = 1 AS hallucinated, r.risk, %5$s AS claims,
               grounded.highlight_claims(i.response, %5$s) AS html, r.model, r.checked_at, r.error, r.id AS result_id
        FROM grounded_inputs.%2$s i LEFT JOIN (
            SELECT * FROM grounded_store.%2$s_results r
            WHERE NOT EXISTS (SELECT FROM grounded_store.%2$s_queue q WHERE q.is_change AND %6$s)
        ) r ON %7$s $sql$,
        name, prefix, keys,
        CASE cardinality(key_names) WHEN 1 THEN 'i.k1' ELSE format('ROW(%s)', grounded_store.for_keys(prefix, 'i.k%1$s')) END,
        claims, grounded_store.same_key(prefix, 'q', 'r'), grounded_store.same_key(prefix, 'r', 'i'));
END
$$;

CREATE FUNCTION grounded_store.create_watch(
    caller oid, relation regclass, source_column text, response_column text, question_column text, time_column text,
    source_table regclass, source_text_column text, source_key_column text, link_table regclass, link_columns text[],
    name text, detector text, model text, threshold float8, generator text) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
DECLARE
    prefix text := 'w' || right(gen_random_uuid()::text, 12);
    watched text := grounded_store.watched_table(caller, relation);
    key_names text[] := grounded_store.primary_key(relation);
    source grounded_store.watched_column := grounded_store.watched_column(caller, relation, 't', source_column);
    response grounded_store.watched_column := grounded_store.watched_column(caller, relation, 't', response_column);
    question grounded_store.watched_column := grounded_store.watched_column(caller, relation, 't', question_column);
    moment grounded_store.watched_column := grounded_store.watched_column(caller, relation, 't', time_column);
    keys text := (SELECT string_agg(format('%s AS k%s', (grounded_store.watched_column(caller, relation, 't', key, true)).value, n), ', ')
                  FROM unnest(key_names) WITH ORDINALITY AS k (key, n));
    key_list text := (SELECT string_agg('k' || n, ', ') FROM generate_subscripts(key_names, 1) AS n);
    passages text := format(CASE WHEN source.is_array THEN '%s::text[]' ELSE 'CASE WHEN %1$s IS NOT NULL THEN ARRAY[%1$s::text] END' END,
                            source.value);
    permitted text := 'true';
    part regclass;
BEGIN
    IF num_nulls(relation, source_column, response_column) > 0 THEN
        RAISE 'a watch needs a relation, a source_column and a response_column' USING ERRCODE = 'null_value_not_allowed';
    ELSIF key_names IS NULL THEN
        RAISE 'table % has no primary key', relation USING ERRCODE = 'object_not_in_prerequisite_state',
            HINT = 'Results are joined to their rows by it. The trigger grounded.flag needs none.';
    ELSIF moment.type NOT IN ('timestamptz'::regtype, 'timestamp'::regtype, 'date'::regtype) THEN
        RAISE 'column "%" has type %, not that of a date or a timestamp', time_column, moment.type USING ERRCODE = 'datatype_mismatch';
    ELSIF source_table IS NULL AND num_nonnulls(source_text_column, source_key_column, link_table) > 0 THEN
        RAISE 'a source in another table needs its source_table' USING ERRCODE = 'invalid_parameter_value';
    ELSIF num_nonnulls(link_table, link_columns[1], link_columns[2]) NOT IN (0, 3) OR cardinality(link_columns) <> 2 THEN
        RAISE 'a link_table goes with two link_columns' USING ERRCODE = 'invalid_parameter_value',
            HINT = 'The first matches source_column, and the second the source table''s key.';
    ELSIF octet_length(name) NOT BETWEEN 1 AND 63 THEN
        RAISE 'a watch''s name has 1 to 63 bytes' USING ERRCODE = 'invalid_name';
    END IF;
    name := coalesce(name, (SELECT relname FROM pg_class WHERE oid = relation));
    INSERT INTO grounded_store.watches (name, prefix, queues, detector, model, threshold, generator)
    VALUES (name, prefix, ('{queue,source,link}'::text[])[:1 + num_nonnulls(source_table, link_table)], detector, model, threshold, generator)
    ON CONFLICT ON CONSTRAINT watches_pkey DO NOTHING;
    IF NOT FOUND THEN
        RAISE 'watch "%" already exists', name USING ERRCODE = 'duplicate_object',
            HINT = 'Give this one another name, or end that one with grounded.unwatch.';
    END IF;

    -- A queued change hides the row's result. Any other entry waits behind those, and hides nothing.
    PERFORM grounded_store.create_queue(
        prefix, 'queue', relation, format('%s, true AS is_change, now() AS queued_at FROM %s t', keys, watched),
        cardinality(key_names), key_names || ARRAY[source_column, response_column, question_column]);
    EXECUTE format($sql$
        ALTER TABLE grounded_store.%1$s_queue ALTER is_change SET DEFAULT true, ALTER queued_at SET DEFAULT now();
        CREATE INDEX %1$s_queue_order ON grounded_store.%1$s_queue (is_change DESC, queued_at);
        CREATE INDEX %1$s_queue_key ON grounded_store.%1$s_queue (%4$s);
        CREATE TABLE grounded_store.%1$s_results USING heap AS
        SELECT %2$s, NULL::uuid AS id, NULL::bytea AS digest, NULL::float8 AS fedscore, NULL::float8 AS risk, NULL::jsonb AS claims,
               NULL::text AS model, NULL::text AS error, now() AS first_checked_at, now() AS checked_at FROM %3$s t WITH NO DATA;
        ALTER TABLE grounded_store.%1$s_results ADD CONSTRAINT %1$s_results_key PRIMARY KEY (%4$s);
        CREATE INDEX %1$s_results_id ON grounded_store.%1$s_results (id);
        CREATE VIEW grounded_store.%1$s_keys WITH (security_invoker) AS SELECT %2$s, t.tableoid AS part FROM %3$s t;
        CREATE TABLE grounded_store.%1$s_owner () $sql$, prefix, keys, watched, key_list);
    IF source_table IS NOT NULL THEN
        SELECT * INTO passages, permitted FROM grounded_store.create_lookup(
            caller, prefix, format('%s FROM %s t', keys, watched), source, source_table, source_key_column,
            source_text_column, link_table, link_columns);
    END IF;
    EXECUTE format($sql$
        CREATE VIEW grounded_inputs.%s WITH (security_invoker) AS
        SELECT *, sha256(convert_to(ROW(source, response, question)::text, 'UTF8')) AS digest
        FROM (SELECT %s, %s AS source, %s::text AS response, %s::text AS question, %s::timestamptz AS occurred_at
              FROM %s t WHERE %s AND %s) AS texts $sql$,
        prefix, keys, passages, response.value, coalesce(question.value, 'NULL'), coalesce(moment.value, 'NULL'), watched,
        grounded_store.permission(relation, 'own', ''), permitted);
    PERFORM grounded_store.create_checks(name, prefix, key_names, source_table IS NOT NULL);

    FOR part IN SELECT oid FROM pg_class WHERE starts_with(relname, prefix) OR oid = format('grounded_checks.%I', name)::regclass LOOP
        PERFORM grounded_store.revoke_all(part);
    END LOOP;
    EXECUTE format('GRANT SELECT ON grounded_checks.%1$I, grounded_inputs.%2$s TO PUBLIC;
                    ALTER TABLE grounded_store.%2$s_owner OWNER TO %3$s', name, prefix, caller::regrole);
    PERFORM grounded_store.follow_row_security();
    IF EXISTS (SELECT FROM pg_publication WHERE puballtables) THEN
        RAISE WARNING 'a publication FOR ALL TABLES now includes this watch''s own tables'
            USING HINT = 'A subscription stops at a table that it lacks. Publish your schemas instead.';
    END IF;
    RETURN format('grounded_checks.%I', name)::regclass;
END
$$;

-- The watch with this name, or the only one on the table with this name, if the caller may manage it.
CREATE FUNCTION grounded_store.owned_watch(caller oid, name text, relation oid) RETURNS grounded_store.watches
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    watch grounded_store.watches;
BEGIN
    SELECT w.* INTO STRICT watch
    FROM grounded_store.watches w JOIN grounded_store.watch_states s USING (prefix) LEFT JOIN pg_class c ON c.oid = s.relation
    WHERE (w.name = owned_watch.name OR owned_watch.relation IN (s.relation, to_regclass(format('grounded_checks.%I', w.name))))
        AND (pg_has_role(caller, s.owner, 'USAGE') OR pg_has_role(caller, c.relowner, 'USAGE') OR pg_has_role(caller, current_user, 'USAGE'))
    ORDER BY w.name = owned_watch.name DESC FETCH FIRST ROW WITH TIES;
    RETURN watch;
EXCEPTION
    WHEN no_data_found THEN
        RAISE 'watch "%" does not exist, or is not yours', name USING ERRCODE = 'undefined_object',
            HINT = 'grounded.watches lists the watches.';
    WHEN too_many_rows THEN
        RAISE 'table % has several watches', name USING ERRCODE = 'ambiguous_parameter', HINT = 'Give the name of one.';
END
$$;
