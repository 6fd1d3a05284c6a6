use super::{FALSE, SOURCE, TRUE};
use crate::session::Session;
use postgres::error::SqlState;

fn with_trigger(columns: &str, arguments: &str) -> Session {
    let mut session = Session::new();
    session.run(&format!(
        "CREATE TEMP TABLE t ({columns});
         CREATE TRIGGER flag BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION grounded.flag({arguments})"
    ));
    session
}

#[test]
fn it_writes_the_score_and_works_only_when_a_text_changes() {
    let mut session = with_trigger("s text, r varchar, score float8, note text", "'s', 'r', 'score', 'detector=fast'");
    session.run(&format!("INSERT INTO t VALUES ({SOURCE}, {TRUE}, 7), ({SOURCE}, {FALSE}, 0), (NULL, {TRUE}, 0)"));
    let agrees = "SELECT bool_and(score IS NOT DISTINCT FROM fedscore(s, r)) AND max(score) = 1 FROM t";
    session.run("SET grounded.detector = fast; UPDATE t SET score = 0");
    assert!(session.value::<bool>(agrees));
    session.run("SET grounded.engine_path = '/nonexistent'; UPDATE t SET note = 'seen', r = r || ''");
    session.error("UPDATE t SET r = r || ' Yes.'");
}

#[test]
fn it_rejects_a_row_and_names_the_claim_whatever_the_writer_sets() {
    let mut session = with_trigger("s text[], r text", "'s', 'r'");
    session.run("SET grounded.threshold = 0; SET grounded.model = 'missing'; SET grounded.claim_extractor = llm");
    session.run(&format!("INSERT INTO t VALUES (ARRAY[NULL, {SOURCE}], {TRUE}), (NULL, {FALSE})"));
    let error = session.error(&format!("INSERT INTO t VALUES (ARRAY[{SOURCE}], {TRUE} || ' The shop sells boats.')"));
    assert_eq!(*error.code(), SqlState::CHECK_VIOLATION);
    assert!(error.message().ends_with("unsupported: \"The shop sells boats.\""), "{error}");
    assert_eq!(session.value::<i64>("SELECT count(*) FROM t"), 2);
}

#[test]
fn it_takes_a_question_a_threshold_and_json() {
    let arguments = "'s', 'r', 'question=q', 'score=bad'";
    let insert = r#"INSERT INTO t VALUES ('{"capital": "Paris", "port": "Marseille"}', 'Paris', 'What is the capital?'),
                    ('{"capital": "Paris", "port": "Marseille"}', 'Marseille', 'What is the capital?')"#;
    for (more, expected) in [("", [false, true]), (", 'threshold = 1'", [true, true])] {
        let mut session = with_trigger("s jsonb, r text, q text, bad boolean", &format!("{arguments}{more}"));
        session.run(insert);
        assert_eq!(session.value::<Vec<bool>>("SELECT array_agg(bad) FROM t"), expected);
    }
}

#[test]
fn a_writer_who_may_not_read_the_response_is_not_shown_it() {
    let mut session = with_trigger("s text, r text", "'s', 'r', 'detector=fast'");
    session.new_role("grounded_blind");
    session.run(&format!(
        "INSERT INTO t VALUES ({SOURCE}, {TRUE}); GRANT UPDATE ON t TO grounded_blind; SET ROLE grounded_blind"
    ));
    let error = session.error("UPDATE t SET s = 'Nothing is known.'");
    assert!(*error.code() == SqlState::CHECK_VIOLATION && !error.message().contains("shop"), "{error}");
    session.run("RESET ROLE; DROP TABLE t");
}

#[test]
fn bad_arguments_are_named() {
    for (arguments, named) in [
        ("'s'", "needs a source column"),
        ("'s', 'missing'", "\"missing\""),
        ("'s', 'ctid'", "\"ctid\""),
        ("'g', 'r'", "generated"),
        ("'s', 'r', 'n'", "not float8"),
        ("'s', 'r', 'treshold=1'", "treshold"),
        ("'s', 'r', 'threshold=NaN'", "between 0 and 1"),
        ("'s', 'r', 'detector=best'", "\"best\""),
    ] {
        let mut session = with_trigger("s text, r text, n int, g text GENERATED ALWAYS AS (s) STORED", arguments);
        let error = session.error("INSERT INTO t VALUES ('a', 'b')");
        assert!(error.message().contains(named), "{error}");
    }
    let mut session = with_trigger("s text", "");
    session.run("CREATE TRIGGER late AFTER TRUNCATE ON t EXECUTE FUNCTION grounded.flag('s', 's')");
    assert!(session.error("TRUNCATE t").message().contains("BEFORE INSERT OR UPDATE"));
    assert!(session.error("SELECT grounded.flag()").message().contains("trigger"));
}
