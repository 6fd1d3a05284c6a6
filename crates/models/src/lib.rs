//! What grounded's logic may ask of a model, and what the extension and the engine both need to
//! know about models. No ML runtime is linked here.

pub mod cache;
pub mod catalogue;
mod error;
pub mod generation;
pub mod launch;
pub mod store;
pub mod wire;

pub use error::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pair {
    pub premise: String,
    pub claim: String,
}

/// Probabilities that sum to 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Entailment {
    pub entailed: f32,
    pub neutral: f32,
    pub contradicted: f32,
}

/// What to do with a pair that has more tokens than the model reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Overflow {
    /// Drop the end of the longer text.
    Cut,
    /// Read all of it in windows. Each part of the claim needs a window that entails it.
    Windows,
}

/// A natural language inference model.
pub trait Entail {
    /// One result for each pair, in order. But for rounding, a result does not depend on the other pairs.
    fn entail(&mut self, pairs: &[Pair], overflow: Overflow) -> Result<Vec<Entailment>>;

    /// How many pairs take about as long as one.
    fn parallel_pairs(&self) -> usize {
        1
    }
}

/// How a reading of a question fits it, as two logits. 0 is as likely as that no reading fits.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    /// That the reading is all that the question asks.
    pub complete: f32,
    /// That more steps would make it so.
    pub partial: f32,
}

pub trait Rank {
    /// One result for each question and wording of a reading, in order.
    fn rank(&mut self, pairs: &[(String, String)]) -> Result<Vec<Fit>>;
}

pub trait Embed {
    /// A vector of length 1 for each text, in order.
    fn embed(&mut self, texts: &[String]) -> Result<Vec<Vec<f32>>>;
}
