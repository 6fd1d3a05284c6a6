//! The checker's own logic, with a model whose answers the test chooses.

#[path = "../../../tests/support/random.rs"]
mod random;

use grounded_detect::{CharPositions, Checker, Method, Report, Row, Source, Verdict};
use grounded_models::{Entail, Entailment, Overflow, Pair, Result};

struct Scripted<F> {
    /// Gives P(entailed) and P(contradicted).
    answer: F,
    asked: Vec<Pair>,
}

impl<F: Fn(&Pair) -> (f32, f32)> Entail for Scripted<F> {
    fn entail(&mut self, pairs: &[Pair], _: Overflow) -> Result<Vec<Entailment>> {
        self.asked.extend_from_slice(pairs);
        let answers = pairs.iter().map(&self.answer);
        Ok(answers
            .map(|(entailed, contradicted)| Entailment {
                entailed,
                contradicted,
                neutral: 1.0 - entailed - contradicted,
            })
            .collect())
    }
}

fn with_checker<T>(model: &mut dyn Entail, method: Method, work: impl FnOnce(&mut Checker) -> Result<T>) -> T {
    let (last_source, pause) = (&mut Default::default(), &|| {});
    work(&mut Checker { model, extractor: None, method, threshold: 0.5, multilingual: false, last_source, pause })
        .unwrap()
}

fn check(method: Method, source: &str, response: &str, answer: impl Fn(&Pair) -> (f32, f32)) -> (Report, Vec<Pair>) {
    let (mut model, mut report) = (Scripted { answer, asked: Vec::new() }, None);
    let row = Row { source: Source { passages: vec![source] }, response, question: None };
    with_checker(&mut model, method, |checker| checker.check(&[row], &mut |made| report = Some(made)));
    (report.unwrap(), model.asked)
}

fn numbered(count: usize) -> String {
    (0..count).map(|n| format!("Room {n} is on the quiet side of the house. ")).collect()
}

#[test]
fn fedscore_is_one_minus_the_geometric_mean_of_the_scores() {
    let answer = |pair: &Pair| (if pair.claim.contains("Tea") { 0.625 } else { 1.0 }, 0.0);
    let (report, _) = check(Method::SelectedEvidence, "A menu.", "Tea is hot. Cake is sweet.", answer);
    assert!((report.fedscore().unwrap() - 0.5).abs() < 1e-9);
    assert_eq!(report.risk(), Some(0.375));
}

#[test]
fn support_at_the_threshold_passes_but_a_paper_score_of_zero_fails() {
    let fedscore =
        |method, answer: (f32, f32)| check(method, "A menu.", "Tea is hot.", |_| answer).0.fedscore().unwrap();
    assert!(fedscore(Method::SelectedEvidence, (0.5, 0.0)) < 1.0);
    assert_eq!(fedscore(Method::SelectedEvidence, (0.499, 0.0)), 1.0);
    assert_eq!(fedscore(Method::ChunkLibrary, (0.25, 0.25)), 1.0);
}

#[test]
fn halldetect_takes_two_independent_maxima_over_31_chunks() {
    let answer = |pair: &Pair| match (pair.premise.contains("Room 0 "), pair.premise.contains("Room 31 ")) {
        (true, false) => (0.75, 0.0),
        (false, true) => (0.0, 0.5),
        _ => (0.0, 0.0),
    };
    let (report, asked) = check(Method::ChunkLibrary, &numbered(32), "A room is quiet.", answer);
    assert_eq!(asked.len(), 31);
    assert!((report.fedscore().unwrap() - 0.75).abs() < 1e-9);
}

#[test]
fn a_premise_is_short_and_holds_the_evidence_with_its_context() {
    let source = format!("{}\n\n## Annex\n\nThe rent is $900.\n\n## Main\n\n{}", numbered(3000), numbered(3000));
    let (report, asked) = check(Method::SelectedEvidence, &source, "The rent is 900 dollars.", |_| (1.0, 0.0));
    let [Pair { premise, .. }] = &asked[..] else { panic!("one pair") };
    assert!(premise.contains("Annex. The rent is $900.") && premise.split(' ').count() <= 100, "{premise}");
    assert_eq!(&source[report.findings[0].evidence.clone().unwrap().span], "The rent is $900.");
}

#[test]
fn a_long_claim_fails_with_its_last_part() {
    let response = format!("The zoo has {}and dragons.", "bears, ".repeat(400));
    let answer = |pair: &Pair| (f32::from(!pair.claim.contains("dragons")), 0.0);
    assert_eq!(
        check(Method::SelectedEvidence, "A zoo.", &response, answer).0.findings[0].verdict,
        Verdict::Unsupported
    );
}

#[test]
fn random_text_never_panics_and_positions_cut_out_the_claim() {
    let pieces = "The shop¦ ¦ ¦ ¦\n¦\n\n¦\r\n¦. ¦.¦, ¦; ¦:¦: ¦?¦!¦- ¦1. ¦# ¦> ¦|¦|--|--|\n¦```¦**¦_¦[1]¦[¦]¦(¦)¦\"¦{\"a\":¦}¦null¦\
         She¦ it ¦It's¦ is ¦ opens ¦ and ¦ but ¦Sure¦Yes¦Here is¦I can't say¦Dr.¦é¦İ¦ß¦’¦—¦東京¦。¦😀¦\u{301}¦\u{a0}¦\u{feff}¦<b>¦</b>¦مرحبا¦\u{202e}¦नमस्ते¦ǅ¦ﬁ¦K¦9 g. ¦\\¦42";
    let mut random = random::Random(1);
    for round in random::rounds(20_000) {
        let [source, response, question] = [30, 30, 6].map(|most| random.text(pieces, most));
        let mut model =
            Scripted { answer: |pair: &Pair| ((pair.claim.len() % 5) as f32 / 4.0, 0.0), asked: Vec::new() };
        let method = if round % 4 == 0 { Method::ChunkLibrary } else { Method::SelectedEvidence };
        let rows = [Row { source: Source { passages: vec![&source] }, response: &response, question: Some(&question) }];
        let early = with_checker(&mut model, method, |checker| checker.fedscores(&rows));
        let mut verify = |report: Report| {
            assert_eq!([report.fedscore()], *early, "{response:?}");
            assert!(report.fedscore().iter().chain(&report.risk()).all(|score| (0.0..=1.0).contains(score)));
            for finding in report.findings {
                let (first, last) = CharPositions::new(&response).of(&finding.claim.span);
                let cut: String = response.chars().take(last).skip(first - 1).collect();
                assert!(!cut.is_empty() && cut == response[finding.claim.span], "{response:?}");
                assert!(finding.evidence.is_none_or(|evidence| source.get(evidence.span).is_some()), "{source:?}");
            }
        };
        with_checker(&mut model, method, |checker| checker.check(&rows, &mut verify));
    }
}

#[test]
fn a_fedscore_starts_with_the_likeliest_failure_and_stops_there() {
    let source = Source { passages: vec!["Tea is hot. Cake is sweet. Soup is salty."] };
    let row = Row { source, response: "Tea is hot. Cake is sweet. Dragons brew the coffee.", question: None };
    let mut model =
        Scripted { answer: |pair: &Pair| (f32::from(!pair.claim.contains("Dragons")), 0.0), asked: Vec::new() };
    assert_eq!(with_checker(&mut model, Method::SelectedEvidence, |checker| checker.fedscores(&[row])), [Some(1.0)]);
    assert!(model.asked.iter().all(|pair| pair.claim.contains("Dragons")), "{:?}", model.asked);
}
