//! Finds a model's files, in a local folder or on the hub, and checks them against their pin.

use super::{Report, hub::Hub};
use crate::{
    CHECKPOINT_FILE, CONFIG_FILE, GRAPH_FILE, TOKENIZER_FILE,
    import::{Files, Weights},
    installed,
};
use grounded_models::{
    Error, ErrorKind, Result,
    catalogue::{self, Entry},
    wire::Pull,
};
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};

pub struct Origin {
    place: Place,
    entry: Option<&'static Entry>,
}

enum Place {
    /// A folder, or one ONNX file.
    Local(PathBuf),
    Hub(Hub),
}

impl Origin {
    pub fn of(wanted: &Pull, downloads: PathBuf) -> Result<Self> {
        let (name, entry) = (&wanted.name, catalogue::find(&wanted.name));
        let invalid = |message: String| ErrorKind::InvalidInput.error(message);
        if entry.is_some() && wanted.multilingual {
            return Err(invalid(format!("model \"{name}\" reads English only")));
        }
        let place = match (wanted.source.as_deref(), entry) {
            (Some(path), _) if Path::new(path).is_absolute() => Place::Local(path.into()),
            (Some(source), _) => {
                let (repository, revision) = source.split_once('@').unwrap_or((source, "main"));
                Place::Hub(Hub::new(repository, revision, downloads)?)
            }
            (None, Some(entry)) => Place::Hub(Hub::new(&entry.repository, &entry.pin().revision, downloads)?),
            (None, None) => {
                let known: Vec<_> = catalogue::entries().iter().map(|entry| &*entry.name).collect();
                return Err(invalid(format!("unknown model \"{name}\""))
                    .with_hint(format!("Choose one of {}, or give your own model's source.", known.join(", "))));
            }
        };
        Ok(Self { place, entry })
    }

    /// The repository and the commit that the files are from, if that is known.
    pub fn provenance(&self) -> Option<(String, String)> {
        match (self.entry, &self.place) {
            (Some(entry), _) => Some((entry.repository.clone(), entry.pin().revision.clone())),
            (None, Place::Hub(hub)) => Some((hub.repository.clone(), hub.revision.clone())),
            (None, Place::Local(_)) => None,
        }
    }

    pub fn fetch(&mut self, report: Report) -> Result<Files> {
        if let Place::Local(path) = &self.place {
            path.metadata().map_err(Error::file("open", path))?;
        }
        let config = self.require(CONFIG_FILE, report)?;
        let tokenizer = self.require(TOKENIZER_FILE, report)?;
        Ok(Files { config, tokenizer, weights: self.weights(report)? })
    }

    fn weights(&mut self, report: Report) -> Result<Weights> {
        if self.entry.is_some() {
            return self.require(CHECKPOINT_FILE, report).map(Weights::Checkpoint);
        }
        let graphs = match &self.place {
            Place::Local(file) if file.is_file() => vec![file.file_name().unwrap_or_default().to_string_lossy().into()],
            _ => match self.find(CHECKPOINT_FILE, report)? {
                Some(checkpoint) => return Ok(Weights::Checkpoint(checkpoint)),
                None => vec![GRAPH_FILE.to_owned(), format!("onnx/{GRAPH_FILE}")],
            },
        };
        for name in graphs {
            if let Some(graph) = self.find(&name, report)? {
                let mut data = Vec::new();
                for suffix in ["_data", ".data"] {
                    data.extend(self.find(&format!("{name}{suffix}"), report)?);
                }
                return Ok(Weights::Onnx { graph, data });
            }
        }
        Err(self.lacks(&format!("{CHECKPOINT_FILE} or {GRAPH_FILE}")))
    }

    fn require(&mut self, file: &str, report: Report) -> Result<PathBuf> {
        self.find(file, report)?.ok_or_else(|| self.lacks(file))
    }

    fn find(&mut self, file: &str, report: Report) -> Result<Option<PathBuf>> {
        let pinned = self.entry.and_then(|entry| entry.pin().sha256.get(file)).map(String::as_str);
        let local = match &mut self.place {
            Place::Hub(hub) => return hub.download(file, pinned, report),
            Place::Local(local) => local,
        };
        // The hub's layout keeps onnx/model.onnx one folder below its tokenizer.
        let (skipped, searched) = if local.is_file() { (1, 2) } else { (0, 1) };
        let found =
            local.ancestors().skip(skipped).take(searched).map(|folder| folder.join(file)).find(|path| path.exists());
        match (found, pinned, self.entry) {
            (Some(path), Some(pinned), Some(entry)) if sha256(&path)? != pinned => {
                let message = format!("\"{}\" does not match the checksum for {}", path.display(), entry.name);
                Err(ErrorKind::ModelCorrupt.error(message).with_hint(format!(
                    "Copy it again from {} at revision {}, or give your own model another name.",
                    entry.repository,
                    entry.pin().revision
                )))
            }
            (found, ..) => Ok(found),
        }
    }

    fn lacks(&self, file: &str) -> Error {
        let place = match &self.place {
            Place::Local(path) => format!("\"{}\"", path.display()),
            Place::Hub(hub) => format!("{} at revision {}", hub.repository, hub.revision),
        };
        ErrorKind::FileMissing
            .error(format!("found no {file} for {place}"))
            .with_hint(format!("A model needs {CONFIG_FILE}, {TOKENIZER_FILE}, and {CHECKPOINT_FILE} or an ONNX file."))
    }
}

pub fn sha256(path: &Path) -> Result<String> {
    Ok(format!("{:x}", Sha256::digest(installed::map(path)?)))
}
