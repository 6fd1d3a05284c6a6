//! Checks rows' claims against their sources, with the model's work batched across rows.

use crate::{
    Claim, Finding, Pause, Report, Source, Verdict, claims,
    claims::Reading,
    limits,
    source::{Index, Look, Premise, Units, chunk_library, respelled},
};
use grounded_models::{Entail, Entailment, Overflow, Pair, Result, generation::Generate};
use std::collections::HashMap;

/// Rows are checked in groups of at most this many, with sources of about this size, to bound memory.
const GROUP_ROWS: usize = 64;
const GROUP_BYTES: usize = 8 << 20;
const PAIRS_PER_CALL: usize = 256;
/// Below this, other readings and more evidence are tried. It is not the threshold, so that a
/// claim's support is the same at every threshold.
const DOUBT: f64 = 0.5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// Each claim against the sentences that match it best. Support is P(entailed).
    SelectedEvidence,
    /// HallDetect: each claim against up to 31 chunks. Support is (1 + max P(entailed) − max P(contradicted)) / 2.
    ChunkLibrary,
}

pub struct Row<'a> {
    pub source: Source<'a>,
    pub response: &'a str,
    pub question: Option<&'a str>,
}

pub struct Checker<'a> {
    pub model: &'a mut dyn Entail,
    /// Cuts claims into atomic ones.
    pub extractor: Option<&'a mut dyn Generate>,
    pub method: Method,
    pub threshold: f64,
    /// Whether the model judges other languages than English.
    pub multilingual: bool,
    pub pause: Pause<'a>,
}

enum Prepared {
    Index(Index),
    Chunks(Vec<Premise>),
}

#[derive(Clone)]
struct Judgement {
    support: f64,
    contradicted: bool,
    statement: String,
    premise: Option<Premise>,
}

/// One claim of one row, and the best judgement of it so far.
struct Case<'a> {
    claim: Claim,
    source: &'a Prepared,
    /// The case of the claim that this one's reading repeats.
    leans_on: Option<usize>,
    best: Option<Judgement>,
}

impl Case<'_> {
    fn in_doubt(&self) -> bool {
        self.best.as_ref().is_some_and(|best| best.support < DOUBT)
    }
}

impl Checker<'_> {
    /// Calls `emit` with each row's report, in order.
    pub fn check(&mut self, mut rows: &[Row], emit: &mut dyn FnMut(Report)) -> Result<()> {
        for row in rows {
            limits::SOURCE.admit(row.source.bytes())?;
            claims::admit(row.response, row.question)?;
        }
        while !rows.is_empty() {
            let mut bytes = 0;
            let fitting = rows.iter().take(GROUP_ROWS).take_while(|row| {
                bytes += row.source.bytes() + row.response.len();
                bytes <= GROUP_BYTES
            });
            let (group, later) = rows.split_at(fitting.count().max(1));
            self.check_group(group, emit)?;
            rows = later;
        }
        Ok(())
    }

    fn check_group(&mut self, rows: &[Row], emit: &mut dyn FnMut(Report)) -> Result<()> {
        let mut sources = HashMap::new();
        for row in rows {
            if !sources.contains_key(&row.source) {
                sources.insert(&row.source, self.prepare(&row.source)?);
            }
        }
        let (mut cases, mut counts) = (Vec::new(), Vec::new());
        for row in rows {
            let (first, source) = (cases.len(), &sources[&row.source]);
            for claim in claims::extract(row.response, row.question, self.extractor.as_deref_mut(), self.pause)? {
                let leans_on = claim.alone.as_ref().map(|(other, _)| first + other);
                cases.push(Case { claim, source, leans_on, best: None });
            }
            counts.push(cases.len() - first);
        }

        let multilingual = self.multilingual;
        self.attempt(&mut cases, Look::First, |case, _| {
            case.claim.readings.first().filter(|_| multilingual || case.claim.english)
        })?;
        if self.method == Method::SelectedEvidence {
            self.attempt(&mut cases, Look::First, |case, _| case.claim.readings.get(1).filter(|_| case.in_doubt()))?;
            self.attempt(&mut cases, Look::Wider, |case, _| {
                // More text can supply what is missing. It does not undo a contradiction.
                let is_contradicted = case.best.as_ref()?.contradicted;
                case.claim.readings.first().filter(|_| case.in_doubt() && !is_contradicted)
            })?;
        }
        // A claim is not to blame for a false one that it was read with. The response fails either way.
        let failed: Vec<bool> = cases.iter().map(|case| self.verdict(case).fails()).collect();
        self.attempt(&mut cases, Look::First, |case, own| {
            let (_, alone) = case.claim.alone.as_ref()?;
            (failed[own] && failed[case.leans_on?]).then_some(alone)
        })?;

        let mut findings = cases.into_iter().map(|case| self.finding(case));
        for count in counts {
            emit(Report { findings: findings.by_ref().take(count).collect(), threshold: self.threshold });
        }
        Ok(())
    }

    fn prepare(&self, source: &Source) -> Result<Prepared> {
        let units = Units::read(source, self.pause)?;
        Ok(match self.method {
            Method::SelectedEvidence => Prepared::Index(Index::new(units, self.pause)),
            Method::ChunkLibrary => Prepared::Chunks(chunk_library(&units)),
        })
    }

    /// Judges the reading that `choose` gives for a case, and keeps the result if it is the best so far.
    fn attempt(
        &mut self,
        cases: &mut [Case],
        look: Look,
        choose: impl for<'c> Fn(&'c Case, usize) -> Option<&'c Reading>,
    ) -> Result<()> {
        let mut weakest_part: HashMap<usize, Judgement> = HashMap::new();
        let chosen = cases.iter().enumerate().filter_map(|(number, case)| Some((number, choose(case, number)?)));
        let mut parts = chosen.flat_map(|(number, reading)| reading.parts().map(move |part| (number, part))).peekable();
        while parts.peek().is_some() {
            let (mut batch, mut pairs) = (Vec::new(), 0);
            while let Some((number, mut statement)) = parts.next_if(|_| pairs < PAIRS_PER_CALL) {
                let premises = match cases[number].source {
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
        let mut pairs: Vec<Pair> = Vec::new();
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
                pairs.iter().position(|other| *other == pair).unwrap_or_else(|| {
                    pairs.push(pair);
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

    fn passes(&self, support: f64) -> bool {
        // In the paper a score of exactly 0 fails.
        support > self.threshold || support == self.threshold && self.method == Method::SelectedEvidence
    }

    fn verdict(&self, case: &Case) -> Verdict {
        // A bare name states nothing that could be contradicted.
        let states = || !case.claim.readings.iter().all(Reading::is_bare);
        match &case.best {
            None => Verdict::Unchecked,
            Some(judgement) if self.passes(judgement.support) => Verdict::Supported,
            Some(judgement) if judgement.contradicted && states() => Verdict::Contradicted,
            Some(_) => Verdict::Unsupported,
        }
    }

    fn finding(&self, case: Case) -> Finding {
        let (verdict, Case { claim, best, .. }) = (self.verdict(&case), case);
        let support = best.as_ref().map(|best| best.support);
        let (checked_as, premise) = best.map(|best| (best.statement, best.premise)).unzip();
        let shown = |premise: Premise| {
            let is_evidence = premise.is_related || verdict != Verdict::Unsupported;
            (premise.text, is_evidence.then_some(premise.evidence))
        };
        let (premise, evidence) = premise.flatten().map(shown).unzip();
        Finding { claim, verdict, support, evidence: evidence.flatten(), checked_as, premise }
    }
}
