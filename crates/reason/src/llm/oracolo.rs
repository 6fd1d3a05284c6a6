//! ORACOLO as published: decompose, write SPARQL, gate, and fall back on dense retrieval.

use super::{draft::Draft, schema::Schema};
use crate::{
    Models, Planner, Reasoner,
    answer::Outcome,
    cues::{Cues, Form},
    evidence, link, query,
    question::Question,
};
use grounded_models::{
    Result,
    generation::{self, Prompt},
};
use itertools::Itertools;
use serde_json::json;

const MAX_PARTS: usize = 4;
const RETRIEVED_ENTITIES: usize = 5;

impl Reasoner<'_> {
    pub(crate) fn generated(&self, planner: Planner, models: &mut dyn Models) -> Result<Vec<Outcome>> {
        if planner == Planner::Dense {
            return Ok(vec![self.retrieved(&self.question, "dense", models)?]);
        }
        let parts = self.decomposed(models)?;
        let outcome = |text: &String| {
            let question = Question::new(text)?;
            let queried = self.queried(&question, models)?;
            if queried.refusal.is_none() {
                return Ok(queried);
            }
            Ok(Outcome { trace: queried.trace, ..self.retrieved(&question, "fallback", models)? })
        };
        parts.iter().map(outcome).collect()
    }

    /// Only a question that may be compound is worth the call. Parts that lose a word are not taken.
    fn decomposed(&self, models: &mut dyn Models) -> Result<Vec<String>> {
        const INSTRUCTIONS: &str = "If the question asks for several separate things, write a whole question for each, one on each \
            line, in its own words. Otherwise repeat it.";
        const EXAMPLES: [(&str, &str); 3] = [
            ("Who built Fern Hall and where is Dock House", "Who built Fern Hall\nwhere is Dock House"),
            ("Which halls are in Elsby and have a tower", "Which halls are in Elsby and have a tower"),
            (
                "What is the height and age of Fern Hall",
                "What is the height of Fern Hall\nWhat is the age of Fern Hall",
            ),
        ];
        let (question, whole) = (&self.question, vec![self.question.text.clone()]);
        let asked = question.text.trim_end_matches(['?', ' ']);
        if !question.has(&["and"]) && !asked.contains('?') {
            return Ok(whole);
        }
        let words = asked.split_whitespace().take(100).collect_vec();
        let prompt = Prompt::new(INSTRUCTIONS, &EXAMPLES, asked.into());
        let reply = self.write(models, &prompt, &generation::copies_of(&words, MAX_PARTS), 6 * words.len())?;
        let parts = reply.iter().flat_map(|reply| reply.lines()).unique().map(String::from).collect_vec();
        let is_kept = |word: &&str| *word == "and" || parts.iter().any(|part| part.split(' ').contains(word));
        let is_whole =
            parts.len() > 1 && words.iter().all(is_kept) && parts.iter().all(|part| part.split(' ').count() > 2);
        Ok(if is_whole { parts } else { whole })
    }

    /// The outcome of the model's query. The gate is that its pattern has rows.
    pub(crate) fn queried(&self, question: &Question, models: &mut dyn Models) -> Result<Outcome> {
        let schema = Schema::of(self, question);
        let written = match schema.grammar() {
            Some(grammar) => self.write(models, &schema.prompt, &grammar, 200)?,
            None => None,
        };
        let draft = written.as_deref().and_then(|text| Draft::parse(text, &schema, self.vocabulary.graph));
        let (block, mut outcome) =
            (draft.as_ref().map(Draft::block), Outcome { route: "sparql", ..Outcome::default() });
        outcome.refusal = draft.as_ref().map_or(Some("the generator wrote no whole query"), Draft::fault);
        if let (Some(draft), Some(block), None) = (&draft, &block, outcome.refusal) {
            outcome.paths = draft.paths(&self.vocabulary)?;
            if !outcome.paths.is_empty() {
                outcome.values = self.values(block)?;
            }
            outcome.refusal = outcome.values.is_empty().then_some("the generator's query has no rows");
        }
        let sparql = block.clone().map(|block| query::document(&self.vocabulary, &[block]));
        let trace = json!({"question": question.text, "written": written, "sparql": sparql, "gate": outcome.refusal.unwrap_or("passed")});
        Ok(Outcome { block, trace, ..outcome })
    }

    /// Where the graph is not embedded, it starts from the names in the question.
    fn retrieved(&self, question: &Question, route: &'static str, models: &mut dyn Models) -> Result<Outcome> {
        let mut entities = models.nearest(&question.text, RETRIEVED_ENTITIES)?;
        let trace =
            json!({"question": question.text, "retrieved_by": if entities.is_empty() { "name" } else { "embedding" }});
        let mentions = link::mentions(question, &self.vocabulary);
        if entities.is_empty() {
            entities.extend(mentions.iter().map(|mention| mention.nodes[0]));
        }
        let (paths, form) = (
            evidence::around(&self.vocabulary, entities.into_iter()),
            Cues::of(question, &link::names(&mentions)).form,
        );
        let mut values = self.pick(question, form, &paths, models)?;
        if form == Form::Count && values.iter().any(|value| value.parse::<f64>().is_err()) {
            values = vec![values.len().to_string()];
        }
        let refusal = values.is_empty().then_some("the generator found no answer in the retrieved triples");
        Ok(Outcome { values, refusal, route, paths, trace, ..Outcome::default() })
    }
}
