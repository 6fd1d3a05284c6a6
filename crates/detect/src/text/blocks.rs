//! Finds the paragraphs, lists, tables and code of Markdown or plain text, line by line.
//!
//! CommonMark would read indented prose as code and miss bullets such as "•". Models write both.

use super::{
    has_words, head,
    lexicon::is_function_word,
    markup::{plain, without_ticks},
    pattern, span_of, tail, words,
};
use crate::Pause;
use std::{iter::Peekable, str::Lines};

/// A longer cell is content, not the name of a column.
const MAX_COLUMN_NAME_BYTES: usize = 120;

const MAX_COLUMNS: usize = 2000;

pub struct Block<'a> {
    pub kind: Kind,
    /// A slice of the text, without the marker of a heading or an item.
    pub text: &'a str,
}

pub enum Kind {
    Paragraph,
    Heading {
        level: usize,
    },
    Item {
        indent: usize,
    },
    /// A table's row, and how it reads: "Plan: Pro, Price: $20".
    Row {
        reading: String,
    },
    /// What stands between fences, unless they say that it is prose.
    Code,
}

pub struct Blocks<'a> {
    text: &'a str,
    lines: Peekable<Lines<'a>>,
    /// The columns of the table that is being read.
    columns: Option<Vec<String>>,
    in_prose_fence: bool,
    pause: Pause<'a>,
}

pub fn blocks<'a>(text: &'a str, pause: Pause<'a>) -> Blocks<'a> {
    Blocks {
        text,
        lines: text.trim_start_matches('\u{feff}').lines().peekable(),
        columns: None,
        in_prose_fence: false,
        pause,
    }
}

impl<'a> Iterator for Blocks<'a> {
    type Item = Block<'a>;

    fn next(&mut self) -> Option<Block<'a>> {
        loop {
            (self.pause)();
            let line = self.lines.next()?;
            let block = self.read(line);
            if block.as_ref().is_some_and(|block| has_words(block.text)) {
                return block;
            }
        }
    }
}

impl<'a> Blocks<'a> {
    fn read(&mut self, line: &'a str) -> Option<Block<'a>> {
        let content = unquoted(line);
        if let Some((fence, language)) = fence(content) {
            return self.fenced(fence, language);
        }
        if !content.contains('|') {
            self.columns = None;
        } else if self.columns.is_some() {
            return Some(self.row(content));
        } else if self.lines.next_if(|next| is_table_rule(unquoted(next))).is_some() {
            let is_header =
                cells(content).enumerate().all(|(at, cell)| at < MAX_COLUMNS && cell.len() <= MAX_COLUMN_NAME_BYTES)
                    && self.lines.peek().is_some_and(|next| next.contains('|'));
            self.columns = Some(if is_header { cells(content).map(plain).collect() } else { Vec::new() });
            return (!is_header).then(|| self.row(content));
        }
        if let Some(level) = heading_level(content) {
            return Some(Block { kind: Kind::Heading { level }, text: content[level..].trim_matches([' ', '\t']) });
        }
        if !has_words(content) {
            return None;
        }
        let (kind, first) = match item(content) {
            Some(text) => (Kind::Item { indent: span_of(line, content).start }, text),
            None => (Kind::Paragraph, content),
        };
        let mut last = first;
        while let Some(next) = self.lines.next_if(|next| continues(last, unquoted(next))) {
            (self.pause)();
            last = unquoted(next);
        }
        Some(Block { kind, text: self.between(first, last) })
    }

    fn fenced(&mut self, fence: &str, language: &str) -> Option<Block<'a>> {
        let is_prose = matches!(&*language.to_lowercase(), "text" | "txt" | "plaintext" | "markdown" | "md");
        if is_prose || self.in_prose_fence && language.is_empty() {
            self.in_prose_fence = is_prose;
            return None;
        }
        let first = self.lines.next().filter(|line| !unquoted(line).starts_with(fence))?;
        let inside = self.lines.by_ref().take_while(|line| !unquoted(line).starts_with(fence));
        let last = inside.inspect(|_| (self.pause)()).last().unwrap_or(first);
        Some(Block { kind: Kind::Code, text: self.between(first, last).trim() })
    }

    fn row(&self, line: &'a str) -> Block<'a> {
        let mut names = self.columns.iter().flatten();
        let mut reading = String::new();
        for cell in cells(line) {
            (self.pause)();
            let name = names.next().filter(|name| !name.is_empty());
            let value = without_ticks(cell);
            if !has_words(&value) {
                continue;
            }
            let (separator, name) = (if reading.is_empty() { "" } else { ", " }, name.map(|name| format!("{name}: ")));
            reading.extend([separator, &name.unwrap_or_default(), value.trim()]);
        }
        Block { kind: Kind::Row { reading }, text: line }
    }

    fn between(&self, first: &str, last: &str) -> &'a str {
        &self.text[span_of(self.text, first).start..span_of(self.text, last).end]
    }
}

/// Without indentation and quotation markers. "> 5 kg" is a comparison.
fn unquoted(line: &str) -> &str {
    let inner = line.trim_start_matches(['>', ' ', '\t']);
    if inner.starts_with(char::is_numeric) && item(inner).is_none() { line.trim() } else { inner.trim() }
}

/// The fence and the language named after it. More than one word after it is not a fence's line.
fn fence(line: &str) -> Option<(&str, &str)> {
    let mark = ['`', '~'].into_iter().find(|&mark| line.starts_with(mark))?;
    let (fence, language) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    let language = language.trim();
    (fence.len() >= 3 && language.len() <= 20 && !language.contains([' ', mark])).then_some((fence, language))
}

fn heading_level(line: &str) -> Option<usize> {
    let level = line.len() - line.trim_start_matches('#').len();
    ((1..=6).contains(&level) && line[level..].starts_with([' ', '\t'])).then_some(level)
}

/// The text of a list item or a footnote.
fn item(line: &str) -> Option<&str> {
    let marker = pattern!(r"^(?:[-*+–—]\s+|[•◦▪‣●·]\s*|\(?(?:[0-9]{1,3}[.)]|[a-z]\))\s+|\[\^?[0-9]{1,3}\]:?\s+)");
    marker.find(head(line, 40)).map(|marker| line[marker.end()..].trim_start())
}

fn is_table_rule(line: &str) -> bool {
    line.contains('-') && line.contains('|') && line.chars().all(|c| "|-:+ \t".contains(c))
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    let mut previous = ' ';
    let unescaped_bar = move |c| std::mem::replace(&mut previous, c) != '\\' && c == '|';
    line.strip_prefix('|').unwrap_or(line).split(unescaped_bar).map(str::trim)
}

/// Whether the break between two lines is only where the text was wrapped.
fn continues(line: &str, next: &str) -> bool {
    if !has_words(next)
        || next.starts_with('|')
        || next.contains(" | ")
        || fence(next).is_some()
        || heading_level(next).is_some()
    {
        return false;
    }
    let last_word = words(tail(line, 30)).next_back().unwrap_or("");
    let unfinished =
        line.ends_with(last_word) && is_function_word(last_word) && last_word.starts_with(char::is_lowercase);
    if item(next).is_some() {
        // "… a total of\n40. The next sentence".
        return unfinished
            && next.starts_with(char::is_numeric)
            && !next.starts_with("1.")
            && !matches!(last_word, "and" | "or");
    }
    if unfinished {
        return true;
    }
    let is_labelled = pattern!(r"^[*_]*[^\s:]+(?: [^\s:]+){0,2}:[*_]*(?:\s|$)").is_match(head(next, 80));
    if is_labelled || line.trim_end_matches(['*', '_']).ends_with(':') || line.starts_with("**") && line.ends_with("**")
    {
        return false;
    }
    // Wrapped lines are about as long as each other, and lead to a full stop.
    let is_full =
        line.len() >= 16 && line.len() + 15 >= next.len() && (line.len() >= 50 || next.contains(['.', '!', '?']));
    is_full || line.ends_with([',', '.', '-']) || next.starts_with(char::is_lowercase)
}
