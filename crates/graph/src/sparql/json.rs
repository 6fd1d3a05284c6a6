//! Solutions as JSON objects.

use super::Solution;
use crate::plain;
use oxrdf::{Literal, Term, vocab::xsd};
use spareval::ExpressionTerm;

/// Numbers and booleans are JSON's own, and a plain name is that name.
pub fn values(solution: &Solution) -> String {
    object(solution, |term| match term {
        Term::NamedNode(iri) => quoted(plain::name_of(iri.as_str()).as_deref().unwrap_or(iri.as_str())),
        Term::BlankNode(node) => quoted(&node.to_string()),
        Term::Literal(literal) => scalar(literal).unwrap_or_else(|| quoted(literal.value())),
    })
}

/// Each term exactly, in N-Triples syntax.
pub fn terms(solution: &Solution) -> String {
    object(solution, |term| quoted(&term.to_string()))
}

fn object(solution: &Solution, json: fn(&Term) -> String) -> String {
    let members: Vec<String> = solution.iter().map(|(name, term)| [quoted(name), json(term)].join(":")).collect();
    ["{", &members.join(","), "}"].concat()
}

fn scalar(literal: &Literal) -> Option<String> {
    /// What PostgreSQL's numbers hold after the point.
    const MAX_DIGITS: usize = 16_000;
    let value = literal.value();
    if literal.datatype() == xsd::STRING {
        return None;
    }
    // As written, which keeps every digit of a long one.
    if [xsd::INTEGER, xsd::DECIMAL].contains(&literal.datatype()) && value.len() < MAX_DIGITS && plain::is_number(value)
    {
        return Some(value.into());
    }
    match Term::from(literal.clone()).into() {
        ExpressionTerm::BooleanLiteral(value) => Some(value.to_string()),
        ExpressionTerm::IntegerLiteral(value) => Some(value.to_string()),
        ExpressionTerm::DecimalLiteral(value) => Some(value.to_string()),
        ExpressionTerm::FloatLiteral(value) if value.is_finite() => Some(value.to_string()),
        ExpressionTerm::DoubleLiteral(value) if value.is_finite() => Some(value.to_string()),
        _ => None,
    }
}

/// `jsonb` cannot hold U+0000.
fn quoted(text: &str) -> String {
    serde_json::to_string(&text.replace('\0', "\u{fffd}")).expect("any text is JSON")
}
