//! Writers, queue readers and the worker at once, with kills in between.

use super::{DRAIN, SOURCE};
use crate::{cluster::Cluster, files::wait_until, session::Pid};
use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::Duration,
};

/// Each text is new, and a result's claim tells which one it is for.
const RESPONSE: &str = "format('The shop opens at %s.', random(1, 1000000))";

#[test]
fn every_committed_row_ends_with_one_result_for_its_current_text() {
    let cluster =
        Cluster::started("shared_preload_libraries = grounded\ngrounded.detector = fast\ngrounded.engine = shared");
    cluster.session("postgres").run(&format!(
        "CREATE EXTENSION grounded CASCADE; CREATE TABLE answers (id int PRIMARY KEY, source text DEFAULT {SOURCE}, response text);
         SELECT grounded.watch('answers', 'source', 'response')"
    ));
    let upsert = format!(
        "INSERT INTO answers (id, response) VALUES (random(1, 40), {RESPONSE}) ON CONFLICT (id) DO UPDATE SET response = excluded.response"
    );
    let mixed = format!("BEGIN; {upsert}; ROLLBACK; DELETE FROM answers WHERE id = (SELECT random(1, 120)); {upsert}");
    let is_over = AtomicBool::new(false);
    let connected = || {
        let mut session = None;
        wait_until("the server is up", || {
            session = cluster.try_session("postgres").ok();
            session.is_some()
        });
        session.unwrap()
    };
    thread::scope(|scope| {
        for statement in [&upsert, &mixed, "CALL grounded.process_queue('0.2 s')"] {
            let (is_over, connected) = (&is_over, &connected);
            scope.spawn(move || {
                while !is_over.load(Relaxed) {
                    let mut session = connected();
                    while !is_over.load(Relaxed) && session.client.batch_execute(statement).is_ok() {
                        thread::sleep(Duration::from_millis(20));
                    }
                }
            });
        }
        let worker = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'grounded worker' LIMIT 1";
        let engine = "SELECT substr(detail, 5)::int FROM grounded.status() WHERE state = 'running'";
        let signal = |query: &str, signal| {
            wait_until("there is such a process", || {
                let row = connected().client.query_opt(query, &[]).ok().flatten();
                row.is_some_and(|row| Pid(row.get(0)).signal(signal))
            });
        };
        for round in 0..12 {
            thread::sleep(Duration::from_millis(500 + round * 379 % 700));
            match round % 4 {
                0 => signal(engine, libc::SIGKILL),
                1 => signal(worker, libc::SIGTERM),
                // This takes the whole server down.
                2 => signal(worker, libc::SIGKILL),
                _ => drop(cluster.try_run("pg_ctl", "restart --wait --pgdata data --log log --mode immediate")),
            }
        }
        is_over.store(true, Relaxed);
    });
    // Nothing but the launcher starts the worker now.
    connected().run(&format!("SET grounded.worker = off; UPDATE answers SET response = {RESPONSE} WHERE id % 2 = 0"));
    cluster.run("pg_ctl", "restart --wait --pgdata data --log log --mode immediate");
    let mut session = connected();
    wait_until("the queue is empty", || session.stored("queue") == 0);
    let right = "SELECT count(*) FROM answers a JOIN grounded_checks.answers c USING (id) WHERE claims -> 0 ->> 'claim' = a.response";
    let rows: i64 = session.value("SELECT count(*) FROM answers");
    assert_eq!((session.value::<i64>(right), session.stored("results")), (rows, rows));
    assert!(rows > 10);
    session.run(DRAIN);
}

#[test]
fn a_worker_does_not_haunt_a_dropped_database() {
    let cluster = Cluster::started("grounded.detector = fast");
    let mut admin = cluster.session("postgres");
    admin.run("CREATE DATABASE doomed");
    cluster.session("doomed").run(
        "CREATE EXTENSION grounded CASCADE;
         CREATE TABLE t AS SELECT n, 'Gate ' || n || ' is open.' AS text FROM generate_series(1, 100000) n;
         ALTER TABLE t ADD PRIMARY KEY (n); SELECT grounded.watch('t', 'text', 'text')",
    );
    wait_until("it runs", || {
        admin.value("SELECT EXISTS (SELECT FROM pg_stat_activity WHERE backend_type = 'grounded worker')")
    });
    admin.run("DROP DATABASE doomed WITH (FORCE)");
    thread::sleep(Duration::from_secs(7));
    assert_eq!(cluster.log().matches("does not exist").count(), 1, "{}", cluster.log());
}
