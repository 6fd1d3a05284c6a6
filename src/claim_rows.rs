//! A report's claims as users see them, with positions in characters.

use crate::{pause, pg::storable};
use grounded_detect::{CharPositions, Report, Row};
use serde::Serialize;
use std::collections::HashMap;

/// A watch stores these as JSON.
#[derive(Serialize)]
pub struct ClaimRow {
    pub n: i32,
    pub claim: String,
    pub claim_start: i32,
    pub claim_end: i32,
    pub verdict: &'static str,
    pub support: Option<f64>,
    pub evidence: Option<String>,
    pub evidence_start: Option<i32>,
    pub evidence_end: Option<i32>,
    /// From 1.
    pub evidence_passage: Option<i32>,
    #[serde(skip)]
    pub checked_as: Option<String>,
    #[serde(skip)]
    pub premise: Option<String>,
}

pub fn claim_rows(row: &Row, report: Report) -> Vec<ClaimRow> {
    let (texts, in_response, mut in_passage) = (&row.source.passages, CharPositions::new(row.response), HashMap::new());
    let rows = report.findings.into_iter().zip(1..).map(|(finding, n)| {
        pause();
        let (claim_start, claim_end) = in_response.of(&finding.claim.span);
        let evidence = finding.evidence.as_ref();
        let positions = evidence.map(|evidence| {
            let text = texts[evidence.passage];
            in_passage.entry(evidence.passage).or_insert_with(|| CharPositions::new(text)).of(&evidence.span)
        });
        ClaimRow {
            n,
            claim: row.response[finding.claim.span].into(),
            claim_start: claim_start as i32,
            claim_end: claim_end as i32,
            verdict: finding.verdict.as_str(),
            support: finding.support,
            evidence: evidence.map(|evidence| texts[evidence.passage][evidence.span.clone()].into()),
            evidence_start: positions.map(|(start, _)| start as i32),
            evidence_end: positions.map(|(_, end)| end as i32),
            evidence_passage: evidence.map(|evidence| evidence.passage as i32 + 1),
            checked_as: finding.checked_as.map(storable),
            premise: finding.premise.map(storable),
        }
    });
    rows.collect()
}
