//! Answers one backend, keeping the models that it has used.

use crate::{Loaded, Runtime, installed, pull};
use grounded_models::{
    Embed, Entail, Error, ErrorKind, Rank, Result,
    generation::Generate,
    store::{self, Manifest, Store, Task},
    wire::{self, Answer, Reply, Request, Status},
};
use std::{collections::BTreeMap, fs, io, sync::mpsc, thread};

struct Engine {
    store: Store,
    runtime: Runtime,
    loaded: BTreeMap<String, (Manifest, Loaded)>,
}

pub fn serve(store: Store, runtime: Runtime) -> ! {
    // SAFETY: nothing in this process has opened a descriptor yet. These are the backend's own,
    // its client's socket among them.
    unsafe { close_fds::close_open_fds(3, &[]) };
    // When memory runs out, the kernel should pick this process: killing a backend restarts the cluster.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");

    // Reading on a thread of its own notices the backend's death even in the middle of a request.
    let (requests, inbox) = mpsc::channel();
    thread::spawn(move || {
        while wire::receive(&mut io::stdin().lock()).is_ok_and(|request| requests.send(request).is_ok()) {}
        exit();
    });
    let mut engine = Engine { store, runtime, loaded: BTreeMap::new() };
    for request in inbox {
        reply(Reply::Accepted);
        reply(Reply::Done(engine.answer(request)));
    }
    exit()
}

impl Engine {
    fn answer(&mut self, request: Request) -> Result<Answer> {
        // Another connection may have pulled or dropped a model.
        self.loaded.retain(|name, (manifest, _)| self.store.manifest(name).is_ok_and(|now| now == *manifest));
        match request {
            Request::Entail { model, pairs, overflow } => {
                self.model(&model, Task::Entail)?.encoder().entail(&pairs, overflow).map(Answer::Entailments)
            }
            Request::Rank { model, pairs } => self.model(&model, Task::Rank)?.encoder().rank(&pairs).map(Answer::Fits),
            Request::Embed { model, texts } => {
                self.model(&model, Task::Embed)?.encoder().embed(&texts).map(Answer::Embeddings)
            }
            Request::Write { model, prompt, grammar, max_tokens } => self
                .model(&model, Task::Generate)?
                .generator()
                .write(&prompt, grammar.as_deref(), max_tokens)
                .map(Answer::Written),
            Request::Score { model, prompt, choices } => {
                self.model(&model, Task::Generate)?.generator().score(&prompt, &choices).map(Answer::Scores)
            }
            Request::Pull(wanted) => {
                let mut report = |progress| reply(Reply::Progress(progress));
                pull::pull(&self.store, &self.runtime, &[wanted], &mut report).map(Answer::Changed)
            }
            Request::Drop { model } => {
                self.loaded.remove(&model);
                pull::remove(&self.store, &model).map(Answer::Changed)
            }
            Request::Status => Ok(Answer::Status(Status {
                pid: std::process::id(),
                device: self.runtime.device()?.into(),
                threads: self.runtime.threads,
                loaded: self.loaded.keys().cloned().collect(),
                corrupt: self.store.names().into_iter().filter_map(|name| self.damage(name)).collect(),
            })),
        }
    }

    fn damage(&self, name: String) -> Option<(String, Error)> {
        let manifest = self.store.manifest(&name).ok()?;
        let cause = installed::verify(&self.store.files(&name, &manifest), &manifest).err()?;
        let error = store::corrupt(&name, cause);
        Some((name, error))
    }

    fn model(&mut self, name: &str, task: Task) -> Result<&mut Loaded> {
        if !self.loaded.contains_key(name) {
            self.loaded.insert(name.into(), installed::load(&self.store, &self.runtime, name)?);
        }
        let (manifest, model) = self.loaded.get_mut(name).expect("just loaded");
        if manifest.task != task {
            let (has, wanted) = (manifest.task.purpose(), task.purpose());
            return Err(ErrorKind::InvalidInput.error(format!("model \"{name}\" is for {has}, not for {wanted}")));
        }
        Ok(model)
    }
}

fn reply(message: Reply) {
    if wire::send(&mut io::stdout().lock(), &message).is_err() {
        exit();
    }
}

fn exit() -> ! {
    // SAFETY: `_exit` has no preconditions. It skips ONNX Runtime's static destructors, which
    // must not run while another thread is inside a session.
    unsafe { libc::_exit(0) }
}
