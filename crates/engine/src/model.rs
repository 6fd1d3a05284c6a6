//! Runs a model on token sequences, in batches of similar length.

use crate::{
    Device, HALF_GRAPH_FILE, Runtime, TOKENIZER_FILE,
    encoding::{Encoder, Sequence},
};
use grounded_models::{
    Error, ErrorKind, Result,
    store::{Label, Manifest, Task},
};
use ort::{session::Session, value::Tensor};
use std::{path::Path, thread};

/// How much a device is given at once.
pub(crate) struct Batching {
    /// Padding included.
    tokens: usize,
    /// Starting another batch costs about as much as this many tokens of padding.
    max_padding: usize,
    /// After so many, other backends get their turn.
    pub pairs_per_round: usize,
    pub parallel_pairs: usize,
}

/// Larger batches fall out of the cache.
const ON_CPU: Batching = Batching { tokens: 384, max_padding: 8, pairs_per_round: 6, parallel_pairs: 1 };
/// For the 8-bit detectors, which gain little from a batch. Alone, a pair has the same result to the last bit in any call.
const ONE_BY_ONE: Batching = Batching { tokens: 0, ..ON_CPU };
const ON_GPU: Batching = Batching { tokens: 16_384, max_padding: 128, pairs_per_round: 1024, parallel_pairs: 32 };

pub struct Model {
    session: Session,
    device: Device,
    pub(crate) batching: &'static Batching,
    pub(crate) encoder: Encoder,
    pub(crate) labels: Vec<Label>,
}

impl Model {
    pub fn open(runtime: &Runtime, folder: &Path, graph: &str, manifest: &Manifest) -> Result<Self> {
        let device = runtime.device()?;
        let batching = match device {
            Device::Cuda => &ON_GPU,
            Device::Cpu if manifest.task == Task::Entail && manifest.files.contains_key(HALF_GRAPH_FILE) => &ONE_BY_ONE,
            Device::Cpu => &ON_CPU,
        };
        thread::scope(|scope| {
            let encoder = scope.spawn(|| Encoder::open(&folder.join(TOKENIZER_FILE), manifest.max_tokens));
            let session = runtime.session(&folder.join(graph));
            let encoder = encoder.join().unwrap_or_else(|_| Err(failed("its tokenizer is invalid")));
            Ok(Self { session: session?, device, batching, encoder: encoder?, labels: manifest.labels.clone() })
        })
    }

    /// Each sequence's outputs. Where the model gives some for each token, their mean.
    pub(crate) fn outputs(&mut self, sequences: &[&Sequence]) -> Result<Vec<Vec<f32>>> {
        let mut order: Vec<usize> = (0..sequences.len()).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(sequences[index].ids.len()));
        let mut results = vec![None; sequences.len()];
        let mut rest = &order[..];
        while !rest.is_empty() {
            let (batch, later) =
                rest.split_at(self.batching.size(rest.iter().map(|&index| sequences[index].ids.len())));
            let batch_results = self.run(&batch.iter().map(|&index| sequences[index]).collect::<Vec<_>>())?;
            for (&index, result) in batch.iter().zip(batch_results) {
                results[index] = Some(result);
            }
            rest = later;
        }
        Ok(results.into_iter().flatten().collect())
    }

    /// The first sequence is the longest.
    fn run(&mut self, batch: &[&Sequence]) -> Result<Vec<Vec<f32>>> {
        let width = batch[0].ids.len();
        let mut inputs = Vec::new();
        for input in self.session.inputs() {
            let value: fn(&Sequence, usize) -> u32 = match input.name() {
                "input_ids" => |sequence, at| sequence.ids[at],
                "token_type_ids" => |sequence, at| sequence.types[at],
                "attention_mask" => |_, _| 1,
                other => return Err(failed(format!("it wants an unknown input \"{other}\""))),
            };
            let cell = |sequence: &Sequence, at| if at < sequence.ids.len() { value(sequence, at).into() } else { 0 };
            let cells: Vec<i64> = batch.iter().flat_map(|row| (0..width).map(|at| cell(row, at))).collect();
            inputs.push((input.name().to_owned(), Tensor::from_array(([batch.len(), width], cells)).map_err(failed)?));
        }
        if !inputs.iter().any(|(name, _)| name == "attention_mask") {
            return Err(failed("it has no input \"attention_mask\""));
        }
        let outputs = self.session.run(inputs).map_err(|cause| self.device.explain(failed(cause)))?;
        let (shape, values) = outputs[0].try_extract_tensor::<f32>().map_err(failed)?;
        let (tokens, size) = match shape[..] {
            [_, size] => (1, size as usize),
            [_, _, size] => (width, size as usize),
            _ => (0, 0),
        };
        if size == 0 || values.len() != batch.len() * tokens * size || !values.iter().all(|value| value.is_finite()) {
            return Err(failed("its first output is not finite numbers for each text"));
        }
        let mean = |(sequence, values): (&&Sequence, &[f32])| {
            let read = tokens.min(sequence.ids.len());
            (0..size).map(|at| values[at..].iter().step_by(size).take(read).sum::<f32>() / read as f32).collect()
        };
        Ok(batch.iter().zip(values.chunks(tokens * size)).map(mean).collect())
    }
}

impl Batching {
    /// How many of the sequences with these falling lengths go into the next batch.
    fn size(&self, mut lengths: impl Iterator<Item = usize>) -> usize {
        let width = lengths.next().unwrap_or(1);
        let others = lengths.take((self.tokens / width).saturating_sub(1));
        1 + others.take_while(|length| width - length <= self.max_padding).count()
    }
}

pub(crate) fn failed(cause: impl std::fmt::Display) -> Error {
    ErrorKind::Engine.error(format!("could not run the model: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_keeps_to_its_tokens_and_its_padding() {
        assert_eq!(ON_GPU.size([512; 100].into_iter()), 32);
        assert_eq!(ON_GPU.size([200, 150, 72, 71].into_iter()), 3);
        assert_eq!(ON_CPU.size([512, 512].into_iter()), 1);
    }
}
