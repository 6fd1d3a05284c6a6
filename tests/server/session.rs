//! Connections to the test database, and the processes behind them.

use crate::files;
use postgres::{Client, Config, NoTls, error::DbError, types::FromSqlOwned};
use std::{fs, sync::Once};

/// Keeps the large model busy for minutes.
pub const SLOW_QUERY: &str =
    "SELECT hallucination_risk('The shop opens at nine.', string_agg('Shop ' || n || ' opens at nine.', ' '))
                              FROM generate_series(1, 5000) n";

pub struct Session {
    pub client: Client,
}

impl Session {
    pub fn new() -> Self {
        static CREATED: Once = Once::new();
        CREATED.call_once(|| Self::in_new_database("grounded_test", "").run("CREATE EXTENSION grounded CASCADE"));
        Self::in_database("grounded_test")
    }

    pub fn fast() -> Self {
        let mut session = Self::new();
        session.run("SET grounded.detector = 'fast'");
        session
    }

    pub fn in_new_database(name: &str, options: &str) -> Self {
        let mut admin = Self::in_database("postgres");
        admin.run(&format!("DROP DATABASE IF EXISTS {name} WITH (FORCE)"));
        admin.run(&format!("CREATE DATABASE {name} TEMPLATE template0 {options}"));
        Self::in_database(name)
    }

    /// As in a user's server, the library is not preloaded. Every check reaches an engine of the session's own, and no
    /// worker acts unasked.
    pub fn in_database(name: &str) -> Self {
        let mut config: Config = files::setting("GROUNDED_URL").parse().unwrap();
        let options =
            "-c session_preload_libraries= -c grounded.cache_size=0 -c grounded.max_engines=16 -c grounded.worker=off";
        Self { client: config.dbname(name).options(options).connect(NoTls).unwrap() }
    }

    #[track_caller]
    pub fn run(&mut self, sql: &str) {
        self.client.batch_execute(sql).unwrap();
    }

    #[track_caller]
    pub fn value<T: FromSqlOwned>(&mut self, sql: &str) -> T {
        self.client.query_one(sql, &[]).unwrap().get(0)
    }

    /// The first column of each row, sorted.
    #[track_caller]
    pub fn texts(&mut self, sql: &str) -> Vec<String> {
        let mut texts: Vec<String> = self.client.query(sql, &[]).unwrap().iter().map(|row| row.get(0)).collect();
        texts.sort();
        texts
    }

    /// Replaces the graph.
    #[track_caller]
    pub fn load(&mut self, graph: &str, data: &str, format: &str) -> i64 {
        self.client.execute("SELECT grounded.drop_graph($1, if_exists => true)", &[&graph]).unwrap();
        self.client.query_one("SELECT grounded.load_graph($1, $2, $3)", &[&graph, &data, &format]).unwrap().get(0)
    }

    /// Each as "subject predicate object".
    #[track_caller]
    pub fn triples(&mut self, graph: &str) -> Vec<String> {
        self.texts(&format!(
            "SELECT concat_ws(' ', subject, predicate, object) FROM grounded.triples WHERE graph = '{graph}'"
        ))
    }

    /// Makes a role with no privileges.
    pub fn new_role(&mut self, name: &str) {
        self.run(&format!("DROP ROLE IF EXISTS {name}; CREATE ROLE {name}"));
    }

    #[track_caller]
    pub fn error(&mut self, sql: &str) -> DbError {
        self.client.batch_execute(sql).expect_err(sql).as_db_error().expect("an SQL error").clone()
    }

    #[track_caller]
    pub fn assert_works(&mut self) {
        assert!(self.value::<bool>("SELECT is_hallucinated('The shop opens at nine.', 'The shop opens at seven.')"));
    }

    pub fn backend(&mut self) -> Pid {
        Pid(self.value("SELECT pg_backend_pid()"))
    }

    /// Starts the engine if need be.
    pub fn engine(&mut self) -> Pid {
        Pid(self.value("SELECT substr(detail, 5)::int FROM grounded.status() WHERE component = 'engine'"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pid(pub i32);

impl Pid {
    pub fn proc(self, file: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{file}", self.0)).unwrap_or_default()
    }

    /// A zombie exists too.
    pub fn exists(self) -> bool {
        !self.proc("stat").is_empty()
    }

    pub fn wait_until_busy(self) {
        let ticks = || self.proc("stat").split(' ').nth(13).unwrap().parse::<u64>().unwrap();
        let before = ticks();
        files::wait_until("the engine works", || ticks() > before + 10);
    }

    pub fn is_alive(self) -> bool {
        self.proc("stat").split(' ').nth(2).is_some_and(|state| state != "Z")
    }

    pub fn kilobytes(self, file: &str, field: &str) -> u64 {
        self.proc(file)
            .lines()
            .find_map(|line| line.strip_prefix(field)?.trim_end_matches("kB").trim().parse().ok())
            .unwrap()
    }

    /// Tells whether it was still there.
    pub fn signal(self, signal: i32) -> bool {
        // SAFETY: `kill` has no preconditions, and the process is one that this test caused to start.
        unsafe { libc::kill(self.0, signal) == 0 }
    }

    pub fn kill(self) {
        assert!(self.signal(libc::SIGKILL));
    }
}
