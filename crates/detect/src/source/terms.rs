//! The terms by which a claim finds its evidence.

use crate::text::{lexicon::WordSet, pattern};
use std::hash::{DefaultHasher, Hash, Hasher};

pub type Term = u64;

/// A prefix is a crude stem, but it also joins "inspect" with "inspection", and forgives typos.
const STEM_CHARACTERS: usize = 5;

static STOP_WORDS: WordSet = WordSet::new(
    "a an the of in on at to for and or is are was were be been it its this that with as by from has have had he she \
     they his her their which who also s",
);

const SYMBOLS: [(&str, &str); 5] = [("$", "dollar"), ("€", "euro"), ("£", "pound"), ("¥", "yen"), ("%", "percent")];

const NUMBER_WORDS: [&str; 21] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
    "twenty",
];
const TENS: [&str; 7] = ["thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];

/// The distinct terms of a text.
pub fn terms(text: &str) -> Vec<Term> {
    let text = text.to_lowercase();
    let mut terms = Vec::new();
    for token in pattern!(r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?|\p{Alphabetic}+|[$€£¥%]")
        .find_iter(&text)
        .map(|token| token.as_str())
    {
        let token = SYMBOLS.iter().find(|(symbol, _)| *symbol == token).map_or(token, |(_, word)| word);
        if let Some(number) = number(token) {
            terms.push(hash(&number));
        } else if !STOP_WORDS.has(token) {
            let singular = token.strip_suffix('s').filter(|rest| rest.len() > 2).unwrap_or(token);
            let cut = singular.char_indices().nth(STEM_CHARACTERS).map_or(singular.len(), |(at, _)| at);
            terms.push(hash(&singular[..cut]));
            // Whole words tell apart the names that start alike.
            if singular.len() > cut + 2 {
                terms.push(hash(singular));
            }
        }
    }
    terms.sort_unstable();
    terms.dedup();
    terms
}

/// One spelling for "3,400.00" and "3400", and for "nine" and "09".
fn number(token: &str) -> Option<String> {
    if token.starts_with(|c: char| c.is_ascii_digit()) {
        let token = if token.contains('.') { token.trim_end_matches('0').trim_end_matches('.') } else { token };
        let digits = token.trim_start_matches('0').replace(',', "");
        return Some(if digits.is_empty() { "0".into() } else { digits });
    }
    let place = |words: &[&str]| words.iter().position(|&word| word == token);
    place(&NUMBER_WORDS).or_else(|| place(&TENS).map(|at| 30 + 10 * at)).map(|value| value.to_string())
}

fn hash(term: &str) -> Term {
    let mut hasher = DefaultHasher::new();
    term.hash(&mut hasher);
    hasher.finish()
}
