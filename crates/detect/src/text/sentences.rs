//! Cuts running text into sentences.

use super::{
    head, is_capitalised,
    lexicon::{WordSet, is_function_word},
    pattern, tail, words,
};

/// Abbreviations that something always follows.
static LEADING: WordSet = WordSet::new(
    "mr mrs ms mx dr prof rev hon gov sen rep pres gen lt col sgt capt cpl maj adm messrs mme mt ft vs v e.g i.e cf \
     viz approx incl excl esp",
);

/// Abbreviations that are also words, and are abbreviations before a number.
static NUMBERING: WordSet = WordSet::new(
    "no nos nr fig figs vol p pp art sec ch chap para ref tel ext est c ca max min apt ste rm rs eq op jan feb mar \
     apr jun jul aug sep sept oct nov dec mon tue tues wed thu thur thurs fri sat sun",
);

/// Abbreviations that may end a sentence or not.
static TRAILING: WordSet = WordSet::new(
    "inc ltd co corp llc plc bros jr sr etc al st ave blvd rd dept univ assn govt oz lb lbs hr hrs yr yrs sq tbsp tsp \
     jan feb apr aug sep sept oct nov dec mon tue tues thu thur thurs fri calif fla",
);

/// The sentences, as slices of `text`. A line break counts as a space.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    // A stop, what closes with it (quotes, emphasis, citation marks), and the space after.
    let stops = pattern!(
        r#"[。！？]+[」』”]*\s*|[.!?…]+["'”’)\]*_`]*(?: ?\[\^?[0-9][0-9, –-]{0,20}\])*\s+|[a-z]{2}\.[A-Z][a-z]+ "#
    );
    let mut rest = text.trim();
    let mut searched = 0;
    std::iter::from_fn(move || {
        let end = loop {
            let Some(stop) = stops.find_at(rest, searched) else { break rest.len() };
            // The last alternative is a stop whose space was lost: "at ten.The".
            let unspaced = stop.as_str().starts_with(|c: char| c.is_ascii_lowercase());
            let (start, end) = if unspaced { (stop.start() + 2, stop.start() + 3) } else { (stop.start(), stop.end()) };
            if ends_sentence(&rest[..start], &rest[start..end], &rest[end..]) {
                break end;
            }
            searched = end;
        };
        let (sentence, later) = rest.split_at(end);
        (rest, searched) = (later, 0);
        Some(sentence.trim_end()).filter(|sentence| !sentence.is_empty())
    })
}

fn ends_sentence(before: &str, stop: &str, after: &str) -> bool {
    // No real sentence is this long, and the bound keeps each step of the iterator short.
    if before.len() > 20_000 || stop.starts_with(['。', '！', '？']) {
        return true;
    }
    let last = tail(before, 30).rsplit(|c: char| !c.is_alphanumeric() && !".'’".contains(c)).next().unwrap_or("");
    let tags = pattern!(r"^(?:</?[a-z]+>)*").find(head(after, 40)).map_or(0, |tags| tags.end());
    let next = words(head(&after[tags..], 40)).next().unwrap_or("");
    let full_stop = stop.starts_with('.') && !stop.starts_with("..");
    // Some corpora are all lower case. Elsewhere, a lower-case word goes on with the sentence.
    if next.starts_with(char::is_lowercase) && is_capitalised(before) && (!full_stop || last.len() <= 4) {
        return false;
    }
    if !full_stop {
        return true;
    }
    if LEADING.has(last) || NUMBERING.has(last) && next.starts_with(char::is_numeric) {
        return false;
    }
    let initials = !last.is_empty()
        && last.split('.').all(|part| part.len() == 1 || part == "Ph")
        && last.starts_with(char::is_alphabetic);
    // "It weighs 900 g. Pegs are included."
    if pattern!(r"[0-9] [a-z]$").is_match(tail(before, 3)) {
        return is_capitalised(next);
    }
    if initials || TRAILING.has(last) {
        return is_capitalised(next) && is_function_word(next) && !after.starts_with(&format!("{next}."));
    }
    true
}
