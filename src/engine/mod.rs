//! This backend's engine: started at first use, kept until the backend exits.

mod process;

use grounded_models::{
    Embed, Entail, Entailment, Error, ErrorKind, Fit, Overflow, Pair, Rank, Result,
    generation::{Generate, Prompt, Written},
    wire::{self, Answer, Progress, Reply, Request},
};
use parking_lot::Mutex;
use pgrx::{pg_guard, pg_sys};
use process::{Launch, Process};
use std::{ffi::c_int, io, sync::Once};

/// The engine between calls. A call takes it out, so that an error which unwinds through the call
/// drops it, and with it whatever it was doing.
static IDLE: Mutex<Option<Process>> = Mutex::new(None);

/// A model in the engine.
pub struct EngineModel {
    pub name: String,
}

impl EngineModel {
    pub fn generator() -> Self {
        Self { name: crate::settings::generator() }
    }
}

impl Entail for EngineModel {
    fn entail(&mut self, pairs: &[Pair], overflow: Overflow) -> Result<Vec<Entailment>> {
        match call(&Request::Entail { model: self.name.clone(), pairs: pairs.into(), overflow }, &mut |_| {})? {
            Answer::Entailments(results) if results.len() == pairs.len() => Ok(results),
            _ => Err(unexpected_answer()),
        }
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

    let launch = Launch::from_settings();
    let idle = IDLE.lock().take().filter(|process| process.launch == launch);
    // An engine that died while idle has cost nobody anything, so it is replaced without an error.
    let reused = idle.and_then(|mut process| submit(&mut process, request).is_ok().then_some(process));
    let mut process = match reused {
        Some(process) => process,
        None => {
            let mut process = Process::start(launch)?;
            match submit(&mut process, request) {
                Ok(()) => process,
                Err(cause) => return Err(process.lost(&cause)),
            }
        }
    };
    loop {
        match wire::receive(&mut process) {
            Ok(Reply::Progress(progress)) => report(progress),
            Ok(Reply::Done(answer)) => {
                *IDLE.lock() = Some(process);
                return answer;
            }
            Ok(Reply::Accepted) => return Err(unexpected_answer()),
            Err(cause) => return Err(process.lost(&cause)),
        }
    }
}

fn submit(process: &mut Process, request: &Request) -> io::Result<()> {
    wire::send(process, request)?;
    match wire::receive(process)? {
        Reply::Accepted => Ok(()),
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}

pub fn unexpected_answer() -> Error {
    ErrorKind::Engine.error("grounded-engine gave an unexpected answer")
}

/// FATAL skips destructors, so a busy engine is stopped from here too.
#[pg_guard]
unsafe extern "C-unwind" fn stop_at_exit(_code: c_int, _argument: pg_sys::Datum) {
    process::stop_all();
}
