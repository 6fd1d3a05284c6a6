//! A graph's predicates and classes, and what kind of thing a node is. It lasts for one question.

use crate::english;
use grounded_graph::{Graph, Id, Labels, Order, Role, names};
use itertools::Itertools;
use oxrdf::{
    Term,
    vocab::{rdf, rdfs, xsd},
};
use rustc_hash::FxHashMap;
use std::{cell::RefCell, rc::Rc};

/// Beyond these, a predicate or a class is still reached from a named node.
const MAX_LISTED: usize = 1000;
const MAX_RELATED_CLASSES: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Class(Id),
    Number,
    /// Numbers that could all be years.
    Year,
    Date,
    Flag,
    Text,
    Unknown,
}

impl Kind {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Number | Self::Year)
    }

    pub fn is_ordered(self) -> bool {
        self.is_number() || self == Self::Date
    }

    pub fn is_value(self) -> bool {
        !matches!(self, Self::Class(_) | Self::Unknown)
    }
}

pub struct Vocabulary<'a> {
    pub graph: Graph<'a>,
    pub labels: Labels<'a>,
    pub is_a: Id,
    subclass_of: Id,
    /// Those that a reading may follow.
    pub predicates: Vec<Id>,
    pub classes: Vec<Id>,
    /// The words of those names, by stem.
    stems: FxHashMap<String, String>,
    phrases: RefCell<FxHashMap<Id, Rc<str>>>,
    standard: RefCell<FxHashMap<Id, bool>>,
}

impl<'a> Vocabulary<'a> {
    /// An abbreviation in a predicate's name is spelt out as `words`, the question's, have it.
    pub fn new(graph: Graph<'a>, words: &[String]) -> Self {
        let (is_a, subclass_of, labels) = (graph.id(rdf::TYPE), graph.id(rdfs::SUB_CLASS_OF), Labels::new(graph));
        let (predicates, classes, stems, phrases, standard) = Default::default();
        let mut this = Self { graph, labels, is_a, subclass_of, predicates, classes, stems, phrases, standard };
        this.predicates = graph.distinct(Order::Pos, &[]).take(MAX_LISTED).filter(|&id| this.is_relation(id)).collect();
        let used = graph.distinct(Order::Pos, &[is_a]).take(MAX_LISTED).flat_map(|class| this.related(class, true));
        this.classes = used.unique().filter(|&class| this.is_own_class(class)).take(MAX_LISTED).collect();
        for &predicate in this.predicates.iter().filter(|&&predicate| this.labels.role(predicate).is_none()) {
            let spelt = this
                .phrase(predicate)
                .split(' ')
                .map(|word| english::spelt_out(word, words).unwrap_or_else(|| word.into()))
                .join(" ");
            this.phrases.borrow_mut().insert(predicate, spelt.into());
        }
        let phrases = this.predicates.iter().chain(&this.classes).map(|&id| this.phrase(id)).collect_vec();
        this.stems = phrases
            .iter()
            .flat_map(|phrase| phrase.split(' '))
            .map(|word| (names::stem(word).into(), word.into()))
            .collect();
        this
    }

    pub fn phrase(&self, id: Id) -> Rc<str> {
        self.phrases.borrow_mut().entry(id).or_insert_with(|| self.labels.phrase(id).into()).clone()
    }

    /// Whether some predicate's or class's name has the word.
    pub fn has_word(&self, word: &str) -> bool {
        self.stems.contains_key(names::stem(word))
    }

    /// The graph's own form of a word. The ranker would not see that a rare plural has its singular in a reading.
    pub fn spelling<'w>(&'w self, word: &'w str) -> &'w str {
        self.stems
            .get(names::stem(word))
            .filter(|own| word.len() > 5 && word.ends_with('s') && own.len() < word.len())
            .map_or(word, String::as_str)
    }

    /// Not a label, and not a statement about the schema.
    pub fn is_relation(&self, predicate: Id) -> bool {
        !matches!(self.labels.role(predicate), Some(Role::Label | Role::Name))
            && (!self.is_standard(predicate) || predicate == self.graph.id(rdfs::COMMENT))
    }

    /// A predicate, a class or an ontology, none of which a question names as a thing.
    pub fn is_schema(&self, node: Id) -> bool {
        self.graph.distinct(Order::Pos, &[node]).next().is_some() || self.classes.contains(&node)
    }

    fn is_own_class(&self, class: Id) -> bool {
        class.kind() == grounded_graph::Kind::Iri && !self.is_standard(class)
    }

    fn is_standard(&self, id: Id) -> bool {
        const NAMESPACES: [&str; 3] = ["1999/02/22-rdf-syntax-ns#", "2000/01/rdf-schema#", "2002/07/owl#"];
        *self.standard.borrow_mut().entry(id).or_insert_with(|| match self.graph.term(id) {
            Term::NamedNode(iri) => (iri.as_str().strip_prefix("http://www.w3.org/"))
                .is_some_and(|rest| NAMESPACES.iter().any(|namespace| rest.starts_with(namespace))),
            _ => false,
        })
    }

    /// The class, and then those above it or below it, nearest first.
    pub fn related(&self, class: Id, upward: bool) -> Vec<Id> {
        let mut found = vec![class];
        for at in 0..MAX_RELATED_CLASSES {
            let Some(&class) = found.get(at) else { break };
            let next = self.graph.neighbours(class, self.subclass_of, upward).take(MAX_RELATED_CLASSES);
            let new =
                next.filter(|next| next.kind() == grounded_graph::Kind::Iri && !found.contains(next)).collect_vec();
            found.extend(new);
        }
        found
    }

    /// The most specific first.
    pub fn classes_of(&self, node: Id) -> Vec<Id> {
        let mut lines =
            self.graph.neighbours(node, self.is_a, true).take(8).map(|class| self.related(class, true)).collect_vec();
        lines.sort_by_key(|line| std::cmp::Reverse(line.len()));
        lines.into_iter().flatten().unique().filter(|&class| self.is_own_class(class)).collect()
    }

    /// About `count` instances, of all its subclasses alike.
    pub fn instances(&self, class: Id, count: usize) -> Vec<Id> {
        let classes = self.related(class, false);
        let each = count.div_ceil(classes.len()).max(count.min(4));
        classes
            .iter()
            .flat_map(|&class| self.graph.neighbours(class, self.is_a, false).take(each))
            .unique()
            .take(count)
            .collect()
    }

    pub fn kind(&self, nodes: &[Id]) -> Kind {
        let nodes = &nodes[..nodes.len().min(16)];
        let (values, things): (Vec<Id>, Vec<Id>) = nodes.iter().partition(|node| node.is_literal());
        if values.len() > things.len() {
            let kinds = values.iter().map(|&value| value_kind(&self.graph.term(value))).collect_vec();
            let is_usual =
                |test: fn(&Kind) -> bool| kinds.iter().filter(|kind| test(kind)).count() * 3 >= nodes.len() * 2;
            return match kinds.iter().all_equal_value() {
                Ok(&kind) => kind,
                Err(_) if is_usual(|kind| kind.is_number()) => Kind::Number,
                Err(_) if is_usual(|kind| matches!(kind, Kind::Date | Kind::Year)) => Kind::Date,
                Err(_) => Kind::Text,
            };
        }
        let common = things.iter().map(|&thing| self.classes_of(thing)).filter(|classes| !classes.is_empty()).reduce(
            |mut common, classes| {
                common.retain(|class| classes.contains(class));
                common
            },
        );
        common.and_then(|classes| classes.first().copied()).map_or(Kind::Unknown, Kind::Class)
    }
}

/// By its text, as numbers and dates are often stored as plain strings.
fn value_kind(term: &Term) -> Kind {
    let Term::Literal(literal) = term else { return Kind::Unknown };
    let text = literal.value();
    let year = text.get(..4).filter(|year| year.bytes().all(|byte| byte.is_ascii_digit()));
    match (year, text.parse::<f64>()) {
        _ if literal.datatype() == xsd::BOOLEAN
            || ["true", "false"].iter().any(|flag| text.eq_ignore_ascii_case(flag)) =>
        {
            Kind::Flag
        }
        (Some(_), Ok(1000.0..2200.0)) if text.len() == 4 => Kind::Year,
        (_, Ok(number)) if number.is_finite() => Kind::Number,
        (Some(_), _) if matches!(text.as_bytes()[4..], [b'-', b'0' | b'1', _] | [b'-', b'0' | b'1', _, b'-', ..]) => {
            Kind::Date
        }
        _ => Kind::Text,
    }
}
