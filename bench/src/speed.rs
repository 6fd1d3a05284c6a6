//! Times `fedscore` beside the baselines, row by row in turn, and on sources of growing size.

use crate::{
    Result, Shared,
    baselines::Baselines,
    detection::{Row, read_sets},
    threads, timed,
};
use itertools::Itertools;
use std::path::Path;

const DETECTORS: [&str; 2] = ["accurate", "fast"];

pub fn run(shared: &Shared, python: &Path) -> Result<()> {
    let mut clients = Vec::new();
    for detector in DETECTORS {
        let mut client = shared.checking_client(detector)?;
        let (_, seconds) = timed(|| client.execute("SELECT fedscore('It rains.', 'It is wet.')", &[]))?;
        println!("First call with `{detector}` on a new connection: {seconds:.2} s");
        clients.push(client);
    }

    println!("\n| Source | Seconds for its first response | For each further one |\n| ---: | ---: | ---: |");
    for lines in [20, 1000, 10_000, 100_000] {
        let client = &mut clients[0];
        let source: String =
            (0..lines).map(|n| format!("Crate {n} holds {} lamps and stands in aisle {}. ", n % 89, n % 13)).collect();
        let query = "SELECT sum(fedscore($1::text, format('Crate %s holds %1$s lamps.', n))) FROM generate_series(1, $2::int) n";
        let [one, eleven] = [1, 11].map(|count| timed(|| client.execute(query, &[&source, &count])));
        let (one, eleven) = (one?.1, eleven?.1);
        println!("| {} kB | {one:.2} | {:.2} |", source.len() / 1000, (eleven - one) / 10.0);
    }

    let sets = read_sets(shared, usize::MAX)?;
    let of_kind = |kind| {
        let sample = sets.iter().flat_map(move |(_, rows)| {
            rows.iter().filter(move |row| row.hallucinated == kind).unique_by(|row| &row.source).take(shared.sample)
        });
        sample.collect_vec()
    };
    let mut baselines = Baselines::start(python, "cpu", &threads(&mut clients[0])?)?;
    let mut measure = |rows: Vec<&Row>| {
        let mut totals = [0.0; 4];
        for (number, row) in (1..).zip(&rows) {
            eprintln!("row {number} of {}", rows.len());
            totals[0] += baselines.seconds("halldetect", &[row])?;
            totals[1] += baselines.seconds("chunks", &[row])?;
            for (total, client) in totals[2..].iter_mut().zip(&mut clients) {
                let query = "SELECT fedscore($1::text, $2, $3)";
                *total += timed(|| client.execute(query, &[&row.source, &row.response, &row.question]))?.1;
            }
        }
        Result::Ok((rows.len(), totals))
    };
    let (faithful, hallucinated) = (measure(of_kind(false))?, measure(of_kind(true))?);
    let both = (faithful.0 + hallucinated.0, std::array::from_fn(|at| faithful.1[at] + hallucinated.1[at]));
    println!(
        "\n| Rows | Method | Seconds a row | Times HallDetect | Times the fact checker |\n| --- | --- | ---: | ---: | ---: |"
    );
    for (kind, (count, totals)) in [("of both kinds", both), ("faithful", faithful)] {
        for (method, total) in ["HallDetect", "fact checker"].into_iter().chain(DETECTORS).zip(totals) {
            let [paper, usual] = [totals[0] / total, totals[1] / total];
            println!("| {count} {kind} | {method} | {:.3} | {paper:.1} | {usual:.1} |", total / count as f64);
        }
    }
    Ok(())
}
