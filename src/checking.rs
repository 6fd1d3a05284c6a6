//! The SQL functions that check a response.

use crate::{
    arguments::Passages,
    engine::EngineModel,
    error::OrRaise,
    pause,
    settings::{self, ClaimExtractor},
};
use grounded_detect::{CharPositions, Checker, Report, Row, Source};
use grounded_models::ErrorKind;
use pgrx::{pg_sys::FunctionCallInfo, prelude::*};
use std::collections::HashMap;

/// Holds the place of an argument that `Passages` reads.
type AnySource = pgrx::Internal;

#[pg_extern]
fn fedscore(_source: AnySource, response: Option<&str>, question: Option<&str>, call: FunctionCallInfo) -> Option<f64> {
    check_one(&Passages::of(call).or_raise()?, response?, question)?.fedscore()
}

#[pg_extern]
fn is_hallucinated(
    _source: AnySource,
    response: Option<&str>,
    question: Option<&str>,
    call: FunctionCallInfo,
) -> Option<bool> {
    check_one(&Passages::of(call).or_raise()?, response?, question)?.is_hallucinated()
}

#[pg_extern]
fn hallucination_risk(
    _source: AnySource,
    response: Option<&str>,
    question: Option<&str>,
    call: FunctionCallInfo,
) -> Option<f64> {
    check_one(&Passages::of(call).or_raise()?, response?, question)?.risk()
}

#[pg_extern]
#[allow(clippy::type_complexity, reason = "pgrx reads the columns from the signature")]
fn check_claims(
    _source: AnySource,
    response: Option<&str>,
    question: Option<&str>,
    call: FunctionCallInfo,
) -> TableIterator<
    'static,
    (
        name!(n, i32),
        name!(claim, String),
        name!(claim_start, i32),
        name!(claim_end, i32),
        name!(verdict, &'static str),
        name!(support, Option<f64>),
        name!(evidence, Option<String>),
        name!(evidence_start, Option<i32>),
        name!(evidence_end, Option<i32>),
        name!(evidence_passage, Option<i32>),
        name!(checked_as, Option<String>),
        name!(premise, Option<String>),
    ),
> {
    let (Some(passages), Some(response)) = (Passages::of(call).or_raise(), response) else {
        return TableIterator::new([]);
    };
    let findings = check_one(&passages, response, question).into_iter().flat_map(|report| report.findings);
    let (texts, in_response) = (passages.source().passages, CharPositions::new(response));
    let mut in_passage = HashMap::new();
    let rows = findings.zip(1..).map(|(finding, n)| {
        pause();
        let (claim_start, claim_end) = in_response.of(&finding.claim.span);
        let evidence = finding.evidence.as_ref();
        let positions = evidence.map(|evidence| {
            in_passage
                .entry(evidence.passage)
                .or_insert_with(|| CharPositions::new(texts[evidence.passage]))
                .of(&evidence.span)
        });
        (
            n,
            response[finding.claim.span].to_owned(),
            claim_start as i32,
            claim_end as i32,
            finding.verdict.as_str(),
            finding.support,
            evidence.map(|evidence| texts[evidence.passage][evidence.span.clone()].to_owned()),
            positions.map(|(start, _)| start as i32),
            positions.map(|(_, end)| end as i32),
            evidence.and_then(|evidence| passages.subscript(evidence.passage)),
            finding.checked_as,
            finding.premise,
        )
    });
    TableIterator::new(rows.collect::<Vec<_>>())
}

#[pg_extern]
fn fedscore_batch<'a>(
    _sources: AnySource,
    responses: Option<Array<'a, &'a str>>,
    questions: Option<Array<'a, &'a str>>,
    call: FunctionCallInfo,
) -> Option<Vec<Option<f64>>> {
    let (sources, responses) = (Passages::of(call).or_raise()?, responses?);
    let sources = sources.each();
    for (name, texts) in [("responses", Some(&responses)), ("questions", questions.as_ref())] {
        if let Some(count) = texts.map(Array::len).filter(|&count| count != sources.len()) {
            let message =
                format!("arrays must have the same length: sources has {}, {name} has {count}", sources.len());
            Err(ErrorKind::InvalidInput.error(message)).or_raise()
        }
    }
    let mut questions = questions.iter().flat_map(Array::iter);
    let (places, rows): (Vec<usize>, Vec<Row>) = (sources.iter().zip(responses.iter()).enumerate())
        .filter_map(|(place, (&source, response))| {
            pause();
            let question = questions.next().flatten();
            Some((place, Row { source: Source { passages: vec![source?] }, response: response?, question }))
        })
        .unzip();
    let (mut scores, mut places) = (vec![None; sources.len()], places.into_iter());
    check(&rows, extractor(), &mut |report| scores[places.next().expect("a report for each row")] = report.fedscore());
    Some(scores)
}

#[pg_extern]
fn claims(response: Option<&str>, question: Option<&str>) -> SetOfIterator<'static, String> {
    let response = response.unwrap_or_default();
    let claims =
        grounded_detect::extract(response, question, extractor().as_mut().map(|model| model as _), &pause).or_raise();
    SetOfIterator::new(claims.into_iter().map(|claim| response[claim.span].to_owned()).collect::<Vec<_>>())
}

/// By the rules' claims, so that a generator has no say in judging its own text.
pub fn supports(source: &str, question: &str, response: &str) -> bool {
    let (row, mut passes) =
        (Row { source: Source { passages: vec![source] }, response, question: Some(question) }, false);
    check(&[row], None, &mut |report| passes = !report.findings.is_empty() && report.is_hallucinated() == Some(false));
    passes
}

fn extractor() -> Option<EngineModel> {
    (settings::CLAIM_EXTRACTOR.get() == ClaimExtractor::Llm).then(EngineModel::generator)
}

fn check_one(passages: &Passages, response: &str, question: Option<&str>) -> Option<Report> {
    let mut only = None;
    check(&[Row { source: passages.source(), response, question }], extractor(), &mut |report| only = Some(report));
    only
}

fn check(rows: &[Row], mut extractor: Option<EngineModel>, emit: &mut dyn FnMut(Report)) {
    let name = settings::model();
    let multilingual = settings::store().manifest(&name).or_raise().multilingual;
    let mut checker = Checker {
        model: &mut EngineModel { name },
        extractor: extractor.as_mut().map(|model| model as _),
        method: settings::DETECTOR.get().method(),
        threshold: settings::THRESHOLD.get(),
        multilingual,
        pause: &pause,
    };
    checker.check(rows, emit).or_raise();
}
