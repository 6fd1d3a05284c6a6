//! A reading of a question: a set of nodes to start from, and steps that each move or narrow the set.

use crate::{
    cues::Superlative,
    link::Mention,
    quantities::{Quantity, Test},
    question::Span,
    vocabulary::Kind,
};
use grounded_graph::Id;
use std::rc::Rc;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Edge {
    pub predicate: Id,
    /// From subject to object.
    pub forward: bool,
}

impl Edge {
    pub fn reversed(self) -> Self {
        Self { forward: !self.forward, ..self }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hop {
    pub edge: Edge,
    /// Of what it reaches.
    pub kind: Kind,
}

/// The number or date at the end of a path, or else how many nodes are there. An empty path measures the node itself.
#[derive(Debug, Clone, PartialEq)]
pub struct Measure {
    pub path: Vec<Hop>,
    pub kind: Kind,
}

impl Measure {
    pub fn counts(&self) -> bool {
        !self.kind.is_ordered()
    }
}

#[derive(Debug, Clone)]
pub enum Start {
    Named(Rc<Mention>, Kind),
    Class(Id),
    All,
}

#[derive(Debug, Clone)]
pub enum Step {
    /// With `from_several`, it leaves more than one node. With `avoids_start`, the named start is not among its ends.
    Hop {
        hop: Hop,
        from_several: bool,
        avoids_start: bool,
    },
    Is {
        class: Id,
        negated: bool,
    },
    /// With `is_narrower`, far fewer nodes have the link than are in the set.
    Link {
        path: Vec<Hop>,
        to: Rc<Mention>,
        negated: bool,
        is_narrower: bool,
    },
    Has {
        hop: Hop,
        negated: bool,
    },
    Compare {
        measure: Measure,
        with: Rc<Quantity>,
        negated: bool,
    },
    /// With the same measure of another node.
    Exceed {
        measure: Measure,
        test: Test,
        other: Rc<Mention>,
    },
    Top {
        measure: Measure,
        cue: Superlative,
    },
}

#[derive(Debug, Clone)]
pub struct Reading {
    pub start: Start,
    pub steps: Vec<Step>,
    /// A lesson found that its superlative or comparison points the other way.
    pub is_reversed: bool,
}

impl Step {
    pub fn path(&self) -> &[Hop] {
        match self {
            Self::Hop { hop, .. } | Self::Has { hop, .. } => std::slice::from_ref(hop),
            Self::Is { .. } => &[],
            Self::Link { path, .. } => path,
            Self::Compare { measure, .. } | Self::Exceed { measure, .. } | Self::Top { measure, .. } => &measure.path,
        }
    }

    pub fn mention(&self) -> Option<&Rc<Mention>> {
        match self {
            Self::Link { to: mention, .. } | Self::Exceed { other: mention, .. } => Some(mention),
            _ => None,
        }
    }

    pub fn span(&self) -> Option<&Span> {
        match self {
            Self::Compare { with, .. } => Some(&with.span),
            _ => self.mention().map(|mention| &mention.span),
        }
    }

    pub fn is_negated(&self) -> bool {
        matches!(
            self,
            Self::Is { negated: true, .. }
                | Self::Link { negated: true, .. }
                | Self::Has { negated: true, .. }
                | Self::Compare { negated: true, .. }
        )
    }

    pub fn is_hop(&self) -> bool {
        matches!(self, Self::Hop { .. })
    }
}

impl Reading {
    pub fn new(start: Start) -> Self {
        Self { start, steps: Vec::new(), is_reversed: false }
    }

    pub fn then(&self, step: Step) -> Self {
        let mut longer = self.clone();
        longer.steps.push(step);
        longer
    }

    pub fn named(&self) -> Option<&Rc<Mention>> {
        match &self.start {
            Start::Named(mention, _) => Some(mention),
            _ => None,
        }
    }

    pub fn mentions(&self) -> impl Iterator<Item = &Rc<Mention>> {
        self.named().into_iter().chain(self.steps.iter().filter_map(Step::mention))
    }

    /// The names and numbers that it uses, in order.
    pub fn spans(&self) -> Vec<Span> {
        self.named()
            .map(|mention| &mention.span)
            .into_iter()
            .chain(self.steps.iter().filter_map(Step::span))
            .cloned()
            .collect()
    }

    pub fn hops(&self) -> impl DoubleEndedIterator<Item = Hop> {
        self.steps.iter().filter(|step| step.is_hop()).map(|step| step.path()[0])
    }

    /// Those that it starts from or narrows to.
    pub fn classes(&self) -> impl Iterator<Item = Id> {
        let narrowed =
            self.steps.iter().filter_map(|step| if let Step::Is { class, .. } = step { Some(*class) } else { None });
        (if let Start::Class(class) = self.start { Some(class) } else { None }).into_iter().chain(narrowed)
    }

    pub fn superlatives(&self) -> impl Iterator<Item = &Superlative> {
        self.steps.iter().filter_map(|step| if let Step::Top { cue, .. } = step { Some(cue) } else { None })
    }

    /// Of the nodes that it ends at.
    pub fn kind(&self) -> Kind {
        match (self.hops().next_back(), &self.start) {
            (Some(Hop { kind, .. }), _) | (_, &Start::Named(_, kind)) => kind,
            (_, &Start::Class(class)) => Kind::Class(class),
            (_, Start::All) => Kind::Unknown,
        }
    }
}
