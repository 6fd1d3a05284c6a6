//! From a question to an answer: search, gate, fall back, or abstain.

use crate::{
    Lesson, Method, Models, compound,
    cues::Form,
    evidence::{self, Path},
    link,
    query::{self, Writer},
    question::Question,
    reading::{Reading, Step},
    search::{Bounds, Candidate, Pass, Search},
    vocabulary::Vocabulary,
};
use grounded_graph::{Graph, describe, names, sparql};
use grounded_models::{ErrorKind, Result};
use itertools::Itertools;
use oxrdf::Term;
use serde_json::{Value, json};
use std::rc::Rc;

/// The logit at which "no reading fits" stands.
const NONE_FITS: f32 = -1.0;
const MIN_CONFIDENCE: f32 = 0.35;
/// "No" and 0 also come from a wrong reading, so they take more.
const MIN_CONFIDENCE_IN_NOTHING: f32 = 0.5;
/// Readings that are run, if they are within `RIVAL_MARGIN` of the best.
const MAX_RUN: usize = 4;
const RIVAL_MARGIN: f32 = 2.0;

#[derive(Debug, Default)]
pub struct Answer {
    /// None where the graph does not hold the answer.
    pub text: Option<String>,
    pub values: Vec<String>,
    pub route: &'static str,
    pub confidence: f32,
    pub sparql: Option<String>,
    pub evidence: Value,
    pub trace: Value,
    pub model_calls: usize,
}

pub struct Reasoner<'a> {
    question: Question,
    vocabulary: Vocabulary<'a>,
    lessons: &'a [Lesson],
    method: Method,
    /// Whether to gather evidence.
    explains: bool,
}

/// The outcome for one question that asks one thing.
#[derive(Default)]
struct Part {
    /// The best reading, whether or not it passed.
    best: Option<Run>,
    confidence: f32,
    refusal: Option<&'static str>,
    route: &'static str,
    trace: Value,
    calls: usize,
}

#[derive(Clone)]
struct Run {
    reading: Reading,
    form: Form,
    block: String,
    values: Vec<String>,
}

impl<'a> Reasoner<'a> {
    pub fn new(
        graph: Graph<'a>,
        question: &str,
        lessons: &'a [Lesson],
        method: Method,
        explains: bool,
    ) -> Result<Self> {
        let question = Question::new(question)?;
        Ok(Self { vocabulary: Vocabulary::new(graph, &question.words), question, lessons, method, explains })
    }

    pub fn answer(&self, models: &mut dyn Models) -> Result<Answer> {
        let question = &self.question;
        let mut texts = compound::parts(question, &[]);
        if texts.len() > 1 {
            let mentions = link::mentions(question, &self.vocabulary)
                .into_iter()
                .filter(|mention| mention.strength >= link::STRONG);
            texts = compound::parts(
                question,
                &mentions
                    .filter(|mention| mention.how != link::Match::Several)
                    .map(|mention| mention.span)
                    .collect_vec(),
            );
        }
        let (mut parts, mut calls) = (Vec::<Part>::new(), 0);
        for text in &texts {
            // A pronoun means the answer before it, or else what that question named.
            let earlier = parts.last().and_then(|part| part.best.as_ref());
            let named = earlier
                .and_then(|run| run.reading.named())
                .map(|mention| self.vocabulary.labels.label(mention.nodes[0]));
            let answered = earlier
                .filter(|run| run.form == Form::List && run.values.len() <= 4 && !run.reading.kind().is_value())
                .map(|run| run.values.join(" or "));
            let question = Question::new(text)?;
            let mut readings = [answered, named]
                .into_iter()
                .flatten()
                .filter_map(|name| compound::resolved(&question, &format!("{name:.200}")))
                .collect_vec();
            if readings.is_empty() {
                readings.push(text.clone());
            }
            let mut part = Part::default();
            for reading in readings {
                part = self.part(&Question::new(&reading)?, models)?;
                calls += part.calls;
                if part.refusal.is_none() {
                    break;
                }
            }
            parts.push(part);
        }
        if let ([_], Some(halves)) = (&parts[..], compound::coordinated(question)) {
            let halves: Vec<Part> = halves.iter().map(|half| self.part(&Question::new(half)?, models)).try_collect()?;
            calls += halves.iter().map(|half| half.calls).sum::<usize>();
            let last_edge = |half: &Part| {
                half.best
                    .as_ref()
                    .filter(|run| half.refusal.is_none() && run.form == Form::List)?
                    .reading
                    .steps
                    .last()
                    .filter(|step| step.is_hop())
                    .map(|step| step.path()[0].edge)
            };
            if matches!((last_edge(&halves[0]), last_edge(&halves[1])), (Some(one), Some(other)) if one != other) {
                parts = halves;
            }
        }
        self.combined(question, parts, calls, models)
    }

    fn combined(
        &self,
        question: &Question,
        parts: Vec<Part>,
        model_calls: usize,
        models: &mut dyn Models,
    ) -> Result<Answer> {
        let refusal = parts.iter().find_map(|part| part.refusal);
        let runs = parts.iter().filter_map(|part| part.best.as_ref()).collect_vec();
        let mut answer = Answer {
            route: parts.iter().map(|part| part.route).find(|&route| route == "fallback").unwrap_or(parts[0].route),
            confidence: parts.iter().map(|part| part.confidence).fold(1.0, f32::min),
            trace: json!({"reason": refusal, "questions": parts.iter().map(|part| &part.trace).collect_vec()}),
            model_calls,
            ..Answer::default()
        };
        let mut paths: Vec<Path> = Vec::new();
        if refusal.is_none() {
            let spoken = |run: &&Run| match run.form {
                Form::YesNo => (if run.values == ["true"] { "Yes" } else { "No" }).into(),
                _ => run.values.join(", "),
            };
            answer.text = Some(runs.iter().map(spoken).join("; "));
            answer.values = runs.iter().flat_map(|run| run.values.clone()).collect();
            answer.sparql =
                Some(query::document(&self.vocabulary, &runs.iter().map(|run| run.block.clone()).collect_vec()));
            for run in runs.iter().filter(|_| self.explains) {
                paths.extend(evidence::paths(&self.vocabulary, &run.reading)?);
            }
        } else {
            answer.route = "abstained";
            if self.explains {
                // What was looked at: the named nodes, and those that are nearest in meaning.
                let named = runs.iter().flat_map(|run| run.reading.mentions()).map(|mention| mention.nodes[0]);
                let near = if matches!(self.method, Method::Oracolo) {
                    models.nearest(&question.text, 3)?
                } else {
                    Vec::new()
                };
                let triples = named
                    .chain(near)
                    .unique()
                    .flat_map(|node| describe::neighbourhood(self.vocabulary.graph, &self.vocabulary.labels, node));
                paths.extend(triples.map(|triple| vec![triple]));
            }
        }
        let triples = |path: &mut dyn Iterator<Item = &[grounded_graph::Id; 3]>| {
            path.unique().map(|&triple| evidence::json(&self.vocabulary, triple)).collect::<Value>()
        };
        answer.evidence = match self.method {
            Method::Oracolo => triples(&mut paths.iter().flatten()),
            Method::ThinkOnGraph { .. } => paths.iter().map(|path| triples(&mut path.iter())).collect(),
        };
        Ok(answer)
    }

    fn part(&self, question: &Question, models: &mut dyn Models) -> Result<Part> {
        let mut search = Search::new(question, &self.vocabulary, self.lessons, Bounds::of(self.method));
        search.run(Pass::Likely, models)?;
        let mut part = self.gate(&mut search)?;
        let is_settled = |part: &Part| part.refusal.is_none() || part.confidence >= MIN_CONFIDENCE_IN_NOTHING;
        let mut route = if matches!(self.method, Method::Oracolo) { "sparql" } else { "paths" };
        if !is_settled(&part) || search.misses_a_lesson() {
            if matches!(self.method, Method::Oracolo) {
                let linked = search.mentions.iter().map(|mention| link::Mention::clone(mention)).collect_vec();
                search
                    .mentions
                    .extend(link::paraphrases(question, &self.vocabulary, &linked, models)?.into_iter().map(Rc::new));
                route = "fallback";
            }
            search.run(Pass::Others, models)?;
            part = self.gate(&mut search)?;
        }
        let mention = |mention: &Rc<link::Mention>| {
            let labels = mention.nodes.iter().take(5).map(|&node| self.vocabulary.labels.label(node)).collect_vec();
            json!({"text": question.written(&mention.span), "match": mention.how, "nodes": mention.nodes.len(), "labels": labels})
        };
        let candidate = |each: &Candidate| json!({"question": each.template, "reading": each.wording, "score": (f64::from(each.complete) * 100.0).round() / 100.0, "empty": each.is_empty});
        let trace = json!({
            "question": question.text, "form": search.cues.form, "rounds": search.rounds,
            "mentions": search.mentions.iter().map(mention).collect_vec(),
            "readings": search.candidates.iter().take(5).map(candidate).collect_vec(),
        });
        let is_taught = search.candidates.first().is_some_and(|best| best.taught_form.is_some());
        Ok(Part { route: if is_taught { "taught" } else { route }, trace, calls: search.calls, ..part })
    }

    /// Runs the leading readings. The confidence is the share of those that give the winner's answer.
    fn gate(&self, search: &mut Search) -> Result<Part> {
        let (mut candidates, mut runs) = (std::mem::take(&mut search.candidates), Vec::<(f32, Run)>::new());
        for candidate in candidates.iter_mut().take(MAX_RUN) {
            let best = runs.iter().map(|(score, _)| *score).fold(NONE_FITS, f32::max);
            if candidate.complete < best - RIVAL_MARGIN {
                break;
            }
            if runs.iter().any(|(score, _)| *score >= candidate.complete) && !search.is_small(candidate) {
                continue;
            }
            let mut run = self.run(candidate.reading.clone(), search.form(candidate))?;
            if run.is_nothing() {
                if search.lacks_data(candidate) {
                    run.values.clear();
                }
                search.mark_empty(candidate);
            }
            runs.push((candidate.complete, run));
        }
        candidates.sort_by(|one, other| other.complete.total_cmp(&one.complete));
        let total = NONE_FITS.exp() + candidates.iter().map(|candidate| candidate.complete.exp()).sum::<f32>();
        let share = |run: &Run| {
            runs.iter()
                .filter(|(_, other)| other.values == run.values)
                .map(|(score, _)| score.exp() / total)
                .sum::<f32>()
        };
        let best = runs.iter().rev().map(|(_, run)| (share(run), run)).max_by(|one, other| one.0.total_cmp(&other.0));
        let refusal = match best {
            Some((MIN_CONFIDENCE.., run)) if run.values.is_empty() => {
                Some("the graph holds no fact for the best reading")
            }
            Some((MIN_CONFIDENCE_IN_NOTHING.., _)) => None,
            Some((MIN_CONFIDENCE.., run)) if !run.is_nothing() => None,
            _ if search.mentions.is_empty() => {
                Some("no name in the question was found in the graph, and no reading without one fits")
            }
            _ => Some("no reading fits the question well enough"),
        };
        let (confidence, best) = best.map_or((0.0, None), |(share, run)| (share, Some(run.clone())));
        search.candidates = candidates;
        Ok(Part { best, confidence, refusal, ..Part::default() })
    }

    fn run(&self, reading: Reading, form: Form) -> Result<Run> {
        let (block, mut values) =
            (Writer { vocabulary: &self.vocabulary, reading: &reading }.answers(form), Vec::new());
        sparql::run(
            self.vocabulary.graph,
            &query::document(&self.vocabulary, std::slice::from_ref(&block)),
            &mut |solution| {
                values.extend(solution.iter().map(|&(_, term)| match term {
                    Term::Literal(literal) => literal.value().to_owned(),
                    node => self.vocabulary.labels.label(self.vocabulary.graph.id(node)),
                }));
            },
        )?;
        if reading.superlatives().all(|cue| cue.limit.is_none()) {
            values.sort_unstable();
        }
        Ok(Run { reading, form, block, values })
    }

    /// Finds the reading that gives these answers.
    pub fn lesson(&self, answers: &[String], models: &mut dyn Models) -> Result<Lesson> {
        /// Below this overlap, a reading is another question's.
        const MIN_OVERLAP: f32 = 0.5;
        let (question, wanted) =
            (&self.question, answers.iter().map(|answer| comparable(answer)).unique().collect_vec());
        let usual = Bounds::of(Method::Oracolo);
        let mut best: Option<(f32, Lesson)> = None;
        for bounds in [usual, Bounds { width: 20, margin: 25.0, readings: 1200, hops: 3, ..usual }] {
            let mut search = Search::new(question, &self.vocabulary, &[], bounds);
            search.run(Pass::Likely, models)?;
            if search.candidates.is_empty() || bounds.width > usual.width {
                search.run(Pass::Others, models)?;
            }
            let is_number = wanted.len() == 1 && wanted[0].parse::<f64>().is_ok() && search.cues.form != Form::YesNo;
            for candidate in search
                .candidates
                .iter()
                .filter(|candidate| !candidate.is_empty || search.cues.form != Form::List)
                .take(bounds.width * 10)
            {
                let has_direction = candidate
                    .reading
                    .steps
                    .iter()
                    .any(|step| matches!(step, Step::Top { .. } | Step::Exceed { .. } | Step::Compare { .. }));
                let form = search.form(candidate);
                let variants = [
                    (false, form, true),
                    (true, form, has_direction),
                    (false, Form::Count, is_number),
                    (false, Form::Sum, is_number),
                ];
                for (is_reversed, form, _) in variants.into_iter().filter(|variant| variant.2) {
                    let reading = Reading { is_reversed, ..candidate.reading.clone() };
                    let found = self
                        .run(reading.clone(), form)?
                        .values
                        .iter()
                        .map(|value| comparable(value))
                        .unique()
                        .collect_vec();
                    let overlap = 2.0 * found.iter().filter(|value| wanted.contains(value)).count() as f32
                        / (found.len() + wanted.len()) as f32;
                    if overlap >= MIN_OVERLAP && best.as_ref().is_none_or(|(most, _)| overlap > *most) {
                        let prefix = |steps: usize| {
                            search.wording(&Reading { steps: reading.steps[..steps].into(), ..reading.clone() }, false)
                        };
                        let lesson = Lesson {
                            template: candidate.template.clone(),
                            wordings: (0..=reading.steps.len()).map(prefix).collect(),
                            form,
                            is_reversed,
                        };
                        if overlap == 1.0 {
                            return Ok(lesson);
                        }
                        best = Some((overlap, lesson));
                    }
                }
            }
            if let Some((_, lesson)) = best {
                return Ok(lesson);
            }
        }
        Err(ErrorKind::InvalidInput.error("no reading of the question gives these answers from the graph").with_hint(
            "Give each answer as the graph labels it. If the graph lacks the fact, add it to grounded.triples.",
        ))
    }
}

impl Run {
    fn is_nothing(&self) -> bool {
        self.values.is_empty()
            || self.form == Form::YesNo && self.values == ["false"]
            || self.form == Form::Count && self.values == ["0"]
    }
}

/// An answer without the differences that a person would not mind.
fn comparable(answer: &str) -> String {
    match (answer.trim().parse::<f64>(), names::words(answer).join(" ")) {
        (Ok(number), _) if number.is_finite() => number.to_string(),
        (_, words) if words == "yes" => "true".into(),
        (_, words) if words == "no" => "false".into(),
        (_, words) => words,
    }
}
