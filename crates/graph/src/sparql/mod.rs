//! SPARQL queries, evaluated by oxigraph over a [`Store`](crate::Store).

mod algebra;
mod dataset;
pub mod json;
mod text;

use crate::{Graph, plain};
use dataset::Dataset;
use grounded_models::{Error, ErrorKind, Result};
use oxrdf::{Literal, Term};
use spareval::{QueryEvaluator, QueryResults};
use spargebra::{Query, SparqlParser};

/// `FROM` this reads the default graph and all named graphs as one.
pub const ALL_GRAPHS: &str = "urn:grounded:all";

/// As a predicate, it gives a node's label, though no triple says so.
pub const LABEL: &str = "urn:grounded:label";

/// A solution's bound variables. ASK gives one of "boolean"; CONSTRUCT and DESCRIBE give one for each triple.
pub type Solution<'a> = [(&'a str, &'a Term)];

pub fn run(graph: Graph, query: &str, emit: &mut dyn FnMut(&Solution)) -> Result<()> {
    let mut query = parse(query)?;
    let (Query::Select { pattern, dataset, .. }
    | Query::Construct { pattern, dataset, .. }
    | Query::Describe { pattern, dataset, .. }
    | Query::Ask { pattern, dataset, .. }) = &mut query;
    algebra::prepare(pattern)?;
    let is_union = dataset.take_if(|dataset| dataset.default.iter().any(|name| name == ALL_GRAPHS)).is_some();

    let failed = |cause| ErrorKind::InvalidInput.error(format!("could not evaluate the query: {cause}"));
    match QueryEvaluator::new().prepare(&query).execute(Dataset::new(graph, is_union)).map_err(failed)? {
        QueryResults::Boolean(holds) => emit(&[("boolean", &Literal::from(holds).into())]),
        QueryResults::Solutions(solutions) => {
            for solution in solutions {
                let solution = solution.map_err(failed)?;
                emit(&solution.iter().map(|(variable, term)| (variable.as_str(), term)).collect::<Vec<_>>());
            }
        }
        QueryResults::Graph(triples) => {
            for triple in triples {
                let triple = triple.map_err(failed)?;
                let (subject, predicate) = (triple.subject.into(), triple.predicate.into());
                emit(&[("subject", &subject), ("predicate", &predicate), ("object", &triple.object)]);
            }
        }
    }
    Ok(())
}

fn parse(query: &str) -> Result<Query> {
    thread_local! {
        static PARSER: SparqlParser = plain::PREFIXES.iter().fold(
            SparqlParser::new().with_base_iri(plain::BASE).expect("the base is an IRI"),
            |parser, &(prefix, iri)| parser.with_prefix(prefix, iri).expect("a prefix is an IRI"),
        );
    }
    text::check(query)?;
    let parser = || PARSER.with(SparqlParser::clone);
    parser().parse_query(query).map_err(|cause| {
        if parser().parse_update(query).is_ok_and(|update| !update.operations.is_empty()) {
            return ErrorKind::Unsupported
                .error("SPARQL updates are not supported")
                .with_hint("Use INSERT, UPDATE or DELETE on grounded.triples.");
        }
        ErrorKind::Syntax.error(format!("invalid SPARQL: {:.300}", cause.to_string()))
    })
}

fn too_complex(what: impl std::fmt::Display) -> Error {
    ErrorKind::TooLarge.error(format!("the query is too complex: {what}"))
}
