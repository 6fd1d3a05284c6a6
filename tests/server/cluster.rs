//! A PostgreSQL cluster of a test's own, which it may restore into, copy or kill.

use crate::{files, session::Session};
use postgres::{Client, NoTls};
use std::{
    fs,
    os::unix::{fs::MetadataExt, process::CommandExt},
    path::Path,
    process::{Command, Output},
};
use tempfile::TempDir;

/// It listens only on a socket in its own folder, and stops when it is dropped.
pub struct Cluster(TempDir);

impl Cluster {
    pub fn empty() -> Self {
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        std::os::unix::fs::chown(folder.path(), Some(Self::account()), None).unwrap();
        Self(folder)
    }

    pub fn started(settings: &str) -> Self {
        let cluster = Self::empty();
        cluster.run("initdb", "--pgdata data --username postgres --encoding UTF8 --locale C --no-sync");
        cluster.start(settings);
        cluster
    }

    pub fn standby(&self) -> Self {
        let standby = Self::empty();
        standby.run(
            "pg_basebackup",
            &format!("{} --pgdata data --write-recovery-conf --checkpoint fast --no-sync", self.host()),
        );
        standby.start("");
        standby
    }

    /// That of the private server, as PostgreSQL does not run as root.
    fn account() -> u32 {
        fs::metadata(files::setting("PGHOST")).unwrap().uid()
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    /// The option that points a program at it, and not at the private server.
    pub fn host(&self) -> String {
        format!("--host {}", self.folder().display())
    }

    pub fn try_run(&self, program: &str, arguments: &str) -> Output {
        let mut command = Command::new(Path::new(&files::setting("PGBINDIR")).join(program));
        command.args(arguments.split(' ')).current_dir(self.folder()).uid(Self::account()).output().unwrap()
    }

    #[track_caller]
    pub fn run(&self, program: &str, arguments: &str) {
        let output = self.try_run(program, arguments);
        assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn start(&self, more: &str) {
        let settings: String =
            Session::new().value("SELECT pg_read_file(current_setting('data_directory') || '/../grounded.conf')");
        let settings =
            format!("{settings}\nunix_socket_directories = '{}'\nfsync = off\n{more}", self.folder().display());
        fs::write(self.folder().join("data/postgresql.conf"), settings).unwrap();
        self.run("pg_ctl", "start --wait --pgdata data --log log");
    }

    pub fn try_session(&self, database: &str) -> Result<Session, postgres::Error> {
        let client =
            Client::connect(&format!("host={} user=postgres dbname={database}", self.folder().display()), NoTls)?;
        Ok(Session { client })
    }

    pub fn session(&self, database: &str) -> Session {
        self.try_session(database).unwrap()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder().join("log")).unwrap()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.try_run("pg_ctl", "stop --wait --pgdata data --mode immediate");
    }
}
