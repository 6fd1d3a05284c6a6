\echo Use "CREATE EXTENSION grounded" to load this file. \quit

DO $$
BEGIN
    IF pg_catalog.getdatabaseencoding() OPERATOR(pg_catalog.<>) 'UTF8' THEN
        RAISE EXCEPTION 'grounded needs a UTF8 database, and this one is %', pg_catalog.getdatabaseencoding()
            USING ERRCODE = 'feature_not_supported',
                  HINT = 'CREATE DATABASE name ENCODING ''UTF8'' TEMPLATE template0;';
    END IF;
    -- The extension itself may be installed in a schema of this name.
    IF pg_catalog.current_schema() OPERATOR(pg_catalog.<>) 'grounded' THEN
        CREATE SCHEMA grounded;
    END IF;
END
$$;

GRANT USAGE ON SCHEMA grounded TO PUBLIC;

-- Checking. These are not STRICT, as the question may be NULL. They are PARALLEL RESTRICTED
-- because the engine already uses the cores, and each parallel worker would start another.
-- A function's variants share one C function, which asks for the type of its source.

DO $$
DECLARE
    source_type pg_catalog.text;
    name pg_catalog.text;
    result pg_catalog.text;
    rows_estimate pg_catalog.text;
    description pg_catalog.text;
BEGIN
    FOR name, result, rows_estimate, description IN VALUES
        ('fedscore', 'float8', '',
         '1 if a claim of the response is not supported by the source, else 1 minus the geometric mean of the claims'' scores'),
        ('is_hallucinated', 'boolean', '',
         'whether a claim of the response is not supported by the source'),
        ('hallucination_risk', 'float8', '',
         '1 minus the support of the response''s weakest claim'),
        ('check_claims',
         'TABLE (n integer, claim text, claim_start integer, claim_end integer, verdict text, support float8,
                 evidence text, evidence_start integer, evidence_end integer, evidence_passage integer,
                 checked_as text, premise text)', 'ROWS 5',
         'each claim of the response, with its verdict and its evidence in the source')
    LOOP
        FOREACH source_type IN ARRAY ARRAY['text', 'text[]', 'jsonb'] LOOP
            EXECUTE pg_catalog.format(
                'CREATE FUNCTION %I(source %s, response text, question text DEFAULT NULL) RETURNS %s
                 LANGUAGE c STABLE PARALLEL RESTRICTED COST 1000000 %s AS %L, %L',
                name, source_type, result, rows_estimate, 'MODULE_PATHNAME', pg_catalog.concat(name, '_wrapper'));
            EXECUTE pg_catalog.format('COMMENT ON FUNCTION %I(%s, text, text) IS %L', name, source_type, description);
        END LOOP;
    END LOOP;
END
$$;

CREATE FUNCTION fedscore_batch(sources text[], responses text[], questions text[] DEFAULT NULL) RETURNS float8[]
LANGUAGE c STABLE PARALLEL RESTRICTED COST 1000000 AS 'MODULE_PATHNAME', 'fedscore_batch_wrapper';
COMMENT ON FUNCTION fedscore_batch(text[], text[], text[]) IS 'the fedscore of each row, batched across rows';

CREATE FUNCTION fedscore_batch(sources jsonb[], responses text[], questions text[] DEFAULT NULL) RETURNS float8[]
LANGUAGE c STABLE PARALLEL RESTRICTED COST 1000000 AS 'MODULE_PATHNAME', 'fedscore_batch_wrapper';
COMMENT ON FUNCTION fedscore_batch(jsonb[], text[], text[]) IS 'the fedscore of each row, batched across rows';

CREATE FUNCTION claims(response text, question text DEFAULT NULL) RETURNS SETOF text
LANGUAGE c STABLE PARALLEL RESTRICTED COST 1000 ROWS 5 AS 'MODULE_PATHNAME', 'claims_wrapper';
COMMENT ON FUNCTION claims(text, text) IS 'the claims of a response, in order and in its own words';

-- Models.

CREATE FUNCTION grounded.pull_model(name text, source text DEFAULT NULL, multilingual boolean DEFAULT false) RETURNS text
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'pull_model_wrapper';
COMMENT ON FUNCTION grounded.pull_model IS 'installs a model from huggingface.co or from files on the server';

CREATE FUNCTION grounded.drop_model(name text) RETURNS text
LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'drop_model_wrapper';
COMMENT ON FUNCTION grounded.drop_model IS 'deletes an installed model';

REVOKE ALL ON FUNCTION grounded.pull_model, grounded.drop_model FROM PUBLIC;

CREATE FUNCTION grounded.list_models()
RETURNS TABLE (name text, installed boolean, detector text, bytes bigint, repository text, revision text,
               multilingual boolean)
LANGUAGE c VOLATILE ROWS 5 AS 'MODULE_PATHNAME', 'list_models_wrapper';
COMMENT ON FUNCTION grounded.list_models IS 'the rows of grounded.models';

CREATE VIEW grounded.models AS SELECT * FROM grounded.list_models();
COMMENT ON VIEW grounded.models IS 'the models that are installed or can be pulled by name';
GRANT SELECT ON grounded.models TO PUBLIC;

CREATE FUNCTION grounded.status() RETURNS TABLE (component text, state text, detail text, fix text)
LANGUAGE c VOLATILE ROWS 5 AS 'MODULE_PATHNAME', 'status_wrapper';
COMMENT ON FUNCTION grounded.status IS 'this connection''s engine, device and models, and how to mend what is missing';
