//! The view `grounded.triples`: a foreign table reads it, and a trigger writes it.

mod edit;
mod plan;
mod scan;

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Graph,
    Subject,
    Predicate,
    Object,
    Datatype,
    Language,
    NamedGraph,
    SubjectLabel,
    PredicateLabel,
    ObjectLabel,
}

/// In the table's order.
const COLUMNS: [Column; 10] = {
    use Column::*;
    [Graph, Subject, Predicate, Object, Datatype, Language, NamedGraph, SubjectLabel, PredicateLabel, ObjectLabel]
};
/// An index answers `column = value` for this many of the first columns.
const KEYS: usize = 4;
