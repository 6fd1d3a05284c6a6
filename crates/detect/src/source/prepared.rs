//! A source made ready for a method, and the memory of the last one.

use super::{Index, Premise, Source, Units, chunks::chunk_library};
use crate::{Method, Pause};
use grounded_models::Result;
use std::sync::Arc;

pub enum Prepared {
    Index(Index),
    Chunks(Vec<Premise>),
}

/// Rows that are checked one at a time often share a source, which then is read once.
#[derive(Default)]
pub struct LastSource(Option<(Method, Vec<String>, Arc<Prepared>)>);

impl LastSource {
    pub(crate) fn prepare(&mut self, source: &Source, method: Method, pause: Pause) -> Result<Arc<Prepared>> {
        self.0.take_if(|(last_method, passages, _)| *last_method != method || *passages != source.passages);
        if let Some((.., prepared)) = &self.0 {
            return Ok(prepared.clone());
        }
        let units = Units::read(source, pause)?;
        let prepared = Arc::new(match method {
            Method::SelectedEvidence => Prepared::Index(Index::new(units, pause)),
            Method::ChunkLibrary => Prepared::Chunks(chunk_library(&units)),
        });
        self.0 = Some((method, source.passages.iter().map(|&passage| passage.into()).collect(), prepared.clone()));
        Ok(prepared)
    }
}
