use crate::session::{SLOW_QUERY, Session};
use postgres::{NoTls, error::SqlState};
use std::{
    thread,
    time::{Duration, Instant},
};

const PATIENCE: Duration = Duration::from_millis(250);

#[track_caller]
pub fn assert_times_out(session: &mut Session, query: &str, milliseconds: u64) {
    session.run(&format!("SET statement_timeout = {milliseconds}"));
    let started = Instant::now();
    let error = session.error(query);
    let late = started.elapsed().saturating_sub(Duration::from_millis(milliseconds));
    assert_eq!(*error.code(), SqlState::QUERY_CANCELED, "{error}");
    assert!(late < PATIENCE, "{late:?} late after {milliseconds} ms of {query}");
    session.run("RESET statement_timeout");
}

#[test]
fn a_timeout_ends_engine_start_model_load_and_inference() {
    let mut session = Session::new();
    for milliseconds in [5, 30, 100, 250, 500, 2500] {
        assert_times_out(&mut session, SLOW_QUERY, milliseconds);
    }
    session.assert_works();
}

#[test]
fn a_timeout_ends_the_reading_of_a_large_source() {
    let mut session = Session::new();
    for source in [
        "string_agg('Item ' || n || ' is on shelf ' || md5(n::text) || '.', ' ')",
        "string_agg(md5(n::text), ' ')",
        "string_agg('| ' || n || ' | ' || md5(n::text) || ' |', E'\\n')",
        "json_agg(json_build_object('id', n, 'hash', md5(n::text)))::text",
    ] {
        session.run(&format!("CREATE TEMP TABLE large AS SELECT {source} AS source FROM generate_series(1, 250000) n"));
        for milliseconds in [50, 200, 500] {
            assert_times_out(
                &mut session,
                "SELECT hallucination_risk(source, repeat('Item 7 is on a shelf. ', 9000)) FROM large",
                milliseconds,
            );
        }
        session.run("DROP TABLE large");
    }
}

#[test]
fn a_cancel_request_ends_inference_and_its_engine() {
    let mut session = Session::new();
    session.assert_works();
    let (engine, token) = (session.engine(), session.client.cancel_token());
    thread::scope(|scope| {
        let query = scope.spawn(|| session.error(SLOW_QUERY));
        engine.wait_until_busy();
        let started = Instant::now();
        token.cancel_query(NoTls).unwrap();
        assert_eq!(*query.join().unwrap().code(), SqlState::QUERY_CANCELED);
        assert!(started.elapsed() < PATIENCE, "{:?}", started.elapsed());
    });
    session.assert_works();
    assert!(!engine.exists());
}
