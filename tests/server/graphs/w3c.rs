//! The W3C's SPARQL and parser suites, through SQL.

use crate::{files, session::Session};
use itertools::Itertools;
use oxrdf::{
    BlankNode, Dataset, Graph, Literal, NamedNode, NamedOrBlankNodeRef, Quad, Term, Triple,
    graph::CanonicalizationAlgorithm, vocab::rdf,
};
use oxrdfio::{RdfFormat, RdfParser};
use sparesults::{QueryResultsFormat, QueryResultsParser, SliceQueryResultsParserOutput};
use spareval::{ExpressionTerm, QueryEvaluator, QueryResults};
use spargebra::{Query, SparqlParser};
use std::{collections::BTreeMap, fs, path::PathBuf, process::Command};

const SITE: &str = "https://w3c.github.io/rdf-tests/";
const MANIFEST: &str = "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#";
const QUERY: &str = "http://www.w3.org/2001/sw/DataAccess/tests/test-query#";
const RESULTS: &str = "http://www.w3.org/2001/sw/DataAccess/tests/result-set#";
/// A skipped test with this reason must fail on oxigraph's own in-memory dataset too.
const OXIGRAPH_TOO: &str = "oxigraph:";

type Solutions = Vec<BTreeMap<String, Term>>;

struct Suite {
    root: PathBuf,
    session: Session,
}

#[test]
fn the_w3c_suites_pass_but_for_the_listed_tests() {
    let Some(archive) = files::shared("data/w3c-rdf-tests.tar.gz") else { return };
    let folder = tempfile::tempdir().unwrap();
    assert!(Command::new("tar").arg("xzf").arg(archive).arg("-C").arg(folder.path()).status().unwrap().success());
    let mut suite = Suite { root: folder.path().join("w3c-rdf-tests"), session: Session::new() };
    let skipped: BTreeMap<&str, &str> =
        include_str!("w3c_skipped.txt").lines().filter_map(|line| line.split_once(' ')).collect();

    let (mut passed, mut wrong) = (0, Vec::new());
    for directory in ["rdf/rdf11", "sparql/sparql10", "sparql/sparql11"] {
        for entry in fs::read_dir(suite.root.join(directory)).unwrap().flatten().filter(|entry| entry.path().is_dir()) {
            let group = entry.file_name().into_string().unwrap();
            let manifest: Graph =
                suite.triples(&format!("{SITE}{directory}/{group}/manifest.ttl")).into_iter().collect();
            let mut list =
                manifest.triples_for_predicate(&iri(MANIFEST, "entries")).next().unwrap().object.into_owned();
            while let Some(test) = object(&manifest, &list, rdf::FIRST.as_str(), "") {
                list = object(&manifest, &list, rdf::REST.as_str(), "").unwrap();
                let name = format!("{group}/{}", text(&test).rsplit('#').next().unwrap());
                suite.session.run("BEGIN");
                let outcome = suite.run(&manifest, &test, false);
                suite.session.run("ROLLBACK");
                match (outcome, skipped.get(&*name)) {
                    (Ok(()), None) => passed += 1,
                    (Err(cause), None) => wrong.push(format!(
                        "{name}: {cause:.300} (oxigraph passes: {})",
                        suite.run(&manifest, &test, true).is_ok()
                    )),
                    (Ok(()), Some(_)) => wrong.push(format!("{name} is skipped, but passes")),
                    (Err(_), Some(reason))
                        if reason.starts_with(OXIGRAPH_TOO) && suite.run(&manifest, &test, true).is_ok() =>
                    {
                        wrong.push(format!("{name} passes in oxigraph"))
                    }
                    (Err(_), Some(_)) => {}
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{passed} passed\n{}", wrong.join("\n"));
    assert_eq!(passed, 1347);
}

impl Suite {
    fn read(&self, url: &str) -> String {
        fs::read_to_string(self.root.join(url.strip_prefix(SITE).unwrap())).unwrap()
    }

    fn triples(&self, url: &str) -> Vec<Triple> {
        let parser =
            RdfParser::from_format(RdfFormat::from_extension(extension(url)).unwrap()).with_base_iri(url).unwrap();
        parser.rename_blank_nodes().for_slice(&self.read(url)).map(|quad| quad.unwrap().into()).collect()
    }

    /// With `in_oxigraph`, it runs on oxigraph alone.
    fn run(&mut self, manifest: &Graph, test: &Term, in_oxigraph: bool) -> Result<(), String> {
        let kind = text(&object(manifest, test, rdf::TYPE.as_str(), "").unwrap());
        let action = object(manifest, test, MANIFEST, "action").unwrap();
        let result = object(manifest, test, MANIFEST, "result").map(|result| text(&result));
        let outcome = if kind.contains("rdftest#") {
            let parsed = if in_oxigraph { Ok(self.triples(&text(&action))) } else { self.parsed(&text(&action)) };
            parsed.and_then(|found| result.map_or(Ok(()), |result| same(found, self.triples(&result))))
        } else if kind.contains("Syntax") {
            // A function that does not exist is still good syntax.
            self.solutions(&text(&action), &[], &[], in_oxigraph)
                .map(drop)
                .or_else(|cause| if cause.contains("custom function") { Ok(()) } else { Err(cause) })
        } else {
            let urls = |name| {
                manifest
                    .objects_for_subject_predicate(node(&action), &iri(QUERY, name))
                    .map(|url| text(&url.into_owned()))
                    .collect_vec()
            };
            let (query, result) = (&urls("query")[0], result.unwrap());
            let found = self.solutions(query, &urls("data"), &urls("graphData"), in_oxigraph)?;
            let is_lax = object(manifest, test, MANIFEST, "resultCardinality").is_some();
            self.compare(query, found, &result, is_lax)
        };
        match outcome {
            Ok(()) if kind.contains("Negative") => Err("it was accepted".into()),
            Err(cause) if kind.contains("Negative") && cause.contains("42601") => Ok(()),
            outcome => outcome,
        }
    }

    fn load(&mut self, data: &str, format: &str, base: &str) -> Result<(), String> {
        self.session
            .client
            .execute("SELECT grounded.load_graph('w3c', $1, $2, $3)", &[&data, &format, &base])
            .map(drop)
            .map_err(failure)
    }

    fn parsed(&mut self, url: &str) -> Result<Vec<Triple>, String> {
        // Through a file, as some of these hold a NUL, which a text cannot.
        let (folder, name) = (files::readable_folder(), format!("data.{}", extension(url)));
        fs::write(folder.path().join(&name), self.read(url)).unwrap();
        let load = "SELECT grounded.load_graph_file('w3c', $1, base => $2)";
        self.session.client.execute(load, &[&folder.path().join(name).to_str(), &url]).map_err(failure)?;
        let exported: String = self.session.value("SELECT grounded.export_graph('w3c')");
        Ok(RdfParser::from_format(RdfFormat::NQuads).for_slice(&exported).map(|quad| quad.unwrap().into()).collect())
    }

    fn query(&self, url: &str) -> (String, Option<Query>) {
        let query = format!("BASE <{url}>\n{}", self.read(url));
        let parsed = SparqlParser::new().parse_query(&query).ok();
        (query, parsed)
    }

    fn solutions(
        &mut self,
        url: &str,
        data: &[String],
        named: &[String],
        in_oxigraph: bool,
    ) -> Result<Solutions, String> {
        let (query, parsed) = self.query(url);
        let from = parsed
            .iter()
            .filter_map(Query::dataset)
            .flat_map(|dataset| dataset.default.iter().chain(dataset.named.iter().flatten()));
        let from =
            from.map(|name| name.as_str().to_owned()).filter(|url| url.starts_with(SITE) && extension(url) == "ttl");
        let named = named.iter().cloned().chain(from).unique().collect_vec();
        let in_graph =
            |url: &String| self.triples(url).into_iter().map(|triple| triple.in_graph(iri(url, ""))).collect_vec();
        let quads = named.iter().flat_map(in_graph).collect_vec();
        if in_oxigraph {
            let default = data
                .iter()
                .flat_map(|url| self.triples(url))
                .map(|triple| triple.in_graph(oxrdf::GraphName::DefaultGraph));
            return evaluate(&parsed.ok_or("42601")?, &default.chain(quads).collect());
        }
        self.load(&quads.iter().map(|quad: &Quad| format!("{quad} .\n")).join(""), "nquads", SITE)?;
        for url in data {
            self.load(&self.read(url), extension(url), url)?;
        }
        let rows = self.session.client.query("SELECT grounded.sparql_terms($1, 'w3c')", &[&query]).map_err(failure)?;
        let solution = |row: &postgres::Row| {
            let terms: BTreeMap<String, String> = serde_json::from_value(row.get(0)).unwrap();
            terms.into_iter().map(|(name, term)| (name, term.parse().unwrap())).collect()
        };
        Ok(rows.iter().map(solution).collect())
    }

    fn compare(&self, query: &str, found: Solutions, result: &str, is_lax: bool) -> Result<(), String> {
        let (text, parsed) = self.query(query);
        if matches!(parsed, Some(Query::Construct { .. } | Query::Describe { .. })) {
            let triple = |solution: BTreeMap<String, Term>| {
                let [subject, predicate, object] =
                    ["subject", "predicate", "object"].map(|name| solution[name].clone());
                Triple::from_terms(subject, predicate, object).unwrap()
            };
            return same(found.into_iter().map(triple).collect(), self.triples(result));
        }
        let (expected, has_order) = self.expected(result)?;
        let is_ordered = has_order && text.to_uppercase().rsplit('}').next().unwrap().contains("ORDER BY");
        let as_graph = |solutions: Solutions| {
            let solutions = if is_lax { solutions.into_iter().unique().collect() } else { solutions };
            let triples = solutions.into_iter().enumerate().flat_map(|(place, solution)| {
                let (row, place) = (BlankNode::default(), Literal::from(if is_ordered { place as i64 } else { 0 }));
                // A computed 1.0 may be written 1, so literals are compared as values.
                let bindings = solution.into_iter().map(|(name, term)| (name, Term::from(ExpressionTerm::from(term))));
                bindings
                    .chain([("-place".into(), place.into())])
                    .map(move |(name, term)| Triple::new(row.clone(), iri(RESULTS, &name), term))
            });
            triples.collect()
        };
        same(as_graph(found), as_graph(expected))
    }

    /// Also whether they come in an order.
    fn expected(&self, url: &str) -> Result<(Solutions, bool), String> {
        let truth = |holds: Term| (vec![[("boolean".into(), holds)].into()], false);
        if let Some(format) = QueryResultsFormat::from_extension(extension(url)) {
            return Ok(
                match QueryResultsParser::from_format(format)
                    .for_slice(&self.read(url))
                    .map_err(|cause| cause.to_string())?
                {
                    SliceQueryResultsParserOutput::Boolean(holds) => truth(Literal::from(holds).into()),
                    SliceQueryResultsParserOutput::Solutions(solutions) => {
                        (solutions.map(|solution| bindings(&solution.unwrap())).collect(), true)
                    }
                },
            );
        }
        let graph: Graph = self.triples(url).into_iter().collect();
        let all = |name| {
            graph.triples_for_predicate(&iri(RESULTS, name)).map(|triple| triple.object.into_owned()).collect_vec()
        };
        if let Some(holds) = all("boolean").pop() {
            return Ok(truth(holds));
        }
        let place = |solution: &Term| {
            object(&graph, solution, RESULTS, "index").map(|index| text(&index).parse::<u32>().unwrap())
        };
        let solutions = all("solution").into_iter().sorted_by_key(place).map(|solution| {
            let bound = graph
                .objects_for_subject_predicate(node(&solution), &iri(RESULTS, "binding"))
                .map(|binding| binding.into_owned())
                .collect_vec();
            let part = |binding, name| object(&graph, binding, RESULTS, name).unwrap();
            bound.iter().map(|binding| (text(&part(binding, "variable")), part(binding, "value"))).collect()
        });
        Ok((solutions.collect(), !all("index").is_empty()))
    }
}

fn evaluate(query: &Query, dataset: &Dataset) -> Result<Solutions, String> {
    Ok(match QueryEvaluator::new().prepare(query).execute(dataset).map_err(|cause| cause.to_string())? {
        QueryResults::Boolean(holds) => vec![[("boolean".into(), Literal::from(holds).into())].into()],
        QueryResults::Solutions(solutions) => solutions.flatten().map(|solution| bindings(&solution)).collect(),
        QueryResults::Graph(triples) => {
            let terms = triples.flatten().map(|triple| [triple.subject.into(), triple.predicate.into(), triple.object]);
            terms
                .map(|terms| ["subject", "predicate", "object"].map(String::from).into_iter().zip(terms).collect())
                .collect()
        }
    })
}

fn bindings(solution: &sparesults::QuerySolution) -> BTreeMap<String, Term> {
    solution.iter().map(|(variable, term)| (variable.as_str().into(), term.clone())).collect()
}

fn same(found: Vec<Triple>, expected: Vec<Triple>) -> Result<(), String> {
    let [found, expected] = [found, expected].map(|triples| {
        let mut graph: Graph = triples.into_iter().collect();
        graph.canonicalize(CanonicalizationAlgorithm::Unstable);
        graph
    });
    if found == expected {
        Ok(())
    } else {
        Err(format!("found {} triples, and expected {} others", found.len(), expected.len()))
    }
}

fn failure(error: postgres::Error) -> String {
    error
        .as_db_error()
        .map_or_else(|| error.to_string(), |error| format!("{} {}", error.code().code(), error.message()))
}

fn iri(namespace: &str, name: &str) -> NamedNode {
    NamedNode::new_unchecked([namespace, name].concat())
}

fn node(term: &Term) -> NamedOrBlankNodeRef<'_> {
    match term {
        Term::NamedNode(node) => node.into(),
        Term::BlankNode(node) => node.into(),
        Term::Literal(_) => panic!("{term} is not a node"),
    }
}

fn object(graph: &Graph, subject: &Term, namespace: &str, name: &str) -> Option<Term> {
    graph.object_for_subject_predicate(node(subject), &iri(namespace, name)).map(|term| term.into_owned())
}

fn text(term: &Term) -> String {
    match term {
        Term::NamedNode(node) => node.as_str().into(),
        Term::Literal(literal) => literal.value().into(),
        Term::BlankNode(node) => node.to_string(),
    }
}

fn extension(url: &str) -> &str {
    url.rsplit('.').next().unwrap()
}
