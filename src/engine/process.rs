//! An engine process and the socket to it. Waiting on the socket lets interrupts in.

use crate::{pause, settings};
use grounded_models::{Error, ErrorKind, Result, wire::PROTOCOL};
use parking_lot::Mutex;
use pgrx::pg_sys;
use std::{
    io::{self, Read, Write},
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::{net::UnixStream, process::CommandExt},
    },
    path::PathBuf,
    process::{Child, Command, ExitStatus},
    thread,
    time::{Duration, Instant},
};

/// A killed engine may be stuck in a disk read. Cancel does not wait for that.
const REAP_PATIENCE: Duration = Duration::from_millis(50);
const EXIT_PATIENCE: Duration = Duration::from_secs(10);

/// Every child that is not reaped yet. An orphan's death can look like a crash to a postmaster that is PID 1.
static CHILDREN: Mutex<Vec<Child>> = Mutex::new(Vec::new());

/// The settings that an engine is started with.
#[derive(PartialEq)]
pub struct Launch {
    program: PathBuf,
    model_dir: PathBuf,
    onnxruntime: PathBuf,
    threads: i32,
}

impl Launch {
    pub fn from_settings() -> Self {
        Self {
            program: settings::engine_path(),
            model_dir: settings::store().root,
            onnxruntime: settings::onnxruntime_path(),
            threads: settings::THREADS.get(),
        }
    }
}

pub struct Process {
    pub launch: Launch,
    socket: UnixStream,
}

impl Process {
    pub fn start(launch: Launch) -> Result<Self> {
        stop(Duration::ZERO);
        let spawn = || {
            let (ours, theirs) = UnixStream::pair()?;
            ours.set_nonblocking(true)?;
            let child = Command::new(&launch.program)
                .args(["serve", "--protocol", &PROTOCOL.to_string(), "--threads", &launch.threads.to_string()])
                .arg("--model-dir")
                .arg(&launch.model_dir)
                .arg("--onnxruntime")
                .arg(&launch.onnxruntime)
                // On a busy server, a thread that waits for another must soon give up its core.
                .env("GOMP_SPINCOUNT", "3000")
                .stdin(OwnedFd::from(theirs.try_clone()?))
                .stdout(OwnedFd::from(theirs))
                // PostgreSQL sends cancel to the backend's whole process group.
                .process_group(0)
                .spawn()?;
            CHILDREN.lock().push(child);
            io::Result::Ok(ours)
        };
        match spawn() {
            Ok(socket) => Ok(Self { launch, socket }),
            Err(cause) => Err(ErrorKind::Engine
                .error(format!("could not start \"{}\": {cause}", launch.program.display()))
                .with_hint("Install grounded-engine there, or set grounded.engine_path.")),
        }
    }

    /// The error for an engine that stopped answering.
    pub fn lost(self, cause: &io::Error) -> Error {
        let how = stop(Duration::from_secs(1)).map_or_else(|| cause.to_string(), |status| status.to_string());
        ErrorKind::Engine
            .error(format!("grounded-engine stopped unexpectedly ({how})"))
            .with_hint("The next call starts a new engine. The server's log may tell the cause.")
    }

    fn when_ready<T>(
        &mut self,
        event: u32,
        mut attempt: impl FnMut(&mut UnixStream) -> io::Result<T>,
    ) -> io::Result<T> {
        loop {
            pause();
            match attempt(&mut self.socket) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                result => return result,
            }
            let events = (event | pg_sys::WL_LATCH_SET | pg_sys::WL_EXIT_ON_PM_DEATH) as i32;
            // SAFETY: this is the backend's own thread, `MyLatch` is its latch, and the socket is open.
            unsafe {
                pg_sys::WaitLatchOrSocket(
                    pg_sys::MyLatch,
                    events,
                    self.socket.as_raw_fd(),
                    -1,
                    pg_sys::PG_WAIT_EXTENSION,
                );
                pg_sys::ResetLatch(pg_sys::MyLatch);
            }
        }
    }
}

impl Read for Process {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.when_ready(pg_sys::WL_SOCKET_READABLE, |socket| socket.read(buffer))
    }
}

impl Write for Process {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.when_ready(pg_sys::WL_SOCKET_WRITEABLE, |socket| socket.write(buffer))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        stop(REAP_PATIENCE);
    }
}

pub fn stop_all() {
    stop(EXIT_PATIENCE);
}

/// Kills every child, and reaps those that die in time. Gives the newest one's status.
/// A backend has at most one live engine, so no other is hit.
fn stop(patience: Duration) -> Option<ExitStatus> {
    let (mut children, deadline) = (CHILDREN.lock(), Instant::now() + patience);
    let mut newest = None;
    children.retain_mut(|child| {
        let _ = child.kill();
        while matches!(child.try_wait(), Ok(None)) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
        let outcome = child.try_wait();
        newest = outcome.as_ref().ok().copied().flatten();
        matches!(outcome, Ok(None))
    });
    newest
}
