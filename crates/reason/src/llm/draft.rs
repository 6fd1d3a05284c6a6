//! A query that the model wrote, read back and written anew with the graph's own terms. None of its text is run.

use super::schema::Schema;
use crate::{evidence::Path, query, vocabulary::Vocabulary};
use grounded_graph::{Graph, Id, sparql};
use grounded_models::Result;
use itertools::Itertools;
use oxrdf::{Literal, vocab::rdf};
use regex::Regex;
use std::sync::LazyLock;

/// `?answer` is kept for the result.
const VARIABLES: [(&str, &str); 5] = [("?answer", "?found"), ("?x", "?x"), ("?y", "?y"), ("?z", "?z"), ("?w", "?w")];
/// Triples that a pattern may match in all. A few joins through hubs can match billions.
const MAX_MATCHES: usize = 500_000;
const MAX_PATHS: usize = 50;

#[derive(Clone, Copy, PartialEq)]
enum Node {
    Variable(usize),
    Term(Id),
}

pub struct Draft<'a> {
    graph: Graph<'a>,
    /// "ASK", an aggregate's name, or empty for a list.
    head: &'static str,
    triples: Vec<[Node; 3]>,
    filters: Vec<String>,
    order: String,
    /// The variables that the head, the filters and the order read.
    needed: Vec<usize>,
}

impl<'a> Draft<'a> {
    pub fn parse(text: &str, schema: &Schema, graph: Graph<'a>) -> Option<Self> {
        static CLAUSE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r#"(?x) ^(?: FILTER\(CONTAINS\( (?<searched>\?\w+) ,\ " (?<text>.*) "\)\)
                | FILTER\( (?<left>\?\w+) \ (?<sign>[!<>]?=|[<>]) \ (?: (?<right>\?\w+) | (?<number>-?[0-9.]+) | "(?<date>[0-9-]+)" ) \)
                | (?<group>GROUP\ BY\ \?answer\ )? ORDER\ BY\ (?<way>ASC|DESC) \( (?:COUNT\()? (?<key>\?\w+) \)+ \ LIMIT\ (?<limit>[0-9]+) )$"#,
            )
            .expect("it is valid")
        });
        let (first, rest) = text.split_once('\n')?;
        let head =
            ["ASK", "COUNT", "SUM", "AVG", "MIN", "MAX"].into_iter().find(|name| first.contains(name)).unwrap_or("");
        let needed = Vec::from_iter((head != "ASK").then_some(0));
        let mut this = Self { graph, head, triples: Vec::new(), filters: Vec::new(), order: String::new(), needed };
        let number = |name: &str| VARIABLES.iter().position(|(written, _)| *written == name);
        let node = |name: &str| match name {
            "a" => Some(Node::Term(graph.id(rdf::TYPE))),
            _ => number(name).map(Node::Variable).or_else(|| schema.terms.get(name).copied().map(Node::Term)),
        };
        for line in rest.lines().filter(|&line| line != "}") {
            let Some(clause) = CLAUSE.captures(line) else {
                this.triples
                    .push(line.strip_suffix(" .")?.split(' ').map(node).collect::<Option<Vec<_>>>()?.try_into().ok()?);
                continue;
            };
            let part = |name: &str| clause.name(name).map(|part| part.as_str());
            let mut variable = |name: &str| {
                this.needed.push(number(part(name)?)?);
                Some(VARIABLES[*this.needed.last()?].1)
            };
            if let Some(text) = part("text") {
                let (searched, label) = (variable("searched")?, format!("?text{}", this.filters.len()));
                this.filters.push(format!(
                    "OPTIONAL {{ {searched} <{}> {label} }} FILTER(CONTAINS(LCASE(COALESCE({label}, STR({searched}))), {}))",
                    sparql::LABEL,
                    Literal::new_simple_literal(text)
                ));
            } else if let Some(sign) = part("sign") {
                let left = variable("left")?;
                this.filters.push(match (part("number"), part("date")) {
                    // A year may be compared with a date.
                    (Some(bound), _) => format!(
                        "FILTER(COALESCE(xsd:decimal(STR({left})), xsd:decimal(STRBEFORE(STR({left}), \"-\"))) {sign} {})",
                        bound.parse::<f64>().ok()?
                    ),
                    (_, Some(date)) => format!("FILTER(SUBSTR(STR({left}), 1, {}) {sign} \"{date}\")", date.len()),
                    _ => format!("FILTER({} {sign} {})", key(left), key(variable("right")?)),
                });
            } else {
                let (sorted, way, limit) = (variable("key")?, part("way")?, part("limit")?);
                this.order = match part("group") {
                    Some(_) => format!("GROUP BY ?found ORDER BY {way}(COUNT(DISTINCT {sorted})) LIMIT {limit}"),
                    None => format!("ORDER BY {way}({}) LIMIT {limit}", key(sorted)),
                };
            }
        }
        Some(this)
    }

    /// Why it is not to be run.
    pub fn fault(&self) -> Option<&'static str> {
        let (mut rest, mut joined) = (self.triples.clone(), Vec::<[Node; 3]>::new());
        let is_known =
            |joined: &[[Node; 3]], node: &Node| joined.iter().any(|triple| [triple[0], triple[2]].contains(node));
        while !rest.is_empty() {
            let ends = |triple: &[Node; 3]| [triple[0], triple[2]];
            let connected = (0..rest.len())
                .filter(|&at| joined.is_empty() || ends(&rest[at]).iter().any(|end| is_known(&joined, end)));
            let given = |&at: &usize| {
                ends(&rest[at]).iter().filter(|end| matches!(end, Node::Term(_)) || is_known(&joined, end)).count()
            };
            // Two patterns that only a filter joins are a cross product.
            let Some(next) = connected.max_by_key(given) else {
                return Some("the generator's query has parts that are not joined");
            };
            joined.push(rest.remove(next));
        }
        if joined.is_empty() || !self.needed.iter().all(|&variable| is_known(&joined, &Node::Variable(variable))) {
            return Some("the generator's query reads a variable that it does not bind");
        }
        let mut budget = MAX_MATCHES;
        self.walk(&joined, [None; VARIABLES.len()], &mut budget)
            .is_none()
            .then_some("the generator's query matches too much")
    }

    /// None once the budget is spent.
    fn walk(&self, triples: &[[Node; 3]], bound: [Option<Id>; VARIABLES.len()], budget: &mut usize) -> Option<()> {
        let Some((triple, rest)) = triples.split_first() else { return Some(()) };
        let [subject, predicate, object] = triple.map(|node| match node {
            Node::Variable(variable) => bound[variable],
            Node::Term(term) => Some(term),
        });
        self.graph.quads([subject, predicate, object, None]).try_for_each(|quad| {
            *budget = budget.checked_sub(1)?;
            let mut bound = bound;
            for (node, id) in triple.iter().zip(quad) {
                if let Node::Variable(variable) = *node {
                    bound[variable] = Some(id);
                }
            }
            self.walk(rest, bound, budget)
        })
    }

    /// A SELECT that binds `?answer`.
    pub fn block(&self) -> String {
        let pattern = self.pattern();
        match self.head {
            "ASK" => format!("SELECT (COUNT(*) > 0 AS ?answer) WHERE {{ SELECT * WHERE {{ {pattern} }} LIMIT 1 }}"),
            "COUNT" => format!("SELECT (COUNT(DISTINCT ?found) AS ?answer) WHERE {{ {pattern} }}"),
            "" => query::labelled(&self.chosen(), "?found"),
            aggregate => format!("SELECT ({aggregate}({}) AS ?answer) WHERE {{ {pattern} }}", key("?found")),
        }
    }

    /// The triples of some of its solutions.
    pub fn paths(&self, vocabulary: &Vocabulary) -> Result<Vec<Path>> {
        let chosen = if self.order.is_empty() { String::new() } else { self.chosen() };
        let (select, mut paths) =
            (format!("SELECT * WHERE {{ {chosen} {} }} LIMIT {MAX_PATHS}", self.pattern()), Vec::new());
        sparql::run(self.graph, &query::document(vocabulary, &[select]), &mut |solution| {
            let id = |node| match node {
                Node::Term(term) => Some(term),
                Node::Variable(at) => solution
                    .iter()
                    .find(|(name, _)| *name == &VARIABLES[at].1[1..])
                    .map(|&(_, term)| self.graph.id(term)),
            };
            paths.push(
                self.triples
                    .iter()
                    .filter_map(|&[subject, by, object]| Some([id(subject)?, id(by)?, id(object)?]))
                    .collect(),
            );
        })?;
        Ok(paths)
    }

    fn chosen(&self) -> String {
        format!("{{ SELECT DISTINCT ?found WHERE {{ {} }} {} }}", self.pattern(), self.order)
    }

    fn pattern(&self) -> String {
        let text = |node: &Node| match *node {
            Node::Variable(variable) => VARIABLES[variable].1.into(),
            Node::Term(term) => self.graph.term(term).to_string(),
        };
        self.triples.iter().map(|triple| triple.iter().map(text).join(" ") + " .").chain(self.filters.clone()).join(" ")
    }
}

/// Numbers are often stored as plain strings.
fn key(variable: &str) -> String {
    format!("COALESCE(xsd:decimal(STR({variable})), STR({variable}))")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Method, Planner, Reasoner, Wanted};
    use grounded_graph::{Ids, Key, Order, Store, names};
    use oxrdf::{NamedNode, Term};

    const IDS: Ids = Ids { salt: 1 };

    /// Triples of words. A number is a plain string.
    struct Memory(Vec<[Term; 3]>);

    impl Store for Memory {
        fn ids(&self) -> Ids {
            IDS
        }

        fn scan(&self, order: Order, prefix: &[Id], after: Option<Id>) -> Box<dyn Iterator<Item = Key> + '_> {
            let keys = self
                .0
                .iter()
                .filter(|_| order != Order::Gspo)
                .map(|[s, p, o]| order.key([IDS.of(s), IDS.of(p), IDS.of(o), Id::DEFAULT_GRAPH]));
            Box::new(
                keys.filter(|key| key.starts_with(prefix) && after.is_none_or(|after| key[prefix.len()] > after))
                    .sorted(),
            )
        }

        fn text(&self, wanted: Id) -> Option<String> {
            self.0.iter().flatten().find(|term| IDS.of(*term) == wanted).map(Term::to_string)
        }

        fn named(&self, key: i64, _: usize) -> Vec<Id> {
            let is_named =
                |term: &&Term| names::own_name(term).is_some_and(|name| names::key(&names::words(&name)) == key);
            self.0.iter().flatten().filter(is_named).map(|term| IDS.of(term)).unique().collect()
        }

        fn pause(&self) -> fn() {
            || {}
        }
    }

    fn result(written: &str) -> String {
        let term = |word: &str| match word.starts_with(char::is_numeric) {
            true => Literal::new_simple_literal(word).into(),
            false => NamedNode::new_unchecked(format!("http://example.com/{word}")).into(),
        };
        let facts = "Ada age 9, Bob age 40, Cy age 31, Ada team Red, Bob team Red, Cy team Blue, Cy born 1995-03-01";
        let crowd = (0..40).map(|number| format!("fan{number} likes Red"));
        let triple = |fact: String| fact.split(' ').map(term).collect_array().unwrap();
        let store = Memory(facts.split(", ").map(String::from).chain(crowd).map(triple).collect());
        let graph = Graph { store: &store };
        let reasoner =
            Reasoner::new(graph, "Who is in Red?", &[], Method::Oracolo(Planner::Llm), Wanted::default()).unwrap();
        let draft =
            Draft::parse(&written.replace(" | ", "\n"), &Schema::of(&reasoner, &reasoner.question), graph).unwrap();
        draft.fault().map_or_else(
            || {
                format!(
                    "{} by {}",
                    reasoner.values(&draft.block()).unwrap().iter().sorted().join(" "),
                    draft.paths(&reasoner.vocabulary).unwrap().len()
                )
            },
            String::from,
        )
    }

    #[test]
    fn each_form_of_query_gives_its_answer_and_its_paths() {
        for (written, expected) in [
            ("SELECT DISTINCT ?answer WHERE { | ?answer :team :Red . | }", "Ada Bob by 2"),
            ("SELECT DISTINCT ?answer WHERE { | ?answer :age ?x . | } | ORDER BY DESC(?x) LIMIT 1", "Bob by 1"),
            (
                "SELECT DISTINCT ?answer WHERE { | ?x :team ?answer . | } | GROUP BY ?answer ORDER BY ASC(COUNT(?x)) LIMIT 1",
                "Blue by 1",
            ),
            ("SELECT (COUNT(DISTINCT ?answer) AS ?n) WHERE { | ?answer :age ?x . | FILTER(?x > 10) | }", "2 by 2"),
            ("SELECT (SUM(?answer) AS ?n) WHERE { | ?x :team :Red . | ?x :age ?answer . | }", "49 by 2"),
            (
                "SELECT DISTINCT ?answer WHERE { | ?answer :born ?x . | FILTER(?x < 2000) | FILTER(?x = \"1995-03\") | }",
                "Cy by 1",
            ),
            ("SELECT DISTINCT ?answer WHERE { | ?answer :team ?x . | FILTER(CONTAINS(?x, \"blu\")) | }", "Cy by 1"),
            ("ASK { | ?x :team :Red . | FILTER(CONTAINS(?x, \"\") || true || (\"\")) | }", "false by 0"),
            ("ASK { | ?x :team :Red . | }", "true by 2"),
        ] {
            assert_eq!(result(written), expected, "{written}");
        }
    }

    #[test]
    fn a_query_that_is_not_joined_or_runs_away_is_not_run() {
        let head = "SELECT DISTINCT ?answer WHERE { | ?answer :likes :Red .";
        assert!(result(&format!("{head} | ?x :age ?y . | }}")).ends_with("not joined"));
        assert!(result(&format!("{head} | }} | ORDER BY ASC(?y) LIMIT 1")).ends_with("does not bind"));
        assert!(
            result(&format!("{head} | ?x :likes :Red . | ?y :likes :Red . | ?z :likes :Red . | }}"))
                .ends_with("too much")
        );
    }
}
