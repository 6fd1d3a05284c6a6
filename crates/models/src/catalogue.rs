//! The models that can be pulled by name alone.

use serde::Deserialize;
use std::{collections::BTreeMap, sync::LazyLock};

#[derive(Debug, Deserialize)]
pub struct Entry {
    pub name: String,
    pub repository: String,
    pub adapter: Option<String>,
    #[serde(default)]
    pub task: crate::store::Task,
    /// Whether it keeps its accuracy with 8 bits on a CPU, and is built for that and for 16 bits on a GPU.
    #[serde(default)]
    pub compact: bool,
}

/// The exact files of a repository that an entry is built from.
#[derive(Debug, Deserialize)]
pub struct Pin {
    pub revision: String,
    pub sha256: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Catalogue {
    checkpoints: BTreeMap<String, Pin>,
    models: Vec<Entry>,
}

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../models/catalogue.json")).expect("the catalogue is valid")
});

pub fn entries() -> &'static [Entry] {
    &CATALOGUE.models
}

pub fn find(name: &str) -> Option<&'static Entry> {
    entries().iter().find(|entry| entry.name == name)
}

impl Entry {
    pub fn pin(&self) -> &'static Pin {
        &CATALOGUE.checkpoints[&self.repository]
    }
}
