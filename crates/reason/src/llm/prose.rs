//! An answer as a sentence. It is used only if it has all the values, and the detector finds it in the evidence.

use crate::{Answer, Models, Reasoner, answer::Outcome};
use grounded_graph::names;
use grounded_models::{Result, generation::Prompt};
use itertools::Itertools;
use serde_json::json;

/// A longer list makes no sentence.
const MAX_VALUES: usize = 8;
const MIN_OTHER_WORDS: usize = 3;
const MAX_FACTS: usize = 20;
const INSTRUCTIONS: &str = "Write the answer as one short sentence. Say nothing that is not given.";
const EXAMPLES: [(&str, &str); 4] = [
    (
        "(Fern Hall, town, Elsby)\n(Dock House, town, Elsby)\nQuestion: How many halls are in Elsby?\nAnswer: 2",
        "There are 2 halls in Elsby.",
    ),
    ("(Dock House, height, 31)\nQuestion: How tall is Dock House?\nAnswer: 31", "The height of Dock House is 31."),
    ("(Fern Hall, town, Elsby)\nQuestion: Is Fern Hall in Corby?\nAnswer: No", "No, Fern Hall is in Elsby."),
    (
        "(Fern Hall, architect, Ola Brisk)\nQuestion: Who designed Fern Hall?\nAnswer: Ola Brisk",
        "Ola Brisk designed Fern Hall.",
    ),
];

impl Reasoner<'_> {
    pub(crate) fn in_prose(&self, mut answer: Answer, parts: &[Outcome], models: &mut dyn Models) -> Result<Answer> {
        let paths = parts.iter().flat_map(|part| part.paths.clone()).collect_vec();
        let is_short = |text: &&String| answer.values.len() <= MAX_VALUES && text.len() < 400;
        let Some(plain) = answer.text.as_ref().filter(is_short).filter(|_| answer.route != "model_memory") else {
            return Ok(answer);
        };
        let request = format!("Question: {}\nAnswer: {plain}", self.question.text);
        let prompt = Prompt::new(INSTRUCTIONS, &EXAMPLES, request).with(self.facts(&paths).into_iter().take(MAX_FACTS));
        let sentence = self
            .write(models, &prompt, r#"root ::= [^\n\x00 ] [^\n\x00]* ".""#, 40 + plain.len() / 2)?
            .unwrap_or_default();

        let words = names::words(&sentence);
        let is_said = |value: &str| {
            let value = names::words(value);
            !value.is_empty() && words.windows(value.len()).any(|run| run == value)
        };
        let stated = paths.iter().flatten().unique().take(MAX_FACTS).map(|&[subject, predicate, object]| {
            format!("{}, {}: {}.", self.shown(subject), self.vocabulary.phrase(predicate), self.shown(object))
        });
        // A count or a "no" is in no single triple.
        let source = [format!("{} The answer is: {plain}.", self.question.text)].into_iter().chain(stated).join("\n");
        let is_sentence = words.len() >= names::words(plain).len() + MIN_OTHER_WORDS;
        let is_used = is_sentence
            && plain.split([',', ';']).all(is_said)
            && models.supports(&source, &self.question.text, &sentence)?;
        answer.trace["prose"] = json!({"written": sentence, "source": source, "used": is_used});
        Ok(Answer { text: if is_used { Some(sentence) } else { answer.text }, model_calls: self.calls.get(), ..answer })
    }
}
