//! What the queue's SQL calls to read rows and to check them.

use crate::{
    claim_rows::claim_rows,
    detector::Rules,
    error::OrRaise,
    pg::{privileges, spi},
    settings::Detector,
};
use grounded_detect::{Row, Source};
use grounded_models::ErrorKind;
use pgrx::{JsonB, prelude::*};
use serde_json::{Value, json};

/// The passages, the response and the question.
type Input = (Option<Vec<Option<String>>>, Option<String>, Option<String>);

/// The fields of all rows, in one list.
#[pg_extern]
fn select_as(role: pg_sys::Oid, query: &str) -> Vec<Option<String>> {
    privileges::as_role(role, &[], || spi::select(query, &[])).concat()
}

/// An outcome for each input. That of a row with no source or no response is empty.
#[pg_extern]
fn check_rows(inputs: Vec<String>, detector: &str, model: String, threshold: f64, generator: Option<String>) -> JsonB {
    let parse = |input: String| serde_json::from_str::<Input>(&input);
    let inputs: serde_json::Result<Vec<_>> = inputs.into_iter().map(parse).collect();
    let inputs = inputs.map_err(|_| ErrorKind::InvalidInput.error("the source has more than one dimension")).or_raise();
    let (places, rows): (Vec<usize>, Vec<Row>) = (inputs.iter().enumerate())
        .filter_map(|(place, (passages, response, question))| {
            let passages = passages.as_ref()?.iter().map(|text| text.as_deref().unwrap_or_default()).collect();
            Some((
                place,
                Row { source: Source { passages }, response: response.as_ref()?, question: question.as_deref() },
            ))
        })
        .unzip();
    let (mut outcomes, mut waiting) = (vec![json!({}); inputs.len()], places.into_iter().zip(&rows));
    Rules { detector: Detector::named(detector).or_raise(), model, threshold, generator }.apply(|checker| {
        checker.check(&rows, &mut |report| {
            let (place, row) = waiting.next().expect("there is a report for each row");
            outcomes[place] =
                json!({"fedscore": report.fedscore(), "risk": report.risk(), "claims": claim_rows(row, report)});
        })
    });
    JsonB(Value::Array(outcomes))
}
