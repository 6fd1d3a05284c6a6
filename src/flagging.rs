//! The trigger that scores a row as it is written.

use crate::{
    detector::Rules,
    error::OrRaise,
    pg::{
        privileges,
        trigger::{Column, Trigger, Version},
    },
    settings::Detector,
};
use grounded_detect::{Row, Source, Verdict};
use grounded_models::{Error, ErrorKind, Result};
use pgrx::{pg_sys::panic::ErrorReport, prelude::*};
use std::collections::HashMap;

const OPTIONS: [&str; 5] = ["score", "question", "threshold", "detector", "model"];

struct Options<'a> {
    source: Column,
    response: (Column, &'a str),
    question: Option<Column>,
    /// Without one, a hallucinated row is rejected.
    score: Option<Column>,
    rules: Rules,
}

#[pg_extern]
fn flag(call: pg_sys::FunctionCallInfo) -> pgrx::Internal {
    let trigger = Trigger::of(call).or_raise();
    let Options { source, response: (response, response_name), question, score, rules } = options(&trigger).or_raise();
    let is_update = trigger.versions().contains(&Version::Old);
    // A score that the writer sets is computed anew, so it cannot be forged.
    if is_update && ![Some(source), Some(response), question, score].into_iter().flatten().any(|it| trigger.changes(it))
    {
        return trigger.new_row(None);
    }
    let new = |column| trigger.field(Version::New, column);
    let (texts, question) = (new(source).texts().zip(new(response).text()), question.and_then(|it| new(it).text()));
    let row = texts.as_ref().map(|(passages, response)| Row {
        source: Source { passages: passages.iter().map(String::as_str).collect() },
        response,
        question: question.as_deref(),
    });
    let Some(column) = score else {
        if let Some(row) = row {
            let (response, report) = (row.response, rules.report(row));
            if let Some(failing) = report.findings.into_iter().find(|finding| finding.verdict.fails()) {
                reject(&trigger, response_name, &response[failing.claim.span], failing.verdict);
            }
        }
        return trigger.new_row(None);
    };
    let written = row.and_then(|row| rules.fedscore(row)).map(|score| match column.base {
        pg_sys::BOOLOID => (score == 1.0).to_string(),
        _ => score.to_string(),
    });
    trigger.new_row(Some((column, written.as_deref())))
}

/// An update's writer may not be allowed to read the response, and no writer the source.
fn reject(trigger: &Trigger, column: &str, claim: &str, verdict: Verdict) {
    let ((schema, table), verdict) = (trigger.table(), verdict.as_str());
    let may_quote =
        !trigger.versions().contains(&Version::Old) || privileges::may_select_all(&schema, &table, &[column.into()]);
    let quoted = if may_quote { format!(": \"{claim:.500}\"") } else { String::new() };
    let message = format!("column \"{column}\" of table \"{table}\" has a claim that is {verdict}{quoted}");
    ErrorReport::new(PgSqlErrorCode::ERRCODE_CHECK_VIOLATION, message, "grounded").report(PgLogLevel::ERROR);
}

fn options<'a>(trigger: &'a Trigger) -> Result<Options<'a>> {
    if !trigger.is_before_row() || !trigger.versions().contains(&Version::New) {
        return Err(misuse("it must fire BEFORE INSERT OR UPDATE, FOR EACH ROW".into()));
    }
    let [source, response, rest @ ..] = &trigger.arguments()[..] else {
        return Err(misuse("it needs a source column and a response column".into()));
    };
    let mut named = HashMap::new();
    for (place, argument) in rest.iter().enumerate() {
        let option = argument.split_once('=').map(|(name, value)| (name.trim(), value.trim()));
        let option = option.or((place == 0).then_some(("score", argument))).filter(|(name, _)| OPTIONS.contains(name));
        if option.is_none_or(|(name, value)| named.insert(name, value).is_some()) {
            return Err(misuse(format!("the option \"{argument:.200}\" is unknown or repeated")));
        }
    }
    let mut rules = Rules::of(named.get("detector").map_or(Ok(Detector::Accurate), |name| Detector::named(name))?);
    if let Some(&model) = named.get("model") {
        rules.model = model.into();
    }
    if let Some(text) = named.get("threshold") {
        rules.set_threshold(
            text.parse().map_err(|_| misuse(format!("the threshold \"{text:.200}\" is not a number")))?,
        )?;
    }
    let [question, score] = ["question", "score"].map(|option| named.get(option).map(|name| trigger.column(name)));
    let (question, score) = (question.transpose()?, score.transpose()?);
    let holds_a_score = [pg_sys::FLOAT8OID, pg_sys::FLOAT4OID, pg_sys::NUMERICOID, pg_sys::BOOLOID];
    if score.is_some_and(|column| !holds_a_score.contains(&column.base)) {
        return Err(misuse(format!("column \"{}\" is not float8, real, numeric or boolean", named["score"])));
    }
    Ok(Options {
        source: trigger.column(source)?,
        response: (trigger.column(response)?, response),
        question,
        score,
        rules,
    })
}

fn misuse(fault: String) -> Error {
    ErrorKind::InvalidInput.error(format!("invalid trigger grounded.flag: {fault}")).with_hint(
        "EXECUTE FUNCTION grounded.flag('source', 'response' [, 'score=column'] [, 'question=column'] \
         [, 'threshold=0.5'] [, 'detector=accurate'] [, 'model=name'])",
    )
}
