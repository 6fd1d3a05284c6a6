//! ONNX Runtime: loading the library, and how sessions are set up.

use grounded_models::{Error, ErrorKind, Result};
use ort::{environment::Environment, logging::LogLevel, session::Session};
use std::{
    fmt::Display,
    path::{Path, PathBuf},
    sync::OnceLock,
    thread,
};

/// Past this, more threads gain little on sentence-sized inputs and starve other connections.
const MAX_DEFAULT_THREADS: usize = 8;

/// ONNX Runtime allows a process one environment, ever.
static ENVIRONMENT: OnceLock<Result<Environment>> = OnceLock::new();

pub struct Runtime {
    library: PathBuf,
    pub(crate) threads: usize,
}

impl Runtime {
    /// With `threads` 0, the count follows the cores.
    pub fn new(library: PathBuf, threads: usize) -> Self {
        let threads = match threads {
            0 => thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_DEFAULT_THREADS)),
            _ => threads,
        };
        Self { library, threads }
    }

    /// The device that sessions run on, or why there can be none.
    pub(crate) fn device(&self) -> Result<&'static str> {
        self.environment().map(|_| "cpu")
    }

    pub(crate) fn session(&self, graph: &Path) -> Result<Session> {
        let environment = self.environment()?;
        let open = || -> ort::Result<Session> {
            Session::builder(environment)?
                .with_intra_threads(self.threads)?
                // Packing would copy the mapped weights into each engine's private memory.
                .with_prepacking(false)?
                // Patterns are kept per input shape, and nearly every batch has a new one.
                .with_memory_pattern(false)?
                .with_config_entry("session.force_spinning_stop", "1")?
                .with_log_level(LogLevel::Error)?
                .commit_from_file(graph)
        };
        open().map_err(|cause| ErrorKind::ModelCorrupt.error(format!("ONNX Runtime refused the model: {cause}")))
    }

    fn environment(&self) -> Result<&'static Environment> {
        let unavailable = |cause: &dyn Display| {
            ErrorKind::Engine.error(format!("could not load ONNX Runtime: {cause}")).with_hint(
                "Set grounded.onnxruntime_path (on the command line, --onnxruntime) to libonnxruntime 1.24 or later.",
            )
        };
        let start = || {
            let builder = ort::init_from(&self.library).map_err(|cause| unavailable(&cause))?;
            builder.with_telemetry(false).build().map_err(|cause| unavailable(&cause))
        };
        ENVIRONMENT.get_or_init(start).as_ref().map_err(Error::clone)
    }
}
