//! Rows of tables as triples, after the W3C Direct Mapping.

use crate::{Role, plain};
use itertools::Itertools;
use oxrdf::{
    BlankNode, Literal, NamedNode, NamedOrBlankNode, Term, Triple,
    vocab::{rdf, rdfs},
};
use serde::Deserialize;

/// A row is given as texts: those of `key`, of `columns`, and then of each reference's `key`.
#[derive(Debug, Deserialize)]
pub struct Table {
    /// Its name in IRIs.
    pub name: String,
    pub key: Vec<String>,
    pub columns: Vec<Column>,
    pub references: Vec<Reference>,
}

#[derive(Debug, Deserialize)]
pub struct Column {
    pub name: String,
    /// A name in XML Schema's namespace.
    pub datatype: String,
}

#[derive(Debug, Deserialize)]
pub struct Reference {
    pub columns: Vec<String>,
    pub table: String,
    pub key: Vec<String>,
}

impl Table {
    pub fn triples(&self, row: &[Option<String>]) -> Vec<Triple> {
        let (key, rest) = row.split_at(self.key.len());
        let (values, mut rest) = rest.split_at(self.columns.len());
        let subject = row_iri(&self.name, &self.key, key).map_or(BlankNode::default().into(), NamedOrBlankNode::from);
        let mut facts: Vec<(NamedNode, Term)> = vec![(rdf::TYPE.into(), plain::iri_of(&self.name).into())];
        for (column, value) in self.columns.iter().zip(values) {
            let Some(value) = value else { continue };
            let datatype = plain::iri(&format!("xsd:{}", column.datatype));
            facts.push((
                self.predicate(&plain::escape(&column.name)),
                Literal::new_typed_literal(value, datatype).into(),
            ));
        }
        if let Some(label) = self.label_column().and_then(|place| values[place].as_ref()) {
            facts.push((rdfs::LABEL.into(), Literal::new_simple_literal(label).into()));
        }
        let mut targets = Vec::new();
        for reference in &self.references {
            let key = rest.split_off(..reference.key.len()).expect("a row has each reference's key");
            let name = format!("ref-{}", reference.columns.iter().map(|name| plain::escape(name)).join(";"));
            targets
                .extend(row_iri(&reference.table, &reference.key, key).map(|target| (self.predicate(&name), target)));
        }
        if self.is_link()
            && let [(_, from), (_, to)] = &targets[..]
        {
            return vec![Triple::new(from.clone(), self.predicate(&plain::escape(&self.link_name())), to.clone())];
        }
        facts.extend(targets.into_iter().map(|(predicate, target)| (predicate, target.into())));
        facts.into_iter().map(|(predicate, object)| Triple::new(subject.clone(), predicate, object)).collect()
    }

    /// Two foreign keys and nothing else: each row is one edge.
    fn is_link(&self) -> bool {
        self.references.len() == 2 && self.columns.is_empty()
    }

    /// "book_authors" from books to authors is "authors", and "enrolments" to courses is "enrolments course".
    fn link_name(&self) -> String {
        let [from, to] = [0, 1].map(|place| crate::names::words(&self.references[place].columns.join(" ")));
        let mentions =
            |words: &[String], word: &str| words.iter().any(|own| crate::names::stem(own) == crate::names::stem(word));
        let mut words = crate::names::words(&self.name);
        words.retain(|word| !mentions(&from, word) || mentions(&to, word));
        let missing = to.iter().filter(|word| *word != "id" && !mentions(&words, word)).cloned().collect_vec();
        [words, missing].concat().join("_")
    }

    /// A column such as "product_name", where no column is a name or a title by itself.
    fn label_column(&self) -> Option<usize> {
        if self.columns.iter().any(|column| Role::of(&column.name).is_some_and(|role| role != Role::Alias)) {
            return None;
        }
        let is_name = |column: &Column| {
            column.datatype == "string" && ["name", "title"].iter().any(|end| column.name.to_lowercase().ends_with(end))
        };
        self.columns.iter().position(is_name)
    }

    fn predicate(&self, escaped: &str) -> NamedNode {
        NamedNode::new_unchecked(format!("{}#{escaped}", plain::iri_of(&self.name).as_str()))
    }
}

fn row_iri(table: &str, columns: &[String], values: &[Option<String>]) -> Option<NamedNode> {
    let part = |(column, value): (&String, &Option<String>)| {
        Some(format!("{}={}", plain::escape(column), plain::escape(value.as_ref()?)))
    };
    let parts: Vec<String> = columns.iter().zip(values).map(part).collect::<Option<_>>()?;
    (!parts.is_empty())
        .then(|| NamedNode::new_unchecked(format!("{}/{}", plain::iri_of(table).as_str(), parts.join(";"))))
}
