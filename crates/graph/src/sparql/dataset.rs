//! A graph as oxigraph's evaluator sees it.

use crate::{Graph, Id, Labels, Order};
use itertools::{Either, Itertools};
use oxrdf::{Literal, NamedNodeRef, Term};
use rustc_hash::FxHashMap;
use spareval::{ExpressionTerm, InternalQuad, QueryableDataset};
use std::{
    cell::{Cell, RefCell},
    convert::Infallible,
    hash::{Hash, Hasher},
    rc::Rc,
};

const MAX_CACHED_TERMS: usize = 1 << 16;
const MAX_CACHED_BYTES: usize = 256;

thread_local! {
    /// The store's. A join of rows that are in memory never reaches the dataset, but it does copy terms.
    static PAUSE: Cell<fn()> = const { Cell::new(|| {}) };
}

pub struct Node {
    id: Id,
    /// For a term that the query wrote or computed, which the dictionary may lack.
    term: Option<Rc<Term>>,
}

impl Node {
    fn stored(id: Id) -> Self {
        Self { id, term: None }
    }
}

impl Clone for Node {
    fn clone(&self) -> Self {
        PAUSE.get()();
        Self { id: self.id, term: self.term.clone() }
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        PAUSE.get()();
        self.id == other.id
    }
}

impl Eq for Node {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

pub struct Dataset<'a> {
    graph: Graph<'a>,
    /// Whether the default graph includes the named ones.
    is_union: bool,
    recent: RefCell<FxHashMap<Id, Term>>,
    label: Id,
    labels: Rc<Labels<'a>>,
}

impl<'a> Dataset<'a> {
    pub fn new(graph: Graph<'a>, is_union: bool) -> Self {
        PAUSE.set(graph.store.pause());
        let (label, labels) = (graph.id(NamedNodeRef::new_unchecked(super::LABEL)), Rc::new(Labels::new(graph)));
        Self { graph, is_union, recent: RefCell::default(), label, labels }
    }

    /// The quads of [`super::LABEL`]. Without a subject, every node's label is read.
    fn label_quads(
        &self,
        subject: Option<&Node>,
        predicate: &Node,
    ) -> impl Iterator<Item = InternalQuad<Node>> + use<'a> {
        let (graph, labels, predicate) = (self.graph, self.labels.clone(), predicate.clone());
        let nodes = match subject {
            Some(node) => {
                Either::Left(Some(node.id).filter(|&id| node.term.is_none() || graph.has_node(id)).into_iter())
            }
            None => Either::Right(graph.distinct(Order::Spo, &[]).merge(graph.distinct(Order::Ops, &[])).dedup()),
        };
        nodes.take_while(|node| !node.is_literal()).map(move |node| {
            let label = Term::from(Literal::new_simple_literal(labels.label(node)));
            let object = Node { id: graph.id(&label), term: Some(Rc::new(label)) };
            InternalQuad { subject: Node::stored(node), predicate: predicate.clone(), object, graph_name: None }
        })
    }
}

impl<'a> QueryableDataset<'a> for Dataset<'a> {
    type InternalTerm = Node;
    type Error = Infallible;

    fn internal_quads_for_pattern(
        &self,
        subject: Option<&Node>,
        predicate: Option<&Node>,
        object: Option<&Node>,
        graph_name: Option<Option<&Node>>,
    ) -> impl Iterator<Item = Result<InternalQuad<Node>, Infallible>> + use<'a> {
        if let (Some(label), Some(None)) = (predicate.filter(|node| node.id == self.label), graph_name) {
            let wanted = object.map(|node| node.id);
            let quads =
                self.label_quads(subject, label).filter(move |quad| wanted.is_none_or(|id| id == quad.object.id));
            return Either::Left(quads.map(Ok));
        }
        let merges = self.is_union && matches!(graph_name, Some(None));
        let name = graph_name.filter(|_| !merges).map(|name| name.map_or(Id::DEFAULT_GRAPH, |name| name.id));
        let [subject, predicate, object] = [subject, predicate, object].map(|node| node.map(|node| node.id));
        let quads = self.graph.quads([subject, predicate, object, name]);
        let quads = quads.dedup_by(move |one, other| merges && one[..3] == other[..3]);
        Either::Right(quads.map(|[subject, predicate, object, name]| {
            let graph_name = (name != Id::DEFAULT_GRAPH).then(|| Node::stored(name));
            let [subject, predicate, object] = [subject, predicate, object].map(Node::stored);
            Ok(InternalQuad { subject, predicate, object, graph_name })
        }))
    }

    fn internal_named_graphs(&self) -> impl Iterator<Item = Result<Node, Infallible>> + use<'a> {
        self.graph.distinct(Order::Gspo, &[]).map(|name| Ok(Node::stored(name)))
    }

    fn internalize_term(&self, term: Term) -> Result<Node, Infallible> {
        PAUSE.get()();
        Ok(Node { id: self.graph.id(&term), term: Some(Rc::new(term)) })
    }

    fn externalize_term(&self, node: Node) -> Result<Term, Infallible> {
        if let Some(term) = node.term {
            return Ok(Rc::unwrap_or_clone(term));
        }
        let mut recent = self.recent.borrow_mut();
        if let Some(term) = recent.get(&node.id) {
            return Ok(term.clone());
        }
        if recent.len() == MAX_CACHED_TERMS {
            recent.clear();
        }
        let term = self.graph.term(node.id);
        if !matches!(&term, Term::Literal(literal) if literal.value().len() > MAX_CACHED_BYTES) {
            recent.insert(node.id, term.clone());
        }
        Ok(term)
    }

    fn externalize_expression_term(&self, node: Node) -> Result<ExpressionTerm, Infallible> {
        match node.id.integer() {
            Some(value) => Ok(ExpressionTerm::IntegerLiteral(value.into())),
            None => self.externalize_term(node).map(Into::into),
        }
    }
}
