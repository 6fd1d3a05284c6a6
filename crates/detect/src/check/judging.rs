//! Has the model judge claims' readings against their premises.

use super::{Case, Checker, Method};
use crate::{
    claims::Reading,
    source::{Look, Premise, Prepared, respelled},
};
use grounded_models::{Entailment, Overflow, Pair, Result};
use std::collections::HashMap;

const PAIRS_PER_CALL: usize = 256;

#[derive(Clone)]
pub struct Judgement {
    pub support: f64,
    pub contradicted: bool,
    pub statement: String,
    pub premise: Option<Premise>,
}

impl Checker<'_> {
    /// Judges the reading that `choose` gives for a case, and keeps the result if it is the best so far.
    pub(super) fn attempt(
        &mut self,
        cases: &mut [Case],
        look: Look,
        choose: impl for<'c> Fn(&'c Case, usize) -> Option<&'c Reading>,
    ) -> Result<()> {
        let mut weakest_part: HashMap<usize, Judgement> = HashMap::new();
        let due = cases.iter().enumerate().filter(|(_, case)| case.is_due);
        let chosen = due.filter_map(|(number, case)| Some((number, choose(case, number)?)));
        let mut parts = chosen.flat_map(|(number, reading)| reading.parts().map(move |part| (number, part))).peekable();
        while parts.peek().is_some() {
            let (mut batch, mut pairs) = (Vec::new(), 0);
            while let Some((number, mut statement)) = parts.next_if(|_| pairs < PAIRS_PER_CALL) {
                let premises = match &*cases[number].source {
                    Prepared::Index(index) => {
                        let premise = index.premise(&statement, look, self.pause);
                        statement = respelled(&statement, premise.as_ref().map_or("", |premise| &premise.text));
                        Vec::from_iter(premise)
                    }
                    Prepared::Chunks(chunks) => chunks.clone(),
                };
                pairs += premises.len().max(1);
                batch.push((number, statement, premises));
            }
            for (number, judgement) in self.judge(batch, cases)? {
                if weakest_part.get(&number).is_none_or(|weakest| judgement.support < weakest.support) {
                    weakest_part.insert(number, judgement);
                }
            }
        }
        drop(parts);
        for (number, mut judgement) in weakest_part {
            let best = &mut cases[number].best;
            // The models are more credulous on long premises, so a wider look counts for half.
            if let (Look::Wider, Some(first)) = (look, &best) {
                judgement.support = judgement.support.midpoint(first.support);
            }
            if best.as_ref().is_none_or(|best| judgement.support > best.support) {
                *best = Some(judgement);
            }
        }
        Ok(())
    }

    fn judge(&mut self, batch: Vec<(usize, String, Vec<Premise>)>, cases: &[Case]) -> Result<Vec<(usize, Judgement)>> {
        let mut judgements = Vec::new();
        let (mut pairs, mut place_of) = (Vec::new(), HashMap::new());
        let mut waiting = Vec::new();
        for (number, statement, premises) in batch {
            // A wider look at a short source finds nothing new.
            let known = cases[number].best.as_ref().filter(|best| {
                best.statement == statement && premises.iter().map(|p| &p.text).eq(best.premise.iter().map(|p| &p.text))
            });
            if let Some(known) = known {
                judgements.push((number, known.clone()));
                continue;
            }
            let place = |premise: &Premise| {
                let pair = Pair { premise: premise.text.clone(), claim: statement.clone() };
                *place_of.entry(pair).or_insert_with_key(|pair| {
                    pairs.push(pair.clone());
                    pairs.len() - 1
                })
            };
            let places: Vec<usize> = premises.iter().map(place).collect();
            waiting.push((number, statement, premises, places));
        }
        let overflow = if self.method == Method::ChunkLibrary { Overflow::Cut } else { Overflow::Windows };
        let results = if pairs.is_empty() { Vec::new() } else { self.model.entail(&pairs, overflow)? };
        for (number, statement, premises, places) in waiting {
            let results = places.into_iter().map(|place| results[place]).zip(premises).collect();
            judgements.push((number, self.judgement(statement, results)));
        }
        Ok(judgements)
    }

    fn judgement(&self, statement: String, results: Vec<(Entailment, Premise)>) -> Judgement {
        let most = |of: fn(&Entailment) -> f32| results.iter().max_by(|a, b| of(&a.0).total_cmp(&of(&b.0)));
        let (Some(best), Some(worst)) = (most(|result| result.entailed), most(|result| result.contradicted)) else {
            return Judgement { support: 0.0, contradicted: false, statement, premise: None };
        };
        let (entailed, refuted) = (f64::from(best.0.entailed), f64::from(worst.0.contradicted));
        let support = match self.method {
            Method::SelectedEvidence => entailed,
            Method::ChunkLibrary => (1.0 + entailed - refuted) / 2.0,
        };
        let contradicted = worst.0.contradicted > worst.0.neutral.max(worst.0.entailed);
        let deciding = if contradicted && !self.passes(support) { worst } else { best };
        Judgement { support, contradicted, statement, premise: Some(deciding.1.clone()) }
    }
}
