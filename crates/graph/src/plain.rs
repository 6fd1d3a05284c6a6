//! Terms as people type them: plain names, numbers, dates and bare IRIs.

use oxrdf::{BlankNode, Literal, NamedNode, NamedOrBlankNode, Term, TermRef, vocab::xsd};
use percent_encoding::percent_decode_str;
use std::{borrow::Cow, fmt::Write};

/// A plain name is an IRI under this. The domain is reserved and never resolves.
pub const BASE: &str = "http://grounded.invalid/";

pub const PREFIXES: [(&str, &str); 6] = [
    ("", BASE),
    ("rdf", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"),
    ("rdfs", "http://www.w3.org/2000/01/rdf-schema#"),
    ("xsd", "http://www.w3.org/2001/XMLSchema#"),
    ("owl", "http://www.w3.org/2002/07/owl#"),
    ("skos", "http://www.w3.org/2004/02/skos/core#"),
];

/// A name as one segment of an IRI.
pub(crate) fn escape(name: &str) -> String {
    let mut escaped = String::with_capacity(name.len());
    for character in name.chars() {
        if character.is_ascii_alphanumeric() || "-._~".contains(character) || ('À'..'\u{d7ff}').contains(&character) {
            escaped.push(character);
        } else {
            character.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| write!(escaped, "%{byte:02X}").unwrap());
        }
    }
    escaped
}

pub fn iri_of(name: &str) -> NamedNode {
    NamedNode::new_unchecked([BASE, &escape(name)].concat())
}

/// The plain name that an IRI was made from, if it was.
pub fn name_of(iri: &str) -> Option<Cow<'_, str>> {
    let escaped = iri.strip_prefix(BASE).filter(|escaped| !escaped.is_empty())?;
    percent_decode_str(escaped).decode_utf8().ok().filter(|name| escape(name) == escaped && !name.contains('\0'))
}

/// An IRI where the text is one, and otherwise a plain name.
pub fn iri(text: &str) -> NamedNode {
    let is_bare = || {
        let (scheme, rest) = text.split_once(':')?;
        (rest.starts_with("//") || ["urn", "mailto", "tag"].contains(&scheme)).then_some(text)
    };
    let written = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')).or_else(is_bare);
    let prefixed = || {
        let (prefix, rest) = text.split_once(':').filter(|(prefix, _)| !prefix.is_empty())?;
        NamedNode::new([PREFIXES.iter().find(|(known, _)| *known == prefix)?.1, rest].concat()).ok()
    };
    written.and_then(|iri| NamedNode::new(iri).ok()).or_else(prefixed).unwrap_or_else(|| iri_of(text))
}

pub fn node(text: &str) -> NamedOrBlankNode {
    match text.strip_prefix("_:").map(BlankNode::new) {
        Some(Ok(blank)) => blank.into(),
        _ => iri(text).into(),
    }
}

/// Digits that a number would lose, as in "007", do not make one.
pub fn is_number(text: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    is_digits(whole) && is_digits(fraction) && (whole == "0" || !whole.starts_with('0'))
}

/// From 1, by its English name or that name's first three letters or more.
pub fn month(word: &str) -> Option<usize> {
    let (names, word) = (
        "january february march april may june july august september october november december",
        word.to_ascii_lowercase(),
    );
    names.split(' ').position(|name| word.len() >= 3 && name.starts_with(&word)).map(|place| place + 1)
}

/// Numbers and ISO dates are literals.
pub fn object(text: &str) -> Term {
    let is_dated = text.as_bytes().get(4) == Some(&b'-');
    let datatype = match is_number(text) {
        true if text.contains('.') => xsd::DECIMAL,
        true => xsd::INTEGER,
        _ if is_dated && text.parse::<oxsdatatypes::Date>().is_ok() => xsd::DATE,
        _ if is_dated && text.parse::<oxsdatatypes::DateTime>().is_ok() => xsd::DATE_TIME,
        _ => return node(text).into(),
    };
    Literal::new_typed_literal(text, datatype).into()
}

/// The shortest text that `read` turns back into this node.
pub(crate) fn text_of(term: TermRef, read: fn(&str) -> Term) -> String {
    let TermRef::NamedNode(iri) = term else { return term.to_string() };
    let mut forms = name_of(iri.as_str()).into_iter().chain([iri.as_str().into()]);
    forms.find(|form| read(form).as_ref() == term).map_or_else(|| term.to_string(), Cow::into_owned)
}
