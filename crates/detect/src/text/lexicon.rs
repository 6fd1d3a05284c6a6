//! The closed classes of English words that the rules rely on.

use std::{collections::HashSet, sync::OnceLock};

pub struct WordSet {
    listed: &'static str,
    set: OnceLock<HashSet<&'static str>>,
}

impl WordSet {
    /// `listed` holds lower-case words, separated by white space.
    pub const fn new(listed: &'static str) -> Self {
        Self { listed, set: OnceLock::new() }
    }

    /// Ignores letter case and the kind of apostrophe.
    pub fn has(&self, word: &str) -> bool {
        let set = self.set.get_or_init(|| self.listed.split_whitespace().collect());
        if word.len() > 24 {
            false
        } else if word.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
            set.contains(word)
        } else {
            set.contains(&*word.to_lowercase().replace('’', "'"))
        }
    }
}

pub static DETERMINERS: WordSet = WordSet::new(
    "a an the this that these those my your his her its our their each every some any no all both many most several \
     few another other such",
);

pub static PREPOSITIONS: WordSet = WordSet::new(
    "of in on at to for with by from as into onto over under about after before between through during without \
     within against among per than until since despite across near via upon around behind beyond like",
);

pub static CONJUNCTIONS: WordSet = WordSet::new(
    "and or but nor yet so if unless when whenever while whereas because although though whether that which who \
     whom whose where what how why once",
);

pub static PRONOUNS: WordSet = WordSet::new("i you he she it we they there");

pub static AUXILIARIES: WordSet = WordSet::new(
    "is are was were has have had do does did will would can could may might must shall should cannot isn't \
     aren't wasn't weren't hasn't haven't hadn't don't doesn't didn't won't wouldn't can't couldn't shouldn't",
);

pub static NEGATIONS: WordSet = WordSet::new(
    "not no never none neither nor without cannot isn't aren't wasn't weren't don't doesn't didn't won't can't false \
     untrue myth myths denied denies prohibited forbidden banned avoid except excluded excludes",
);

static IRREGULAR_PASTS: WordSet = WordSet::new(
    "became began bought broke brought built came caught chose drew drove ate fell felt fled flew fought found gave \
     got grew held kept knew led left lost made meant met paid ran rose said sank sat saw sent shot sold spent spoke \
     stole stood struck taught thought threw told took went won wore wrote used died",
);

static COMMON_VERBS: WordSet = WordSet::new(
    "accept add affect agree aim allow appear apply argue arrive ask become begin believe belong bring build buy call \
     carry cause charge claim close come conduct connect consist contain continue cost cover create cut decide \
     deliver depart depend describe develop discuss drive earn employ end enjoy exist expect expire explain face fail \
     fall feature feel find fly follow get give go grow happen help hold host improve include increase involve keep \
     know last lead leave like live look lose love make manage mean measure meet mention move need offer open operate \
     own pay plan play prefer prevent produce promise provide raise reach receive recommend reduce remain report \
     require return rise run say seat see seem sell send serve ship show speak stand start state stay stop suggest \
     supply support take teach tell think travel turn use visit want weigh win work write",
);

pub fn is_function_word(word: &str) -> bool {
    [&DETERMINERS, &PREPOSITIONS, &CONJUNCTIONS, &PRONOUNS, &AUXILIARIES].iter().any(|class| class.has(word))
}

/// A past tense, or a participle of the same form.
pub fn is_past_verb(word: &str) -> bool {
    IRREGULAR_PASTS.has(word) || word.len() > 4 && word.ends_with("ed") && !word.ends_with("eed") && !word.contains('-')
}

/// Such as "opens" or "carries".
pub fn is_singular_verb(word: &str) -> bool {
    let stem = |suffix| word.strip_suffix(suffix);
    [stem("s"), stem("es")].into_iter().flatten().any(is_plain_verb)
        || stem("ies").is_some_and(|stem| is_plain_verb(&format!("{stem}y")))
}

pub fn is_plain_verb(word: &str) -> bool {
    COMMON_VERBS.has(word)
}
