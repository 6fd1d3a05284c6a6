//! Results follow their rows.

use super::{DRAIN, FALSE, SOURCE, TRUE, watched, with_answers};
use crate::{files::wait_until, session::Session};
use postgres::fallible_iterator::FallibleIterator;
use std::thread;

#[test]
fn results_follow_inserts_updates_deletes_and_truncation() {
    let mut session = watched();
    assert_eq!(session.verdicts("answers"), "1 false, 2 true");
    session.run(&format!(
        "UPDATE answers SET tenant = 'a', response = response || ''; UPDATE answers SET response = {FALSE} WHERE id = 1;
         INSERT INTO answers (id, response) VALUES (3, NULL), (4, 'Das Geschäft öffnet jeden Morgen um neun Uhr.')"
    ));
    assert_eq!(session.verdicts("answers"), "1 pending, 2 true, 3 pending, 4 pending");
    assert_eq!(session.texts("SELECT state || ' ' || backlog FROM grounded.queue_status"), ["no worker 3"]);
    assert_eq!(session.drained("answers"), "1 true, 2 true, 3 unchecked, 4 unchecked");
    session.run("DELETE FROM answers WHERE id > 2; UPDATE answers SET id = 9 WHERE id = 2");
    assert_eq!((&*session.drained("answers"), session.stored("results")), ("1 true, 9 true", 2));
    session.run(&format!("TRUNCATE answers; INSERT INTO answers (id, response) VALUES (1, {TRUE})"));
    assert_eq!(session.verdicts("answers"), "1 pending");
    assert_eq!((&*session.drained("answers"), session.stored("results"), session.stored("queue")), ("1 false", 1, 0));
}

#[test]
fn it_sees_what_other_triggers_change_and_what_passed_a_disabled_one() {
    let mut session = watched();
    session.run(&format!(
        "CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.response := {FALSE}; RETURN NEW; END $$;
         CREATE TRIGGER spoil BEFORE UPDATE OF tenant ON answers FOR EACH ROW EXECUTE FUNCTION spoil();
         UPDATE answers SET tenant = 'a'"
    ));
    assert_eq!(session.drained("answers"), "1 true, 2 true");
    session.run(&format!("ALTER TABLE answers DISABLE TRIGGER ALL; UPDATE answers SET response = {TRUE}"));
    assert!(session.error(DRAIN).message().contains("disabled"));
    assert_eq!(session.texts("SELECT state FROM grounded.queue_status"), ["stopped"]);
    session.run("ALTER TABLE answers ENABLE TRIGGER ALL");
    assert_eq!(session.texts("SELECT state FROM grounded.queue_status"), ["no worker"]);
    session.run("SELECT grounded.process_batch()");
    assert_eq!(session.verdicts("answers"), "1 pending, 2 pending");
    assert_eq!(session.drained("answers"), "1 false, 2 false");
    session.run(&format!("SET session_replication_role = replica; UPDATE answers SET response = {FALSE} WHERE id = 1"));
    assert_eq!(session.drained("answers"), "1 true, 2 false");
    assert_eq!(session.texts("SELECT state FROM grounded.queue_status"), ["idle"]);
}

#[test]
fn a_row_that_changes_often_costs_one_check_and_holds_up_no_other() {
    let mut session = watched();
    (0..100).for_each(|n| session.run(&format!("UPDATE answers SET response = 'Boat {n} is red.' WHERE id = 1")));
    session.run(&format!("INSERT INTO answers (id, response) VALUES (3, {TRUE})"));
    assert_eq!(session.value::<i32>("SELECT grounded.process_batch()"), 2);
    assert_eq!(session.verdicts("answers"), "1 true, 2 true, 3 false");
}

#[test]
fn a_reference_is_compared_as_its_type_compares() {
    let mut session = with_answers();
    session.run(&format!(
        "CREATE EXTENSION citext; CREATE TABLE pages (id citext PRIMARY KEY, body text); INSERT INTO pages VALUES ('doc', {SOURCE});
         ALTER TABLE answers ADD page citext DEFAULT 'DOC' REFERENCES pages;
         SELECT grounded.watch('answers', 'page', 'response', source_table => 'pages', source_text_column => 'body')"
    ));
    assert_eq!(session.drained("answers"), "1 false, 2 true");
    session.run(&format!("UPDATE pages SET body = {FALSE}"));
    assert_eq!(session.drained("answers"), "1 true, 2 false");
}

#[test]
fn the_views_agree_with_the_functions_and_the_watch_keeps_its_settings() {
    let mut session = with_answers();
    session.run(
        "ALTER TABLE answers ADD question text, ADD asked date DEFAULT '2020-02-03';
         INSERT INTO answers (id, response, question, asked) VALUES (3, 'At six <i>sharp</i>', 'When does the shop open?', '2020-02-04');
         SELECT grounded.watch('answers', 'source', 'response', 'question', 'asked', threshold => 0.6);
         SET grounded.threshold = 0; SET grounded.detector = halldetect",
    );
    session.run(DRAIN);
    session.run("SET grounded.threshold = 0.6; SET grounded.detector = fast");
    assert_eq!(
        session.texts("SELECT concat_ws(' ', row_key, n, claim, verdict, support::real, evidence, model) FROM grounded.claim_audit"),
        session.texts("SELECT concat_ws(' ', id, n, claim, verdict, support::real, evidence, 'nli-small') FROM answers, check_claims(source, response, question)")
    );
    let flagged = session.texts("SELECT row_key || html FROM grounded.flagged");
    assert_eq!(
        flagged,
        session.texts("SELECT id || grounded.highlight(source, response, question) FROM answers WHERE id > 1")
    );
    assert!(flagged[1].contains("At six &lt;i&gt;sharp") && flagged[1].contains("opens at nine"), "{flagged:?}");
    assert_eq!(
        session.texts("SELECT concat_ws(' ', day, responses, flagged, rate) FROM grounded.daily_rates"),
        ["2020-02-03 2 1 0.5", "2020-02-04 1 1 1"]
    );
}

#[test]
fn claims_that_are_no_claims_are_refused() {
    let mut session = Session::new();
    for claims in ["'{}'", "'[1]'", r#"'[{"claim_start": -1}]'"#, "(repeat('[', 999) || repeat(']', 999))::jsonb"] {
        assert!(
            session
                .error(&format!("SELECT grounded.highlight_claims('a', {claims})"))
                .message()
                .contains("not an array of")
        );
    }
    assert!(
        session.error("SELECT grounded.highlight_claims(repeat('<', 2000000), '[]')").message().contains("too long")
    );
}

#[test]
fn a_flagged_row_is_announced_once_and_without_its_text() {
    let mut session = with_answers();
    session.run("LISTEN grounded_flagged; SELECT grounded.watch('answers', 'source', 'response')");
    session.run(DRAIN);
    session.run("VACUUM FULL answers");
    session.run(DRAIN);
    let id: String = session.value("SELECT result_id FROM grounded.flagged");
    let payloads: Vec<serde_json::Value> = session
        .client
        .notifications()
        .iter()
        .map(|note| Ok(serde_json::from_str(note.payload()).unwrap()))
        .collect()
        .unwrap();
    assert_eq!(payloads, [serde_json::json!({"watch": "answers", "result_id": id})]);
}

#[test]
fn a_slow_result_for_old_text_does_not_replace_a_newer_one() {
    let mut session = watched();
    session.run("UPDATE answers SET response = (SELECT string_agg('Boat ' || n || ' is red.', ' ') FROM generate_series(1, 200) n) WHERE id = 2");
    let mut slow = Session::in_database("grounded_watched");
    let engine = slow.engine();
    slow.run("SELECT fedscore('a', 'It rains.') FROM set_config('grounded.detector', 'fast', false)");
    thread::scope(|scope| {
        scope.spawn(|| slow.run("SELECT grounded.process_batch()"));
        engine.wait_until_busy();
        // Neither a write nor DDL waits for the model.
        session.run(&format!(
            "SET lock_timeout = 100; UPDATE answers SET response = {TRUE}; ALTER TABLE answers ADD more int"
        ));
        assert_eq!(session.value::<i32>("SELECT grounded.process_batch()"), 1);
    });
    let results = session.own_table("results");
    assert!(session.value::<bool>(&format!("SELECT fedscore < 1 FROM {results} WHERE k1 = 2")));
    assert_eq!(session.drained("answers"), "1 false, 2 false");
}

#[test]
fn a_row_that_keeps_failing_is_set_aside_but_not_for_a_fault_of_the_server() {
    let mut session = watched();
    session.run(&format!("INSERT INTO answers (id, response) VALUES (3, repeat('x', 2000000)), (4, {FALSE})"));
    for (setting, cause) in [("engine_path", "could not start"), ("model_dir", "not installed")] {
        session.run(&format!("SET grounded.{setting} = '/nonexistent'"));
        assert!(session.error(DRAIN).message().contains(cause));
        assert_eq!(
            session.texts("SELECT concat_ws(' ', state, backlog, failed) FROM grounded.queue_status"),
            ["stopped 2 0"]
        );
        session.run(&format!("RESET grounded.{setting}"));
    }
    assert_eq!(session.drained("answers"), "1 false, 2 true, 3 failed, 4 true");
    assert!(session.value::<String>("SELECT error FROM grounded_checks.answers WHERE id = 3").contains("too long"));
    assert_eq!(session.value::<i64>("SELECT grounded.rescore('answers')"), 1);
    session.run(&format!("UPDATE answers SET response = {TRUE} WHERE id = 3"));
    assert_eq!(session.drained("answers"), "1 false, 2 true, 3 false, 4 true");
    assert_eq!(session.value::<i64>("SELECT grounded.rescore('answers', failed_only => false)"), 4);
}

#[test]
fn a_source_in_another_table_is_followed_too() {
    for (reference, options, change) in [
        ("chunk", "", "UPDATE rag SET chunk = 2"),
        ("chunks", "", "UPDATE rag SET chunks = '{2}'"),
        ("id", ", source_key_column => 'answer'", "UPDATE chunks SET answer = NULL WHERE id = 1"),
        ("id", ", link_table => 'cited', link_columns => '{answer, chunk}'", "DELETE FROM cited WHERE chunk = 1"),
    ] {
        let mut session = with_answers();
        session.run(&format!(
            "CREATE TABLE chunks (id bigint PRIMARY KEY, body text, answer int); CREATE TABLE cited (answer int, chunk int);
             CREATE TABLE rag (id int PRIMARY KEY, chunk int, chunks int[], response text);
             INSERT INTO chunks VALUES (1, {SOURCE}, 7), (2, 'Tea is sold.', 7); INSERT INTO cited VALUES (7, 1), (7, 2);
             INSERT INTO rag VALUES (7, 1, '{{2, 1}}', {TRUE});
             SELECT grounded.watch('rag', '{reference}', 'response', source_table => 'chunks', source_text_column => 'body'{options})"
        ));
        assert_eq!(session.drained("rag"), "7 false");
        for (body, expected) in [(FALSE, "7 true"), (SOURCE, "7 false")] {
            session.run(&format!("UPDATE chunks SET body = {body} WHERE id = 1"));
            assert_eq!(session.drained("rag"), expected);
        }
        session.run(change);
        assert_eq!(session.drained("rag"), "7 true");
    }
}

#[test]
fn the_worker_starts_by_itself_embeds_too_and_leaves_when_idle() {
    let mut session = with_answers();
    session.run("SET grounded.worker = on; SELECT grounded.watch('answers', 'source', 'response')");
    wait_until("the rows are scored", || session.verdicts("answers") == "1 false, 2 true");
    let workers =
        "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'grounded worker' AND datname = current_database()";
    wait_until("it leaves", || session.value::<i64>(workers) == 0);
    session.run(&format!("INSERT INTO answers (id, response) VALUES (3, {FALSE})"));
    session.load("g", "Ada,knows,Bob\nBob,knows,Cy", "csv");
    session.run("SELECT grounded.embed_batch('g', 1)");
    wait_until("it catches up", || {
        session.verdicts("answers").ends_with("3 true") && session.value("SELECT coverage = 1 FROM grounded.graphs")
    });
}
