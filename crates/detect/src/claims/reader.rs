//! Walks through a response and decides which of its parts are claims.

use super::{
    Claim, answers,
    context::{Context, Depth, Discourse, MAX_CONTEXT_BYTES},
    grammar, phrases, pronouns, signposts, talk,
};
use crate::{
    Pause,
    text::{
        blocks::{Block, Kind, blocks},
        has_words, json,
        markup::plain,
        pattern, pieces,
        sentences::sentences,
        span_of, tail, word_count,
    },
};
use grounded_models::Result;

/// Text that never stops is cut, so that cancel is noticed between the pieces.
const MAX_SENTENCE_WORDS: usize = 3000;
/// A bold line ranks below every Markdown heading.
const BOLD_LEVEL: usize = 7;

struct Reader<'a> {
    discourse: Discourse<'a>,
    pause: Pause<'a>,
    /// Whether this is the list of works that the response cites.
    in_references: bool,
}

pub fn read(response: &str, question: Option<&str>, pause: Pause) -> Result<Vec<Claim>> {
    let mut reader =
        Reader { discourse: Discourse::new(response, question.and_then(asked)), pause, in_references: false };
    if !reader.data(response)? {
        let mut after_lead_in = false;
        for block in blocks(response, pause) {
            after_lead_in = reader.block(block, after_lead_in)?;
        }
    }
    if reader.discourse.claims.is_empty() && response.len() <= MAX_CONTEXT_BYTES {
        reader.bare_answer(response.trim());
    }
    Ok(reader.discourse.claims)
}

/// The sentence of a prompt that a bare answer answers.
fn asked(question: &str) -> Option<String> {
    let asking = sentences(question).filter(|sentence| sentence.ends_with('?')).last();
    let sentence = plain(tail(asking.or_else(|| sentences(question).last())?, MAX_CONTEXT_BYTES));
    has_words(&sentence).then(|| format!("{}?", sentence.trim_end_matches(['?', '.', ':', ' '])))
}

impl Reader<'_> {
    /// Reads a JSON object or array as a claim for each field, and says whether the text is one.
    fn data(&mut self, text: &str) -> Result<bool> {
        if text.trim_start().starts_with('"') {
            return Ok(false);
        }
        let mut names: Vec<(usize, Context)> = Vec::new();
        json::read(text, self.pause, &mut |field| {
            names.retain(|(record, _)| field.records.contains(record));
            // A key such as "answer" adds nothing to its value.
            let labelled = !signposts::is_signpost(field.label);
            if let Some(text) = field.verbatim.filter(|text| !labelled && sentences(text).nth(1).is_some()) {
                self.prose(text, Depth::LeadIn, false);
                return Ok(());
            }
            let value = plain(field.value);
            if !has_words(&value)
                || phrases::is_refusal(phrases::without_openers(&value)) && talk::statements(&value).is_empty()
            {
                return Ok(());
            }
            let statement = if labelled { format!("{}: {value}", field.label) } else { value };
            let record_name = names.last().map(|(_, name)| name.clone());
            let context = record_name.or_else(|| self.discourse.question_for(&statement).filter(|_| !labelled));
            if let Some(&record) = field.records.last().filter(|_| field.names_record && labelled) {
                names.push((
                    record,
                    Context { text: format!("{statement}."), claim: Some(self.discourse.claims.len()) },
                ));
            }
            self.discourse.push(field.written, statement, context);
            Ok(())
        })
    }

    /// Says whether the block ends in a lead-in.
    fn block(&mut self, Block { kind, text }: Block, after_lead_in: bool) -> Result<bool> {
        let is_bold = pattern!(r"^(?:\*\*[^*.!?]{1,80}\*\*|__[^_.!?]{1,80}__)$").is_match(text);
        let depth = match kind {
            Kind::Heading { level } => Depth::Heading(level),
            // After a question, a bold line is likelier to be the answer.
            Kind::Paragraph if is_bold && self.discourse.question.is_none() => Depth::Heading(BOLD_LEVEL),
            Kind::Item { indent } => Depth::Item(indent),
            Kind::Paragraph if !after_lead_in => Depth::LeadIn,
            _ => Depth::Item(0),
        };
        self.discourse.close_scopes(depth);
        match (kind, depth) {
            (_, Depth::Heading(_)) => self.opener(text, depth),
            (Kind::Row { reading }, _) => self.discourse.listed(text, plain(&reading), true),
            (Kind::Code, _) if self.data(text)? => {}
            (Kind::Code, _) if !is_prose(text) => self.discourse.code(text),
            (Kind::Item { .. }, _) => {
                self.prose(text, depth, true);
                self.discourse.open_item(text, depth);
            }
            _ => return Ok(self.prose(text, Depth::LeadIn, after_lead_in)),
        }
        Ok(false)
    }

    /// Says whether the text ends in a lead-in. With `listed`, its first claim stands under the open scopes.
    fn prose(&mut self, text: &str, depth: Depth, mut listed: bool) -> bool {
        let mut leads_in = false;
        for sentence in sentences(text).flat_map(|sentence| pieces(sentence, MAX_SENTENCE_WORDS)) {
            (self.pause)();
            leads_in =
                sentence.trim_end_matches(['*', '_']).ends_with(':') && span_of(text, sentence).end == text.len();
            let mut statements = talk::statements(self.after_yes_or_no(sentence));
            if listed && answers::is_value(sentence) && !leads_in {
                statements = vec![sentence];
            }
            let lead_in = statements.pop_if(|_| leads_in);
            for clause in statements.into_iter().map(without_pointer).flat_map(grammar::independent_clauses) {
                (self.pause)();
                self.clause(clause, std::mem::take(&mut listed));
            }
            if let Some(lead_in) = lead_in {
                self.opener(lead_in, depth);
            }
        }
        leads_in
    }

    /// Takes "Yes" or "No" off a sentence's start. It is a claim if it answers the question.
    fn after_yes_or_no<'t>(&mut self, sentence: &'t str) -> &'t str {
        let Some((word, rest)) = answers::yes_or_no(sentence) else { return sentence };
        let question = self.discourse.question_for(word).filter(|question| answers::asks_yes_or_no(&question.text));
        if question.is_some() && self.discourse.claims.is_empty() {
            self.discourse.push(word, format!("{word}."), question);
        } else if self.discourse.in_scope() {
            return sentence;
        }
        rest
    }

    /// A heading or a lead-in.
    fn opener(&mut self, written: &str, depth: Depth) {
        self.discourse.close_scopes(depth);
        let text = plain(written);
        let pointed = signposts::pointer_topic(&text);
        let topic = pointed.unwrap_or(&text).trim_end_matches([':', ' ']);
        self.in_references = signposts::is_reference(topic) && !self.discourse.claims.is_empty();
        if !self.in_references && !signposts::is_signpost(topic) {
            self.discourse.open(written, topic, depth, pointed.is_some());
        }
    }

    fn clause(&mut self, written: &str, listed: bool) {
        let statement = plain(written);
        let is_fragment = grammar::is_fragment(&statement);
        if !has_words(&statement) || signposts::is_reference(&statement) || self.in_references && listed && is_fragment
        {
            return;
        }
        self.in_references = false;
        if pronouns::dangling(&statement).is_none() && (listed || is_fragment && self.discourse.is_first_in_scope()) {
            self.discourse.listed(written, statement, is_fragment);
        } else {
            self.discourse.stated(written, statement);
        }
    }

    /// A word or two that look like talk may be the answer: "How was it?" "Great."
    fn bare_answer(&mut self, written: &str) {
        let statement = plain(written);
        let (agrees, rates) = (answers::agrees(&statement), answers::is_value(&statement));
        let question = self.discourse.question_for(&statement);
        if question.as_ref().is_some_and(|question| rates || agrees && answers::asks_yes_or_no(&question.text)) {
            self.discourse.push(written, statement, question);
        } else if answers::yes_or_no(&statement).is_some_and(|(_, rest)| rest.is_empty()) {
            // Without a question that it answers, nobody can tell what "Yes" says.
            self.discourse.push(written, statement, None);
            self.discourse.claims[0].readings.clear();
        }
    }
}

/// "Here is the answer: $5" states "$5", and "Here is the plan." states nothing.
fn without_pointer(statement: &str) -> &str {
    match signposts::pointer_topic(statement).map(|topic| topic.split_once(": ").unwrap_or((topic, ""))) {
        Some((topic, stated)) if signposts::is_signpost(topic) => stated,
        Some((topic, ""))
            if !signposts::asserts(topic) && grammar::clause(topic).is_none() && word_count(topic) <= 12 =>
        {
            ""
        }
        _ => statement,
    }
}

/// Whether fenced text is sentences rather than code.
fn is_prose(text: &str) -> bool {
    text.ends_with(['.', '!']) && !text.contains(['{', '=', ';', '_'])
}
