//! The steps that the papers give to a language model.

mod beam;
mod draft;
mod oracolo;
mod prose;
mod schema;

pub use beam::Beam;

use crate::{Models, Reasoner, cues::Form, evidence::Path, question::Question};
use grounded_graph::{Id, names};
use grounded_models::{
    Result,
    generation::{self, Prompt},
};
use itertools::Itertools;

const MAX_LABEL_CHARACTERS: usize = 80;
const MAX_VALUES: usize = 12;
const UNKNOWN: &str = "unknown";

impl Reasoner<'_> {
    /// None if the reply did not end.
    fn write(
        &self,
        models: &mut dyn Models,
        prompt: &Prompt,
        grammar: &str,
        max_tokens: usize,
    ) -> Result<Option<String>> {
        self.calls.update(|calls| calls + 1);
        let written = models.write(prompt, Some(grammar), max_tokens)?;
        Ok(written.is_complete.then_some(written.text))
    }

    /// A label as it stands in a prompt: short, and on one line.
    fn shown(&self, node: Id) -> String {
        format!("{:.MAX_LABEL_CHARACTERS$}", self.vocabulary.labels.label(node))
            .replace(char::is_control, " ")
            .split_whitespace()
            .join(" ")
    }

    fn facts(&self, paths: &[Path]) -> Vec<String> {
        let fact = |&[subject, predicate, object]: &[Id; 3]| {
            format!("({}, {}, {})", self.shown(subject), self.vocabulary.phrase(predicate), self.shown(object))
        };
        paths.iter().flatten().unique().map(fact).collect()
    }

    /// Has the model answer from these paths, with their own nodes or with yes or no. Empty if it cannot.
    fn pick(&self, question: &Question, form: Form, paths: &[Path], models: &mut dyn Models) -> Result<Vec<String>> {
        const INSTRUCTIONS: &str = "Answer the question from the facts alone. Write each name or value of the answer on a line \
            of its own, or \"yes\" or \"no\". If the facts do not hold the answer, write \"unknown\".";
        const EXAMPLES: [(&str, &str); 3] = [
            ("(Fern Hall, town, Elsby)\n(Elsby, mayor, Tam Reed)\nQuestion: How tall is Fern Hall?", UNKNOWN),
            (
                "(Fern Hall, architect, Ola Brisk)\n(Fern Hall, town, Elsby)\n(Dock House, architect, Ola Brisk)\n\
                 Question: What did Ola Brisk design?",
                "Fern Hall\nDock House",
            ),
            ("(Dock House, height, 31)\n(Dock House, town, Corby)\nQuestion: Where is Dock House?", "Corby"),
        ];
        // A question does not ask for what it names, unless it offers a choice.
        let is_named = |node: Id| {
            let name = names::words(&self.shown(node));
            name.is_empty() || !question.has(&["or"]) && question.words.windows(name.len()).any(|run| run == name)
        };
        let nodes = paths.iter().flatten().flat_map(|&[subject, _, object]| [subject, object]).unique();
        let choices = match form {
            Form::YesNo => vec![("yes".into(), "true".into()), ("no".into(), "false".into())],
            _ => nodes
                .filter(|&node| !is_named(node))
                .map(|node| (self.shown(node), self.vocabulary.labels.label(node)))
                .collect_vec(),
        };
        if paths.is_empty() || choices.is_empty() {
            return Ok(Vec::new());
        }
        let more = if form == Form::YesNo { 0 } else { MAX_VALUES - 1 };
        let grammar = format!(
            "root ::= \"{UNKNOWN}\" | value (\"\\n\" value){{0,{more}}}\nvalue ::= {}",
            generation::one_of(choices.iter().map(|(shown, _)| shown).unique())
        );
        let prompt =
            Prompt::new(INSTRUCTIONS, &EXAMPLES, format!("Question: {}", question.text)).with(self.facts(paths));
        let reply = self.write(models, &prompt, &grammar, 30 * MAX_VALUES)?.unwrap_or_default();
        let chosen =
            choices.into_iter().filter(|(shown, _)| reply.lines().any(|line| line == shown && line != UNKNOWN));
        Ok(chosen.map(|(_, value)| value).sorted().dedup().collect())
    }
}
