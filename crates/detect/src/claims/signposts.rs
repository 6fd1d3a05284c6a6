//! Headings and lead-ins that only say what kind of text follows.

use super::grammar::clause;
use crate::text::{
    head,
    lexicon::{NEGATIONS, WordSet, is_function_word},
    pattern, words,
};

/// Words that only describe the response itself, as in a heading.
static SIGNPOSTS: WordSet = WordSet::new(
    "summary summaries overview answer answers question response result results conclusion introduction background \
     details detail information info key main important brief briefly concise short quick simple objective general \
     additional further more core points point pieces facts findings highlights takeaways notes note steps step list \
     breakdown explanation description example examples tips following follows below above based solely only given \
     provided requested text passage passages article news source sources references context document data \
     structured json format words word sentences less fewer covering described found know need me us here final tl;dr",
);

/// For a line that only points ahead ("Here are the opening hours:"), what it points at.
pub fn pointer_topic(text: &str) -> Option<&str> {
    let pointer = pattern!(
        r"(?xi) ^ [*_\s]* (?: here ['’]? s | (?: here | below | the \s+ following ) \s+ (?: is | are ) | here \s+ you \s+ (?: go | are ) ) \b \s*
          | ^ to \s .* \s follow \s+ (?: these | the ) \s+ (?: [a-z]+ \s+ )? (?: steps | instructions ) (?: \s+ below )? \W* $"
    );
    let found = pointer.find(head(text, 300))?;
    Some(if found.end() == text.len() && text.len() > 20 { text } else { &text[found.end()..] })
}

/// Whether a heading or a lead-in says only what kind of text follows: "Key points", "a summary in 50 words".
pub fn is_signpost(text: &str) -> bool {
    let is_empty = |word| SIGNPOSTS.has(word) || is_function_word(word) && !NEGATIONS.has(word);
    let text = without_counts(text);
    // "It has:" is all small words, and yet means something.
    words(&text).all(is_empty) && (words(&text).any(|word| SIGNPOSTS.has(word)) || clause(&text).is_none())
}

/// Whether a heading or a pointer slips in a fact, rather than only naming a topic.
pub fn asserts(topic: &str) -> bool {
    let signs = pattern!(r"(?i)[0-9]|\b(?:which|who|whose|best|first|only|oldest|largest|biggest|[a-z]+-winning)\b");
    signs.is_match(&without_counts(topic))
}

/// Without the numbers that count the response's own parts.
pub fn without_counts(text: &str) -> std::borrow::Cow<'_, str> {
    let counts = pattern!(
        r"(?xi) ^ [0-9]{1,2} [.)] \s | \b (?: step | passage | part | option | method ) s? \s+ [0-9]+ | \b based \s+ only \b
          | \b [0-9]+ [\s-] (?: key \s )? (?: word | sentence | step | point | way | tip | reason | example | bullet ) s? \b"
    );
    counts.replace_all(text, "")
}

/// "Sources: [1], [2]", or the title of a list of them.
pub fn is_reference(text: &str) -> bool {
    pattern!(r"(?i)^(?:sources?|references?|citations?)(?::(?:[\s\[\]0-9,.]|https?://\S+)*)?$").is_match(text)
}
