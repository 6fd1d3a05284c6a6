//! An index of a source's terms, which finds the units that a claim may be about.

use super::{
    Premise, Units,
    choice::{Choice, Query},
    terms::{Term, terms},
};
use crate::Pause;

/// The best-matching units, among which the choice is made.
const CANDIDATES: usize = 200;
/// The best units for each term are candidates too, or one topic could crowd out the others.
const CANDIDATES_PER_TERM: usize = 4;
/// Sorting shard by shard lets the index be built in short steps.
const SHARDS: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Look {
    /// The premise size that the adapters were trained on.
    First,
    /// For a claim that the first premise does not support.
    Wider,
}

impl Look {
    fn words(self) -> u32 {
        match self {
            Self::First => 100,
            Self::Wider => 200,
        }
    }
}

pub struct Index {
    units: Units,
    /// Each term with each unit that has it, sorted.
    shards: Vec<Vec<(Term, u32)>>,
}

impl Index {
    pub fn new(units: Units, pause: Pause) -> Self {
        let mut shards = vec![Vec::new(); SHARDS];
        for unit in 0..units.len() {
            pause();
            for term in terms(units.text(unit)) {
                shards[term as usize % SHARDS].push((term, unit as u32));
            }
        }
        for shard in &mut shards {
            pause();
            shard.sort_unstable();
        }
        Self { units, shards }
    }

    /// Greedily takes the units that add most of the claim's rare terms, and keeps source order.
    /// None if the source is empty.
    pub fn premise(&self, claim: &str, look: Look, pause: Pause) -> Option<Premise> {
        let query = self.query(claim);
        let mut choice = Choice::new(&self.units, self.candidates(&query, pause), query, look.words());
        while choice.take_next() {
            pause();
        }
        choice.premise()
    }

    /// About the share of a claim's terms that the source lacks.
    pub fn novelty(&self, claim: &str) -> f32 {
        let all = terms(claim).len();
        (all - self.query(claim).postings.len()) as f32 / (all + 2) as f32
    }

    fn query(&self, claim: &str) -> Query<'_> {
        let postings_of = |term: Term| {
            let shard = &self.shards[term as usize % SHARDS];
            &shard
                [shard.partition_point(|posting| posting.0 < term)..shard.partition_point(|posting| posting.0 <= term)]
        };
        let postings: Vec<_> = terms(claim).into_iter().map(postings_of).filter(|found| !found.is_empty()).collect();
        let weights = postings.iter().map(|found| (self.units.len() as f32 / found.len() as f32).ln_1p()).collect();
        Query { postings, weights }
    }

    /// Every unit is scored, so evidence is found wherever it stands.
    fn candidates(&self, query: &Query, pause: Pause) -> Vec<usize> {
        let units = &self.units.units;
        let mut own = vec![0.0f32; units.len()];
        for (postings, weight) in query.postings.iter().zip(&query.weights) {
            pause();
            postings.iter().for_each(|&(_, unit)| own[unit as usize] += weight);
        }
        let score = |unit: usize| own[unit] + units[unit].context.map_or(0.0, |context| own[context as usize]);
        let best = |mut among: Vec<usize>, count: usize| {
            pause();
            if among.len() > count {
                among.select_nth_unstable_by(count, |&a, &b| score(b).total_cmp(&score(a)).then(a.cmp(&b)));
                among.truncate(count);
            }
            among
        };
        let mut candidates = best((0..units.len()).filter(|&unit| own[unit] > 0.0).collect(), CANDIDATES);
        for postings in &query.postings {
            candidates.extend(best(postings.iter().map(|posting| posting.1 as usize).collect(), CANDIDATES_PER_TERM));
        }
        candidates
    }
}
