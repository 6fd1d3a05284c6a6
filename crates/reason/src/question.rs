//! A question as words.

use crate::english;
use grounded_graph::names;
use grounded_models::{ErrorKind, Result};
use itertools::Itertools;
use std::ops::Range;

const MAX_BYTES: usize = 2000;
const MAX_WORDS: usize = 100;
/// What stands for the names and numbers that a reading uses, in the order of their use.
pub const MASKS: [&str; 4] = ["x", "y", "z", "w"];

/// Some of a question's words, by number.
pub type Span = Range<usize>;

pub fn overlap(one: &Span, other: &Span) -> bool {
    one.start < other.end && other.start < one.end
}

pub struct Question {
    pub text: String,
    /// Without case and accents.
    pub words: Vec<String>,
    bytes: Vec<Range<usize>>,
    /// False where all words are capitalised, or none.
    case_tells: bool,
}

impl Question {
    pub fn new(text: &str) -> Result<Self> {
        let bytes = names::spans(text).take(MAX_WORDS + 1).collect_vec();
        if text.len() > MAX_BYTES || bytes.len() > MAX_WORDS {
            return Err(
                ErrorKind::TooLarge.error(format!("a question may have {MAX_WORDS} words and {MAX_BYTES} bytes"))
            );
        }
        let words = bytes.iter().map(|span| names::fold(&text[span.clone()])).collect();
        let case_tells = bytes.iter().any(|span| text[span.clone()].starts_with(char::is_lowercase) && span.len() > 1);
        Ok(Self { text: text.into(), words, bytes, case_tells })
    }

    /// Empty beyond either end.
    pub fn word(&self, at: usize) -> &str {
        self.words.get(at).map_or("", String::as_str)
    }

    pub fn before(&self, at: usize, distance: usize) -> &str {
        self.word(at.wrapping_sub(distance))
    }

    pub fn has(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&&**word))
    }

    /// Whether it has the word in any form.
    pub fn says(&self, word: &str) -> bool {
        self.words.iter().any(|own| english::root(own) == english::root(word))
    }

    pub fn says_part_of(&self, phrase: &str) -> bool {
        phrase.split(' ').any(|word| self.says(word))
    }

    pub fn bytes(&self, span: &Span) -> Range<usize> {
        self.bytes[span.start].start..self.bytes[span.end - 1].end
    }

    pub fn written(&self, span: &Span) -> &str {
        &self.text[self.bytes(span)]
    }

    pub fn span_of(&self, bytes: Range<usize>) -> Span {
        self.bytes.partition_point(|word| word.end <= bytes.start)
            ..self.bytes.partition_point(|word| word.start < bytes.end)
    }

    /// What stands between a word and the one before it.
    pub fn gap(&self, at: usize) -> &str {
        let start = at.checked_sub(1).map_or(0, |before| self.bytes[before].end);
        &self.text[start..self.bytes.get(at).map_or(self.text.len(), |word| word.start)]
    }

    /// Capitalised, and not because a sentence starts.
    pub fn is_proper(&self, at: usize) -> bool {
        let starts_sentence = at == 0 || self.gap(at).contains(['?', '!']);
        self.is_capitalised(at) && self.word(at) != "i" && !starts_sentence
    }

    pub fn is_capitalised(&self, at: usize) -> bool {
        self.case_tells && self.written(&(at..at + 1)).contains(char::is_uppercase)
    }

    pub fn is_quoted(&self, span: &Span) -> bool {
        self.gap(span.start).ends_with(['"', '“', '\'', '‘', '['])
            && self.gap(span.end).contains(['"', '”', '\'', '’', ']'])
            && (span.start == 0 || self.gap(span.start).contains(' '))
    }

    pub fn is_content(&self, at: usize) -> bool {
        !english::is_function_word(self.word(at))
    }

    pub fn masked(&self, spans: &[Span]) -> String {
        let word = |(at, word)| match spans.iter().position(|span| span.contains(&at)) {
            Some(place) => (spans[place].start == at).then_some(MASKS[place]),
            None => Some(word),
        };
        self.words.iter().map(String::as_str).enumerate().filter_map(word).join(" ")
    }
}
