//! Measures answer F1, abstention and seconds for each question function.

use crate::{
    Result, Shared,
    metrics::{answer_f1, mean, quantile},
    read_rows, read_text,
};
use itertools::Itertools;
use postgres::Client;
use serde::Deserialize;
use serde_json::{Value, json};
use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};

const OWN_SETS: [&str; 8] = ["semantics2023", "observatory", "ferries", "library", "clinic", "atlas", "gym", "theatre"];
const TAUGHT: usize = 100;

#[derive(clap::Args)]
pub struct Options {
    /// "dev" and "test" are the halves of bench/questions. "metaqa-taught" is MetaQA after its last 100 questions are
    /// taught, and "metaqa-tenfold" has nine renamed copies of the graph beside it.
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "metaqa,pathquestion,ck25,bestiary,test,metaqa-taught,metaqa-tenfold"
    )]
    sets: Vec<String>,
    #[arg(long, value_delimiter = ',', default_value = "oracolo,tog")]
    functions: Vec<String>,
    /// Questions to pass over at the start of each public set.
    #[arg(long, default_value_t = 0)]
    skip: usize,
    /// A statement to run first, such as a SET.
    #[arg(long, default_value = "")]
    first: String,
    /// A file for each question's answer and trace.
    #[arg(long)]
    details: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Question {
    question: String,
    answers: Vec<String>,
    kind: String,
    #[serde(default)]
    graph: String,
}

pub fn run(shared: &Shared, options: &Options) -> Result<()> {
    let mut client = shared.ordinary_client()?;
    client.batch_execute(&options.first)?;
    let mut details = options.details.as_ref().map(File::create).transpose()?;
    println!(
        "| Set | Function | Questions | Answer F1 | NULL, of unanswerable | Median s | 95th percentile s | F1 by kind |"
    );
    println!("| --- | --- | ---: | ---: | ---: | ---: | ---: | --- |");
    for set in &options.sets {
        let questions = prepare(&mut client, shared, set, options.skip)?;
        for function in &options.functions {
            let (mut scores, mut seconds) = (Vec::new(), Vec::new());
            let sql = format!("SELECT answers, confidence, trace, sparql FROM {function}_explain($1, graph => $2)");
            for Question { question, answers, kind, graph } in &questions {
                let started = Instant::now();
                let row = client.query_one(&sql, &[question, graph])?;
                seconds.push(started.elapsed().as_secs_f64());
                let found: Vec<String> = row.get(0);
                let f1 = answer_f1(&found, answers);
                scores.push((answers.is_empty(), kind, f1));
                if let Some(file) = &mut details {
                    let (confidence, trace, sparql): (f64, Value, Option<String>) =
                        (row.get(1), row.get(2), row.get(3));
                    let detail = json!({"set": set, "function": function, "question": question, "gold": answers, "found": found,
                        "f1": f1, "confidence": confidence, "seconds": seconds.last(), "trace": trace, "sparql": sparql});
                    writeln!(file, "{detail}")?;
                }
            }
            let (unanswerable, answerable): (Vec<_>, Vec<_>) = scores.iter().copied().partition(|score| score.0);
            let kinds = answerable
                .iter()
                .map(|&(_, kind, f1)| (kind, f1))
                .into_group_map()
                .into_iter()
                .sorted_by_key(|&(kind, _)| kind);
            let nulls = unanswerable.iter().filter(|score| score.2 == 1.0).count();
            println!(
                "| {set} | {function} | {} | {:.3} | {} | {:.2} | {:.2} | {} |",
                answerable.len(),
                mean(answerable.iter().map(|score| score.2)),
                if unanswerable.is_empty() { String::new() } else { format!("{nulls} of {}", unanswerable.len()) },
                quantile(seconds.clone(), 0.5),
                quantile(seconds, 0.95),
                kinds.map(|(kind, scores)| format!("{kind} {:.2}", mean(scores.into_iter()))).join(", "),
            );
        }
    }
    Ok(())
}

/// Loads the set's graphs. They are not embedded, as after a load, unless they are the small ones of our own.
fn prepare(client: &mut Client, shared: &Shared, set: &str, skip: usize) -> Result<Vec<Question>> {
    let public = shared.data.join("kgqa");
    let read = |path: PathBuf, graph: &str| -> Result<Vec<Question>> {
        Ok(read_rows(&path, usize::MAX)?.into_iter().map(|row| Question { graph: graph.into(), ..row }).collect())
    };
    if ["dev", "test"].contains(&set) {
        let mut questions = Vec::new();
        for name in OWN_SETS {
            let (own, graph) = (Path::new("bench/questions").join(name), format!("{name}_{set}"));
            load(client, &graph, &if name == "semantics2023" { public.join(name) } else { own.clone() })?;
            client.batch_execute(&format!("CALL grounded.embed_graph('{graph}')"))?;
            questions.extend(read(own.join(format!("{set}.jsonl")), &graph)?.into_iter().take(shared.sample));
        }
        return Ok(questions);
    }
    let (name, variant) = set.split_once('-').unwrap_or((set, ""));
    load(client, set, &public.join(name))?;
    let mut questions = read(public.join(name).join("questions.jsonl"), set)?;
    if variant == "taught" {
        for Question { question, answers, .. } in questions.split_off(questions.len().saturating_sub(TAUGHT)) {
            if let Err(refusal) = client.execute("SELECT grounded.teach($1, $2, $3)", &[&question, &answers, &set]) {
                eprintln!("not taught: {question}: {}", refusal.as_db_error().map_or("", |error| error.message()));
            }
        }
    } else if variant == "tenfold" {
        let original = read_text(&public.join(name).join("graph.tsv"))?;
        let renamed =
            |name: &str, copy: u8| name.split(' ').map(|word| format!("{word}q{}", char::from(copy))).join(" ");
        let copies =
            (b'a'..b'j').cartesian_product(original.lines().filter_map(|line| line.split('\t').collect_tuple()));
        let copies = copies.map(|(copy, (subject, predicate, object))| {
            format!("{}\t{predicate}\t{}", renamed(subject, copy), renamed(object, copy))
        });
        client.execute("SELECT grounded.load_graph($1, $2, 'tsv')", &[&set, &copies.format("\n").to_string()])?;
    }
    Ok(questions.into_iter().skip(skip).take(shared.sample).collect())
}

fn load(client: &mut Client, graph: &str, folder: &Path) -> Result<()> {
    let file = |name: &str| Some(folder.join(name)).filter(|path| path.exists());
    if let Some(tables) = file("tables.sql") {
        client.batch_execute(&format!(
            "CREATE SCHEMA {graph}; SET search_path = {graph}; {}; RESET search_path",
            read_text(&tables)?
        ))?;
        let map = "SELECT grounded.map_tables($1, array_agg(oid::regclass)) FROM pg_class WHERE relnamespace = $1::regnamespace AND relkind = 'r'";
        client.execute(map, &[&graph])?;
        return Ok(());
    }
    let (data, format) = match file("graph.rdf.zip") {
        Some(archive) => (String::from_utf8(Command::new("unzip").arg("-p").arg(archive).output()?.stdout)?, "rdf"),
        None => {
            let found =
                ["tsv", "ttl", "nt"].into_iter().find_map(|format| Some((file(&format!("graph.{format}"))?, format)));
            let (path, format) = found.ok_or_else(|| format!("{} holds no graph; set DATA", folder.display()))?;
            (read_text(&path)?, format)
        }
    };
    client.execute("SELECT grounded.load_graph($1, $2, $3)", &[&graph, &data, &format])?;
    Ok(())
}
