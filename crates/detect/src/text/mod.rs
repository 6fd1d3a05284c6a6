//! Reading text, for sources and responses alike.

pub mod blocks;
pub mod json;
pub mod lexicon;
pub mod markup;
pub mod sentences;

use crate::Span;

/// A lazily compiled regular expression.
macro_rules! pattern {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(&$pattern).expect("the pattern is valid"));
        &*COMPILED
    }};
}
pub(crate) use pattern;

/// The span of `part`, which is a slice of `text`.
pub fn span_of(text: &str, part: &str) -> Span {
    let start = part.as_ptr() as usize - text.as_ptr() as usize;
    start..start + part.len()
}

pub fn has_words(text: &str) -> bool {
    text.chars().any(char::is_alphanumeric)
}

pub fn word_count(text: &str) -> usize {
    text.split_whitespace().count()
}

/// The words, without the punctuation around them.
pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split_whitespace()
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
        .filter(|word| !word.is_empty())
}

pub fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

/// At most the first `bytes` bytes.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// At most the last `bytes` bytes.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// Cuts a text into pieces of at most `max_words` words, after punctuation where there is some.
pub fn pieces(text: &str, max_words: usize) -> impl Iterator<Item = &str> {
    // Text without spaces must be cut too.
    let max_bytes = max_words * 10;
    let mut rest = text.trim();
    std::iter::from_fn(move || {
        let window = head(rest, max_bytes);
        let fits = window.split_whitespace().nth(max_words).map_or(window.len(), |word| span_of(window, word).start);
        let mut cut = fits;
        if fits < rest.len() {
            // What is left over must be long enough to mean something.
            let room = head(rest, fits.min(rest.len() * 2 / 3));
            let after = |marks: &[&str]| {
                let found = marks.iter().filter_map(|mark| room.rfind(mark)).max();
                found.map(|at| at + 1).filter(|&at| at > room.len() / 2)
            };
            cut = after(&[". ", "; ", "\n"]).or_else(|| after(&[", "])).or_else(|| after(&[" "])).unwrap_or(room.len());
        }
        let (piece, later) = rest.split_at(rest.ceil_char_boundary(cut.max(1)));
        rest = later.trim_start();
        Some(piece.trim_end()).filter(|piece| !piece.is_empty())
    })
}

/// Turns byte offsets into character positions, each in constant time.
pub struct CharPositions<'a> {
    bytes: &'a [u8],
    /// The number of characters that start before each block.
    before_block: Vec<usize>,
}

impl<'a> CharPositions<'a> {
    const BLOCK: usize = 1024;

    pub fn new(text: &'a str) -> Self {
        let mut before_block = vec![0];
        for block in text.as_bytes().chunks(Self::BLOCK) {
            before_block.push(before_block[before_block.len() - 1] + Self::starts(block));
        }
        Self { bytes: text.as_bytes(), before_block }
    }

    /// The span's first and last character, counted from 1.
    pub fn of(&self, span: &Span) -> (usize, usize) {
        (self.before(span.start) + 1, self.before(span.end))
    }

    fn before(&self, offset: usize) -> usize {
        let block = offset / Self::BLOCK;
        self.before_block[block] + Self::starts(&self.bytes[block * Self::BLOCK..offset])
    }

    fn starts(bytes: &[u8]) -> usize {
        bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
    }
}
