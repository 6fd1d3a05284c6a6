//! The triples that an answer rests on, each as it is stored.

use crate::{
    query::{self, Writer},
    reading::{Edge, Hop, Reading, Start, Step},
    vocabulary::Vocabulary,
};
use grounded_graph::{Id, describe, rows, sparql};
use grounded_models::Result;
use itertools::Itertools;
use serde_json::{Value, json};

const MAX_PATHS: usize = 50;
const MAX_WITNESSES: usize = 3;

pub type Path = Vec<[Id; 3]>;

/// Where no path is left, as for "No", it gives those that the last step turned down.
pub fn paths(vocabulary: &Vocabulary, reading: &Reading) -> Result<Vec<Path>> {
    let mut paths = Vec::new();
    for steps in (reading.steps.len().saturating_sub(1)..=reading.steps.len()).rev() {
        let select = query::document(vocabulary, &[Writer { vocabulary, reading }.paths(steps, MAX_PATHS)]);
        sparql::run(vocabulary.graph, &select, &mut |solution| {
            let node = |level| {
                solution
                    .iter()
                    .find(|(name, _)| *name == format!("n{level}"))
                    .map(|&(_, term)| vocabulary.graph.id(term))
            };
            paths.push(path(vocabulary, reading, &(0..).map_while(node).collect_vec()));
        })?;
        paths.retain(|path| !path.is_empty());
        if !paths.is_empty() {
            break;
        }
    }
    Ok(paths)
}

/// A few triples of each node, each as a path of its own.
pub fn around(vocabulary: &Vocabulary, nodes: impl Iterator<Item = Id>) -> Vec<Path> {
    let triples = nodes.unique().flat_map(|node| describe::neighbourhood(vocabulary.graph, &vocabulary.labels, node));
    triples.unique().map(|triple| vec![triple]).collect()
}

fn path(vocabulary: &Vocabulary, reading: &Reading, nodes: &[Id]) -> Path {
    let types = |node| {
        vocabulary
            .graph
            .neighbours(node, vocabulary.is_a, true)
            .take(MAX_WITNESSES)
            .map(move |class| [node, vocabulary.is_a, class])
    };
    let (mut triples, mut nodes) = (Vec::new(), nodes.iter().copied());
    let Some(mut node) = nodes.next() else { return triples };
    if matches!(reading.start, Start::Class(_)) {
        triples.extend(types(node));
    }
    for step in &reading.steps {
        match step {
            Step::Hop { hop, .. } => {
                let Some(next) = nodes.next() else { break };
                triples.push(triple(std::mem::replace(&mut node, next), hop.edge, next));
            }
            Step::Is { .. } => triples.extend(types(node)),
            Step::Exceed { other, .. } => triples.extend(
                [node, other.nodes[0]].into_iter().flat_map(|node| witnesses(vocabulary, node, step.path(), &[])),
            ),
            _ => triples.extend(witnesses(
                vocabulary,
                node,
                step.path(),
                step.mention().map_or(&[], |mention| &mention.nodes),
            )),
        }
    }
    triples
}

/// Walks along a path that end at a target, or else a few that end anywhere.
fn witnesses(vocabulary: &Vocabulary, from: Id, path: &[Hop], targets: &[Id]) -> Path {
    let mut walks: Vec<(Id, Path)> = vec![(from, Vec::new())];
    for hop in path {
        let longer = walks.iter().flat_map(|(node, walk)| {
            vocabulary.ends(*node, hop.edge).map(move |end| (end, [walk, &[triple(*node, hop.edge, end)][..]].concat()))
        });
        walks = longer.take(2000).collect();
    }
    if walks.iter().any(|(end, _)| targets.contains(end)) {
        walks.retain(|(end, _)| targets.contains(end));
    }
    walks.into_iter().take(MAX_WITNESSES).flat_map(|(_, walk)| walk).collect()
}

pub fn triple(from: Id, edge: Edge, to: Id) -> [Id; 3] {
    if edge.forward { [from, edge.predicate, to] } else { [to, edge.predicate, from] }
}

/// With the columns of `grounded.triples`, so that an UPDATE can find it.
pub fn json(vocabulary: &Vocabulary, [subject, predicate, object]: [Id; 3]) -> Value {
    let (graph, labels) = (vocabulary.graph, &vocabulary.labels);
    json!({
        "subject": rows::node_text(&graph.term(subject)),
        "predicate": rows::node_text(&graph.term(predicate)),
        "object": rows::Object::of(&graph.term(object)).value,
        "subject_label": labels.label(subject),
        "predicate_label": labels.label(predicate),
        "object_label": labels.label(object),
    })
}
