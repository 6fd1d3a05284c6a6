//! Chooses the units that make up one premise.

use super::{Premise, Units, terms::Term};
use std::collections::{BTreeMap, BTreeSet};

/// What a term is still worth once a chosen unit has it.
const COVERED: f32 = 0.25;
/// What standing next to a chosen unit is worth, about half of a term found in every unit.
const NEIGHBOUR: f32 = 0.3;
/// A unit brings its context, and that one's.
const CONTEXT_DEPTH: usize = 2;

/// A claim's terms that occur in the source.
pub struct Query<'a> {
    /// For each term, the units that have it.
    pub postings: Vec<&'a [(Term, u32)]>,
    pub weights: Vec<f32>,
}

impl Query<'_> {
    /// Which of the terms the unit has.
    fn shared(&self, unit: usize) -> Vec<usize> {
        let has = |term: &usize| self.postings[*term].binary_search_by_key(&unit, |posting| posting.1 as usize).is_ok();
        (0..self.postings.len()).filter(has).collect()
    }

    fn worth(&self, terms: &[usize]) -> f32 {
        terms.iter().map(|&term| self.weights[term]).sum()
    }
}

pub struct Choice<'a> {
    units: &'a Units,
    query: Query<'a>,
    /// Each unit that may be taken, with its terms and those that only its context has.
    candidates: BTreeMap<usize, (Vec<usize>, Vec<usize>)>,
    chosen: BTreeSet<usize>,
    /// The units that each added a term, in the order of their choice.
    telling: Vec<usize>,
    covered: BTreeSet<usize>,
    words_left: u32,
    /// Whether to go on to the neighbours of units that match nothing. In a large source they only mislead.
    reads_on: bool,
}

impl<'a> Choice<'a> {
    pub fn new(units: &'a Units, mut candidates: Vec<usize>, query: Query<'a>, words: u32) -> Self {
        let reads_on = candidates.is_empty() || units.words <= words as usize * 2;
        if candidates.is_empty() && units.len() > 0 {
            candidates.push(0);
        }
        let (chosen, telling, covered) = Default::default();
        let mut choice =
            Self { units, query, candidates: BTreeMap::new(), chosen, telling, covered, words_left: words, reads_on };
        candidates.into_iter().for_each(|unit| choice.offer(unit));
        choice
    }

    /// Takes the best unit that is left, and says whether to go on.
    pub fn take_next(&mut self) -> bool {
        let gains = self.candidates.keys().map(|&unit| (self.gain(unit), unit));
        let Some((_, best)) = gains.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1))) else { return false };
        let is_repeat =
            |&unit: &usize| self.units.text(unit) == self.units.text(best) && self.context(unit) == self.context(best);
        if self.units.units[best].words > 4 && self.chosen.iter().any(is_repeat) {
            self.candidates.remove(&best);
            return true;
        }
        let with_context = std::iter::successors(Some(best), |&unit| self.context(unit)).take(1 + CONTEXT_DEPTH);
        let added: Vec<usize> = with_context.filter(|unit| !self.chosen.contains(unit)).collect();
        let words = added.iter().map(|&unit| self.units.units[unit].words).sum();
        if words > self.words_left && !self.chosen.is_empty() {
            return false;
        }
        self.words_left = self.words_left.saturating_sub(words);
        added.into_iter().for_each(|unit| self.take(unit));
        true
    }

    /// The evidence is the best unit, with the units beside it that add to it.
    pub fn premise(self) -> Option<Premise> {
        let is_related = !self.telling.is_empty();
        let shown = if is_related { self.telling } else { self.chosen.iter().copied().collect() };
        let (best, units) = (*shown.first()?, &self.units.units);
        let goes_with_best = |unit: &usize| shown.contains(unit) && units[*unit].passage == units[best].passage;
        let start = (0..best).rev().take_while(goes_with_best).last().unwrap_or(best);
        let end = (best + 1..).take_while(goes_with_best).last().unwrap_or(best) + 1;
        Some(Premise {
            text: self.units.joined(self.chosen.into_iter()),
            evidence: self.units.evidence(start..end),
            is_related,
        })
    }

    fn gain(&self, unit: usize) -> f32 {
        let (own, inherited) = &self.candidates[&unit];
        let is_beside = self.chosen.contains(&(unit + 1)) || self.chosen.contains(&unit.wrapping_sub(1));
        self.query.worth(own) + self.query.worth(inherited) + if is_beside { NEIGHBOUR } else { 0.0 }
    }

    fn take(&mut self, unit: usize) {
        let (shared, _) = self.candidates.remove(&unit).unwrap_or_else(|| (self.query.shared(unit), Vec::new()));
        self.chosen.insert(unit);
        if shared.iter().any(|term| !self.covered.contains(term)) {
            self.telling.push(unit);
        }
        if self.reads_on || !shared.is_empty() {
            self.offer(unit.wrapping_sub(1));
            self.offer(unit + 1);
        }
        for term in shared {
            self.query.weights[term] *= COVERED;
            self.covered.insert(term);
        }
    }

    fn offer(&mut self, unit: usize) {
        if unit >= self.units.len() || self.chosen.contains(&unit) || self.candidates.contains_key(&unit) {
            return;
        }
        let own = self.query.shared(unit);
        // "Price: $5" is about what its heading or its record's name is about.
        let context = self.context(unit).filter(|_| !own.is_empty());
        let mut inherited = context.map(|context| self.query.shared(context)).unwrap_or_default();
        inherited.retain(|term| !own.contains(term));
        self.candidates.insert(unit, (own, inherited));
    }

    fn context(&self, unit: usize) -> Option<usize> {
        self.units.units[unit].context.map(|context| context as usize)
    }
}
