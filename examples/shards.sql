-- A table over two shards that score their own rows, at the same time. See docs/scaling.md.
--
--     scripts/server psql -f examples/shards.sql
--
-- It replaces the databases grounded_coordinator, grounded_shard1 and grounded_shard2, all on one server unless
-- you add --set host1=... --set host2=... Run it as a superuser.

\if :{?host1} \else \set host1 :HOST \set host2 :HOST \endif
\set coordinator :HOST
SET client_min_messages = warning;
DROP DATABASE IF EXISTS grounded_coordinator WITH (FORCE);
CREATE DATABASE grounded_coordinator;

-- postgres_fdw sends a shard only IMMUTABLE functions, so the scores are columns of a view there.
SELECT $$
    SET client_min_messages = warning;
    CREATE EXTENSION grounded CASCADE;
    CREATE TABLE answers (id bigint PRIMARY KEY, source text, response text);
    CREATE VIEW scored_answers AS
        SELECT *, fedscore(source, response), hallucination_risk(source, response) AS risk FROM answers;
    SELECT grounded.watch('answers', 'source', 'response');
$$ AS shard \gset

\connect postgres - :host1
DROP DATABASE IF EXISTS grounded_shard1 WITH (FORCE);
CREATE DATABASE grounded_shard1;
\connect grounded_shard1
:shard

\connect postgres - :host2
DROP DATABASE IF EXISTS grounded_shard2 WITH (FORCE);
CREATE DATABASE grounded_shard2;
\connect grounded_shard2
:shard

-- The coordinator needs neither grounded nor a model.
\connect grounded_coordinator - :coordinator
CREATE EXTENSION postgres_fdw;
CREATE TABLE answers (id bigint, source text, response text) PARTITION BY HASH (id);
CREATE TABLE scored_answers (LIKE answers, fedscore float8, risk float8) PARTITION BY HASH (id);
CREATE TABLE answer_checks (id bigint, status text, hallucinated boolean, risk float8, claims jsonb) PARTITION BY HASH (id);

-- async_capable is what lets the shards work at once.
SELECT format('CREATE SERVER shard%1$s FOREIGN DATA WRAPPER postgres_fdw
               OPTIONS (host %2$L, port %3$L, dbname ''grounded_shard%1$s'', async_capable ''true'')', n, host, :'PORT'),
       format('CREATE USER MAPPING FOR CURRENT_USER SERVER shard%s OPTIONS (user %L)', n, current_user)
FROM unnest(ARRAY[:'host1', :'host2']) WITH ORDINALITY AS shards (host, n) \gexec

SELECT format('CREATE FOREIGN TABLE %1$s_%2$s PARTITION OF %1$s FOR VALUES WITH (MODULUS 2, REMAINDER %3$s)
               SERVER shard%2$s OPTIONS (schema_name %4$L, table_name %5$L)', parent, n, n - 1, remote_schema, remote_table)
FROM generate_series(1, 2) AS n,
     (VALUES ('answers', 'public', 'answers'), ('scored_answers', 'public', 'scored_answers'),
             ('answer_checks', 'grounded_checks', 'answers')) AS tables (parent, remote_schema, remote_table) \gexec

INSERT INTO answers
SELECT n, format('Gate %s opens at nine.', n), format('Gate %s opens at %s.', n, CASE n % 3 WHEN 0 THEN 'seven' ELSE 'nine' END)
FROM generate_series(1, 60) AS n;

EXPLAIN (COSTS OFF) SELECT id FROM scored_answers WHERE fedscore = 1;
SELECT count(*) AS flagged_now FROM scored_answers WHERE fedscore = 1;
-- Each shard's worker fills this in.
SELECT status, count(*) FROM answer_checks GROUP BY status;
