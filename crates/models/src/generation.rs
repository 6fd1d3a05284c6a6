//! What is asked of a generator.

use crate::Result;
use serde::{Deserialize, Serialize};

/// A chat. None of its text can become a control token.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Prompt {
    pub instructions: String,
    /// Requests, each with its reply.
    pub examples: Vec<(String, String)>,
    /// Lines that stand before the request, the most useful first. Those that do not fit the context are left out.
    pub material: Vec<String>,
    pub request: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Written {
    pub text: String,
    /// False if it ran out of tokens, or could not spell what the grammar needs.
    pub is_complete: bool,
    pub prompt_tokens: usize,
    /// Those of the prompt that were still in the cache.
    pub reused_tokens: usize,
    pub written_tokens: usize,
}

/// Each result depends on the arguments alone.
pub trait Generate {
    /// The greedy reply, which follows the GBNF grammar if there is one.
    fn write(&mut self, prompt: &Prompt, grammar: Option<&str>, max_tokens: usize) -> Result<Written>;

    /// The log-probability that each choice is the whole reply.
    fn score(&mut self, prompt: &Prompt, choices: &[String]) -> Result<Vec<f32>>;
}

impl Prompt {
    pub fn new(instructions: &str, examples: &[(&str, &str)], request: String) -> Self {
        let examples = examples.iter().map(|&(request, reply)| (request.into(), reply.into())).collect();
        Self { instructions: instructions.into(), examples, material: Vec::new(), request }
    }

    #[must_use]
    pub fn with(self, material: impl IntoIterator<Item = String>) -> Self {
        Self { material: material.into_iter().collect(), ..self }
    }
}

/// A GBNF expression for exactly this text.
pub fn literal(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '"' | '\\' | '\0'..' ' => format!("\\x{:02x}", u32::from(character)),
        _ => character.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// A GBNF expression for one of these texts, of which there must be some.
pub fn one_of(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("({})", texts.into_iter().map(|text| literal(text.as_ref())).collect::<Vec<_>>().join(" | "))
}

/// A grammar for one to `lines` lines, each of some of these words in their order.
pub fn copies_of(words: &[&str], lines: usize) -> String {
    let rule = |(at, word): (usize, &&str)| match literal(word) {
        word if at + 1 == words.len() => format!("from{at} ::= {word}\n"),
        word => format!("from{at} ::= {word} (\" \" from{next})? | from{next}\n", next = at + 1),
    };
    format!(
        "root ::= from0 (\"\\n\" from0){{0,{}}}\n{}",
        lines - 1,
        words.iter().enumerate().map(rule).collect::<String>()
    )
}
