//! A readable name for each term.

use crate::{Graph, Id, Kind, names, plain};
use oxrdf::{Term, vocab::rdfs};
use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// An entity can have a label in each of some hundred languages.
const MAX_LABELS: usize = 400;

/// What a predicate's objects are to its subjects. It is told by the predicate's last part, whatever its vocabulary.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Label,
    Name,
    GivenName,
    FamilyName,
    Title,
    Alias,
}

pub struct Labels<'a> {
    graph: Graph<'a>,
    roles: RefCell<FxHashMap<Id, Option<Role>>>,
}

impl<'a> Labels<'a> {
    pub fn new(graph: Graph<'a>) -> Self {
        Self { graph, roles: RefCell::default() }
    }

    pub fn role(&self, predicate: Id) -> Option<Role> {
        *self.roles.borrow_mut().entry(predicate).or_insert_with(|| match self.graph.term(predicate) {
            Term::NamedNode(iri) => Role::of(&local_name(iri.as_str())),
            _ => None,
        })
    }

    pub fn label(&self, id: Id) -> String {
        self.given_label(id).map_or_else(|| self.own_label(id), |(_, label)| label)
    }

    /// A literal's value, or an IRI's last part.
    pub fn own_label(&self, id: Id) -> String {
        match self.graph.term(id) {
            Term::NamedNode(iri) => local_name(iri.as_str()),
            Term::Literal(literal) => literal.value().into(),
            blank => blank.to_string(),
        }
    }

    /// The label that the graph's triples give to a node, and the role that it is from.
    pub fn given_label(&self, id: Id) -> Option<(Role, String)> {
        if id.is_literal() {
            return None;
        }
        let predicates = self.graph.predicates(id, true);
        let mut found: Vec<_> = predicates.filter_map(|predicate| Some((self.role(predicate)?, predicate))).collect();
        found.sort_by_key(|&(role, predicate)| (role, predicate != self.graph.id(rdfs::LABEL)));
        let text = |role| found.iter().filter(|found| found.0 == role).find_map(|&(_, by)| self.best_text(id, by));
        let is_plain = || matches!(self.graph.term(id), Term::NamedNode(iri) if plain::name_of(iri.as_str()).is_some());
        found.iter().find_map(|&(role, _)| {
            let label = match role {
                Role::Label | Role::Name => text(role)?,
                // Beside a plain name, a title is more likely a job's.
                _ if is_plain() => return None,
                Role::GivenName => {
                    [text(role), text(Role::FamilyName)].into_iter().flatten().collect::<Vec<_>>().join(" ")
                }
                Role::FamilyName | Role::Title => text(role)?,
                Role::Alias => return None,
            };
            Some((role, label))
        })
    }

    /// A predicate's or a class's name as lower-case words, without the "has" or "id" that says nothing.
    pub fn phrase(&self, id: Id) -> String {
        const MAX_WORDS: usize = 8;
        let mut words = names::words(&names::split_camel_case(&self.label(id)));
        if words.len() > 1 && ["has", "is", "ref"].contains(&&*words[0]) {
            let is_foreign_key = words.remove(0) == "ref";
            if is_foreign_key && words.len() > 1 {
                words.pop_if(|last| ["id", "key", "code", "no"].contains(&&**last));
            }
        }
        words.truncate(MAX_WORDS);
        words.join(" ")
    }

    /// English or untagged text goes first. Among equals the order is that of the text, which outlasts a reload.
    fn best_text(&self, id: Id, predicate: Id) -> Option<String> {
        let objects = self.graph.neighbours(id, predicate, true).take(MAX_LABELS);
        let texts = objects.filter(|object| object.kind() != Kind::Blank).filter_map(|object| {
            Some(match self.graph.term(object) {
                Term::Literal(text) => {
                    let is_foreign = text.language().is_some_and(|tag| tag.split('-').next() != Some("en"));
                    (is_foreign, text.value().to_owned())
                }
                Term::NamedNode(iri) => (false, plain::name_of(iri.as_str())?.into()),
                Term::BlankNode(_) => return None,
            })
        });
        texts.filter(|(_, text)| !text.trim().is_empty()).min().map(|(_, text)| text)
    }
}

impl Role {
    pub(crate) fn of(predicate_name: &str) -> Option<Self> {
        let name = names::words(predicate_name).concat();
        Some(match name.strip_prefix("has").unwrap_or(&name) {
            "label" | "preflabel" => Self::Label,
            "name" | "fullname" | "displayname" | "fn" => Self::Name,
            "givenname" | "firstname" | "forename" => Self::GivenName,
            "familyname" | "lastname" | "surname" => Self::FamilyName,
            "title" | "headline" => Self::Title,
            "altlabel" | "hiddenlabel" | "alternatename" | "alias" | "nick" | "nickname" | "acronym"
            | "abbreviation" | "shortname" | "alsoknownas" => Self::Alias,
            _ => return None,
        })
    }
}

pub fn local_name(iri: &str) -> String {
    let path = iri.trim_end_matches(['/', '#']);
    let last = path.rsplit(if path.contains(['/', '#']) { &['/', '#'][..] } else { &[':'] }).next().unwrap_or(path);
    percent_decode_str(last).decode_utf8_lossy().into()
}
