use crate::session::Session;

const ROWS: &str = "(VALUES
    (1, 'The ferry leaves at noon and takes two hours.', 'The ferry leaves at noon. It takes about two hours.', NULL),
    (2, 'Tea costs $2.', 'Tea is cheap.', NULL),
    (3, 'Tea costs $2.', 'Tea costs $9.', NULL),
    (4, 'Ana wrote the report. Ben read it on Monday, and he liked most of what he read.', 'Ana', 'Who wrote it?'),
    (5, repeat('The committee met on Monday. ', 30) || 'It kept the harbour open.', 'The harbour stays open.', NULL)
) AS t (n, source, response, question)";

#[test]
fn scores_agree_alone_in_a_batch_and_on_another_connection() {
    let alone = format!("SELECT array_agg(fedscore(source, response, question) ORDER BY n) FROM {ROWS}");
    let batch =
        format!("SELECT fedscore_batch(array_agg(source), array_agg(response), array_agg(question)) FROM {ROWS}");
    for detector in ["accurate", "fast"] {
        let (mut first, mut second) = (Session::new(), Session::new());
        first.run(&format!("SET grounded.detector = {detector}"));
        second.run(&format!("SET grounded.detector = {detector}; SET grounded.threads = 1"));
        let expected: Vec<f64> = first.value(&alone);
        assert!(expected.contains(&1.0) && expected.iter().any(|&score| 0.0 < score && score < 1.0));
        for scores in [first.value::<Vec<f64>>(&batch), second.value(&alone)] {
            assert_eq!(scores.len(), expected.len());
            assert!(scores.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-3), "{scores:?}, not {expected:?}");
        }
    }
}

#[test]
fn the_functions_agree_with_each_other_at_any_threshold() {
    let mut session = Session::new();
    for (detector, threshold) in [("fast", 0.0), ("fast", 0.5), ("fast", 0.9), ("fast", 1.0), ("halldetect", 0.5)] {
        session.run(&format!("SET grounded.detector = {detector}; SET grounded.threshold = {threshold}"));
        let agree: bool = session.value(&format!(
            "SELECT bool_and(is_hallucinated(source, response, question) = fails
                    AND abs(hallucination_risk(source, response, question) - (1 - weakest)) < 1e-6
                    AND abs(fedscore(source, response, question) - CASE WHEN fails THEN 1 ELSE 1 - mean END) < 1e-6)
             FROM {ROWS}, LATERAL (
                 SELECT bool_or(verdict <> 'supported') AS fails, min(support) AS weakest,
                        exp(avg(ln((support - {threshold}) / (1 - {threshold}))) FILTER (WHERE verdict = 'supported')) AS mean
                 FROM check_claims(source, response, question)) c
             WHERE n < 5"
        ).replace("(1 - 1)", "NULLIF(0, 0)"));
        assert!(agree, "{detector} at {threshold}");
    }
}
