//! Just enough English grammar to tell a clause from a fragment, and to part two clauses.

use crate::text::{
    head, is_capitalised,
    lexicon::{
        AUXILIARIES, CONJUNCTIONS, DETERMINERS, PREPOSITIONS, PRONOUNS, WordSet, is_function_word, is_past_verb,
        is_plain_verb, is_singular_verb,
    },
    pattern, span_of, word_count, words,
};

const MAX_SUBJECT_WORDS: usize = 8;

/// After one of these, what follows may be reported, denied or conditional, so it cannot stand alone.
static EMBEDDING: WordSet = WordSet::new(
    "that if unless when whenever whether because although though since until after before once who which where how \
     why what either neither between both said says say told tells claimed claims believe believes believed think \
     thinks thought reported reports denied denies alleged alleges allegedly reportedly according stated states \
     argued argues noted notes added adds suggests suggested hopes hoped fears feared expects expected warned warns",
);

static ADVERBS: WordSet = WordSet::new("also now still then only never always often later already just currently");

pub struct Clause<'a> {
    pub subject: &'a str,
    verb: &'a str,
    after_verb: Option<&'a str>,
}

impl Clause<'_> {
    /// "made of brass" may be a participle.
    fn is_surely_finite(&self) -> bool {
        !is_past_verb(self.verb) || self.after_verb.is_none_or(|word| !PREPOSITIONS.has(word))
    }
}

/// The subject and verb that the text starts with.
pub fn clause(text: &str) -> Option<Clause<'_>> {
    let opening: Vec<&str> = words(head(text, 200)).take(MAX_SUBJECT_WORDS + 2).collect();
    let first = *opening.first()?;
    // "does not have" and "noting it was" go on with another clause's subject.
    let is_verb = first.starts_with(char::is_lowercase)
        && (first.ends_with("ing") && !first.ends_with("thing") || is_verb_after("it", first) && !is_plain_verb(first));
    let is_participle = is_past_verb(first) && opening.get(1).is_some_and(|word| PREPOSITIONS.has(word));
    if is_verb || is_participle || PREPOSITIONS.has(first) || CONJUNCTIONS.has(first) && !DETERMINERS.has(first) {
        return None;
    }
    if let Some((pronoun, verb)) = first.split_once(['\'', '’']).filter(|(pronoun, _)| PRONOUNS.has(pronoun)) {
        return Some(Clause { subject: pronoun, verb, after_verb: opening.get(1).copied() });
    }
    let mut last = first;
    for (at, &word) in opening.iter().enumerate().skip(1).take(MAX_SUBJECT_WORDS) {
        if is_verb_after(last, word) {
            let subject = &text[span_of(text, first).start..span_of(text, last).end];
            return Some(Clause { subject, verb: word, after_verb: opening.get(at + 1).copied() });
        }
        if CONJUNCTIONS.has(word) && word != "and" {
            return None;
        }
        if !ADVERBS.has(word) {
            last = word;
        }
    }
    None
}

fn is_verb_after(previous: &str, word: &str) -> bool {
    if !word.starts_with(char::is_lowercase) {
        return false;
    }
    let demonstrative = matches!(&*previous.to_lowercase(), "this" | "that" | "these" | "those" | "both");
    let expects_noun = DETERMINERS.has(previous) && !demonstrative
        || PREPOSITIONS.has(previous)
        || previous == "and"
        || previous.ends_with("'s")
        || previous.ends_with("’s");
    let plural = PRONOUNS.has(previous) || previous.ends_with('s');
    // Elsewhere "am" is a time of day.
    (previous, word) == ("I", "am")
        || !expects_noun
            && (AUXILIARIES.has(word) || is_past_verb(word) || is_singular_verb(word) || plural && is_plain_verb(word))
}

/// Whether the text needs something before it to mean anything: "Paris", "opens at ten".
pub fn is_fragment(text: &str) -> bool {
    let has_auxiliary = || words(text).skip(1).any(|word| AUXILIARIES.has(word));
    match word_count(text) {
        // "Reduced costs" looks like a clause, and context does a short clause no harm.
        ..=4 => !has_auxiliary(),
        5..=15 => !has_auxiliary() && clause(text).is_none(),
        _ => false,
    }
}

/// Such as "Maria Lopez", "the Hague", "40 pages" or "blue".
pub fn is_name_or_number(text: &str) -> bool {
    let is_name = || words(text).all(|word| !word.starts_with(char::is_lowercase) || is_function_word(word));
    let is_number = || words(text).next().is_some_and(|word| word.starts_with(char::is_numeric));
    match word_count(text) {
        1 => true,
        2..=4 => !text.contains(':') && clause(text).is_none() && (is_name() || is_number()),
        _ => false,
    }
}

/// The sentence's independent clauses. In doubt it stays whole: a wrong cut changes the meaning.
pub fn independent_clauses(sentence: &str) -> Vec<&str> {
    let joints =
        pattern!(r";\s+(?:(?:and|but|however,)\s+)?|,\s+(?:(?:and|but|yet|while|whereas)\s+)?|\s(?:and|but)\s+");
    let mut clauses = Vec::new();
    let mut start = 0;
    for joint in joints.find_iter(sentence) {
        let (left, right) = (&sentence[start..joint.start()], &sentence[joint.end()..]);
        if left.len() > 1000 {
            break;
        }
        if stands_alone(left, joint.as_str()) && starts_anew(left, joint.as_str(), right) {
            clauses.push(left.trim_end());
            start = joint.end();
        }
    }
    clauses.push(&sentence[start..]);
    clauses
}

fn stands_alone(left: &str, joint: &str) -> bool {
    let count = |mark| left.matches(mark).count();
    let enclosed = count('(') > count(')') || count('“') > count('”') || count('"') % 2 == 1 || count('`') % 2 == 1;
    let embeds = !joint.starts_with(';') && words(left).any(|word| EMBEDDING.has(word));
    !enclosed && !embeds && !left.contains(": ") && clause(left).is_some()
}

fn starts_anew(left: &str, joint: &str, right: &str) -> bool {
    let Some(next) = clause(right) else { return false };
    let before_verb = &right[..span_of(right, next.verb).start];
    if before_verb.contains([',', ';', '('])
        || EMBEDDING.has(next.verb) && is_weak(joint)
        || next.subject.starts_with("that")
    {
        return false;
    }
    // The rest of a list can look like a clause: "a tent, a stove and a lamp made of brass".
    let may_be_listed = is_weak(joint) || left.contains(", ");
    if PRONOUNS.has(next.subject) || !may_be_listed {
        return true;
    }
    let is_definite = words(next.subject).next().is_some_and(|word| DETERMINERS.has(word) || is_capitalised(word));
    let between_commas = joint.trim() == "," && left.contains(", ");
    // In "A woman armed with guns and a knife was shot", the first verb is a participle.
    let has_first_verb = !AUXILIARIES.has(next.verb) || clause(left).is_some_and(|first| first.is_surely_finite());
    let is_whole = next.after_verb.is_some() && next.is_surely_finite() && !next.subject.contains(" and ");
    is_definite && is_whole && has_first_verb && !between_commas
}

/// A comma alone, or a conjunction alone, joins words as often as clauses.
fn is_weak(joint: &str) -> bool {
    joint.trim() == "," || !joint.starts_with([',', ';'])
}
