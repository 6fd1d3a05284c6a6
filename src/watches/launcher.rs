//! With the library in `shared_preload_libraries`, starts each database's worker when the server starts.

use super::worker;
use crate::{pg, settings};
use pgrx::{bgworkers::BackgroundWorker, prelude::*};
use std::time::{Duration, Instant};

/// Later rounds are for the work that found no free process when it was queued.
const PERIOD: Duration = Duration::from_secs(60);
/// Between two databases, so that idle workers never take many processes.
const GAP: Duration = Duration::from_secs(1);

pub fn register() {
    // SAFETY: it is only written by this thread.
    if unsafe { pg_sys::process_shared_preload_libraries_in_progress } {
        worker::definition("grounded launcher", "grounded_launcher").load();
    }
}

#[unsafe(no_mangle)]
#[pg_guard]
pub extern "C-unwind" fn grounded_launcher(_argument: pg_sys::Datum) {
    pg::background::handle_signals();
    BackgroundWorker::connect_worker_to_spi(None, None);
    loop {
        for database in BackgroundWorker::transaction(pg::background::databases) {
            while settings::WORKER.get() && !worker::start(database) {
                rest(GAP);
            }
            rest(GAP);
        }
        rest(PERIOD);
    }
}

fn rest(time: Duration) {
    let started = Instant::now();
    while let Some(left) = time.checked_sub(started.elapsed()) {
        pg::nap(left.max(Duration::from_millis(1)));
        pg::background::reload_settings();
    }
}
