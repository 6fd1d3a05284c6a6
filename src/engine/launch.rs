//! What an engine is started with.

use crate::settings;
use grounded_models::{Error, ErrorKind, Result, launch, wire::PROTOCOL};
use std::{
    fs::{DirBuilder, File},
    hash::{DefaultHasher, Hash, Hasher},
    io,
    os::unix::{fs::DirBuilderExt, process::CommandExt},
    path::{Path, PathBuf},
    process::Command,
};

/// For the locks and the sockets of this server's engines. It is relative to the data directory, so that a socket's path
/// is short, and backups leave it out.
const FOLDER: &str = "pg_stat_tmp/grounded";

#[derive(PartialEq, Hash)]
pub struct Launch {
    program: PathBuf,
    model_dir: PathBuf,
    onnxruntime: PathBuf,
    threads: usize,
    device: &'static str,
    idle_seconds: i32,
}

impl Launch {
    pub fn from_settings() -> Self {
        Self {
            program: settings::engine_path(),
            model_dir: settings::store().root,
            onnxruntime: settings::onnxruntime_path(),
            threads: settings::THREADS.get() as usize,
            device: settings::device(),
            idle_seconds: settings::ENGINE_IDLE_TIME.get(),
        }
    }

    pub fn command(&self) -> Result<Command> {
        let mut command = Command::new(&self.program);
        command
            .args(["serve", "--protocol", &PROTOCOL.to_string(), "--threads", &self.threads.to_string()])
            .args(["--device", self.device, "--idle-seconds", &self.idle_seconds.to_string()])
            .args([Path::new("--folder"), folder()?, "--model-dir".as_ref(), &self.model_dir])
            .args([Path::new("--onnxruntime"), &self.onnxruntime])
            // On a busy server, a thread that waits for another must soon give up its core.
            .env("GOMP_SPINCOUNT", "3000")
            // PostgreSQL sends cancel to the backend's whole process group.
            .process_group(0);
        Ok(command)
    }

    /// The right to an engine of one's own, if one is left.
    pub fn free_slot(&self) -> Result<Option<File>> {
        let count = match settings::MAX_ENGINES.get() {
            0 => launch::turns(self.threads),
            given => given as usize,
        };
        launch::try_lock_any(folder()?, "slot", count)
    }

    /// That of the shared engine with these settings.
    pub fn socket(&self) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        (PROTOCOL, self).hash(&mut hasher);
        Path::new(FOLDER).join(format!("{:016x}.socket", hasher.finish()))
    }

    pub fn not_started(&self, cause: impl std::fmt::Display) -> Error {
        ErrorKind::Engine
            .error(format!("could not start \"{}\": {cause}", self.program.display()))
            .with_hint("Install grounded-engine there, or set grounded.engine_path.")
    }
}

/// Only the server's user may enter it.
fn folder() -> Result<&'static Path> {
    let made: io::Result<()> = DirBuilder::new().recursive(true).mode(0o700).create(FOLDER);
    made.map(|()| Path::new(FOLDER)).map_err(Error::file("create", FOLDER.as_ref()))
}
