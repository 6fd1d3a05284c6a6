//! Finds a response's claims by rule, each in the response's own words.

mod answers;
mod atoms;
mod context;
mod grammar;
mod language;
mod phrases;
mod pronouns;
mod reader;
mod signposts;
mod talk;

use crate::{Pause, Span, limits, text::pieces};
use grounded_models::{Result, generation::Generate};

/// A longer statement is checked in parts, each against evidence of its own.
const MAX_PART_WORDS: usize = 60;

#[derive(Debug, Clone)]
pub struct Claim {
    /// Where the claim stands in the response.
    pub span: Span,
    /// What it may mean, likeliest first. It is supported if one reading is. With none, it cannot be checked.
    pub(crate) readings: Vec<Reading>,
    /// If the readings repeat another claim: that claim's index, and this one's reading without it.
    pub(crate) alone: Option<(usize, Reading)>,
    pub(crate) english: bool,
}

/// A claim as the model reads it: plain text, after what gives it meaning.
#[derive(Debug, Clone)]
pub(crate) struct Reading {
    context: String,
    statement: String,
}

impl Reading {
    pub fn is_bare(&self) -> bool {
        self.context.is_empty() && grammar::is_name_or_number(&self.statement)
    }

    pub fn parts(&self) -> impl Iterator<Item = String> {
        // A bare name or number is no proposition, and models half agree with any. It must be in the source too.
        let mentioned = self.is_bare().then(|| format!("The text mentions {}.", self.statement.trim_end_matches('.')));
        let parts = pieces(&self.statement, MAX_PART_WORDS);
        parts.map(|part| format!("{} {part}", self.context).trim_start().to_owned()).chain(mentioned)
    }
}

/// The claims, in order. With the question, a bare answer such as "Yes" is a claim about it.
pub fn claims(response: &str, question: Option<&str>, pause: Pause) -> Result<Vec<Claim>> {
    admit(response, question)?;
    reader::read(response, question, pause)
}

/// The same, each cut into atomic claims if there is a generator.
pub fn extract(
    response: &str,
    question: Option<&str>,
    generator: Option<&mut (dyn Generate + '_)>,
    pause: Pause,
) -> Result<Vec<Claim>> {
    let claims = claims(response, question, pause)?;
    match generator {
        Some(generator) => atoms::split(claims, response, generator),
        None => Ok(claims),
    }
}

pub(crate) fn admit(response: &str, question: Option<&str>) -> Result<()> {
    limits::RESPONSE.admit(response.len())?;
    limits::QUESTION.admit(question.map_or(0, str::len))
}

#[cfg(test)]
mod tests;
