//! HallDetect's chunk library.

use super::{Premise, Units};

/// Well past what a model's 512 tokens hold, so the model alone decides where a chunk is cut.
const MAX_CHUNK_BYTES: usize = 16 << 10;

/// The source in 1, 2, 4, 8 and 16 parts of whole sentences, without repeats: at most 31 chunks.
pub fn chunk_library(units: &Units) -> Vec<Premise> {
    let count = units.len();
    let mut runs = Vec::new();
    for parts in [1, 2, 4, 8, 16] {
        for run in (0..parts).map(|part| count * part / parts..count * (part + 1) / parts) {
            if !run.is_empty() && !runs.contains(&run) {
                runs.push(run);
            }
        }
    }
    let chunk = |run: std::ops::Range<usize>| {
        let mut bytes = 0;
        let read = run.clone().take_while(|&unit| {
            bytes += units.text(unit).len();
            bytes <= MAX_CHUNK_BYTES
        });
        let run = run.start..run.start + read.count();
        Premise { text: units.joined(run.clone()), evidence: units.evidence(run), is_related: true }
    };
    runs.into_iter().map(chunk).collect()
}
