//! This backend's engine: found or started at first use, and kept until it is idle for long.

mod children;
mod launch;
mod link;

use crate::settings::{self, Engine};
use grounded_models::{
    Embed, Entail, Entailment, Error, ErrorKind, Fit, Overflow, Pair, Rank, Result,
    generation::{Generate, Prompt, Written},
    wire::{self, Answer, Progress, Reply, Request},
};
use launch::Launch;
use link::Link;
use parking_lot::Mutex;
use pgrx::{pg_guard, pg_sys};
use std::{
    ffi::c_int,
    io,
    sync::{
        Once,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

/// Engines in a row that may die before they begin a request.
const MAX_TRIES: usize = 5;
const EXIT_PATIENCE: Duration = Duration::from_secs(10);

/// The link between calls. A call takes it out, so that an error which unwinds through the call
/// drops it, and with it whatever the engine was doing.
static IDLE: Mutex<Option<Link>> = Mutex::new(None);
/// As the engine last told.
static PARALLEL_PAIRS: AtomicUsize = AtomicUsize::new(1);

/// A model in the engine.
pub struct EngineModel {
    pub name: String,
}

impl EngineModel {
    pub fn generator() -> Self {
        Self { name: settings::generator() }
    }
}

impl Entail for EngineModel {
    fn entail(&mut self, pairs: &[Pair], overflow: Overflow) -> Result<Vec<Entailment>> {
        match call(&Request::Entail { model: self.name.clone(), pairs: pairs.into(), overflow }, &mut |_| {})? {
            Answer::Entailments { results, parallel_pairs } if results.len() == pairs.len() => {
                PARALLEL_PAIRS.store(parallel_pairs, Relaxed);
                Ok(results)
            }
            _ => Err(unexpected_answer()),
        }
    }

    fn parallel_pairs(&self) -> usize {
        PARALLEL_PAIRS.load(Relaxed)
    }
}

impl Rank for EngineModel {
    fn rank(&mut self, pairs: &[(String, String)]) -> Result<Vec<Fit>> {
        match call(&Request::Rank { model: self.name.clone(), pairs: pairs.into() }, &mut |_| {})? {
            Answer::Fits(results) if results.len() == pairs.len() => Ok(results),
            _ => Err(unexpected_answer()),
        }
    }
}

impl Embed for EngineModel {
    fn embed(&mut self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        match call(&Request::Embed { model: self.name.clone(), texts: texts.into() }, &mut |_| {})? {
            Answer::Embeddings(results) if results.len() == texts.len() => Ok(results),
            _ => Err(unexpected_answer()),
        }
    }
}

impl Generate for EngineModel {
    fn write(&mut self, prompt: &Prompt, grammar: Option<&str>, max_tokens: usize) -> Result<Written> {
        let (model, prompt, grammar) = (self.name.clone(), prompt.clone(), grammar.map(String::from));
        match call(&Request::Write { model, prompt, grammar, max_tokens }, &mut |_| {})? {
            Answer::Written(written) => Ok(written),
            _ => Err(unexpected_answer()),
        }
    }

    fn score(&mut self, prompt: &Prompt, choices: &[String]) -> Result<Vec<f32>> {
        match call(
            &Request::Score { model: self.name.clone(), prompt: prompt.clone(), choices: choices.into() },
            &mut |_| {},
        )? {
            Answer::Scores(scores) if scores.len() == choices.len() => Ok(scores),
            _ => Err(unexpected_answer()),
        }
    }
}

pub fn call(request: &Request, report: &mut dyn FnMut(Progress)) -> Result<Answer> {
    static ON_EXIT: Once = Once::new();
    // SAFETY: the callback is a plain function of this library, which is never unloaded.
    ON_EXIT.call_once(|| unsafe { pg_sys::on_proc_exit(Some(stop_at_exit), 0.into()) });

    let mut tries = 1..;
    // An engine that died before it began has cost nobody anything, so it is replaced without an error.
    let (mut link, is_kept) = loop {
        let (mut link, is_kept) = link_for(request)?;
        match submit(&mut link, request) {
            Ok(()) => break (link, is_kept),
            Err(cause) if tries.next() == Some(MAX_TRIES) => return Err(link.lost(&cause)),
            Err(_) => {}
        }
    };
    loop {
        match wire::receive(&mut link) {
            Ok(Reply::Progress(progress)) => report(progress),
            Ok(Reply::Done(answer)) => {
                *IDLE.lock() = is_kept.then_some(link);
                return answer;
            }
            Ok(Reply::Accepted) => return Err(unexpected_answer()),
            Err(cause) => return Err(link.lost(&cause)),
        }
    }
}

/// And whether it may be kept.
fn link_for(request: &Request) -> Result<(Link, bool)> {
    let launch = Launch::from_settings();
    // A pull takes long, and only a kill cancels it.
    let (must_own, must_share) = (request.changes_models(), settings::ENGINE.get() == Engine::Shared);
    let suits = |link: &Link| link.launch == launch && if link.is_shared { !must_own } else { !must_share };
    let idle = IDLE.lock().take();
    if let Some(link) = idle.filter(suits) {
        return Ok((link, true));
    }
    // With no slot free, nobody waits for one: its holder might be waiting for a lock of ours.
    Ok(match if must_share { None } else { launch.free_slot()? } {
        None if must_own => (Link::own(launch, None)?, false),
        None => (Link::shared(launch)?, true),
        slot => (Link::own(launch, slot)?, true),
    })
}

fn submit(link: &mut Link, request: &Request) -> io::Result<()> {
    wire::send(link, request)?;
    match wire::receive(link)? {
        Reply::Accepted => Ok(()),
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}

pub fn is_shared() -> bool {
    IDLE.lock().as_ref().is_some_and(|link| link.is_shared)
}

pub fn unexpected_answer() -> Error {
    ErrorKind::Engine.error("grounded-engine gave an unexpected answer")
}

/// FATAL skips destructors, so a busy engine is stopped from here too.
#[pg_guard]
unsafe extern "C-unwind" fn stop_at_exit(_code: c_int, _argument: pg_sys::Datum) {
    children::stop(EXIT_PATIENCE);
}
