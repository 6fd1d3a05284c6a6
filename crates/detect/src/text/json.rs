//! Reads a JSON document as labelled values: "outdoor seating" is "no".

use super::{head, span_of, tail};
use crate::Pause;
use grounded_models::{ErrorKind, Result};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;
use std::fmt;

const MAX_DEPTH: usize = 64;
const MAX_LABEL_BYTES: usize = 100;
const MAX_LISTED_VALUES: usize = 20;

pub struct Field<'a> {
    /// The keys that lead to the value, as words.
    pub label: &'a str,
    pub value: &'a str,
    /// The slice of the document that says so, with its key.
    pub written: &'a str,
    /// The value as a slice of the document, if it is a string without escapes.
    pub verbatim: Option<&'a str>,
    /// The objects around the value, outermost first. Each has a number of its own.
    pub records: &'a [usize],
    /// Whether this is the field that tells its object from others. It comes first.
    pub names_record: bool,
    /// Whether its object is one of an array's, and so may look like the objects beside it.
    pub in_array: bool,
}

pub type Visit<'a> = &'a mut dyn FnMut(Field) -> Result<()>;

/// Visits the fields if the text is a JSON object, array or string, and says whether it is.
/// Nulls are left out: they mean "unknown", and a model would read them as "no".
pub fn read(text: &str, pause: Pause, visit: Visit) -> Result<bool> {
    let document = text.trim_start_matches('\u{feff}').trim();
    if !document.starts_with(['{', '[', '"']) || serde_json::from_str::<&RawValue>(document).is_err() {
        return Ok(false);
    }
    let mut reader = Reader { text, pause, visit, records: Vec::new(), records_seen: 0, in_array: false };
    reader.value("", document, document, false, 0).map(|()| true)
}

struct Reader<'a> {
    text: &'a str,
    pause: Pause<'a>,
    visit: Visit<'a>,
    records: Vec<usize>,
    records_seen: usize,
    in_array: bool,
}

impl<'a> Reader<'a> {
    /// `start` is the value's key, or the value again.
    fn value(&mut self, label: &str, start: &'a str, raw: &'a str, names_record: bool, depth: usize) -> Result<()> {
        (self.pause)();
        if depth > MAX_DEPTH {
            return Err(ErrorKind::TooLarge.error(format!("JSON is nested more than {MAX_DEPTH} levels deep")));
        }
        match (raw.as_bytes()[0], scalar(raw)) {
            (b'{', _) => {
                let outer = std::mem::replace(&mut self.in_array, depth > 0 && start.as_ptr() == raw.as_ptr());
                self.object(label, raw, depth).map(|()| self.in_array = outer)
            }
            (b'[', _) => self.array(label, raw, depth),
            (_, Some(value)) => {
                let verbatim =
                    raw.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).filter(|&inner| inner == value);
                self.emit(label, &value, (start, raw), verbatim, names_record)
            }
            (_, None) => Ok(()),
        }
    }

    fn object(&mut self, label: &str, raw: &'a str, depth: usize) -> Result<()> {
        let Members(mut members) = serde_json::from_str(raw).unwrap_or_default();
        let naming =
            members.iter().enumerate().filter_map(|(at, &(key, value))| Some((naming_rank(key, value)?, at))).min();
        if let Some((_, at)) = naming {
            members[..=at].rotate_right(1);
        }
        self.records_seen += 1;
        self.records.push(self.records_seen);
        for (at, (key, value)) in members.into_iter().enumerate() {
            let name = key_words(&scalar(key).unwrap_or_default());
            if name.len() > MAX_LABEL_BYTES {
                self.emit(label, &name, (key, key), None, false)?;
            }
            let path = format!("{} {}", tail(label, MAX_LABEL_BYTES), head(&name, MAX_LABEL_BYTES));
            self.value(path.trim(), key, value, at == 0 && naming.is_some(), depth + 1)?;
        }
        self.records.pop();
        Ok(())
    }

    fn array(&mut self, label: &str, raw: &'a str, depth: usize) -> Result<()> {
        let elements: Vec<&RawValue> = serde_json::from_str(raw).unwrap_or_default();
        for group in elements.chunks(MAX_LISTED_VALUES) {
            (self.pause)();
            let short = |element: &&RawValue| Some(element.get()).filter(|raw| raw.len() <= 40).and_then(scalar);
            match group.iter().map(short).collect::<Option<Vec<_>>>() {
                Some(values) => {
                    self.emit(label, &values.join(", "), (group[0].get(), group[group.len() - 1].get()), None, false)?
                }
                None => group
                    .iter()
                    .try_for_each(|element| self.value(label, element.get(), element.get(), false, depth + 1))?,
            }
        }
        Ok(())
    }

    fn emit(
        &mut self,
        label: &str,
        value: &str,
        (first, last): (&str, &str),
        verbatim: Option<&str>,
        names_record: bool,
    ) -> Result<()> {
        let written = &self.text[span_of(self.text, first).start..span_of(self.text, last).end];
        (self.visit)(Field {
            label,
            value,
            written,
            verbatim,
            records: &self.records,
            names_record,
            in_array: self.in_array,
        })
    }
}

fn scalar(raw: &str) -> Option<String> {
    match raw.as_bytes()[0] {
        b'{' | b'[' | b'n' => None,
        b't' => Some("yes".into()),
        b'f' => Some("no".into()),
        // Half a surrogate pair does not decode; the rest of the string still counts.
        b'"' => Some(serde_json::from_str(raw).unwrap_or_else(|_| raw.trim_matches('"').to_owned())),
        _ => Some(raw.into()),
    }
}

/// How well a member names its object; lower is better.
fn naming_rank(key: &str, value: &str) -> Option<u8> {
    if value.len() > 80 || key.len() > 40 || value.starts_with(['{', '[', 'n', 't', 'f']) {
        return None;
    }
    let key = key_words(key.trim_matches('"')).to_lowercase();
    match key.rsplit(' ').next()? {
        "name" | "title" => Some(u8::from(key.contains(' '))),
        "id" => Some(3),
        _ => value.starts_with('"').then_some(2),
    }
}

/// "outdoor_seating" and "outdoorSeating" are two words.
fn key_words(key: &str) -> String {
    let mut words = String::new();
    for character in key.chars() {
        if character.is_uppercase() && words.ends_with(char::is_lowercase) {
            words.push(' ');
        }
        words.push(if character == '_' { ' ' } else { character });
    }
    words
}

/// An object's keys and values as slices of the document, in order and with repeated keys kept.
#[derive(Default)]
struct Members<'a>(Vec<(&'a str, &'a str)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            self.0.push((key.get(), value.get()));
        }
        Ok(self)
    }
}
