//! The SQL functions that query and export a graph.

use super::reader::Reader;
use crate::{error::OrRaise, memory, pg::results::Results};
use grounded_graph::{
    export,
    read::Format,
    sparql::{self, Solution, json},
};
use pgrx::{pg_sys::FunctionCallInfo, prelude::*};

#[pg_extern]
fn sparql(query: Option<&str>, graph: Option<&str>, call: FunctionCallInfo) {
    solutions(query, graph, call, json::values);
}

#[pg_extern]
fn sparql_terms(query: Option<&str>, graph: Option<&str>, call: FunctionCallInfo) {
    solutions(query, graph, call, json::terms);
}

fn solutions(query: Option<&str>, graph: Option<&str>, call: FunctionCallInfo, json: fn(&Solution) -> String) {
    // SAFETY: both callers return SETOF jsonb.
    let mut results = unsafe { Results::start(call) };
    let Some(query) = query else { return };
    let reader = Reader::open(graph).or_raise();
    memory::bounded(0, || sparql::run(reader.graph(), query, &mut |solution| results.push_jsonb(&json(solution))))
        .or_raise();
}

#[pg_extern]
fn export_graph(graph: Option<&str>, format: Option<&str>) -> Option<String> {
    let format = Format::named(format?).or_raise();
    Some(export::document(Reader::open(graph).or_raise().graph(), format).or_raise())
}

#[pg_extern]
fn export_lines(graph: Option<&str>, call: FunctionCallInfo) {
    // SAFETY: it returns SETOF text.
    let mut results = unsafe { Results::start(call) };
    export::quads(Reader::open(graph).or_raise().graph()).for_each(|quad| results.push_text(&format!("{quad} .")));
}
