//! From claims' support to a response's scores, the same for every detector.

use crate::{Claim, Evidence};

/// The score of a claim that only just passes. Above 0, so that FEDscore is 1 only on a failure.
const LEAST_PASSING_SCORE: f64 = 1e-9;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Supported,
    Contradicted,
    Unsupported,
    Unchecked,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Supported => "supported",
            Self::Contradicted => "contradicted",
            Self::Unsupported => "unsupported",
            Self::Unchecked => "unchecked",
        }
    }

    pub fn fails(self) -> bool {
        matches!(self, Self::Contradicted | Self::Unsupported)
    }
}

#[derive(Debug, Clone)]
pub struct Finding {
    pub claim: Claim,
    pub verdict: Verdict,
    /// From 0 to 1; none if unchecked.
    pub support: Option<f64>,
    pub evidence: Option<Evidence>,
    /// The pair that decided the verdict, as the model read it.
    pub checked_as: Option<String>,
    pub premise: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub(crate) threshold: f64,
}

impl Report {
    /// 1 if any claim fails, else 1 − the geometric mean of the claims' scores. None if it cannot be told.
    pub fn fedscore(&self) -> Option<f64> {
        if self.fails() {
            return Some(1.0);
        }
        // HallDetect's support is (1 + score) / 2, so at a threshold of 0.5 this is the paper's score.
        let score = |support: f64| ((support - self.threshold) / (1.0 - self.threshold)).max(LEAST_PASSING_SCORE);
        let logarithms: Option<f64> = self.findings.iter().map(|finding| Some(score(finding.support?).ln())).sum();
        Some(1.0 - (logarithms? / self.findings.len().max(1) as f64).exp())
    }

    pub fn is_hallucinated(&self) -> Option<bool> {
        self.fedscore().map(|score| score == 1.0)
    }

    /// 1 − the weakest claim's support.
    pub fn risk(&self) -> Option<f64> {
        let weakest = self.findings.iter().filter_map(|finding| finding.support).fold(1.0, f64::min);
        self.fedscore().map(|_| 1.0 - weakest)
    }

    fn fails(&self) -> bool {
        self.findings.iter().any(|finding| finding.verdict.fails())
    }
}
