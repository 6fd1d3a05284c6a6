//! Starts the shared engine, which outlives the backend that runs it.

use super::{clients, clients::Job, exit};
use grounded_models::{Error, ErrorKind, Result, launch};
use std::{fs, io, os::unix::net::UnixListener, path::Path, sync::mpsc::Sender, thread, time::Duration};

const SERVER_CHECK_PERIOD: Duration = Duration::from_millis(200);

/// Returns in a new process. The one that was run exits once the socket listens, or if another engine has it.
pub fn start(socket: &Path, server: i32, jobs: Sender<Job>) -> Result<()> {
    let Some(lock) = launch::try_lock(&socket.with_extension("lock"))? else { exit() };
    let _ = fs::remove_file(socket);
    let listener = UnixListener::bind(socket).map_err(Error::file("listen on", socket))?;
    if fork()? != 0 {
        exit();
    }
    // An orphan goes to PID 1. If that is the postmaster, it takes any bad end for a crash and restarts the cluster.
    // So the orphan is a keeper, which only waits for the engine and then ends well.
    let engine = fork().unwrap_or_else(|_| exit());
    if engine != 0 {
        drop((lock, listener));
        // SAFETY: these take plain values and a C string, and the child is this process's own.
        unsafe {
            libc::prctl(libc::PR_SET_NAME, c"grounded-keeper".as_ptr());
            for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
                libc::signal(signal, libc::SIG_IGN);
            }
            libc::waitpid(engine, std::ptr::null_mut(), 0);
        }
        exit();
    }
    thread::spawn(move || {
        let _lock = lock;
        // SAFETY: signal 0 only asks whether the process exists.
        while unsafe { libc::kill(server, 0) } == 0 {
            thread::sleep(SERVER_CHECK_PERIOD);
        }
        exit();
    });
    thread::spawn(move || {
        for backend in listener.incoming() {
            // Out of descriptors or threads, the backend waits or asks again.
            let jobs = jobs.clone();
            if backend.and_then(|backend| thread::Builder::new().spawn(move || clients::read(backend, &jobs))).is_err()
            {
                thread::sleep(SERVER_CHECK_PERIOD);
            }
        }
    });
    Ok(())
}

fn fork() -> Result<i32> {
    // SAFETY: this process has one thread so far.
    match unsafe { libc::fork() } {
        -1 => Err(ErrorKind::Engine.error(format!("could not fork: {}", io::Error::last_os_error()))),
        child => Ok(child),
    }
}
