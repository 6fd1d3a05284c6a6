//! Answers of a word, which mean nothing without their question.

use super::phrases::without_openers;
use crate::text::{head, lexicon::is_function_word, pattern, words};

/// The "Yes" or "No" that a sentence starts with, and the rest unless that only repeats it: "Yes, it does."
pub fn yes_or_no(sentence: &str) -> Option<(&str, &str)> {
    let start = without_openers(sentence);
    let found =
        pattern!(r"(?i)^[*_]*(yes|no|yeah|yep|nope)[*_]*(?:\s*[,.!;:—–][*_]*(?:\s+|$)|\s+-\s|$)").captures(start)?;
    let rest = &start[found.get_match().end()..];
    let repeats = words(rest).all(|word| is_function_word(word) || word == "not");
    Some((found.get(1)?.as_str(), if repeats { "" } else { rest }))
}

/// To "Can you tell me the price?", "Yes" is only a courtesy.
pub fn asks_yes_or_no(question: &str) -> bool {
    let open = pattern!(
        r"(?xi) ^ (?: what | how | why | when | where | who | which ) \b
          | \b (?: can | could | would | will | do ) \s+ you \s+ (?: please \s+ )?
            (?: tell | help | explain | know | list | give | show | describe | summari[sz]e | check | find ) \b"
    );
    !open.is_match(question) || pattern!(r"(?i)\s(?:if|whether)\s").is_match(question)
}

/// "Of course" for "Yes".
pub fn agrees(text: &str) -> bool {
    pattern!(r"(?i)^\W*(?:sure|certainly|of course|absolutely|definitely)\W*$").is_match(head(text, 40))
}

/// A word that opens a sentence as talk, but by itself may be a value: "Status: OK", "Toledo, OH".
pub fn is_value(text: &str) -> bool {
    let value = pattern!(r"(?i)^\W*(?:ok|okay|alright|great|perfect|well|understood|note|summary|(?-i:OH|HI))\W*$");
    value.is_match(head(text, 40))
}
