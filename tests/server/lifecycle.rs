use crate::{
    files::wait_until,
    session::{SLOW_QUERY, Session},
};
use postgres::error::SqlState;
use std::thread;

#[test]
fn a_killed_engine_costs_one_error_on_one_connection() {
    let (mut victim, mut bystander) = (Session::new(), Session::fast());
    victim.assert_works();
    bystander.run("BEGIN; CREATE TEMP TABLE kept AS SELECT 1 AS n");
    let (engine, other_engine) = (victim.engine(), bystander.engine());
    let error = thread::scope(|scope| {
        let query = scope.spawn(|| victim.error(SLOW_QUERY));
        engine.wait_until_busy();
        engine.kill();
        query.join().unwrap()
    });
    assert_eq!(*error.code(), SqlState::EXTERNAL_ROUTINE_EXCEPTION);
    assert!(error.message().contains("SIGKILL"), "{error}");
    assert!(!engine.exists());
    victim.assert_works();
    bystander.assert_works();
    assert_eq!(bystander.value::<i32>("SELECT n FROM kept"), 1);
    assert_eq!(bystander.engine(), other_engine);
}

#[test]
fn an_engine_killed_while_idle_costs_nothing() {
    let mut session = Session::fast();
    session.assert_works();
    let engine = session.engine();
    engine.kill();
    session.assert_works();
    assert!(!engine.exists());
}

#[test]
fn one_engine_serves_a_connection_through_errors_and_keeps_its_models() {
    let mut session = Session::fast();
    let engine = session.engine();
    session.assert_works();
    session.error("SELECT grounded.pull_model('no-such-model')");
    session.error("SELECT fedscore('a', repeat('b', 2000000))");
    assert_eq!(session.engine(), engine);
    assert_eq!(session.value::<String>("SELECT state FROM grounded.status() WHERE component = 'nli-small'"), "loaded");
}

#[test]
fn an_engine_shares_its_weights_and_holds_nothing_of_its_backend() {
    let mut session = Session::new();
    session.assert_works();
    let engine = session.engine();
    assert!(engine.kilobytes("status", "RssAnon:") < 500_000);
    assert_eq!(engine.proc("stat").split(' ').nth(4), Some(&*engine.0.to_string()), "its own process group");
    assert_eq!(std::fs::read_dir(format!("/proc/{}/fd", engine.0)).unwrap().count(), 3);
}

#[test]
fn an_engine_ends_with_its_connection() {
    let mut session = Session::fast();
    session.assert_works();
    let (backend, engine) = (session.backend(), session.engine());
    drop(session);
    wait_until("the backend ends", || !backend.exists());
    assert!(!engine.exists());
}

#[test]
fn a_busy_engine_ends_with_a_terminated_backend() {
    let mut session = Session::new();
    let (backend, engine) = (session.backend(), session.engine());
    let query = thread::spawn(move || session.client.batch_execute(SLOW_QUERY));
    engine.wait_until_busy();
    Session::new().run(&format!("SELECT pg_terminate_backend({})", backend.0));
    assert!(query.join().unwrap().is_err());
    wait_until("the backend ends", || !backend.exists());
    assert!(!engine.exists());
}
