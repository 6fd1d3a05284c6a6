//! Gives each claim the earlier text that it needs: headings, lead-ins, antecedents, the question.

use super::{Claim, Reading, grammar, language::is_english, pronouns, signposts};
use crate::text::{lexicon::NEGATIONS, markup::plain, span_of, tail, word_count, words};

pub const MAX_CONTEXT_BYTES: usize = 400;
/// A lead-in of up to this many words is read with every item; a longer one only with fragments.
const SHORT_LEAD_IN_WORDS: usize = 8;
const MAX_SCOPES_READ: usize = 3;

/// Earlier text that a claim is read with.
#[derive(Clone)]
pub struct Context {
    pub text: String,
    /// The claim that checks this text by itself.
    pub claim: Option<usize>,
}

/// What opens a scope. A scope ends at the next block that is not deeper.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Heading(usize),
    LeadIn,
    Item(usize),
}

struct Scope {
    depth: Depth,
    context: Context,
    /// Whether whole sentences are read with it too, and not only fragments.
    binds_sentences: bool,
    /// It only names a topic, so its own claim gives way to the first claim under it.
    provisional: bool,
}

/// The claims so far, and what the next one may refer to. Each `written` is a slice of the response.
pub struct Discourse<'a> {
    pub claims: Vec<Claim>,
    pub question: Option<String>,
    response: &'a str,
    scopes: Vec<Scope>,
    antecedent: Option<Context>,
    /// An earlier antecedent, for a "he" or "she" that follows a sentence about something else.
    last_named: Option<Context>,
    /// Whether a claim too short to tell is taken for English.
    english: bool,
}

impl<'a> Discourse<'a> {
    pub fn new(response: &'a str, question: Option<String>) -> Self {
        Self {
            claims: Vec::new(),
            antecedent: question.clone().map(|text| Context { text, claim: None }),
            question,
            response,
            scopes: Vec::new(),
            last_named: None,
            english: is_english(response) != Some(false),
        }
    }

    pub fn in_scope(&self) -> bool {
        !self.scopes.is_empty()
    }

    pub fn is_first_in_scope(&self) -> bool {
        self.scopes.last().map_or(self.claims.is_empty(), |scope| scope.provisional)
    }

    pub fn close_scopes(&mut self, depth: Depth) {
        self.scopes.retain(|scope| scope.depth < depth);
    }

    /// Opens the scope of a heading or a lead-in. One that `only_points` ("Here are …") states no topic.
    pub fn open(&mut self, written: &str, topic: &str, depth: Depth, only_points: bool) {
        let (is_heading, is_short) = (matches!(depth, Depth::Heading(_)), word_count(topic) <= SHORT_LEAD_IN_WORDS);
        let is_sentence = || !grammar::is_fragment(topic) || grammar::clause(topic).is_some();
        let states = signposts::asserts(topic) || if is_heading { is_sentence() } else { !only_points && !is_short };
        let (mut text, mut claim) = (topic, None);
        if states || !only_points {
            let is_nested = !is_heading && grammar::is_fragment(topic) && pronouns::dangling(topic).is_none();
            match self.scope_for(true).filter(|_| is_nested) {
                Some(outer) => self.push(written, topic.into(), Some(outer)),
                None => self.stated(written, topic.into()),
            }
            // "It contains:" is about what "it" is.
            let own = self.claims.len() - 1;
            (text, claim) = (&self.claims[own].readings[0].statement, Some(own));
        }
        let context = Context { text: format!("{}:", tail(text, MAX_CONTEXT_BYTES)), claim };
        if is_heading {
            self.antecedent = Some(context.clone());
        }
        let binds_sentences = !only_points && is_short || words(topic).any(|word| NEGATIONS.has(word));
        self.scopes.push(Scope { depth, context, binds_sentences, provisional: !states && claim.is_some() });
    }

    /// "- Pro plan" is what the items below it are about.
    pub fn open_item(&mut self, written: &str, depth: Depth) {
        let is_one_claim = self.claims.last().is_some_and(|claim| claim.span == span_of(self.response, written));
        if !is_one_claim
            || written.len() > MAX_CONTEXT_BYTES
            || self.scopes.last().is_some_and(|scope| scope.depth == depth)
        {
            return;
        }
        let topic = plain(written);
        if grammar::is_fragment(&topic) {
            let context =
                Context { text: format!("{}:", topic.trim_end_matches('.')), claim: Some(self.claims.len() - 1) };
            self.scopes.push(Scope { depth, context, binds_sentences: true, provisional: !signposts::asserts(&topic) });
        }
    }

    /// An item, a row or a bare answer, read with what it stands under.
    pub fn listed(&mut self, written: &str, statement: String, is_fragment: bool) {
        self.settle_scopes();
        let context = self.scope_for(is_fragment).or_else(|| self.question_for(&statement));
        let names_something = !is_fragment || grammar::clause(&statement).is_some() || statement.contains(": ");
        if names_something || self.antecedent.is_none() {
            self.set_antecedent(&statement);
        }
        self.push(written, statement, context);
    }

    pub fn code(&mut self, written: &str) {
        self.listed(written, written.split_whitespace().collect::<Vec<_>>().join(" "), true);
        if let Some(claim) = self.claims.last_mut() {
            // Keywords and identifiers are in no language.
            claim.english = true;
        }
    }

    /// A sentence, read with its antecedent if it has one.
    pub fn stated(&mut self, written: &str, statement: String) {
        // It is not read with a lead-in, so a lead-in stays a claim.
        if self.scopes.iter().all(|scope| !scope.provisional || matches!(scope.depth, Depth::Heading(_))) {
            self.settle_scopes();
        }
        self.scopes.iter_mut().for_each(|scope| scope.provisional = false);
        let (Some(pronoun), Some(mut antecedent)) = (pronouns::dangling(&statement), self.antecedent.clone()) else {
            self.set_antecedent(&statement);
            return self.push(written, statement, None);
        };
        let earlier = self
            .last_named
            .as_ref()
            .filter(|_| pronouns::is_personal(pronoun) && !pronouns::has_name(&antecedent.text));
        let resolved = match earlier {
            Some(earlier) => {
                antecedent.text = format!("{} {}", earlier.text, antecedent.text);
                None
            }
            None => pronouns::resolve(&statement, pronoun, &antecedent.text),
        };
        self.push(written, statement, Some(antecedent));
        if let (Some(statement), Some(claim)) = (resolved, self.claims.last_mut()) {
            claim.alone = None;
            claim.readings.insert(0, Reading { context: String::new(), statement });
        }
    }

    pub fn question_for(&self, statement: &str) -> Option<Context> {
        let text = self.question.clone().filter(|_| grammar::is_fragment(statement))?;
        Some(Context { text, claim: None })
    }

    pub fn push(&mut self, written: &str, statement: String, context: Option<Context>) {
        // "chili con carne" under "We serve:" is English.
        let is_english_with = |context: &Context| is_english(&format!("{} {statement}", context.text)) == Some(true);
        let english = word_count(&statement) <= 4 && context.as_ref().is_some_and(is_english_with)
            || is_english(&statement).unwrap_or(self.english);
        let Context { text, claim } = context.unwrap_or(Context { text: String::new(), claim: None });
        let alone = claim.map(|claim| (claim, Reading { context: String::new(), statement: statement.clone() }));
        let readings = vec![Reading { context: text, statement }];
        self.claims.push(Claim { span: span_of(self.response, written), readings, alone, english });
    }

    /// For the claim that is about to be pushed.
    fn set_antecedent(&mut self, statement: &str) {
        let stop = if statement.ends_with(char::is_alphanumeric) { "." } else { "" };
        let text = format!("{}{stop}", tail(statement, MAX_CONTEXT_BYTES));
        let previous = self.antecedent.replace(Context { text, claim: Some(self.claims.len()) });
        if let Some(previous) =
            previous.filter(|previous| self.last_named.is_none() || pronouns::has_name(&previous.text))
        {
            self.last_named = Some(previous).filter(|previous| previous.claim.is_some());
        }
    }

    /// Takes back the claims of headings and lead-ins that turn out to introduce something.
    fn settle_scopes(&mut self) {
        for scope in self.scopes.iter_mut().rev() {
            if std::mem::take(&mut scope.provisional) && scope.context.claim == self.claims.len().checked_sub(1) {
                self.claims.pop();
                scope.context.claim = None;
            }
        }
        if let Some(antecedent) = &mut self.antecedent {
            antecedent.claim = antecedent.claim.filter(|&claim| claim < self.claims.len());
        }
    }

    fn scope_for(&self, is_fragment: bool) -> Option<Context> {
        let binding: Vec<&Scope> = self.scopes.iter().filter(|scope| scope.binds_sentences || is_fragment).collect();
        let nearest = &binding[binding.len().saturating_sub(MAX_SCOPES_READ)..];
        let text = nearest.iter().map(|scope| &*scope.context.text).collect::<Vec<_>>().join(" ");
        Some(Context { text: tail(&text, MAX_CONTEXT_BYTES).into(), claim: nearest.last()?.context.claim })
    }
}
