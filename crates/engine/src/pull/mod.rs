//! Installs and removes models, so that no interruption leaves a broken one.

mod hub;
mod origin;

use crate::{HALF_GRAPH_FILE, Loaded, Runtime, import, installed};
use grounded_models::{
    Embed, Entail, Error, ErrorKind, Overflow, Pair, Rank, Result, catalogue,
    generation::{Generate, Prompt},
    store::{self, MANIFEST_FILE, Manifest, Store, Task},
    wire::{Progress, Pull},
};
use origin::Origin;
use std::{
    fs::{self, File},
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

/// Holds downloads until the pull succeeds, so that a second try resumes them.
const DOWNLOADS: &str = ".downloads";

pub type Report<'a> = &'a mut dyn FnMut(Progress);

/// Installs each model and says what was done. Models of one checkpoint share its download.
pub fn pull(store: &Store, runtime: &Runtime, pulls: &[Pull], report: Report) -> Result<String> {
    let mut lock = None;
    let mut outcomes = Vec::new();
    for wanted in pulls {
        let (folder, name) = (store.folder(&wanted.name)?, &wanted.name);
        let origin = Origin::of(wanted, store.root.join(DOWNLOADS))?;
        let mut current = is_current(store, wanted);
        if !current && lock.is_none() {
            lock = Some(lock_store(store, report)?);
            current = is_current(store, wanted);
        }
        if !current {
            runtime.device()?;
            sweep(store, name);
            let installed = install(&folder, runtime, wanted, origin, report);
            sweep(store, name);
            installed?;
        }
        outcomes.push(format!("{name} is {}installed", if current { "already " } else { "" }));
    }
    if lock.is_some() {
        let _ = fs::remove_dir_all(store.root.join(DOWNLOADS));
    }
    Ok(outcomes.join("\n"))
}

pub fn remove(store: &Store, name: &str) -> Result<String> {
    let manifest = store.folder(name)?.join(MANIFEST_FILE);
    let _lock = lock_store(store, &mut |_| {})?;
    if !manifest.exists() {
        return Err(Error { hint: None, ..store::missing(name) });
    }
    fs::remove_file(&manifest).map_err(Error::file("remove", &manifest))?;
    sweep(store, name);
    Ok(format!("{name} is removed"))
}

/// Only a catalogue model can be known to be current: other sources change.
fn is_current(store: &Store, wanted: &Pull) -> bool {
    let (Some(entry), Ok(manifest)) = (catalogue::find(&wanted.name), store.manifest(&wanted.name)) else {
        return false;
    };
    manifest.revision.as_ref() == Some(&entry.pin().revision)
        && manifest.adapter == import::adapter_checksum(entry)
        && manifest.files.contains_key(HALF_GRAPH_FILE) == entry.compact
        && installed::verify(&store.files(&wanted.name, &manifest), &manifest, |_| true).is_ok()
}

/// The kernel releases the lock when its holder dies.
fn lock_store(store: &Store, report: Report) -> Result<File> {
    fs::create_dir_all(&store.root).map_err(Error::file("create", &store.root))?;
    let lock = File::open(&store.root).map_err(Error::file("open", &store.root))?;
    if lock.try_lock().is_err() {
        report(Progress { step: "waiting for another pull".into(), done: 0, total: 0 });
        lock.lock().map_err(Error::file("lock", &store.root))?;
    }
    Ok(lock)
}

fn install(folder: &Path, runtime: &Runtime, wanted: &Pull, mut origin: Origin, report: Report) -> Result<()> {
    let files = origin.fetch(report)?;
    let build = format!("build-{}", SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos());
    let staging = folder.join(&build);
    fs::create_dir_all(&staging).map_err(Error::file("create", &staging))?;

    let step = format!("importing {}", wanted.name);

    let mut progress = |done, total| report(Progress { step: step.clone(), done, total });
    let (config, task) =
        import::import(&files, catalogue::find(&wanted.name), &staging, runtime.threads, &mut progress)?;

    let (repository, revision) = origin.provenance().unzip();
    let mut manifest = Manifest {
        format: store::FORMAT,
        build,
        repository,
        revision,
        adapter: catalogue::find(&wanted.name).and_then(import::adapter_checksum),
        task,
        multilingual: wanted.multilingual,
        max_tokens: config.as_ref().map_or(0, |config| config.max_tokens()),
        labels: config.filter(|_| task == Task::Entail).map(|config| config.labels()).transpose()?.unwrap_or_default(),
        files: Default::default(),
    };
    for entry in fs::read_dir(&staging).map_err(Error::file("list", &staging))?.flatten() {
        sync(&entry.path())?;
        manifest.files.insert(entry.file_name().to_string_lossy().into(), installed::checksum(&entry.path())?);
    }
    try_out(Loaded::open(runtime, &staging, &manifest)?, task)?;
    publish(folder, &staging, &manifest)
}

/// A model that cannot run fails its pull, not someone's query.
fn try_out(mut model: Loaded, task: Task) -> Result<()> {
    let texts = ["It rains.", "It rains all day."].map(String::from);
    let outcome = match task {
        Task::Entail => model
            .encoder()
            .entail(&texts.map(|text| Pair { premise: text.clone(), claim: text }), Overflow::Cut)
            .map(drop),
        Task::Rank => model.encoder().rank(&texts.map(|text| (text.clone(), text))).map(drop),
        Task::Embed => model.encoder().embed(&texts).map(drop),
        Task::Generate => {
            model.generator().score(&Prompt::new("", &[("Hello.", "Hello.")], "Weather?".into()), &texts).map(drop)
        }
    };
    outcome.map_err(|error| match error.kind {
        ErrorKind::OutOfMemory => error,
        _ => Error { kind: ErrorKind::Unsupported, ..error },
    })
}

fn publish(folder: &Path, staging: &Path, manifest: &Manifest) -> Result<()> {
    let draft = staging.join(MANIFEST_FILE);
    let json = serde_json::to_vec_pretty(manifest).expect("a manifest is plain data");
    fs::write(&draft, json).map_err(Error::file("write", &draft))?;
    sync(&draft)?;
    sync(staging)?;
    fs::rename(&draft, folder.join(MANIFEST_FILE)).map_err(Error::file("rename", &draft))?;
    sync(folder)
}

fn sync(path: &Path) -> Result<()> {
    File::open(path).and_then(|file| file.sync_all()).map_err(Error::file("flush", path))
}

/// Deletes the builds that the manifest does not name. Engines that have them open keep running.
/// A failure only leaves them for the next sweep.
fn sweep(store: &Store, name: &str) {
    let live = match store.manifest(name) {
        Ok(manifest) => manifest.build,
        Err(error) if error.kind == ErrorKind::ModelMissing => String::new(),
        Err(_) => return,
    };
    let folder = store.root.join(name);
    for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(|build| build.starts_with("build-") && build != live) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    // Succeeds only if nothing is left.
    let _ = fs::remove_dir(folder);
}
