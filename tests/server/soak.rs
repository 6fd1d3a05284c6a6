use crate::session::{Pid, Session};
use std::fs;

/// Each round makes ten calls, one of which fails.
#[test]
fn ten_thousand_calls_leak_no_memory_descriptor_or_process() {
    let mut session = Session::fast();
    session.load("soak", "Ada,knows,Bob", "csv");
    session.run(
        "SET grounded.cache_size = '16kB'; SET grounded.graph = soak;
         CREATE TEMP TABLE t (s text, r text, score float8);
         CREATE TRIGGER flag BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION grounded.flag('s', 'r', 'score', 'detector=fast')",
    );
    let processes = [session.backend(), session.engine()];
    let mut usage_after = |rounds: std::ops::Range<usize>| {
        for n in rounds {
            let texts = format!("'Bus {n} left.', 'Bus {n} left.'");
            session.run(&format!(
                "SELECT fedscore({texts}), hallucination_risk({texts}), check_claims({texts}), claims({texts}), grounded.highlight({texts}),
                        sparql('SELECT * {{ ?s ?p {n} }}'), fedscore_batch(ARRAY['a'], ARRAY['']), {};
                 INSERT INTO t VALUES ({texts})",
                if n % 2 == 0 { "oracolo_ask('Who does Ada know?')" } else { "tog_reason('Who does Ada know?', 1, 1)" }
            ));
            session.error("SELECT sparql('SELECT')");
        }
        processes.map(|process: Pid| {
            let descriptors = fs::read_dir(format!("/proc/{}/fd", process.0)).unwrap().count();
            (
                process.kilobytes("status", "RssAnon:"),
                descriptors,
                process.proc(&format!("task/{}/children", process.0)),
            )
        })
    };
    for (early, late) in usage_after(0..200).into_iter().zip(usage_after(200..1000)) {
        assert!(late.0 < early.0 + 2000 && late.1 <= early.1 + 2 && late.2 == early.2, "{early:?}, then {late:?}");
    }
    assert_eq!(session.engine(), processes[1]);
}
