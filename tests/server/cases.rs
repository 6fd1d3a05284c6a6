//! Responses whose verdict is known, under default settings.

use crate::{files, session::Session};
use serde_json::Value;

fn assert_all_right(cases: &[Value]) {
    let mut session = Session::new();
    let mut is_wrong = |case: &&Value| {
        let [source, response, question] = ["source", "response", "question"].map(|field| case[field].as_str());
        let row =
            session.client.query_one("SELECT is_hallucinated($1::text, $2, $3)", &[&source, &response, &question]);
        row.unwrap().get::<_, Option<bool>>(0) != case["hallucinated"].as_bool()
    };
    let wrong: Vec<&Value> = cases.iter().filter(&mut is_wrong).map(|case| &case["id"]).collect();
    assert!(!cases.is_empty() && wrong.is_empty(), "wrong: {wrong:?}");
}

#[test]
fn the_shared_cases_are_right() {
    if let Some(cases) = files::shared_rows("cases/detection.jsonl") {
        assert_all_right(&cases);
    }
}

#[test]
fn our_own_cases_are_right() {
    assert_all_right(&files::rows(&files::repository().join("tests/cases.jsonl")));
}

#[test]
fn evidence_is_found_anywhere_in_five_megabytes() {
    let mut session = Session::new();
    session.run(
        "CREATE TEMP TABLE large AS
         SELECT string_agg(CASE n WHEN 77777 THEN 'Tenants pay a deposit of €1,250.'
                                  ELSE 'Notice ' || n || ': the lift on floor ' || n % 9 || ' was found in order.' END, ' ') AS source
         FROM generate_series(1, 110000) n",
    );
    assert!(session.value::<i32>("SELECT length(source) FROM large") > 5 << 20);
    let verdicts: Vec<String> = session.value(
        "SELECT array_agg(verdict || ' ' || substr(source, evidence_start, evidence_end - evidence_start + 1) ORDER BY n)
         FROM large, check_claims(source, 'The deposit is 1250 euros. The deposit is 2000 euros.')",
    );
    assert_eq!(
        verdicts,
        ["supported Tenants pay a deposit of €1,250.", "contradicted Tenants pay a deposit of €1,250."]
    );
}
