//! The socket to an engine: this backend's own, or the shared one. Waiting on it lets interrupts in.

use super::{children, launch::Launch};
use crate::{pause, pg};
use grounded_models::{Error, ErrorKind, Result};
use pgrx::pg_sys;
use std::{
    fs::File,
    io::{self, Read, Write},
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::net::UnixStream,
    },
    process::Stdio,
    time::{Duration, Instant},
};

/// A killed engine may be stuck in a disk read. Cancel does not wait for that.
const REAP_PATIENCE: Duration = Duration::from_millis(50);
const START_PATIENCE: Duration = Duration::from_secs(30);
const POLL_PERIOD: Duration = Duration::from_millis(2);

/// Dropping it cancels what the engine is doing for it.
pub struct Link {
    pub launch: Launch,
    pub is_shared: bool,
    socket: UnixStream,
}

impl Link {
    /// The engine holds the slot for as long as it lives, as its standard output.
    pub fn own(launch: Launch, slot: Option<File>) -> Result<Self> {
        let mut command = launch.command()?;
        let spawn = || {
            let (ours, theirs) = UnixStream::pair()?;
            ours.set_nonblocking(true)?;
            children::spawn(command.stdin(OwnedFd::from(theirs)).stdout(slot.map_or(Stdio::null(), Stdio::from)))?;
            io::Result::Ok(ours)
        };
        Ok(Self { socket: spawn().map_err(|cause| launch.not_started(cause))?, is_shared: false, launch })
    }

    /// Starts it if nobody has. Of several that start at once, one stays.
    pub fn shared(launch: Launch) -> Result<Self> {
        let (path, started) = (launch.socket(), Instant::now());
        loop {
            match UnixStream::connect(&path).and_then(|socket| socket.set_nonblocking(true).map(|()| socket)) {
                Ok(socket) => return Ok(Self { socket, is_shared: true, launch }),
                Err(cause) if started.elapsed() > START_PATIENCE => return Err(launch.not_started(cause)),
                Err(_) => {}
            }
            let mut command = launch.command()?;
            command.arg("--listen").arg(&path).args(["--server", &std::os::unix::process::parent_id().to_string()]);
            let spawned = children::spawn(command.stdin(Stdio::null()).stdout(Stdio::null()));
            spawned.map_err(|cause| launch.not_started(cause))?;
            let status = loop {
                pg::nap(POLL_PERIOD);
                if let Some(status) = children::outcome() {
                    break status;
                }
            };
            if !status.success() {
                return Err(launch.not_started(status));
            }
        }
    }

    /// The error for an engine that stopped answering.
    pub fn lost(self, cause: &io::Error) -> Error {
        let status = children::stop(Duration::from_secs(1)).filter(|_| !self.is_shared);
        let how = status.map_or_else(|| cause.kind().to_string(), |status| status.to_string());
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

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.when_ready(pg_sys::WL_SOCKET_READABLE, |socket| socket.read(buffer))
    }
}

impl Write for Link {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.when_ready(pg_sys::WL_SOCKET_WRITEABLE, |socket| socket.write(buffer))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        children::stop(REAP_PATIENCE);
    }
}
