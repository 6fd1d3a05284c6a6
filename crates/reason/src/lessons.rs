//! What users have taught: a question with its names masked, and the reading that gave their answer.

use crate::{cues::Form, english};
use grounded_graph::names;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

/// Enough to overrule the ranker.
const SAME_QUESTION_BONUS: f32 = 50.0;
const LIKE_QUESTION_BONUS: f32 = 9.0;
const MIN_LIKENESS: f32 = 0.3;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lesson {
    pub template: String,
    /// The reading's wording after each of its steps, without kinds.
    pub(crate) wordings: Vec<String>,
    pub(crate) form: Form,
    pub(crate) is_reversed: bool,
}

impl Lesson {
    pub fn reading(&self) -> &str {
        self.wordings.last().map_or("", String::as_str)
    }

    /// What it adds to the scores of a reading: as a complete one, and as one on the way.
    pub(crate) fn bonus(&self, template: &str, wording: &str) -> (f32, f32) {
        let Some(place) = self.wordings.iter().position(|own| own == wording) else { return (0.0, 0.0) };
        let bonus = match template == self.template {
            true => SAME_QUESTION_BONUS,
            false => {
                LIKE_QUESTION_BONUS * (likeness(template, &self.template) - MIN_LIKENESS).max(0.0)
                    / (1.0 - MIN_LIKENESS)
            }
        };
        if place + 1 == self.wordings.len() { (bonus, 0.0) } else { (0.0, bonus) }
    }

    pub(crate) fn is_same(bonus: f32) -> bool {
        bonus >= SAME_QUESTION_BONUS
    }
}

/// The overlap of content words and of their pairs, from 0 to 1. The pairs tell "who taught x's rivals" from
/// "who rivals x's teachers".
fn likeness(one: &str, other: &str) -> f32 {
    let features = |text: &str| -> FxHashSet<String> {
        let is_telling =
            |word: &&str| !english::is_function_word(word) || ["who", "when", "where", "same"].contains(word);
        let words: Vec<&str> = text.split(' ').filter(is_telling).map(names::stem).collect();
        let pairs = words.windows(2).map(|pair| pair.join(" "));
        pairs.chain(words.iter().filter(|word| word.len() > 1).map(|&word| word.into())).collect()
    };
    let (one, other) = (features(one), features(other));
    2.0 * one.intersection(&other).count() as f32 / (one.len() + other.len()).max(1) as f32
}
