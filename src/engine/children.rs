//! The processes that this backend has started.

use parking_lot::Mutex;
use std::{
    io,
    process::{Child, Command, ExitStatus},
    thread,
    time::{Duration, Instant},
};

/// Every child that is not reaped yet. An orphan's death can look like a crash to a postmaster that is PID 1.
static CHILDREN: Mutex<Vec<Child>> = Mutex::new(Vec::new());

/// A backend has at most one live child, so any earlier one is stopped.
pub fn spawn(command: &mut Command) -> io::Result<()> {
    stop(Duration::ZERO);
    command.spawn().map(|child| CHILDREN.lock().push(child))
}

/// How the newest child ended, once it has.
pub fn outcome() -> Option<ExitStatus> {
    CHILDREN.lock().last_mut()?.try_wait().ok()?
}

/// Kills every child, and reaps those that die in time. Gives the newest one's status.
pub fn stop(patience: Duration) -> Option<ExitStatus> {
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
