//! What a model's outputs mean for each task.

use crate::{
    encoding::Sequence,
    model::{Model, failed},
};
use grounded_models::{Embed, Entail, Entailment, Fit, Overflow, Pair, Rank, Result, store::Label};

/// Sentence encoders are trained on texts of about this length.
const MAX_EMBEDDED_TOKENS: usize = 128;

impl Model {
    fn logits(&mut self, sequences: &[&Sequence], count: usize) -> Result<Vec<Vec<f32>>> {
        let rows = self.outputs(sequences)?;
        match rows.iter().all(|row| row.len() == count) {
            true => Ok(rows),
            false => Err(failed("its first output is not a logit for each label")),
        }
    }
}

impl Entail for Model {
    fn entail(&mut self, pairs: &[Pair], overflow: Overflow) -> Result<Vec<Entailment>> {
        let encode = |pair: &Pair| self.encoder.encode(&pair.premise, &pair.claim, overflow);
        let encoded = pairs.iter().map(encode).collect::<Result<Vec<_>>>()?;
        let rows = self.logits(&encoded.iter().flatten().flatten().collect::<Vec<_>>(), self.labels.len())?;
        let mut results = rows.iter().map(|row| softmax(row, &self.labels));
        let by_support = |a: &Entailment, b: &Entailment| a.entailed.total_cmp(&b.entailed);
        let mut best_window = |windows: &Vec<Sequence>| results.by_ref().take(windows.len()).max_by(by_support);
        Ok(encoded.iter().filter_map(|parts| parts.iter().filter_map(&mut best_window).min_by(by_support)).collect())
    }

    fn parallel_pairs(&self) -> usize {
        self.batching.parallel_pairs
    }
}

impl Rank for Model {
    fn rank(&mut self, pairs: &[(String, String)]) -> Result<Vec<Fit>> {
        let encode = |(question, wording): &(String, String)| self.encoder.encode(question, wording, Overflow::Cut);
        let encoded = pairs.iter().map(encode).collect::<Result<Vec<_>>>()?;
        let rows = self.logits(&encoded.iter().flatten().flatten().collect::<Vec<_>>(), 2)?;
        Ok(rows.iter().map(|row| Fit { complete: row[0], partial: row[1] }).collect())
    }
}

impl Embed for Model {
    fn embed(&mut self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let encoded = texts.iter().map(|text| self.encoder.encode_one(text, MAX_EMBEDDED_TOKENS));
        let mut vectors = self.outputs(&encoded.collect::<Result<Vec<_>>>()?.iter().collect::<Vec<_>>())?;
        for vector in &mut vectors {
            let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
            vector.iter_mut().for_each(|value| *value /= length);
        }
        Ok(vectors)
    }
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
