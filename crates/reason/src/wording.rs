//! A reading as the text that the ranker reads. It must be the text of models/ranker/readings.py, which trains it.

use crate::{
    question::MASKS,
    reading::{Hop, Reading, Start, Step},
    vocabulary::Kind,
};
use grounded_graph::Id;
use itertools::Itertools;
use std::rc::Rc;

pub struct Wording<'a> {
    pub phrase: &'a dyn Fn(Id) -> Rc<str>,
    /// Without them, readings of like questions about different things have the same wording.
    pub with_kinds: bool,
}

impl Wording<'_> {
    /// The answer comes first and the start last, as in "salary # of employee [ city y ] with team x".
    pub fn of(&self, reading: &Reading) -> String {
        let mut masks = MASKS.into_iter();
        let mut mask = || masks.next().unwrap_or_default();
        let mut head = match reading.start {
            Start::Named(_, kind) => {
                format!("{} {}", self.kind(if kind.is_value() { Kind::Unknown } else { kind }), mask())
            }
            Start::Class(class) => (self.phrase)(class).to_string(),
            Start::All => "things".into(),
        };
        let mut tail = String::new();
        for step in &reading.steps {
            let path = self.path(step.path());
            let measured = |counts| format!("{} {path}", if counts { "number of" } else { "" });
            let restriction = match step {
                Step::Hop { hop, .. } => {
                    let (label, kind) = ((self.phrase)(hop.edge.predicate), self.kind(hop.kind));
                    (head, tail) = match hop.edge.forward {
                        true => (
                            format!("{label} {}", if label.contains(&*kind) { "" } else { &kind }),
                            format!("of {head} {tail}"),
                        ),
                        false => (
                            (if kind.is_empty() { "things" } else { &kind }).into(),
                            format!("with {label} {head} {tail}"),
                        ),
                    };
                    continue;
                }
                Step::Is { class, .. } => format!("is {}", (self.phrase)(*class)),
                Step::Link { .. } => format!("{path} {}", mask()),
                Step::Has { .. } => path,
                Step::Compare { measure, with, .. } if with.is_exact() && !measure.counts() => {
                    format!("{path} {}", mask())
                }
                Step::Compare { measure, .. } | Step::Exceed { measure, .. } => {
                    format!("{} than {}", measured(measure.counts()), mask())
                }
                Step::Top { measure, .. } => format!("top {}", measured(measure.counts())),
            };
            head = format!("{head} [ {} {restriction} ]", if step.is_negated() { "not" } else { "" });
        }
        head.split_whitespace().chain(tail.split_whitespace()).join(" ")
    }

    fn kind(&self, kind: Kind) -> Rc<str> {
        match kind {
            Kind::Class(class) if self.with_kinds => (self.phrase)(class),
            Kind::Number | Kind::Year if self.with_kinds => "#".into(),
            Kind::Date if self.with_kinds => "date".into(),
            _ => "".into(),
        }
    }

    fn path(&self, path: &[Hop]) -> String {
        let label = |hop: &Hop| (self.phrase)(hop.edge.predicate);
        match path {
            [there, back] if there.edge.forward && back.edge == there.edge.reversed() => {
                format!("same {} as", label(there))
            }
            _ => path
                .iter()
                .map(|hop| {
                    if hop.edge.forward {
                        label(hop).to_string()
                    } else {
                        format!("{} of {}", label(hop), self.kind(hop.kind))
                    }
                })
                .join(" "),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        cues::Superlative,
        english::Sense,
        link::{Match, Mention},
        quantities::Test,
        reading::{Edge, Measure},
    };
    use serde_json::Value;
    use std::cell::RefCell;

    #[test]
    fn it_is_the_text_that_the_ranker_was_trained_on() {
        let names = RefCell::new(Vec::<Rc<str>>::new());
        let id = |name: &Value| {
            let (mut names, name) = (names.borrow_mut(), name.as_str().unwrap_or_default());
            names.push(name.into());
            Id(names.iter().position(|known| **known == *name).unwrap() as i64)
        };
        let kind = |name: &Value| match name.as_str().unwrap_or_default() {
            "" => Kind::Unknown,
            "#" => Kind::Number,
            "date" => Kind::Date,
            _ => Kind::Class(id(name)),
        };
        let mention = Rc::new(Mention { span: 0..1, nodes: Vec::new(), how: Match::Whole, strength: 1.0 });
        let step = |step: &Value| {
            let hop = |hop: &Value| Hop {
                edge: Edge { predicate: id(&hop[0]), forward: hop[1] == true },
                kind: kind(&hop[2]),
            };
            let (path, negated) =
                (step["hops"].as_array().into_iter().flatten().map(hop).collect_vec(), step["negated"] == true);
            let measure =
                Measure { path: path.clone(), kind: if step["counts"] == true { Kind::Unknown } else { Kind::Number } };
            match step["op"].as_str().unwrap() {
                "HOP" => Step::Hop { hop: path[0], from_several: false, avoids_start: false },
                "IS" => Step::Is { class: id(&step["kind"]), negated },
                "LINK" => Step::Link { path, to: mention.clone(), negated, is_narrower: false },
                "HAS" => Step::Has { hop: path[0], negated },
                "THAN" => Step::Exceed { measure, test: Test::Equal, other: mention.clone() },
                _ => Step::Top {
                    measure,
                    cue: Superlative { at: 0, sense: Sense::MORE, is_weak: false, limit: None, skip: 0, over: None },
                },
            }
        };
        for line in include_str!("../../../models/ranker/wordings.jsonl").lines() {
            let case: Value = serde_json::from_str(line).unwrap();
            let (first, rest) = case["steps"].as_array().unwrap().split_first().unwrap();
            let start = match first["op"].as_str().unwrap() {
                "NAMED" => Start::Named(mention.clone(), kind(&first["kind"])),
                "CLASS" => Start::Class(id(&first["kind"])),
                _ => Start::All,
            };
            let reading = Reading { steps: rest.iter().map(step).collect(), ..Reading::new(start) };
            assert_eq!(
                Wording { phrase: &|id| names.borrow()[id.0 as usize].clone(), with_kinds: true }.of(&reading),
                case["wording"]
            );
        }
    }
}
