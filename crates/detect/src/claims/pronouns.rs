//! Pronouns that refer to an earlier sentence.

use super::grammar::clause;
use crate::text::{
    head, is_capitalised,
    lexicon::{DETERMINERS, PRONOUNS, WordSet, is_function_word},
    pattern, span_of, word_count, words,
};

static PERSONAL: WordSet = WordSet::new("he she his her him he's she's");
static THINGS: WordSet = WordSet::new("it its they their it's they're");
static DEMONSTRATIVES: WordSet = WordSet::new("this that these those both");
static LINKS: WordSet = WordSet::new("then later now today afterwards currently also yet still next finally so");

/// The pronoun in a statement that nothing before it in the statement explains.
pub fn dangling(statement: &str) -> Option<&str> {
    let start = head(statement, 300);
    // "In 2010, it …" and "Later it …".
    let lead = pattern!(
        r"^(?:(?:In|On|At|By|Since|After|During|As of|For|Last|Every) [^,]{1,30}|[A-Z][a-z]+),\s+|^(?:In|By|Since) [0-9]{4}\s+"
    );
    let main = &start[lead.find(start).map_or(0, |lead| lead.end())..];
    let first = words(main).find(|word| !LINKS.has(word))?;
    let is_placeholder = || {
        pattern!(r"(?i)^it(?:'s|’s| is| was| may be| can be) (?:[a-z]+ ){1,2}(?:to|that|whether) |^it (?:seems|appears) (?:that|like) ").is_match(main)
    };
    if PERSONAL.has(first) || THINGS.has(first) && !is_placeholder() {
        return Some(first);
    }
    let subject = clause(main).map(|clause| clause.subject);
    if subject.is_some_and(|subject| DEMONSTRATIVES.has(subject)) {
        return Some(first);
    }
    // "The board fired her." An object is never its own clause's subject.
    let simple = words(main).take(8).take_while(|word| !matches!(*word, "that" | "and" | "when" | "who" | "to"));
    let ends_phrase = |word: &&str| words(&start[span_of(start, word).end..]).next().is_none_or(is_function_word);
    simple.filter(|word| matches!(*word, "him" | "her" | "it" | "them")).find(ends_phrase).filter(|_| subject.is_some())
}

pub fn is_personal(pronoun: &str) -> bool {
    PERSONAL.has(pronoun)
}

/// A capital at the start does not count: it cannot tell "Ana" from "Revenue".
pub fn has_name(sentence: &str) -> bool {
    words(sentence).skip(1).any(is_capitalised)
}

/// The statement with the antecedent's subject in the pronoun's place, if the two can agree.
pub fn resolve(statement: &str, pronoun: &str, antecedent: &str) -> Option<String> {
    let subject = clause(antecedent).filter(|_| !antecedent.ends_with('?'))?.subject;
    let subject = subject.split(", ").next().filter(|first| word_count(first) > 1 || *first == subject)?;
    let first = words(subject).next()?;
    let is_name = words(subject).all(is_capitalised) && !is_function_word(first);
    let is_plural = subject.contains(" and ") || subject.ends_with('s') && !subject.ends_with("ss") && !is_name;
    let lower = pronoun.to_lowercase().replace('’', "'");
    let (base, contraction) = lower.split_once('\'').unwrap_or((&lower, ""));
    let agrees = match base {
        "he" | "she" | "his" => is_name && !subject.contains(['\'', '’']),
        "her" => is_name && is_capitalised(pronoun),
        "it" | "its" => !is_plural,
        "they" | "their" => is_plural,
        _ => false,
    };
    let place = span_of(statement, pronoun);
    let is_object = base == "it" && place.start > 0 && clause(&statement[place.start..]).is_none();
    if !agrees || is_object || PRONOUNS.has(first) || DEMONSTRATIVES.has(subject) || subject.contains(['(', ':', '"']) {
        return None;
    }
    let ending = match (base, contraction) {
        ("his" | "her" | "its" | "their", _) | (_, "s") => "'s",
        (_, "re") => " are",
        _ => "",
    };
    let mut name = subject.to_owned();
    if place.start > 0 && DETERMINERS.has(first) {
        name = name.replacen(first, &first.to_lowercase(), 1);
    }
    Some(format!("{}{name}{ending}{}", &statement[..place.start], &statement[place.end..]))
}
