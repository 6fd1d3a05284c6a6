//! Think-on-Graph as published: the model chooses the topic entities, prunes relations and entities, and says when the
//! paths suffice. It chooses by likelihood, so it can only choose what is there.

use crate::{
    Models, Reasoner,
    answer::Outcome,
    cues::{Cues, Form},
    evidence::{self, Path},
    link::{self, Match, Mention},
    reading::{Hop, Reading, Start, Step},
};
use grounded_graph::Id;
use grounded_models::{Result, generation::Prompt};
use itertools::Itertools;
use serde_json::json;
use std::rc::Rc;

/// Where there are more, those that the question names go first.
const MAX_CHOICES: usize = 40;
/// Of a relation's ends, for the sufficiency test and the answer.
const MAX_SHOWN: usize = 6;

#[derive(Clone)]
struct Trail {
    reading: Reading,
    path: Path,
    end: Id,
    /// A log-probability.
    score: f32,
}

pub struct Beam {
    pub depth: usize,
    pub width: usize,
    pub prunes_entities: bool,
    pub uses_memory: bool,
}

impl Reasoner<'_> {
    /// One call finds the topics, and the answer's call is the last round's sufficiency test. So there are at most
    /// 2·width·depth + depth + 1.
    pub(crate) fn thought(&self, beam: &Beam, models: &mut dyn Models) -> Result<Outcome> {
        let (question, vocabulary) = (&self.question, &self.vocabulary);
        let mentions = link::mentions(question, vocabulary)
            .into_iter()
            .filter(|mention| mention.how != Match::Several)
            .collect_vec();
        let form = Cues::of(question, &link::names(&mentions)).form;
        let mut trails = self.topics(&mentions, beam.width, models)?;
        // Each holds the trails along one relation from one entity, the best first.
        let (mut fans, mut rounds) = (Vec::<Vec<Trail>>::new(), Vec::new());
        let shown = |fans: &[Vec<Trail>]| fans.iter().rev().flatten().map(|trail| trail.path.clone()).collect_vec();
        for depth in 1..=beam.depth {
            let mut steps = Vec::new();
            for trail in &trails {
                steps.extend(
                    self.relations_of(trail, models)?
                        .into_iter()
                        .map(|(score, hop)| (trail.score + score, (trail, hop))),
                );
            }
            let (considered, first) = (steps.len(), fans.len());
            for (score, (trail, hop)) in best(steps, beam.width) {
                fans.push(self.ends_of(
                    &Trail { score, ..trail.clone() },
                    hop,
                    &mentions,
                    beam.prunes_entities,
                    models,
                )?);
            }
            let longer = fans[first..].iter().flatten().map(|trail| (trail.score, trail.clone()));
            trails = best(longer.collect(), beam.width).map(|(_, trail)| trail).collect();
            let kept = trails.iter().map(|trail| self.facts(std::slice::from_ref(&trail.path)).join(" "));
            rounds.push(json!({"considered": considered, "kept": kept.collect_vec()}));
            if trails.is_empty() || depth < beam.depth && self.suffices(&shown(&fans), models)? {
                break;
            }
        }

        let trace = json!({"question": question.text, "form": form, "rounds": rounds});
        let mut outcome = Outcome { route: "paths", paths: shown(&fans), trace, ..Outcome::default() };
        outcome.values = self.pick(question, form, &outcome.paths, models)?;
        self.complete(&mut outcome, &fans, form)?;
        outcome.refusal = outcome.values.is_empty().then_some("the generator found no answer on the paths");
        if outcome.values.is_empty() && beam.uses_memory {
            let prompt = Prompt::new("Answer in a few words.", &[], question.text.clone());
            if let Some(text) = self.write(models, &prompt, r"root ::= [^\n\x00 ] [^\n\x00]{0,100}", 110)? {
                return Ok(Outcome {
                    values: vec![text],
                    route: "model_memory",
                    trace: outcome.trace,
                    ..Outcome::default()
                });
            }
        }
        Ok(outcome)
    }

    /// The model saw only a few ends of each relation. If it took them all, or the question counts them, the answer is
    /// read from the whole graph along that path.
    fn complete(&self, outcome: &mut Outcome, fans: &[Vec<Trail>], form: Form) -> Result<()> {
        let is_chosen = |trail: &Trail| outcome.values.contains(&self.vocabulary.labels.label(trail.end));
        let is_meant = |fan: &&Vec<Trail>| match form {
            Form::YesNo => false,
            Form::List => fan.len() == outcome.values.len() && fan.iter().all(is_chosen),
            _ => fan.iter().filter(|trail| is_chosen(trail)).count() == outcome.values.len(),
        };
        match fans.iter().find(is_meant).and_then(|fan| fan.first()).filter(|_| !outcome.values.is_empty()) {
            Some(Trail { reading, .. }) => {
                let run = self.run(reading.clone(), form.of(reading, &self.question, &self.vocabulary))?;
                outcome.paths = evidence::paths(&self.vocabulary, reading)?;
                (outcome.values, outcome.block) = (run.values, Some(run.block));
            }
            None if form == Form::List => outcome.paths.retain(|path| {
                path.last().is_some_and(|&[from, _, to]| {
                    outcome.values.is_empty()
                        || [from, to].iter().any(|&node| outcome.values.contains(&self.vocabulary.labels.label(node)))
                })
            }),
            None if form == Form::YesNo => {}
            None => outcome.values.clear(),
        }
        Ok(())
    }

    fn topics(&self, mentions: &[Mention], width: usize, models: &mut dyn Models) -> Result<Vec<Trail>> {
        let nodes =
            mentions.iter().flat_map(|mention| mention.nodes.iter().take(width).map(move |&node| (mention, node)));
        let nodes = nodes.unique_by(|&(_, node)| node).collect_vec();
        let labels = nodes.iter().map(|&(_, node)| self.shown(node)).collect_vec();
        let scores = self.choose("Which of these does the question name?", &[], &labels, models)?;
        let trail = |(score, (mention, end)): (f32, (&Mention, Id))| {
            let start =
                Start::Named(Rc::new(Mention { nodes: vec![end], ..mention.clone() }), self.vocabulary.kind(&[end]));
            Trail { reading: Reading::new(start), path: Vec::new(), end, score }
        };
        Ok(best(scores.into_iter().zip(nodes).collect(), width).map(trail).collect())
    }

    fn relations_of(&self, trail: &Trail, models: &mut dyn Models) -> Result<Vec<(f32, Hop)>> {
        let relations = self.vocabulary.relations(&[trail.end]).into_iter();
        let onward = relations.filter(|relation| relation.ends.iter().any(|&end| !has_met(trail, relation.hop, end)));
        let is_said = |hop: &Hop| self.question.says_part_of(&self.vocabulary.phrase(hop.edge.predicate));
        let hops =
            onward.map(|relation| relation.hop).sorted_by_key(|hop| !is_said(hop)).take(MAX_CHOICES).collect_vec();
        let here = self.shown(trail.end);
        let text = |hop: &Hop| match (self.vocabulary.phrase(hop.edge.predicate), hop.edge.forward) {
            (relation, true) => format!("({here}, {relation}, ?)"),
            (relation, false) => format!("(?, {relation}, {here})"),
        };
        let ask = "Which of these would help most to answer the question?";
        let scores = self.choose(ask, &trail.path, &hops.iter().map(text).collect_vec(), models)?;
        Ok(scores.into_iter().zip(hops).collect())
    }

    fn ends_of(
        &self,
        trail: &Trail,
        hop: Hop,
        mentions: &[Mention],
        prunes: bool,
        models: &mut dyn Models,
    ) -> Result<Vec<Trail>> {
        let vocabulary = &self.vocabulary;
        let triple = |end| evidence::triple(trail.end, hop.edge, end);
        let is_end = |&end: &Id| {
            let [subject, predicate, object] = triple(end).map(Some);
            vocabulary.graph.quads([subject, predicate, object, None]).next().is_some()
        };
        let named = mentions.iter().flat_map(|mention| mention.nodes.iter().copied()).filter(is_end);
        let ends = named
            .chain(vocabulary.ends(trail.end, hop.edge))
            .filter(|&end| !has_met(trail, hop, end))
            .unique()
            .take(MAX_CHOICES)
            .collect_vec();
        let ask = format!(
            "Which of these, by \"{}\" from {}, would help most to answer the question?",
            vocabulary.phrase(hop.edge.predicate),
            self.shown(trail.end)
        );
        let scores = match prunes {
            true => self.choose(&ask, &trail.path, &ends.iter().map(|&end| self.shown(end)).collect_vec(), models)?,
            false => vec![0.0; ends.len()],
        };
        let avoids_start = trail.reading.hops().next_back().is_some_and(|last| last.edge == hop.edge.reversed());
        let reading = trail.reading.then(Step::Hop { hop, from_several: false, avoids_start });
        let longer = |(score, end): (f32, Id)| Trail {
            reading: reading.clone(),
            path: [&trail.path[..], &[triple(end)]].concat(),
            end,
            score: trail.score + score,
        };
        Ok(best(scores.into_iter().zip(ends).collect(), MAX_SHOWN).map(longer).collect())
    }

    fn suffices(&self, paths: &[Path], models: &mut dyn Models) -> Result<bool> {
        let request = format!(
            "Question: {}\nDo these facts hold the answer to the question? Reply Yes or No.",
            self.question.text
        );
        self.calls.update(|calls| calls + 1);
        let scores = models.score(
            &Prompt::new("Here are some facts.", &[], request).with(self.facts(paths)),
            &["Yes".into(), "No".into()],
        )?;
        Ok(scores[0] > scores[1])
    }

    /// Each choice's log-probability, less that of the best.
    fn choose(&self, ask: &str, path: &[[Id; 3]], choices: &[String], models: &mut dyn Models) -> Result<Vec<f32>> {
        const INSTRUCTIONS: &str = "You are searching a knowledge graph for the answer to a question. Reply with one of the choices, exactly as it is written.";
        const EXAMPLE: (&str, &str) = (
            "Question: Who is the mayor of the town of Fern Hall?\nKnown: (Fern Hall, town, Elsby)\nChoices:\n\
             (Elsby, river, ?)\n(Elsby, mayor, ?)\n(?, town, Elsby)\nWhich of these would help most to answer the question?",
            "(Elsby, mayor, ?)",
        );
        if choices.len() < 2 {
            return Ok(vec![0.0; choices.len()]);
        }
        let head =
            format!("Question: {}\nKnown: {}\nChoices:", self.question.text, self.facts(&[path.into()]).join(" "));
        let prompt =
            Prompt::new(INSTRUCTIONS, &[EXAMPLE], ask.into()).with([head].into_iter().chain(choices.iter().cloned()));
        self.calls.update(|calls| calls + 1);
        let scores = models.score(&prompt, choices)?;
        let top = scores.iter().copied().fold(f32::MIN, f32::max);
        Ok(scores.into_iter().map(|score| score - top).collect())
    }
}

/// Whether the trail has taken this very triple.
fn has_met(trail: &Trail, hop: Hop, end: Id) -> bool {
    trail.path.contains(&evidence::triple(trail.end, hop.edge, end))
}

fn best<T>(scored: Vec<(f32, T)>, count: usize) -> impl Iterator<Item = (f32, T)> {
    scored.into_iter().sorted_by(|one, other| other.0.total_cmp(&one.0)).take(count)
}
