//! The backends that an engine serves, and their requests.

use grounded_models::{
    Entailment, Overflow, Pair, Result,
    wire::{self, Answer, Reply, Request},
};
use std::{
    net::Shutdown,
    os::unix::net::UnixStream,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::Sender,
    },
    time::Duration,
};

/// A backend that does not read must not hold up the others for longer.
const WRITE_PATIENCE: Duration = Duration::from_secs(10);

pub struct Client {
    socket: UnixStream,
    /// A backend cancels by hanging up.
    pub is_gone: Arc<AtomicBool>,
}

impl Client {
    pub fn reply(&self, message: &Reply) {
        if wire::send(&mut &self.socket, message).is_err() {
            let _ = self.socket.shutdown(Shutdown::Both);
        }
    }
}

/// Passes on a backend's requests until it hangs up.
pub fn read(socket: UnixStream, jobs: &Sender<Job>) {
    let _ = socket.set_write_timeout(Some(WRITE_PATIENCE));
    let client = Arc::new(Client { socket, is_gone: Arc::default() });
    while let Ok(request) = wire::receive(&mut &client.socket) {
        let _ = jobs.send(Job { client: client.clone(), request, stage: Stage::Waiting, results: Vec::new() });
    }
    client.is_gone.store(true, Relaxed);
}

#[derive(PartialEq)]
enum Stage {
    Waiting,
    Begun,
    Finished,
}

pub struct Job {
    pub client: Arc<Client>,
    pub request: Request,
    stage: Stage,
    /// Of the pairs that are done.
    results: Vec<Entailment>,
}

impl Job {
    /// If the engine dies before this, the backend loses nothing: it asks the next one.
    pub fn begin(&mut self) {
        if self.stage == Stage::Waiting {
            self.stage = Stage::Begun;
            self.client.reply(&Reply::Accepted);
        }
    }

    pub fn finish(&mut self, answer: Result<Answer>) {
        self.stage = Stage::Finished;
        self.client.reply(&Reply::Done(answer));
    }

    pub fn is_over(&self) -> bool {
        self.stage == Stage::Finished || self.client.is_gone.load(Relaxed)
    }

    /// Up to `most` of the pairs that are left, if they are for this model.
    pub fn next_pairs(&self, name: &str, wanted: Overflow, most: usize) -> Option<&[Pair]> {
        let Request::Entail { model, pairs, overflow } = &self.request else { return None };
        let left = &pairs[self.results.len()..];
        (most > 0 && model == name && *overflow == wanted).then(|| &left[..most.min(left.len())])
    }

    /// Gives the outcome once there is one.
    pub fn add(&mut self, more: Result<Vec<Entailment>>) -> Option<Result<Vec<Entailment>>> {
        match more {
            Ok(more) => self.results.extend(more),
            Err(error) => return Some(Err(error)),
        }
        let is_short = matches!(&self.request, Request::Entail { pairs, .. } if self.results.len() < pairs.len());
        (!is_short).then(|| Ok(std::mem::take(&mut self.results)))
    }
}
