//! The SQL functions that manage models and report on the engine.

use crate::{
    engine,
    error::OrRaise,
    pg::privileges,
    settings::{self, Detector},
};
use grounded_models::{
    ErrorKind, catalogue,
    wire::{Answer, Progress, Pull, Request},
};
use pgrx::prelude::*;

#[pg_extern]
fn pull_model(name: Option<String>, source: Option<String>, multilingual: Option<bool>) -> Option<String> {
    if source.as_ref().is_some_and(|source| source.starts_with('/')) {
        privileges::may_read_server_files("pull a model from").or_raise();
    }
    Some(change(Request::Pull(Pull { name: name?, source, multilingual: multilingual.unwrap_or(false) })))
}

#[pg_extern]
fn drop_model(name: String) -> String {
    change(Request::Drop { model: name })
}

fn change(request: Request) -> String {
    let mut shown = None;
    let mut show = |Progress { step, done, total }| {
        // Small files would print every quarter at once.
        let percent = (done * 4).checked_div(total).filter(|_| done < total).unwrap_or(0) * 25;
        let now = Some((step.clone(), percent));
        if shown.as_ref().is_none_or(|(last, last_percent)| *last != step || *last_percent < percent) {
            notice!("{step}{}", if percent > 0 { format!(": {percent}%") } else { String::new() });
            shown = now;
        }
    };
    match engine::call(&request, &mut show).or_raise() {
        Answer::Changed(outcome) => outcome,
        _ => Err(engine::unexpected_answer()).or_raise(),
    }
}

#[pg_extern]
#[allow(clippy::type_complexity, reason = "pgrx reads the columns from the signature")]
fn list_models() -> TableIterator<
    'static,
    (
        name!(name, String),
        name!(installed, bool),
        name!(detector, Option<&'static str>),
        name!(bytes, Option<i64>),
        name!(repository, Option<String>),
        name!(revision, Option<String>),
        name!(multilingual, bool),
    ),
> {
    let store = settings::store();
    TableIterator::new(store.names().into_iter().map(move |name| {
        let (detector, entry) = (Detector::using(&name), catalogue::find(&name));
        match store.inspect(&name) {
            Ok(manifest) => {
                let bytes = manifest.files.values().map(|file| file.bytes as i64).sum();
                (name, true, detector, Some(bytes), manifest.repository, manifest.revision, manifest.multilingual)
            }
            Err(_) => {
                let (repository, revision) =
                    entry.map(|entry| (entry.repository.clone(), entry.pin().revision.clone())).unzip();
                (name, false, detector, None, repository, revision, false)
            }
        }
    }))
}

#[pg_extern]
#[allow(clippy::type_complexity, reason = "pgrx reads the columns from the signature")]
fn status() -> TableIterator<
    'static,
    (name!(component, String), name!(state, String), name!(detail, Option<String>), name!(fix, Option<String>)),
> {
    let mut rows = Vec::new();
    let mut row = |component: &str, state: &str, detail, fix| rows.push((component.into(), state.into(), detail, fix));
    let engine = engine::call(&Request::Status, &mut |_| {}).and_then(|answer| match answer {
        Answer::Status(status) => Ok(status),
        _ => Err(engine::unexpected_answer()),
    });
    match &engine {
        Ok(status) => {
            row("engine", "running", Some(format!("pid {}", status.pid)), None);
            row("sharing", if engine::is_shared() { "shared" } else { "backend" }, None, None);
            row("device", &status.device, Some(format!("{} threads", status.threads)), None);
            if let Some(cause) = &status.why_not_cuda {
                row("cuda", "unavailable", Some(cause.clone()), None);
            }
            match &status.generator_device {
                Ok(device) => row("generator device", device, None, None),
                Err(error) => row("generator device", "failed", Some(error.message.clone()), error.hint.clone()),
            }
        }
        Err(error) => row("engine", "failed", Some(error.message.clone()), error.hint.clone()),
    }
    let (store, in_use) = (settings::store(), settings::model());
    let mut names = store.names();
    for name in [in_use.clone(), settings::generator()] {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    for name in names {
        let selected = (name == in_use).then(|| "selected".to_owned());
        let damage = engine.iter().flat_map(|status| &status.corrupt).find(|(model, _)| *model == name);
        match damage.map_or_else(|| store.inspect(&name).map(drop), |(_, error)| Err(error.clone())) {
            Ok(()) if engine.as_ref().is_ok_and(|status| status.loaded.contains(&name)) => {
                row(&name, "loaded", selected, None)
            }
            Ok(()) => row(&name, "installed", selected, None),
            Err(error) if error.kind == ErrorKind::ModelMissing => row(&name, "missing", selected, error.hint),
            Err(error) => row(&name, "broken", Some(error.message), error.hint),
        }
    }
    TableIterator::new(rows)
}
