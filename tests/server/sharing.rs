//! Many connections on few engines, with the default settings.

use crate::{
    cancel::assert_times_out,
    cluster::Cluster,
    files::wait_until,
    session::{Pid, SLOW_QUERY, Session},
};
use itertools::Itertools;
use postgres::error::SqlState;
use std::{fs, os::unix::fs::PermissionsExt, thread};

/// With one slot, whatever the machine.
fn cluster() -> Cluster {
    let cluster = Cluster::started("grounded.max_engines = 1\ngrounded.cache_size = 0");
    cluster.session("postgres").run("CREATE EXTENSION grounded CASCADE");
    cluster
}

fn sharing(cluster: &Cluster) -> Session {
    let mut session = cluster.session("postgres");
    session.run("SET grounded.engine = shared");
    session
}

#[test]
fn fifty_connections_all_get_their_own_scores_from_two_engines() {
    let cluster = cluster();
    let score = |session: &mut Session, n: usize| {
        session.run("SET grounded.detector = fast");
        session.value::<f64>(&format!("SELECT fedscore('Gate {n} opens at nine.', 'Gate {n} opens at nine o''clock.')"))
    };
    let mut sessions = (0..50).map(|_| cluster.session("postgres")).collect_vec();
    let scores = thread::scope(|scope| {
        let threads =
            sessions.iter_mut().enumerate().map(|(n, session)| scope.spawn(move || score(session, n))).collect_vec();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect_vec()
    });
    assert_eq!(sessions.iter_mut().map(|session| session.engine().0).unique().count(), 2);
    for (n, together) in scores.into_iter().enumerate() {
        assert!(score(&mut sessions[0], n) == together && together < 1.0);
    }
}

#[test]
fn eight_connections_take_little_more_memory_than_one() {
    let (cluster, mut sessions) = (cluster(), Vec::new());
    let mut kilobytes_with = |count: usize| {
        sessions.resize_with(count, || cluster.session("postgres"));
        sessions.iter_mut().for_each(Session::assert_works);
        let processes = sessions.iter_mut().flat_map(|session| [session.backend().0, session.engine().0]).collect_vec();
        // Not PSS, which would depend on what else maps the weights.
        let sizes = |field| processes.iter().unique().map(move |&pid| Pid(pid).kilobytes("status", field));
        sizes("RssAnon:").sum::<u64>() + sizes("RssFile:").max().unwrap()
    };
    let (one, eight) = (kilobytes_with(1), kilobytes_with(8));
    assert!(2 * eight <= 3 * one, "{one} kB and {eight} kB");
}

#[test]
fn a_holder_of_a_row_lock_needs_nothing_from_whoever_waits_for_it() {
    let cluster = cluster();
    let (mut waiter, mut holder) = (cluster.session("postgres"), cluster.session("postgres"));
    holder.run("CREATE TABLE t AS SELECT 0 AS n");
    holder.run("BEGIN; UPDATE t SET n = 1");
    waiter.run("BEGIN");
    waiter.assert_works();
    thread::scope(|scope| {
        scope.spawn(|| waiter.run("UPDATE t SET n = n + 1; COMMIT"));
        wait_until("one waits for the row", || holder.value("SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted)"));
        holder.run("SET statement_timeout = '60s'");
        holder.assert_works();
        holder.run("COMMIT");
    });
    assert_eq!(holder.value::<i32>("SELECT n FROM t"), 2);
}

#[test]
fn an_idle_engine_exits_and_frees_its_slot() {
    let cluster = cluster();
    let [mut first, mut second, mut third] = [(); 3].map(|()| cluster.session("postgres"));
    let engines = [&mut first, &mut second].map(|session| {
        session.run("SET grounded.engine_idle_time = 1");
        session.assert_works();
        session.engine()
    });
    wait_until("both exit", || !engines.iter().any(|engine| engine.is_alive()));
    assert_eq!(third.value::<String>("SELECT state FROM grounded.status() WHERE component = 'sharing'"), "backend");
    first.assert_works();
    second.assert_works();
}

#[test]
fn the_shared_engine_is_private_outlives_its_starter_and_ends_with_the_server() {
    let cluster = cluster();
    let (mut starter, mut other) = (sharing(&cluster), sharing(&cluster));
    let (backend, engine) = (starter.backend(), starter.engine());
    drop(starter);
    wait_until("the starter ends", || !backend.exists());
    other.assert_works();
    assert_eq!(other.engine(), engine);
    let mode = fs::metadata(cluster.folder().join("data/pg_stat_tmp/grounded")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);
    let keeper = engine.proc("stat").split(' ').nth(3).map(|parent| Pid(parent.parse().unwrap())).unwrap();
    assert_eq!(keeper.proc("comm").trim(), "grounded-keeper");
    cluster.run("pg_ctl", "stop --wait --pgdata data --mode fast");
    wait_until("the engine ends", || !engine.is_alive() && !keeper.is_alive());
}

#[test]
fn a_long_job_does_not_hold_up_others_and_its_cancel_costs_them_nothing() {
    let cluster = cluster();
    let (mut slow, mut quick) = (sharing(&cluster), sharing(&cluster));
    let engine = quick.engine();
    slow.assert_works();
    let token = slow.client.cancel_token();
    thread::scope(|scope| {
        let query = scope.spawn(|| slow.error(SLOW_QUERY));
        engine.wait_until_busy();
        quick.assert_works();
        cluster.session("postgres").assert_works();
        token.cancel_query(postgres::NoTls).unwrap();
        assert_eq!(*query.join().unwrap().code(), SqlState::QUERY_CANCELED);
    });
    assert_times_out(&mut slow, "SELECT grounded.generate('Count to a thousand: 1, 2, 3,', 2000), pg_sleep(9)", 700);
    slow.assert_works();
    assert_eq!(quick.engine(), engine);
}

#[test]
fn a_killed_shared_engine_costs_only_the_running_call() {
    let cluster = cluster();
    let (mut victim, mut idle) = (sharing(&cluster), sharing(&cluster));
    idle.assert_works();
    let engine = idle.engine();
    thread::scope(|scope| {
        let query = scope.spawn(|| victim.client.batch_execute(&format!("SET statement_timeout = '5s'; {SLOW_QUERY}")));
        engine.wait_until_busy();
        engine.kill();
        assert!(query.join().unwrap().is_err());
    });
    idle.assert_works();
    victim.assert_works();
    assert_ne!(idle.engine(), engine);
}

#[test]
fn one_connection_cannot_tell_what_another_has_prompted() {
    let cluster = cluster();
    let reused = |session: &mut Session| {
        session.value::<i32>("SELECT reused_tokens FROM grounded.generate(repeat('tea ', 300), 1)")
    };
    let (mut first, mut second) = (sharing(&cluster), sharing(&cluster));
    assert_eq!([reused(&mut first), reused(&mut first), reused(&mut second)], [0, 256, 0]);
}

#[test]
fn a_repeated_query_needs_no_engine() {
    let mut session = Session::fast();
    session.run("SET grounded.cache_size = '1MB'");
    session.assert_works();
    session.run("SET grounded.engine_path = '/nonexistent'");
    session.assert_works();
    session.error("SELECT fedscore('The shop opens at nine.', 'The shop opens at six.')");
}

#[test]
fn cuda_never_falls_back_and_auto_says_why_it_did() {
    let mut session = Session::fast();
    if session.value("SELECT state = 'cuda' FROM grounded.status() WHERE component = 'device'") {
        return session.assert_works();
    }
    assert!(session.value::<bool>("SELECT detail <> '' FROM grounded.status() WHERE component = 'cuda'"));
    session.run("SET grounded.device = cuda");
    for query in ["SELECT fedscore('It rains.', 'It is wet.')", "SELECT grounded.generate('Hello')"] {
        assert!(session.error(query).message().starts_with("CUDA is not available"));
    }
    assert_eq!(session.value::<String>("SELECT state FROM grounded.status() WHERE component = 'engine'"), "failed");
}
