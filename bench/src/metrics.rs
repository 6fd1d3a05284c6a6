//! How well risks separate hallucinated rows from faithful ones, and how near answers are to the right ones.

use itertools::Itertools;

#[derive(Default)]
pub struct Risks {
    pub hallucinated: Vec<f64>,
    pub faithful: Vec<f64>,
}

impl Risks {
    /// The chance that a hallucinated row has a higher risk than a faithful one. A tie counts half.
    pub fn auc(&self) -> f64 {
        let wins =
            |bad: f64| mean(self.faithful.iter().map(|&good| if bad == good { 0.5 } else { f64::from(bad > good) }));
        mean(self.hallucinated.iter().copied().map(wins))
    }

    pub fn caught(&self, threshold: f64) -> f64 {
        flagged(&self.hallucinated, threshold)
    }

    pub fn false_alarms(&self, threshold: f64) -> f64 {
        flagged(&self.faithful, threshold)
    }

    pub fn balanced_accuracy(&self, threshold: f64) -> f64 {
        (self.caught(threshold) + 1.0 - self.false_alarms(threshold)) / 2.0
    }

    pub fn rows(&self) -> usize {
        self.hallucinated.len() + self.faithful.len()
    }
}

/// A claim's support does not depend on the threshold, so one run gives the verdicts at all of them.
fn flagged(risks: &[f64], threshold: f64) -> f64 {
    mean(risks.iter().map(|risk| f64::from(1.0 - risk < threshold)))
}

/// Leaves out undefined values: a small sample of a set may hold rows of one kind only.
pub fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get((values.len() as f64 * share) as usize).copied().unwrap_or(f64::NAN)
}

/// Of two sets of answers, ignoring case, underscores, and a number's digits past the fourth decimal.
pub fn answer_f1(found: &[String], gold: &[String]) -> f64 {
    let [found, gold] =
        [found, gold].map(|answers| answers.iter().map(comparable).collect::<std::collections::HashSet<_>>());
    match found.len() + gold.len() {
        0 => 1.0,
        both => 2.0 * found.intersection(&gold).count() as f64 / both as f64,
    }
}

/// Of the words of two lists of answers, as ORACOLO's authors measure it.
pub fn token_f1(found: &[String], gold: &[String]) -> f64 {
    let [found, gold] = [found, gold].map(|answers| {
        let text = answers.iter().map(comparable).join(" ");
        let words =
            text.split(|c: char| !c.is_alphanumeric() && c != '.').map(|word| word.trim_matches('.').to_owned());
        words.filter(|word| !word.is_empty()).counts()
    });
    let shared: usize = found.iter().map(|(word, &count)| count.min(gold.get(word).copied().unwrap_or(0))).sum();
    2.0 * shared as f64 / found.values().chain(gold.values()).sum::<usize>().max(1) as f64
}

fn comparable(answer: impl AsRef<str>) -> String {
    match answer.as_ref().parse::<f64>() {
        Ok(number) if number.is_finite() => format!("{number:.4}"),
        _ => answer.as_ref().to_lowercase().replace('_', " "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metrics_match_a_worked_example() {
        let risks = Risks { hallucinated: vec![0.9, 0.4], faithful: vec![0.1, 0.4, 0.5, 0.7] };
        assert_eq!(risks.auc(), 5.5 / 8.0);
        assert_eq!((risks.caught(0.5), risks.false_alarms(0.5)), (0.5, 0.25));
        assert_eq!(risks.balanced_accuracy(0.5), 0.625);
        let (found, gold) = (["Ada Holt".into(), "7".into()], ["ada_lind".into(), "7.0".into()]);
        assert_eq!((answer_f1(&found, &gold), token_f1(&found, &gold)), (0.5, 2.0 / 3.0));
    }
}
