//! Lets only as many of a server's engines work at once as its cores have room for.
//!
//! A turn is a file lock, held for one round of work. It ends with its process, and nothing waits for the database
//! while it holds one.

use grounded_models::launch;
use std::{fs::File, path::PathBuf, thread, time::Duration};

const POLL_PERIOD: Duration = Duration::from_millis(1);

pub struct Turns {
    folder: PathBuf,
    count: usize,
}

impl Turns {
    pub fn new(folder: PathBuf, threads: usize) -> Self {
        Self { folder, count: launch::turns(threads) }
    }

    /// If the folder is gone, work goes on without a turn.
    pub fn wait(&self) -> Option<File> {
        // The next in line holds this, so that a busy engine cannot take turn after turn.
        let queue = launch::lock_file(&self.folder.join("queue")).ok()?;
        queue.lock().ok()?;
        loop {
            if let Some(turn) = launch::try_lock_any(&self.folder, "turn", self.count).ok()? {
                return Some(turn);
            }
            thread::sleep(POLL_PERIOD);
        }
    }
}
