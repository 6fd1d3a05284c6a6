//! Whether a claim is in English.
//!
//! Letter statistics are misled by names and dishes, and a wrong "no" leaves a claim unchecked. So
//! the sentence's small words decide where they can, and say how sure the statistics must be.

use crate::text::{
    head, is_capitalised,
    lexicon::{WordSet, is_past_verb, is_singular_verb},
    words,
};
use lingua::{Language, LanguageDetector, LanguageDetectorBuilder};
use std::sync::LazyLock;

/// Frequent in English, and not in other languages.
static ENGLISH: WordSet = WordSet::new(
    "the and with that this these those from have were been which who what when where would could should they their \
     there it its you your our she his not but or than then about into after before between each other more only \
     does did isn't doesn't don't it's",
);

/// Frequent in English, and words of other languages too.
static SHARED: WordSet =
    WordSet::new("a an in on at to of for is are was has had by as be he we no so do can will all per");

/// Frequent in other languages of the Latin script, and rare in English.
static FOREIGN: WordSet = WordSet::new(
    "el la los las un una unos es del al y en que por para con se su sus tiene está son fue hay muy pero como de \
     le les des du une est et dans sur avec pour pas il elle ils nous vous au aux ce cette sont qui ne je c'est \
     der die das den dem ein eine einen einer ist sind und nicht mit von zu im um auf für hat wurde wird bei sie ich wir \
     lo gli di della delle alle alla che è non ha sono nel e da o os um uma não em na tem foi às são dos \
     het een van op voor zijn heeft niet om och är att på av har ett och det ikke og er til \
     w z się jest nie od ma je jsou ve bir bu için ile ja ei oli yang dan ini itu dengan adalah pada tidak dari \
     și în cu este az és egy nem của và là có không ang ng mga sa ya wa kwa ni",
);

static PARTICLES: WordSet = WordSet::new("de la del van von der den da di du le dos y");

/// None if the text is too short to tell, as a name or a number is.
pub fn is_english(text: &str) -> Option<bool> {
    let text = head(text, 1000);
    let all: Vec<&str> = words(text).filter(|word| word.starts_with(char::is_alphabetic)).collect();
    // Names are in any language, and so are the particles in them: "Rio de Janeiro".
    let in_name = |at: usize| {
        let is_name = |word: Option<&&str>| word.is_some_and(|word| is_capitalised(word) || PARTICLES.has(word));
        at > 0
            && (is_capitalised(all[at])
                || PARTICLES.has(all[at]) && is_name(all.get(at - 1)) && is_name(all.get(at + 1)))
    };
    let ordinary: Vec<&str> = (0..all.len()).filter(|&at| !in_name(at)).map(|at| all[at]).collect();
    let count = |test: &dyn Fn(&str) -> bool| ordinary.iter().filter(|word| test(word)).count();
    let is_verb = |word: &str| word.len() > 3 && (is_singular_verb(word) || is_past_verb(word));
    let english = count(&|word| ENGLISH.has(word) || is_verb(word));
    let (shared, foreign) = (count(&|word| SHARED.has(word)), count(&|word| FOREIGN.has(word)));

    // A letter of another script often carries as much as two or three Latin ones.
    let is_latin = |c: &char| *c < '\u{250}' || ('\u{1e00}'..'\u{1f00}').contains(c);
    let (latin, other): (Vec<char>, Vec<char>) = text.chars().filter(|c| c.is_alphabetic()).partition(is_latin);
    if other.len() * 2 > latin.len() && other.len() > 1 && (english + shared < 2 || other.len() > latin.len()) {
        return Some(false);
    }
    if english > 0 && english * 2 + shared >= foreign {
        return Some(true);
    }
    if ordinary.len() < 2 {
        return None;
    }
    let least_odds = match foreign {
        0 if shared > 0 || all.len() < 3 => 0.015,
        0 => 0.03,
        1 => 0.25,
        _ => 0.8,
    };
    Some(odds_of_english(text) >= least_odds)
}

/// How likely English is, as a share of the likeliest language.
fn odds_of_english(text: &str) -> f64 {
    static DETECTOR: LazyLock<LanguageDetector> =
        LazyLock::new(|| LanguageDetectorBuilder::from_all_languages().build());
    let likelihoods = DETECTOR.compute_language_confidence_values(text);
    let english = likelihoods.iter().find(|(language, _)| *language == Language::English).map_or(0.0, |found| found.1);
    english / likelihoods[0].1.max(f64::MIN_POSITIVE)
}
