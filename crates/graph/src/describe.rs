//! The text by which an entity is embedded: its label and a few of its facts.

use crate::{Graph, Id, Labels};
use std::fmt::Write;

const MAX_FACTS: usize = 8;
const MAX_VALUE_CHARACTERS: usize = 60;

/// A few triples around an entity, of as many predicates as there is room for.
pub fn neighbourhood(graph: Graph, labels: &Labels, entity: Id) -> Vec<[Id; 3]> {
    let edges = [true, false].into_iter().flat_map(|out| graph.predicates(entity, out).map(move |by| (by, out)));
    let edges: Vec<_> = edges.filter(|&(by, out)| !out || labels.role(by).is_none()).take(MAX_FACTS).collect();
    let each = (MAX_FACTS / edges.len().max(1)).min(3);
    let triples = edges.into_iter().flat_map(|(by, out)| {
        let triple = move |other| if out { [entity, by, other] } else { [other, by, entity] };
        graph.neighbours(entity, by, out).take(each).map(triple)
    });
    triples.collect()
}

/// None if the graph no longer has the entity.
pub fn text(graph: Graph, labels: &Labels, entity: Id) -> Option<String> {
    let mut text = graph.has_node(entity).then(|| format!("{:.200}.", labels.label(entity)))?;
    for [subject, predicate, object] in neighbourhood(graph, labels, entity) {
        let (link, other) = if subject == entity { ("", object) } else { (" of", subject) };
        let (predicate, other) = (labels.phrase(predicate), labels.label(other));
        write!(text, " {predicate}{link} {other:.MAX_VALUE_CHARACTERS$}.").expect("a string takes any text");
    }
    Some(text.replace('_', " "))
}
