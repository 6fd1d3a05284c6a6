//! Tables of every shape, and changes to them.

use super::{FALSE, SOURCE, TRUE, watched, with_answers};
use postgres::error::SqlState;

#[test]
fn any_primary_key_and_any_name_will_do() {
    let mut session = with_answers();
    session.run(
        "CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('o''k'); CREATE TYPE pair AS (a int, b text);
         CREATE DOMAIN code AS char(3) NOT NULL; CREATE SCHEMA \"A %s.b\"; SET DateStyle = 'SQL, DMY'; SET extra_float_digits = -5",
    );
    let table = r#""A %s.b"."It's a ""%I"" table""#;
    for (kind, value) in [
        ("uuid", "gen_random_uuid()"),
        ("text COLLATE \"C\"", r"'it''s %s \ 東'"),
        ("timestamptz", "'2020-02-03 04:05:06.789'"),
        ("float8", "0.1::float8 + 0.2"),
        ("bytea", r"'\x00ff'"),
        ("citext", "'Ab'"),
        ("mood", "'o''k'"),
        ("pair", "ROW(1, 'a,b')"),
        ("code", "'abc'"),
        ("int[]", "'{1,NULL}'"),
        ("jsonb", "'\"a\"'"),
    ] {
        session.run(&format!(
            r#"CREATE TABLE {table} (status int, "K%1$s" {kind}, "So'urce" jsonb, "Re""ply" varchar(99), PRIMARY KEY ("K%1$s", status));
               SELECT grounded.watch($${table}$$, 'So''urce', 'Re"ply');
               INSERT INTO {table} VALUES (1, {value}, jsonb_build_object('note', {SOURCE}), {FALSE})"#
        ));
        let view = r#""It's a ""%I"" table""#;
        assert!(session.drained(view).ends_with("true"), "{kind}");
        let joined = format!(
            r#"SELECT count(*) FROM {table} t JOIN grounded_checks.{view} c ON (c."K%1$s", c.key_status) = (t."K%1$s", t.status)"#
        );
        assert_eq!(
            (session.value::<i64>(&joined), session.value::<i64>("SELECT count(*) FROM grounded.flagged")),
            (1, 1)
        );
        session.run(&format!("DROP TABLE {table} CASCADE"));
    }
}

#[test]
fn partitions_may_come_and_go() {
    let mut session = with_answers();
    session.new_role("grounded_parts");
    session.run(&format!(
        "GRANT CREATE ON SCHEMA public TO grounded_parts; SET ROLE grounded_parts;
         CREATE TABLE log (id int PRIMARY KEY, source text DEFAULT {SOURCE}, response text) PARTITION BY RANGE (id);
         CREATE TABLE low PARTITION OF log FOR VALUES FROM (0) TO (10);
         SELECT grounded.watch('log', 'source', 'response');
         CREATE TABLE middle PARTITION OF log FOR VALUES FROM (10) TO (20);
         CREATE TABLE high (response text, gone int, source text, id int NOT NULL); ALTER TABLE high DROP gone;
         INSERT INTO log (id, response) VALUES (1, {TRUE}), (2, {FALSE}); INSERT INTO high VALUES ({FALSE}, {SOURCE}, 21)"
    ));
    let attach = "ALTER TABLE log ATTACH PARTITION high FOR VALUES FROM (20) TO (30)";
    for (change, expected) in [
        ("UPDATE log SET id = 12 WHERE id = 2", "1 false, 12 true"),
        (attach, "1 false, 12 true, 21 true"),
        (
            &format!("ALTER TABLE log DETACH PARTITION high; UPDATE high SET response = {TRUE}; {attach}"),
            "1 false, 12 true, 21 false",
        ),
        (&format!("UPDATE high SET response = {FALSE}; TRUNCATE low; DROP TABLE middle"), "21 true"),
    ] {
        session.run(change);
        assert_eq!(session.drained("log"), expected);
    }
    session.run("RESET ROLE");
    assert_eq!(session.stored("results"), 1);
    session.run("DROP OWNED BY grounded_parts CASCADE");
    assert_eq!(session.value::<i64>("SELECT count(*) FROM grounded_store.watches"), 0);
}

#[test]
fn renames_and_a_rebuilt_key_change_nothing() {
    let mut session = watched();
    session.run(&format!(
        "ALTER TABLE answers RENAME id TO n; ALTER TABLE answers RENAME response TO reply; ALTER TABLE answers DROP tenant;
         ALTER TABLE answers RENAME TO replies; CREATE SCHEMA moved; ALTER TABLE replies SET SCHEMA moved;
         INSERT INTO moved.replies (n, reply) VALUES (3, {FALSE})"
    ));
    session.run("ALTER TABLE moved.replies DROP CONSTRAINT answers_pkey");
    assert_eq!(session.texts("SELECT problem FROM grounded.queue_status"), ["its table has no primary key"]);
    session.run("ALTER TABLE moved.replies ADD PRIMARY KEY (n)");
    assert_eq!(session.drained("answers"), "1 false, 2 true, 3 true");
    assert_eq!(session.texts("SELECT DISTINCT relation FROM grounded.flagged"), ["moved.replies"]);
}

#[test]
fn every_way_of_ending_a_watch_leaves_nothing_behind() {
    let objects = "SELECT (SELECT count(*) FROM pg_class WHERE relname ~ '^w[0-9a-f]{12}' OR relnamespace = 'grounded_checks'::regnamespace)
                        + (SELECT count(*) FROM grounded_store.triggers) + (SELECT count(*) FROM grounded.queue_status)";
    for end in [
        "SELECT grounded.unwatch('answers'); INSERT INTO answers VALUES (3)",
        "SELECT grounded.unwatch('public.answers')",
        "SELECT grounded.unwatch('grounded_checks.answers')",
        "ALTER TABLE answers DROP response CASCADE; INSERT INTO answers VALUES (3); UPDATE answers SET source = ''",
        "ALTER TABLE answers DROP id CASCADE; DELETE FROM answers",
        "DROP TABLE answers CASCADE",
        "INSERT INTO answers VALUES (3) RETURNING grounded.unwatch('answers')",
    ] {
        let mut session = watched();
        // Results are data, so they do not go unasked.
        assert_eq!(*session.error("DROP TABLE answers").code(), SqlState::DEPENDENT_OBJECTS_STILL_EXIST);
        session.run(end);
        assert_eq!(session.value::<i64>(objects), 0, "{end}");
        session.run("DROP EXTENSION grounded");
    }
}

#[test]
fn what_cannot_be_watched_is_named() {
    let mut session = watched();
    session.run("CREATE TABLE keyless (LIKE answers); CREATE VIEW shown AS TABLE answers; CREATE TEMP TABLE brief (LIKE answers INCLUDING ALL)");
    for (arguments, named) in [
        ("'answers', 'source', 'response'", "already exists"),
        ("'answers', 'source', NULL", "response_column"),
        ("'answers', 'Source', 'response'", "\"Source\""),
        ("'keyless', 'source', 'response'", "no primary key"),
        ("'shown', 'source', 'response'", "not a table"),
        ("'brief', 'source', 'response'", "temporary"),
        ("'answers', 'source', 'response', time_column => 'tenant'", "timestamp"),
        ("'answers', 'source', 'response', threshold => 2", "between 0 and 1"),
        ("'answers', 'source', 'response', detector => 'best'", "\"best\""),
        ("'answers', 'id', 'response', source_table => 'keyless', name => 'b'", "source_text_column"),
        ("'answers', 'id', 'response', source_table => 'keyless', link_table => 'keyless'", "link_columns"),
    ] {
        let error = session.error(&format!("SELECT grounded.watch({arguments})"));
        assert!(error.message().contains(named), "{error}");
    }
    session.run("ALTER TABLE answers ADD derived text GENERATED ALWAYS AS (lower(tenant))");
    assert!(
        session
            .error("SELECT grounded.watch('answers', 'source', 'derived', name => 'b')")
            .message()
            .contains("virtual")
    );
    let error = session
        .error("SET grounded.model = 'missing'; SELECT grounded.watch('answers', 'source', 'response', name => 'b')");
    assert!(error.message().contains("not installed"));
    session.run("SELECT grounded.watch('answers', 'response', 'source', name => 'reversed')");
    assert!(session.error("SELECT grounded.unwatch('public.answers')").message().contains("several"));
    session.run("SELECT grounded.unwatch('answers')");
    assert_eq!(session.drained("reversed"), "1 false, 2 true");
}
