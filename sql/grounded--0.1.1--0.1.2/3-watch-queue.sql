
-- Draining the queues. Any number of connections may do so at once: each locks the entries that it takes, and writes a
-- result only under the watch's lock, after seeing that the row's text is still what it scored.

CREATE FUNCTION grounded_store.select_as(role oid, query text) RETURNS text[]
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'select_as_wrapper';

CREATE FUNCTION grounded_store.check_rows(inputs text[], detector text, model text, threshold float8, generator text) RETURNS jsonb
LANGUAGE c AS 'MODULE_PATHNAME', 'check_rows_wrapper';

-- Queues the rows that no trigger told of, and those whose passages changed. Tells whether it did, and so holds locks on the
-- user's tables.
CREATE FUNCTION grounded_store.catch_up(watch grounded_store.watches, has_entries boolean) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    now_marks text[] := grounded_store.marks(watch.prefix);
    changed oid[];
    concerns_all boolean;
    keys text := grounded_store.for_keys(watch.prefix, 'k.k%1$s');
    queue text;
    count bigint;
BEGIN
    IF now_marks <> watch.marks THEN
        UPDATE grounded_store.watches SET marks = now_marks WHERE prefix = watch.prefix AND marks = watch.marks;
        IF FOUND THEN
            changed := ARRAY(SELECT split_part(mark, ':', 1) FROM (SELECT unnest(now_marks) EXCEPT SELECT unnest(watch.marks)) AS new (mark));
            -- A partition that is gone may have held passages too.
            concerns_all := cardinality(watch.queues) > 1 AND (NOT now_marks @> watch.marks OR EXISTS (
                SELECT FROM grounded_store.triggers t WHERE prefix = watch.prefix AND t.queue <> 'queue' AND relation = ANY (changed)));
            EXECUTE format('
                DELETE FROM grounded_store.%1$s_results r WHERE NOT EXISTS (SELECT FROM grounded_store.%1$s_keys k WHERE %3$s);
                INSERT INTO grounded_store.%1$s_queue
                SELECT %2$s, r.id IS NOT NULL FROM grounded_store.%1$s_keys k LEFT JOIN grounded_store.%1$s_results r ON %3$s
                WHERE (part = ANY (%5$L) OR %6$L)
                    AND (r.id IS NULL OR r.digest IS DISTINCT FROM (SELECT digest FROM grounded_inputs.%1$s i WHERE %4$s LIMIT 1))',
                watch.prefix, keys, grounded_store.same_key(watch.prefix, 'k', 'r'), grounded_store.same_key(watch.prefix, 'k', 'i'),
                changed, concerns_all);
        END IF;
        RETURN true;
    END IF;
    FOREACH queue IN ARRAY watch.queues[2:] LOOP
        EXECUTE format('SELECT count(*) FROM (SELECT FROM grounded_store.%s_%s LIMIT 1)', watch.prefix, queue) INTO count;
        -- Passages that never stop changing must leave time for scoring.
        CONTINUE WHEN count = 0 OR has_entries AND random() < 0.5;
        EXECUTE format('
            WITH seen AS (DELETE FROM grounded_store.%1$s_%2$s)
            INSERT INTO grounded_store.%1$s_queue SELECT %3$s, true FROM grounded_store.%1$s_by_%2$s k', watch.prefix, queue, keys);
        RETURN true;
    END LOOP;
    RETURN false;
END
$$;

-- A row's digest, its texts as JSON, and an error, as the watch's owner reads them; all NULL if it sees no such row.
-- The read is rolled back, so that no lock on the user's table lasts while the model works.
CREATE FUNCTION grounded_store.read_row(owner oid, prefix text, condition text, OUT digest bytea, OUT texts text, OUT error text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    query text := format('SELECT digest, json_build_array(source, response, question) FROM grounded_inputs.%s i, %s', prefix, condition);
    fields text[];
BEGIN
    fields := grounded_store.select_as(owner, query || ' LIMIT 2');
    IF cardinality(fields) > 2 THEN
        RAISE 'several rows have this key';
    END IF;
    digest := fields[1];
    texts := fields[2];
    RAISE SQLSTATE 'GR000';
EXCEPTION
    WHEN SQLSTATE 'GR000' THEN NULL;
    WHEN lock_not_available OR deadlock_detected THEN RAISE;
    WHEN OTHERS THEN
        error := sqlerrm;
        -- If this fails too, the row is not to blame.
        PERFORM grounded_store.select_as(owner, query || ' LIMIT 0');
END
$$;

-- An outcome for each row. One that keeps failing, while a harmless row passes, gets its error as its outcome.
CREATE FUNCTION grounded_store.outcomes(watch grounded_store.watches, inputs text[], tries integer DEFAULT 4) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN grounded_store.check_rows(inputs, watch.detector, watch.model, watch.threshold, watch.generator);
EXCEPTION
    WHEN object_not_in_prerequisite_state OR data_corrupted OR out_of_memory THEN RAISE;
    WHEN OTHERS THEN
        IF cardinality(inputs) > 1 THEN
            RETURN (SELECT jsonb_agg(grounded_store.outcomes(watch, ARRAY[input]) -> 0) FROM unnest(inputs) AS input);
        ELSIF tries > 1 THEN
            RETURN grounded_store.outcomes(watch, inputs, tries - 1);
        END IF;
        -- The random word keeps it out of the cache.
        PERFORM grounded_store.check_rows(ARRAY[json_build_array(ARRAY['It rains in ' || gen_random_uuid()], 'It rains.', NULL)::text],
                                          watch.detector, watch.model, watch.threshold, watch.generator);
        RETURN jsonb_build_array(jsonb_build_object('error', sqlerrm));
END
$$;

CREATE TYPE grounded_store.entry AS (place tid, condition text, digest bytea, error text, outcome integer);

CREATE FUNCTION grounded_store.store_outcome(watch grounded_store.watches, entry grounded_store.entry, outcome jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stored uuid;
BEGIN
    EXECUTE format($sql$
        INSERT INTO grounded_store.%1$s_results AS r
        SELECT %2$s, gen_random_uuid(), $2, o.fedscore, o.risk, o.claims, $3, o.error, now(), now()
        FROM grounded_store.%1$s_queue q, jsonb_to_record($4) AS o (fedscore float8, risk float8, claims jsonb, error text)
        WHERE q.ctid = $1
        ON CONFLICT ON CONSTRAINT %1$s_results_key DO UPDATE SET (id, digest, fedscore, risk, claims, model, error, checked_at)
            = (excluded.id, $2, excluded.fedscore, excluded.risk, excluded.claims, $3, excluded.error, now())
        WHERE (r.digest = $2) IS NOT TRUE RETURNING id $sql$, watch.prefix, grounded_store.for_keys(watch.prefix, 'q.k%1$s'))
    INTO stored USING entry.place, entry.digest, watch.model, outcome;
    -- Any role may listen, so the payload holds nothing of the row.
    IF stored IS NOT NULL AND outcome -> 'fedscore' = '1' THEN
        PERFORM pg_notify('grounded_flagged', json_build_object('watch', watch.name, 'result_id', stored)::text);
    END IF;
END
$$;

-- Locks the next entries and reads their rows, until enough of those need the model.
CREATE FUNCTION grounded_store.take_batch(watch grounded_store.watches, owner oid, OUT entries grounded_store.entry[], OUT inputs text[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    is_input text := grounded_store.same_key(watch.prefix, 'i', 'q');
    drop_repeats text := format('
        DELETE FROM grounded_store.%1$s_queue WHERE ctid = ANY (ARRAY(
            SELECT other.ctid FROM grounded_store.%1$s_queue q, grounded_store.%1$s_queue other
            WHERE q.ctid = $1 AND other.ctid <> $1 AND %2$s FOR UPDATE OF other SKIP LOCKED))',
        watch.prefix, grounded_store.same_key(watch.prefix, 'other', 'q'));
    queue refcursor;
    queued record;
    current record;
    entry grounded_store.entry;
    bytes bigint := 0;
BEGIN
    entries := '{}';
    inputs := '{}';
    OPEN queue NO SCROLL FOR EXECUTE format('
        SELECT ctid, concat_ws('', '', %2$s) AS key, (SELECT digest FROM grounded_store.%1$s_results r WHERE %3$s) AS digest
        FROM grounded_store.%1$s_queue q ORDER BY is_change DESC, queued_at LIMIT 256 FOR UPDATE SKIP LOCKED',
        watch.prefix, grounded_store.for_keys(watch.prefix, 'format(''%%L::%%s AS k%1$s'', k%1$s, %2$L)'),
        grounded_store.same_key(watch.prefix, 'r', 'q'));
    WHILE cardinality(inputs) < watch.batch_size AND bytes < 16 << 20 LOOP
        FETCH queue INTO queued;
        EXIT WHEN NOT FOUND;
        -- The row is read after this, so it stands for them all.
        EXECUTE drop_repeats USING queued.ctid;
        entry := ROW(queued.ctid, format('(SELECT %s) q WHERE %s', queued.key, is_input), NULL, NULL, NULL);
        current := grounded_store.read_row(owner, watch.prefix, entry.condition);
        entry.digest := current.digest;
        entry.error := current.error;
        IF current.texts IS NOT NULL AND current.digest IS DISTINCT FROM queued.digest THEN
            entry.outcome := cardinality(inputs);
            inputs := inputs || current.texts;
            bytes := bytes + octet_length(current.texts);
        END IF;
        entries := entries || entry;
    END LOOP;
    CLOSE queue;
END
$$;

-- Tells how many entries it took.
CREATE FUNCTION grounded_store.score_batch(watch grounded_store.watches, owner oid) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    started timestamptz := clock_timestamp();
    batch record := grounded_store.take_batch(watch, owner);
    scored integer := cardinality(batch.inputs);
    of_entry text := format('grounded_store.%s_queue q WHERE q.ctid = $1', watch.prefix);
    is_result text := grounded_store.same_key(watch.prefix, 'r', 'q');
    is_input text := grounded_store.same_key(watch.prefix, 'i', 'q');
    entry grounded_store.entry;
    outcomes jsonb;
    is_done boolean;
    is_hidden boolean;
BEGIN
    IF cardinality(batch.entries) = 0 THEN
        RETURN 0;
    ELSIF scored > 0 THEN
        outcomes := grounded_store.outcomes(watch, batch.inputs);
    END IF;
    -- This takes the watch's lock. Batches are sized to last about two seconds.
    UPDATE grounded_store.watches SET error = NULL, batch_size = CASE scored WHEN 0 THEN batch_size
        ELSE greatest(1, least(64, 2 * scored + 2, 2 * scored / (extract(epoch FROM clock_timestamp() - started) + 0.001))) END
    WHERE prefix = watch.prefix;
    FOREACH entry IN ARRAY batch.entries LOOP
        is_done := (grounded_store.read_row(owner, watch.prefix, entry.condition)).digest IS NOT DISTINCT FROM entry.digest;
        IF is_done AND entry.outcome IS NOT NULL THEN
            PERFORM grounded_store.store_outcome(watch, entry, outcomes -> entry.outcome);
        ELSIF is_done AND entry.digest IS NOT NULL THEN
            -- The result was for this text, but another batch may have replaced it since.
            EXECUTE format('SELECT EXISTS (SELECT FROM grounded_store.%s_results r, %s AND %s AND digest = $2)', watch.prefix, of_entry, is_result)
            INTO is_done USING entry.place, entry.digest;
        ELSIF is_done THEN
            EXECUTE format('DELETE FROM grounded_store.%1$s_results r USING %2$s AND %3$s;
                            SELECT EXISTS (SELECT FROM grounded_store.%1$s_keys i, %2$s AND %4$s)', watch.prefix, of_entry, is_result, is_input)
            INTO is_hidden USING entry.place;
            IF is_hidden THEN
                PERFORM grounded_store.store_outcome(watch, entry, jsonb_build_object('error',
                    coalesce(entry.error, format('role %s, who set the watch, may not see this row', owner::regrole))));
            END IF;
        END IF;
        -- A row that changed meanwhile goes to the back, so that one which never rests holds up no other.
        EXECUTE CASE WHEN is_done THEN 'DELETE FROM ' || of_entry
                ELSE format('UPDATE grounded_store.%s_queue SET is_change = true, queued_at = clock_timestamp() WHERE ctid = $1', watch.prefix) END
        USING entry.place;
    END LOOP;
    RETURN cardinality(batch.entries);
END
$$;

-- One batch of one of the caller's watches. Gives the number of entries taken, 0 if others have all that are left or a lock
-- is in the way, and NULL if nothing is left that can be done. It yields to any lock, so it is never part of a deadlock.
-- The other settings make a key's text read back as the same key.
CREATE FUNCTION grounded_store.process_batch(caller oid) RETURNS integer LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET lock_timeout = 200 SET jit = off SET row_security = on
SET DateStyle = 'ISO' SET IntervalStyle = 'postgres' SET extra_float_digits = 1 AS $$
DECLARE
    watch grounded_store.watches;
    mine record;
    taken integer;
    is_waiting boolean := false;
    has_entries boolean;
BEGIN
    FOR mine IN
        SELECT * FROM grounded_store.watch_states WHERE problem IS NULL AND pg_has_role(caller, owner, 'USAGE') ORDER BY random()
    LOOP
        BEGIN
            EXECUTE format('LOCK TABLE grounded_store.%s_owner IN ACCESS SHARE MODE', mine.prefix);
            SELECT * INTO watch FROM grounded_store.watches WHERE prefix = mine.prefix;
            EXECUTE format('SELECT EXISTS (SELECT FROM grounded_store.%s_queue)', watch.prefix) INTO has_entries;
            IF grounded_store.catch_up(watch, has_entries) THEN
                RETURN 0;
            END IF;
            taken := grounded_store.score_batch(watch, mine.owner);
            IF taken > 0 THEN
                RETURN taken;
            END IF;
            is_waiting := is_waiting OR has_entries;
            UPDATE grounded_store.watches SET error = NULL WHERE prefix = mine.prefix AND error IS NOT NULL AND NOT has_entries;
        EXCEPTION
            WHEN lock_not_available OR deadlock_detected THEN is_waiting := true;
            WHEN OTHERS THEN
                UPDATE grounded_store.watches SET error = sqlerrm WHERE prefix = (
                    SELECT prefix FROM grounded_store.watches WHERE prefix = mine.prefix AND error IS DISTINCT FROM sqlerrm
                    FOR UPDATE SKIP LOCKED);
        END;
    END LOOP;
    RETURN CASE WHEN is_waiting THEN 0 END;
END
$$;

CREATE FUNCTION grounded_store.retry(watch grounded_store.watches, failed_only boolean) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    count bigint;
BEGIN
    PERFORM FROM grounded_store.watches WHERE prefix = watch.prefix FOR UPDATE;
    EXECUTE format('WITH again AS (UPDATE grounded_store.%1$s_results SET digest = NULL WHERE error IS NOT NULL OR NOT $1 RETURNING *)
                    INSERT INTO grounded_store.%1$s_queue SELECT %2$s, error IS NOT NULL FROM again',
                   watch.prefix, grounded_store.for_keys(watch.prefix, 'k%1$s')) USING failed_only;
    GET DIAGNOSTICS count = ROW_COUNT;
    RETURN count;
END
$$;

-- Some of the entities that wait in a graph which has been embedded, and is not being restored. Tells whether there were any.
CREATE FUNCTION grounded_store.embed_some() RETURNS boolean LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET lock_timeout = 200 SET grounded.embedding_model = '' AS $$
DECLARE
    graph record;
    waits boolean;
BEGIN
    FOR graph IN
        SELECT name, prefix FROM grounded_store.catalogue
        WHERE to_regclass(format('grounded_store.%I', prefix || '_vectors_hnsw')) IS NOT NULL
            AND to_regclass(format('grounded_store.%I', prefix || '_vectors_entity')) IS NOT NULL ORDER BY random()
    LOOP
        BEGIN
            EXECUTE format('SELECT EXISTS (SELECT FROM grounded_store.%I)', graph.prefix || '_pending') INTO waits;
            IF waits AND grounded.embed_batch(graph.name, 64) > 0 THEN
                RETURN true;
            END IF;
        EXCEPTION
            WHEN lock_not_available THEN NULL;
            WHEN OTHERS THEN RAISE LOG 'could not embed graph "%": %', graph.name, sqlerrm;
        END;
    END LOOP;
    RETURN false;
END
$$;

-- Whoever adds a partition runs the first, and whoever reads queue_status the second. Neither can name them, for lack
-- of USAGE on the schema.
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA grounded_store FROM PUBLIC;
GRANT EXECUTE ON FUNCTION grounded_store.enqueue, grounded_store.is_behind TO PUBLIC;
