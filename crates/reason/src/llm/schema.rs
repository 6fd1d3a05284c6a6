//! A bounded summary of a graph's vocabulary, and the grammar of the queries that use nothing else.
//! The model writes a term by a short name, as an IRI may be long or say nothing.

use crate::{Reasoner, link, quantities, question::Question, reading::Edge, vocabulary::Kind};
use grounded_graph::{Id, names};
use grounded_models::generation::{Prompt, one_of};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_PREDICATES: usize = 60;
const MAX_CLASSES: usize = 30;
const MAX_NODES_OF_A_NAME: usize = 2;
const MAX_PHRASE_WORDS: usize = 3;

const INSTRUCTIONS: &str = "Write a SPARQL query that answers the question. Use only the predicates, classes and names that are \
    listed, and keep each predicate's direction. To find anything else by its text, use CONTAINS, never equality.";
const EXAMPLES: [(&str, &str); 3] = [
    (
        "Predicates:\nHall :architect Person\nHall :height number\nHall :town Town\nClasses: :Hall :Person :Town\n\
         Names: :Elsby (Town)\nQuestion: Who designed the tallest hall in Elsby?",
        "SELECT DISTINCT ?answer WHERE {\n?x :town :Elsby .\n?x :height ?y .\n?x :architect ?answer .\n}\nORDER BY DESC(?y) LIMIT 1",
    ),
    (
        "Names:\nQuestion: How many halls are over 20 metres high?",
        "SELECT (COUNT(DISTINCT ?answer) AS ?n) WHERE {\n?answer a :Hall .\n?answer :height ?x .\nFILTER(?x > 20)\n}",
    ),
    (
        "Names: :Fern_Hall (Hall)\nQuestion: Where is Fern Hall?",
        "SELECT DISTINCT ?answer WHERE {\n:Fern_Hall :town ?answer .\n}",
    ),
];

#[derive(Default)]
pub struct Schema {
    pub prompt: Prompt,
    pub terms: FxHashMap<String, Id>,
    predicates: Vec<String>,
    classes: Vec<String>,
    names: Vec<String>,
    /// The question's own texts and numbers, which are all that a filter may use.
    phrases: Vec<String>,
    bounds: Vec<String>,
}

impl Schema {
    pub fn of(reasoner: &Reasoner, question: &Question) -> Self {
        let (vocabulary, mut this) = (&reasoner.vocabulary, Self::default());
        let mentions =
            link::mentions(question, vocabulary).into_iter().filter(|mention| mention.how != link::Match::Several);
        let nodes =
            mentions.flat_map(|mention| mention.nodes.into_iter().take(MAX_NODES_OF_A_NAME)).unique().collect_vec();
        let near: FxHashSet<Id> =
            nodes.iter().flat_map(|&node| vocabulary.edges(node)).map(|edge| edge.predicate).collect();
        // In a fixed order, so that questions about a small graph share their prompt's start.
        let most_relevant = |ids: &[Id], count| {
            let is_said = |id| question.says_part_of(&vocabulary.phrase(id));
            let ranked = ids
                .iter()
                .copied()
                .sorted_by_cached_key(|&id| (!is_said(id), !near.contains(&id), vocabulary.phrase(id)));
            ranked.take(count).sorted_by_key(|&id| vocabulary.phrase(id))
        };
        let class_name = |class| vocabulary.phrase(class).split(' ').map(capitalised).join("");
        let kind_name = |kind| match kind {
            Kind::Class(class) => class_name(class),
            Kind::Number | Kind::Year => "number".into(),
            Kind::Date => "date".into(),
            Kind::Flag => "boolean".into(),
            Kind::Text => "text".into(),
            Kind::Unknown => "thing".into(),
        };

        let mut lines = vec!["Predicates:".to_owned()];
        for predicate in most_relevant(&vocabulary.predicates, MAX_PREDICATES) {
            let [from, to] =
                [false, true].map(|forward| kind_name(vocabulary.any_relation(Edge { predicate, forward }).hop.kind));
            let name = this.name(&vocabulary.phrase(predicate), predicate);
            lines.push(format!("{from} {name} {to}"));
            this.predicates.push(name);
        }
        this.classes =
            most_relevant(&vocabulary.classes, MAX_CLASSES).map(|class| this.name(&class_name(class), class)).collect();
        lines.push(format!("Classes: {}", this.classes.join(" ")));
        this.names = nodes.iter().map(|&node| this.name(&reasoner.shown(node), node)).collect();
        let named = this
            .names
            .iter()
            .zip(&nodes)
            .map(|(name, &node)| format!(" {name} ({})", kind_name(vocabulary.kind(&[node]))));
        let request = format!("Names:{}\nQuestion: {}", named.format(""), question.text);
        this.prompt = Prompt::new(INSTRUCTIONS, &EXAMPLES, request).with(lines);

        let spans = (0..question.words.len())
            .flat_map(|start| (start..question.words.len()).take(MAX_PHRASE_WORDS).map(move |last| (start, last)));
        let spans = spans.filter(|&(start, last)| question.is_content(start) && question.is_content(last));
        this.phrases = spans
            .map(|(start, last)| question.written(&(start..last + 1)).to_lowercase().split_whitespace().join(" "))
            .unique()
            .collect();
        let values = quantities::find(question).into_iter().flat_map(|quantity| quantity.tests).map(|(_, value)| value);
        this.bounds = values
            .filter_map(|value| value.number.map(|number| number.to_string()).or(Some(format!("\"{}\"", value.date?))))
            .collect();
        this
    }

    fn name(&mut self, text: &str, term: Id) -> String {
        let mut name = format!(":{}", names::spans(text).map(|span| &text[span]).join("_"));
        if self.terms.contains_key(&name) {
            name += &format!("_{}", self.terms.len());
        }
        self.terms.insert(name.clone(), term);
        name
    }

    /// In GBNF. None if the graph has no predicate to ask about.
    pub fn grammar(&self) -> Option<String> {
        let optional = |texts: &[String], rule: &str| {
            if texts.is_empty() { String::new() } else { rule.replace('_', &one_of(texts)) }
        };
        let grammar = [
            r#"root ::= "ASK {\n" triple{1,4} filter{0,2} "}" | "SELECT (" aggregate "?answer) AS ?n)" body | "SELECT DISTINCT ?answer" body order?"#.into(),
            r#"aggregate ::= "COUNT(DISTINCT " | "SUM(" | "AVG(" | "MIN(" | "MAX(""#.into(),
            r#"body ::= " WHERE {\n" triple{0,3} answer triple{0,2} filter{0,2} "}""#.into(),
            r#"order ::= ("\nORDER BY " way variable | "\nGROUP BY ?answer ORDER BY " way "COUNT(" variable ")") ") LIMIT " [1-9] [0-9]?"#.into(),
            r#"way ::= "ASC(" | "DESC(""#.into(),
            r#"answer ::= ("?answer " fact | node " " predicate " ?answer") " .\n""#.into(),
            r#"triple ::= node " " fact " .\n""#.into(),
            format!(r#"fact ::= predicate " " node{}"#, optional(&self.classes, r#" | "a " _"#)),
            format!("node ::= variable{}", optional(&self.names, " | _")),
            r#"variable ::= "?" ("answer" | [xyzw])"#.into(),
            format!("predicate ::= {}", one_of(&self.predicates)),
            format!(
                r#"filter ::= "FILTER(" (variable sign (variable{}){}) ")\n""#,
                optional(&self.bounds, " | _"),
                optional(&self.phrases, r#" | "CONTAINS(" variable ", \"" _ "\")""#)
            ),
            r#"sign ::= " " ("=" | "!=" | "<" | ">" | "<=" | ">=") " ""#.into(),
        ];
        (!self.predicates.is_empty()).then(|| grammar.join("\n"))
    }
}

fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
