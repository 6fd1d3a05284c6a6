//! Measures each detector on labelled rows, through SQL, and prints Markdown tables.

use crate::{
    Result, Shared,
    metrics::{Risks, mean},
    read_rows,
};
use postgres::Client;
use serde::{Deserialize, Serialize};
use std::{fs, path::PathBuf, time::Instant};

const THRESHOLD: f64 = 0.5;

#[derive(Serialize, Deserialize)]
pub struct Row {
    pub source: String,
    pub response: String,
    pub question: Option<String>,
    pub hallucinated: bool,
}

pub fn run(shared: &Shared, detectors: &[String]) -> Result<()> {
    let sets = read_sets(shared, shared.sample)?;
    for detector in detectors {
        let (name, extractor) = detector.split_once(':').unwrap_or((detector, "rules"));
        let mut client = shared.checking_client(name)?;
        client.execute("SELECT set_config('grounded.claim_extractor', $1, false)", &[&extractor])?;
        client.execute("SELECT fedscore('It rains.', 'It is wet.')", &[])?;
        println!("\n## {detector}\n");
        report(&mut client, &sets)?;
    }
    Ok(())
}

pub fn read_sets(shared: &Shared, sample: usize) -> Result<Vec<(String, Vec<Row>)>> {
    let folder = &shared.data.join("faithfulness/test");
    let entries = fs::read_dir(folder).map_err(|cause| format!("{}: {cause}; set DATA", folder.display()))?;
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    paths.sort();
    if paths.is_empty() {
        return Err(format!("{} holds no .jsonl file", folder.display()).into());
    }
    let read = |path: &PathBuf| {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
        Ok((name, read_rows(path, sample)?))
    };
    paths.iter().map(read).collect()
}

fn report(client: &mut Client, sets: &[(String, Vec<Row>)]) -> Result<()> {
    println!("| Set | Rows | AUC | Balanced accuracy | Faithful rows flagged | Rows a second |");
    println!("| --- | ---: | ---: | ---: | ---: | ---: |");
    let line = |name: &str, sets: &[Risks], started: Instant| {
        let rows: usize = sets.iter().map(Risks::rows).sum();
        println!(
            "| {name} | {rows} | {:.3} | {:.3} | {:.0}% | {:.3} |",
            mean(sets.iter().map(Risks::auc)),
            mean(sets.iter().map(|set| set.balanced_accuracy(THRESHOLD))),
            mean(sets.iter().map(|set| set.false_alarms(THRESHOLD))) * 100.0,
            rows as f64 / started.elapsed().as_secs_f64(),
        );
    };
    let (mut all, mut unchecked, all_started) = (Vec::new(), 0, Instant::now());
    for (name, rows) in sets {
        let (mut risks, started) = (Risks::default(), Instant::now());
        for row in rows {
            let query = "SELECT hallucination_risk($1::text, $2, $3)";
            let risk: Option<f64> = client.query_one(query, &[&row.source, &row.response, &row.question])?.get(0);
            unchecked += usize::from(risk.is_none());
            if row.hallucinated { &mut risks.hallucinated } else { &mut risks.faithful }.push(risk.unwrap_or(0.0));
        }
        line(name, std::slice::from_ref(&risks), started);
        all.push(risks);
    }
    line("**Mean**", &all, all_started);
    println!("\nRows with a NULL risk, counted as not flagged: {unchecked}\n");

    println!("| Threshold | Hallucinated rows caught | Faithful rows flagged | Balanced accuracy |");
    println!("| ---: | ---: | ---: | ---: |");
    for threshold in [0.1, 0.2, 0.3, 0.5, 0.7, 0.9] {
        let over_sets = |metric: fn(&Risks, f64) -> f64| mean(all.iter().map(|set| metric(set, threshold)));
        let (caught, false_alarms) = (over_sets(Risks::caught) * 100.0, over_sets(Risks::false_alarms) * 100.0);
        println!("| {threshold} | {caught:.0}% | {false_alarms:.0}% | {:.3} |", over_sets(Risks::balanced_accuracy));
    }
    Ok(())
}
