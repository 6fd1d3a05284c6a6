//! Runs an NLI model on pairs, in batches of similar length.

use crate::{
    GRAPH_FILE, Runtime, TOKENIZER_FILE,
    encoding::{Encoder, Sequence},
};
use grounded_models::{
    Entail, Entailment, Error, ErrorKind, Overflow, Pair, Result,
    store::{Label, Manifest},
};
use ort::{session::Session, value::Tensor};
use std::{path::Path, thread};

/// Tokens in a batch, padding included. On a CPU, larger batches fall out of the cache.
const BATCH_TOKENS: usize = 768;
/// Starting another batch costs about as much as this many tokens of padding.
const MAX_PADDING_TOKENS: usize = 32;

pub struct Classifier {
    session: Session,
    encoder: Encoder,
    labels: Vec<Label>,
}

impl Classifier {
    pub(crate) fn open(runtime: &Runtime, folder: &Path, manifest: &Manifest) -> Result<Self> {
        thread::scope(|scope| {
            let encoder = scope.spawn(|| Encoder::open(&folder.join(TOKENIZER_FILE), manifest.max_tokens));
            let session = runtime.session(&folder.join(GRAPH_FILE));
            let encoder = encoder.join().unwrap_or_else(|_| Err(failed("its tokenizer is invalid")));
            Ok(Self { session: session?, encoder: encoder?, labels: manifest.labels.clone() })
        })
    }

    fn classify(&mut self, sequences: &[&Sequence]) -> Result<Vec<Entailment>> {
        let mut order: Vec<usize> = (0..sequences.len()).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(sequences[index].ids.len()));
        let mut results = vec![None; sequences.len()];
        let mut rest = &order[..];
        while !rest.is_empty() {
            let (batch, later) = rest.split_at(batch_size(rest.iter().map(|&index| sequences[index].ids.len())));
            let batch_results = self.run(&batch.iter().map(|&index| sequences[index]).collect::<Vec<_>>())?;
            for (&index, result) in batch.iter().zip(batch_results) {
                results[index] = Some(result);
            }
            rest = later;
        }
        Ok(results.into_iter().flatten().collect())
    }

    /// The first sequence is the longest.
    fn run(&mut self, batch: &[&Sequence]) -> Result<Vec<Entailment>> {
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
        let outputs = self.session.run(inputs).map_err(failed)?;
        let (_, logits) = outputs[0].try_extract_tensor::<f32>().map_err(failed)?;
        if logits.len() != batch.len() * self.labels.len() || !logits.iter().all(|logit| logit.is_finite()) {
            return Err(failed("its first output is not a finite logit for each label"));
        }
        Ok(logits.chunks(self.labels.len()).map(|row| softmax(row, &self.labels)).collect())
    }
}

impl Entail for Classifier {
    fn entail(&mut self, pairs: &[Pair], overflow: Overflow) -> Result<Vec<Entailment>> {
        let encoded = pairs.iter().map(|pair| self.encoder.encode(pair, overflow)).collect::<Result<Vec<_>>>()?;
        let mut results = self.classify(&encoded.iter().flatten().flatten().collect::<Vec<_>>())?.into_iter();
        let by_support = |a: &Entailment, b: &Entailment| a.entailed.total_cmp(&b.entailed);
        let mut best_window = |windows: &Vec<Sequence>| results.by_ref().take(windows.len()).max_by(by_support);
        Ok(encoded.iter().filter_map(|parts| parts.iter().filter_map(&mut best_window).min_by(by_support)).collect())
    }
}

/// How many of the sequences with these falling lengths go into the next batch.
fn batch_size(mut lengths: impl Iterator<Item = usize>) -> usize {
    let width = lengths.next().unwrap_or(1);
    let others = lengths.take((BATCH_TOKENS / width).saturating_sub(1));
    1 + others.take_while(|length| width - length <= MAX_PADDING_TOKENS).count()
}

fn softmax(logits: &[f32], labels: &[Label]) -> Entailment {
    let largest = logits.iter().copied().fold(f32::MIN, f32::max);
    let weights = || logits.iter().map(|logit| (logit - largest).exp());
    let share = |wanted| {
        let weight = weights().zip(labels).filter(|&(_, &label)| label == wanted).fold(0.0, |sum, (w, _)| sum + w);
        weight / weights().sum::<f32>()
    };
    Entailment {
        entailed: share(Label::Entailed),
        neutral: share(Label::Neutral),
        contradicted: share(Label::Contradicted),
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    ErrorKind::Engine.error(format!("could not run the model: {cause}"))
}
