//! Scores a reading by the words that it shares with the question, and by what either has that the other lacks.

use super::Search;
use crate::{
    cues::Form,
    english,
    reading::{Hop, Reading, Step},
    vocabulary::Kind,
};
use grounded_graph::Id;
use itertools::Itertools;

const SHARED_WORD: f32 = 1.3;
const UNSAID_HOP: f32 = 1.2;
const OWNER_LEFT_OUT: f32 = 1.5;
const PREDICATE_LEFT_OUT: f32 = 3.0;
const IDLE_WORD: f32 = 1.2;
const BORROWED_PROPERTY: f32 = 9.0;
pub const ASKED_WORD_LEFT_OUT: f32 = 2.0;

pub struct Overlap {
    /// For the reading, and for any that extends it.
    pub so_far: f32,
    /// A cost, if it ends here.
    pub at_end: f32,
    /// It does not end in the graph's word that follows "which".
    pub lacks_asked_word: bool,
    /// How many of its steps the question's words or grammar call for.
    pub cued_steps: usize,
    /// Those that an "of" or an "'s" calls for.
    pub owners: usize,
}

impl Search<'_> {
    pub fn overlap(&self, reading: &Reading) -> Overlap {
        let (question, vocabulary, spans) = (self.question, self.vocabulary, reading.spans());
        let class = |kind| if let Kind::Class(class) = kind { Some(class) } else { None };
        let names = |hop: &Hop| [Some(hop.edge.predicate), class(hop.kind)].into_iter().flatten();
        let has_word = |id: Id, at: usize| {
            vocabulary.phrase(id).split(' ').any(|word| english::root(word) == english::root(question.word(at)))
        };
        let free = (0..question.words.len())
            .filter(|&at| question.is_content(at) && !spans.iter().any(|span| span.contains(&at)))
            .unique_by(|&at| english::root(question.word(at)))
            .collect_vec();
        let hops = reading.steps.iter().flat_map(Step::path).collect_vec();
        let used = hops.iter().flat_map(|hop| names(hop)).chain(reading.classes()).collect_vec();
        let (shared, others): (Vec<usize>, Vec<usize>) =
            free.iter().partition(|&&at| used.iter().any(|&id| has_word(id, at)));
        let is_said = |hop: &Hop| names(hop).any(|id| shared.iter().any(|&at| has_word(id, at)));
        let unsaid = hops.iter().filter(|hop| !is_said(hop)).count();

        let start = reading.named().and_then(|mention| class(vocabulary.kind(&mention.nodes)));
        let is_idle = |&&at: &&usize| !self.cues.has(question, at) && start.is_none_or(|class| !has_word(class, at));
        let idle = others.iter().filter(is_idle).count();
        let turn = hops.iter().tuple_windows().find(|(there, back)| back.edge == there.edge.reversed());
        let goes_to_peers = turn.is_some_and(|(there, _)| !is_said(there));
        let asks_for_peers =
            question.has(&["same", "share", "shares", "with", "co", "together", "also", "else", "common"]);
        // "Ada's date of birth" is not that of her clients.
        let is_borrowed = match (hops.split_last(), reading.named()) {
            (Some((last, way)), Some(name)) if reading.steps.iter().all(Step::is_hop) => {
                let is_owner = question.word(name.span.end) == "s"
                    || (1..=3).any(|back| question.before(name.span.start, back) == "of");
                let names_ends =
                    |hop: &&Hop| class(hop.kind).is_some_and(|class| shared.iter().any(|&at| has_word(class, at)));
                let fans_out =
                    way.iter().any(|hop| !hop.edge.forward && hop.kind != Kind::Unknown) && !way.iter().any(names_ends);
                fans_out
                    && (last.kind.is_value() || turn.is_some() || way.len() > 2)
                    && is_owner
                    && idle == 0
                    && self.cues.form == Form::List
            }
            _ => false,
        };
        // To list a relation of the whole graph is seldom what a question with words to spare means.
        let lists_all = reading.named().is_none()
            && reading.hops().next().is_some()
            && reading.steps.iter().all(|step| matches!(step, Step::Hop { .. } | Step::Is { .. }));
        // Each "of" and "'s" between two nouns is a hop, as in "the age of Ada's boss".
        let is_owned = |at: usize| {
            let is_name = |at: usize| spans.iter().any(|span| span.contains(&at));
            let is_noun = |at: usize| {
                question.is_content(at)
                    && !is_name(at)
                    && !self.cues.has(question, at)
                    && !english::is_quantifier(question.word(at))
            };
            match question.word(at) {
                _ if at == 0 || is_name(at) => false,
                "s" => {
                    !english::is_question_word(question.word(at - 1))
                        && (at + 1..question.words.len()).take(2).any(is_noun)
                }
                "of" => {
                    let pair = format!("{} of", question.word(at - 1));
                    is_noun(at - 1) && !used.iter().any(|&id| vocabulary.phrase(id).contains(&pair))
                }
                _ => false,
            }
        };
        let owners = (0..question.words.len()).filter(|&at| is_owned(at)).count();
        let is_asked = |&&at: &&usize| {
            ["which", "what"].contains(&question.before(at, 1))
                && vocabulary.has_word(question.word(at))
                && !self.named_classes.iter().any(|(span, _)| span.contains(&at))
        };
        let is_spelt_out = |&predicate: &Id| {
            let phrase = vocabulary.phrase(predicate);
            let words = phrase.split(' ').collect_vec();
            let spelt = question.words.windows(words.len()).position(|run| run == words);
            spelt.is_some_and(|start| others.iter().filter(|at| (start..start + words.len()).contains(at)).count() > 1)
        };
        let lacks_a_predicate = vocabulary.predicates.iter().any(is_spelt_out);
        let telling = shared.iter().filter(|&&at| !["number", "date"].contains(&question.word(at))).count();
        Overlap {
            so_far: SHARED_WORD * telling as f32
                - UNSAID_HOP * f32::from(goes_to_peers && !asks_for_peers)
                - UNSAID_HOP
                    * unsaid
                        .saturating_sub(idle + usize::from(question.has(&["who", "whose", "where", "when", "much"])))
                        as f32,
            cued_steps: owners.max(telling).min(reading.steps.len()),
            owners: owners.min(reading.steps.len()),
            at_end: PREDICATE_LEFT_OUT * f32::from(lacks_a_predicate)
                + OWNER_LEFT_OUT * owners.min(3).saturating_sub(hops.len()) as f32
                + BORROWED_PROPERTY * f32::from(is_borrowed)
                + IDLE_WORD * (usize::from(lists_all) * idle * if self.cues.form == Form::List { 4 } else { 1 }) as f32,
            lacks_asked_word: reading.named().is_some()
                && free
                    .iter()
                    .filter(is_asked)
                    .any(|&at| !reading.hops().next_back().iter().flat_map(names).any(|id| has_word(id, at))),
        }
    }
}
