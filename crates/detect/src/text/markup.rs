//! Removes what is not content from a line of Markdown or HTML.

use super::{
    lexicon::{is_function_word, is_singular_verb},
    pattern, tail,
};
use regex::Captures;

const TICKS: [char; 3] = ['✓', '✔', '✅'];
const CROSSES: [char; 3] = ['✗', '✘', '❌'];

/// The text on one line, without emphasis, link targets, tags and citation marks.
pub fn plain(text: &str) -> String {
    let mut text = without_ticks(text);
    if text.contains(['[', '(', '【']) {
        text = without_citations(&text);
        text = pattern!(r"!?\[([^\[\]]*)\]\((?:https?:|mailto:|[./#])[^()\s]*\)").replace_all(&text, "$1").into();
    }
    if text.contains(['*', '_', '`', '\\']) {
        // Two passes, for emphasis inside emphasis. A mark between two digits or letters is not emphasis.
        for _ in 0..2 {
            text = pattern!(r"(^|[^0-9A-Za-z*_])[*_]{1,3}([^\s*_])").replace_all(&text, "$1$2").into();
            text = pattern!(r"([^\s*_])[*_]{1,3}($|[^0-9A-Za-z*_])").replace_all(&text, "$1$2").into();
        }
        text = pattern!(r"`+|\\([$%&#|.!()\[\]-])").replace_all(&text, "$1").into();
    }
    if text.contains(['<', '&']) {
        text = pattern!(r"(?i)</?(?:a|b|i|u|em|strong|span|code|mark)(?:\s+[a-z-]+=[^<>]*)?>")
            .replace_all(&text, "")
            .into();
        let structure = pattern!(
            r"(?i)</?(?:p|br|div|ul|ol|li|h[1-6]|table|thead|tbody|tr|td|th)(?:\s+[a-z-]+=[^<>]*)?\s*/?>|&nbsp;"
        );
        text = structure.replace_all(&text, " ").replace("&amp;", "&");
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Spells out the marks of a checklist.
pub fn without_ticks(text: &str) -> String {
    if text.is_ascii() {
        text.into()
    } else {
        text.replace(TICKS, " yes ").replace(CROSSES, " no ").replace('\u{fe0f}', "")
    }
}

/// Without the emoji that decorate its start. A cross means something, so it stays.
pub fn undecorated(text: &str) -> &str {
    let is_emoji = |c: char| matches!(c, '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}' | '\u{fe0f}' | '\u{200d}');
    text.trim_start_matches(|c: char| c.is_whitespace() || is_emoji(c) && !CROSSES.contains(&c))
}

fn without_citations(text: &str) -> String {
    let citation = pattern!(
        r"(?xi) \s* (?:
            (?<bare> \[ [0-9]{1,3} (?: \s* [,;–-] \s* [0-9]{1,3} )* \] ) (?: \( https?: [^()\s]* \) )?
          | \[ \^ [a-z0-9_-]{1,20} \]
          | 【 [0-9:]{1,8} (?: † [^【】]{0,80} )? 】
          | [(\[] (?: (?: see | from | as \s (?:mentioned|stated) \s in ) \s )?
            (?: (?: passages? | sources? | doc(?:ument)?s? | refs?\.? | chunks? | context | steps? | and )
                [\s:\#_]* [0-9]{1,3} (?: \s* [,&–-] \s* [0-9]{1,3} )* [\s,;]* )+ [)\]]
        )"
    );
    let replace = |found: &Captures| {
        let before = tail(&text[..found.get_match().start()], 24).rsplit(' ').next().unwrap_or("");
        // In "has [90] beds" the brackets hold a value.
        let is_value = found.name("bare").is_some() && (is_function_word(before) || is_singular_verb(before));
        if is_value { found[0].to_owned() } else { String::new() }
    };
    citation.replace_all(text, replace).into()
}
