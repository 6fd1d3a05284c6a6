//! Answers backends: one on standard input, or any number on a socket.

mod clients;
mod listen;
mod models;
mod turns;

use crate::Runtime;
use clients::Job;
use grounded_models::{
    Entail, Result,
    store::{Store, Task},
    wire::{Answer, Request},
};
use models::Models;
use std::{
    collections::VecDeque,
    fs,
    os::{fd::FromRawFd, unix::net::UnixStream},
    path::PathBuf,
    sync::mpsc,
    thread,
    time::Duration,
};
use turns::Turns;

pub struct Options {
    /// Where the engines of one server meet.
    pub folder: PathBuf,
    /// After so long without work, the engine exits. Zero is never.
    pub idle_time: Duration,
    /// For a shared engine: its socket, and the process that it ends with.
    pub listen: Option<(PathBuf, i32)>,
}

pub fn serve(store: Store, runtime: Runtime, options: Options) -> Result<()> {
    // SAFETY: nothing in this process has opened a descriptor yet. These are the backend's own,
    // its client's socket among them.
    unsafe { close_fds::close_open_fds(3, &[]) };
    let (jobs, inbox) = mpsc::channel();
    match &options.listen {
        Some((socket, server)) => listen::start(socket, *server, jobs)?,
        None => {
            // SAFETY: standard input is open, and nothing else here uses it.
            let backend = unsafe { UnixStream::from_raw_fd(0) };
            // Reading on a thread of its own notices the backend's death even in the middle of a request.
            thread::spawn(move || {
                clients::read(backend, &jobs);
                exit()
            });
        }
    }
    // When memory runs out, the kernel should pick this process: killing a backend restarts the cluster.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");

    let (turns, mut queue) = (Turns::new(options.folder, runtime.threads), VecDeque::<Job>::new());
    let mut models = Models::new(store, runtime);
    let idle_time = if options.idle_time.is_zero() { Duration::MAX } else { options.idle_time };
    loop {
        if queue.is_empty() {
            queue.push_back(inbox.recv_timeout(idle_time).unwrap_or_else(|_| exit()));
        }
        let _turn = queue[0].request.runs_a_model().then(|| turns.wait());
        queue.extend(inbox.try_iter());
        queue.retain(|job| !job.is_over());
        if !queue.is_empty() {
            models.forget_changed();
            work(&mut models, &mut queue);
            // Every later call would fail too. Those that wait go to a new engine.
            if crate::runtime::has_gpu_failed() {
                exit();
            }
            queue.retain(|job| !job.is_over());
        }
    }
}

/// Does the first job, or a round of it and of others like it.
fn work(models: &mut Models, queue: &mut VecDeque<Job>) {
    let Request::Entail { model, overflow, .. } = &queue[0].request else {
        let job = &mut queue[0];
        job.begin();
        let answer = models.answer(&job.request, &job.client);
        return job.finish(answer);
    };
    let (name, overflow) = (model.clone(), *overflow);
    queue[0].begin();
    let model = match models.get(&name, Task::Entail) {
        Ok(model) => model.encoder(),
        Err(error) => return queue[0].finish(Err(error)),
    };
    let (mut pairs, mut shares) = (Vec::new(), Vec::new());
    for job in queue.iter_mut() {
        let wanted = job.next_pairs(&name, overflow, model.batching.pairs_per_round - pairs.len());
        if let Some(wanted) = wanted {
            pairs.extend_from_slice(wanted);
            shares.push((pairs.len() - wanted.len()..pairs.len(), job));
        }
    }
    shares.iter_mut().for_each(|(_, job)| job.begin());
    let (together, is_alone) = (model.entail(&pairs, overflow), shares.len() == 1);
    for (share, job) in shares {
        let results = match &together {
            Ok(results) => Ok(results[share].to_vec()),
            Err(error) if is_alone => Err(error.clone()),
            // One backend's text is no reason for another's error.
            Err(_) => model.entail(&pairs[share], overflow),
        };
        if let Some(all) = job.add(results) {
            job.finish(all.map(|results| Answer::Entailments { results, parallel_pairs: model.parallel_pairs() }));
        }
    }
    queue.rotate_left(1);
}

fn exit() -> ! {
    // SAFETY: `_exit` has no preconditions. It skips ONNX Runtime's static destructors, which
    // must not run while another thread is inside a session.
    unsafe { libc::_exit(0) }
}
