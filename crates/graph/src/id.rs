//! A term's id is a hash of its text, so that writers need not agree on ids and a query need not look one up.
//! The top two bits tell the kind. A small integer is its own id and is not in the dictionary.

use oxrdf::{BlankNode, Literal, NamedNode, Term, TermRef, vocab::xsd};
use serde::{Deserialize, Serialize};
use std::fmt::Write;
use twox_hash::XxHash3_128;

const PAYLOAD_BITS: u32 = 62;
const PAYLOAD: i64 = (1 << PAYLOAD_BITS) - 1;
const INTEGER_OFFSET: i64 = 1 << (PAYLOAD_BITS - 1);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Id(#[serde(with = "postcard::fixint::le")] pub i64);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Iri = -2,
    Blank = -1,
    Integer = 0,
    Literal = 1,
}

impl Id {
    /// Stands where a named graph's name would. No graph is named by an integer.
    pub const DEFAULT_GRAPH: Self = Self(0);

    fn new(kind: Kind, payload: i64) -> Self {
        Self((kind as i64) << PAYLOAD_BITS | payload & PAYLOAD)
    }

    pub fn of_integer(value: i64) -> Option<Self> {
        (value.unsigned_abs() < INTEGER_OFFSET as u64).then(|| Self::new(Kind::Integer, value + INTEGER_OFFSET))
    }

    pub fn kind(self) -> Kind {
        [Kind::Iri, Kind::Blank, Kind::Integer, Kind::Literal][((self.0 >> PAYLOAD_BITS) + 2) as usize]
    }

    pub fn is_literal(self) -> bool {
        self.0 >= 0
    }

    pub fn integer(self) -> Option<i64> {
        (self.kind() == Kind::Integer).then(|| self.0 - INTEGER_OFFSET)
    }
}

/// One graph's ids. The salt is secret, so nobody can prepare two terms that collide.
#[derive(Debug, Clone, Copy)]
pub struct Ids {
    pub salt: i64,
}

impl Ids {
    pub fn of<'a>(self, term: impl Into<TermRef<'a>>) -> Id {
        self.encode(term.into(), &mut String::new()).0
    }

    /// The id and 64 more bits of hash. Unless the id is an integer, `text` becomes the term's dictionary entry.
    pub(crate) fn encode(self, term: TermRef, text: &mut String) -> (Id, u64) {
        text.clear();
        let kind = match term {
            TermRef::NamedNode(iri) => {
                text.extend(["<", iri.as_str(), ">"]);
                Kind::Iri
            }
            TermRef::BlankNode(node) => {
                text.extend(["_:", node.as_str()]);
                Kind::Blank
            }
            TermRef::Literal(literal) => {
                let value = literal.value();
                if literal.datatype() == xsd::INTEGER
                    && let Some(id) = value.parse().ok().and_then(Id::of_integer)
                    && (value == "0" || !value.trim_start_matches('-').starts_with(['0', '+']))
                {
                    return (id, 0);
                }
                // The escapes are ours: ids would change if a library changed its own.
                text.push('"');
                match value.contains(['"', '\\', '\0', '\n', '\r']) {
                    false => text.push_str(value),
                    true => value.chars().for_each(|character| match character {
                        '"' | '\\' | '\0' | '\n' | '\r' => write!(text, "\\u{:04X}", character as u32).unwrap(),
                        _ => text.push(character),
                    }),
                }
                match literal.language() {
                    Some(language) => text.extend(["\"@", language]),
                    None if literal.datatype() == xsd::STRING => text.push('"'),
                    None => text.extend(["\"^^<", literal.datatype().as_str(), ">"]),
                }
                Kind::Literal
            }
        };
        let hash = XxHash3_128::oneshot_with_seed(self.salt as u64, text.as_bytes());
        (Id::new(kind, hash as i64), (hash >> 64) as u64)
    }
}

/// Reads a dictionary entry, which is in N-Triples syntax.
pub(crate) fn decode(text: &str) -> Option<Term> {
    if let Some(iri) = text.strip_prefix('<') {
        return Some(NamedNode::new_unchecked(iri.strip_suffix('>')?).into());
    }
    if let Some(name) = text.strip_prefix("_:") {
        return Some(BlankNode::new_unchecked(name).into());
    }
    let (escaped, rest) = text.strip_prefix('"')?.split_once('"')?;
    let mut pieces = escaped.split("\\u");
    let mut value = pieces.next()?.to_owned();
    for piece in pieces {
        let (code, after) = piece.split_at_checked(4)?;
        value.push(u8::from_str_radix(code, 16).ok()?.into());
        value.push_str(after);
    }
    let literal = match (rest.strip_prefix('@'), rest.strip_prefix("^^<")) {
        (Some(language), _) => Literal::new_language_tagged_literal_unchecked(value, language),
        (_, Some(datatype)) => Literal::new_typed_literal(value, NamedNode::new_unchecked(datatype.strip_suffix('>')?)),
        _ => Literal::new_simple_literal(value),
    };
    Some(literal.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_ids_never_change() {
        let ids = Ids { salt: 7 };
        assert_eq!(ids.of(&NamedNode::new_unchecked("http://example.com/a")), Id(-4762430940326469049));
        assert_eq!(ids.of(&Literal::from(-3)), Id((1 << 61) - 3));
    }

    #[test]
    fn only_an_integers_usual_spelling_is_its_own_id() {
        let kind = |value| Ids { salt: 0 }.of(&Literal::new_typed_literal(value, xsd::INTEGER)).kind();
        assert_eq!(["0", "-12", "2305843009213693951"].map(kind), [Kind::Integer; 3]);
        assert_eq!(["01", "+1", "-0", "2305843009213693952", "x"].map(kind), [Kind::Literal; 5]);
    }

    #[test]
    fn any_text_survives_the_dictionary() {
        for value in ["", "a \"b\" \\u0041 \\", "\0\r\n\t", "é\"@en"] {
            let (term, mut text) = (Literal::new_simple_literal(value), String::new());
            Ids { salt: 0 }.encode(term.as_ref().into(), &mut text);
            assert_eq!(decode(&text), Some(term.into()));
        }
    }
}
