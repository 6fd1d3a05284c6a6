//! Has a generator cut each claim into atomic ones. A cut is taken only if it loses nothing, so that a weak model
//! cannot hide a part of the response.

use super::{Claim, Reading};
use crate::text::{
    lexicon::{NEGATIONS, WordSet},
    span_of,
};
use grounded_models::{
    Result,
    generation::{self, Generate, Prompt},
};
use std::{collections::HashSet, ops::RangeInclusive};

const WORDS_OF_A_CUT_CLAIM: RangeInclusive<usize> = 6..=60;
const MAX_ATOMS: usize = 6;
const MIN_ATOM_WORDS: usize = 3;

const INSTRUCTIONS: &str = "Split the sentence into its separate facts, one on each line. Use only the sentence's own words, \
    in their order. Repeat the subject in each fact, and leave nothing out.";
const EXAMPLES: [(&str, &str); 3] = [
    (
        "The old mill was built in 1840 and employs twelve people",
        "The old mill was built in 1840\nThe old mill employs twelve people",
    ),
    ("Shares fell sharply on Monday after the report", "Shares fell sharply on Monday after the report"),
    (
        "Mara Lind, who trained as a vet, runs a farm and writes novels",
        "Mara Lind trained as a vet\nMara Lind runs a farm\nMara Lind writes novels",
    ),
];

/// No atom needs to have these.
static JOINTS: WordSet = WordSet::new("and but who which");
/// What stands under one of these is not stated by itself.
static QUALIFIERS: WordSet = WordSet::new("if unless or either whether between only");

pub fn split(claims: Vec<Claim>, response: &str, generator: &mut dyn Generate) -> Result<Vec<Claim>> {
    let (mut atoms, mut firsts) = (Vec::new(), Vec::new());
    for mut claim in claims {
        firsts.push(atoms.len());
        if let Some((other, _)) = &mut claim.alone {
            *other = firsts[*other];
        }
        atoms.extend(atoms_of(&claim, response, generator)?.unwrap_or_else(|| vec![claim]));
    }
    Ok(atoms)
}

fn atoms_of(claim: &Claim, response: &str, generator: &mut dyn Generate) -> Result<Option<Vec<Claim>>> {
    let written = &response[claim.span.clone()];
    let spaced: Vec<&str> = written.split_whitespace().collect();
    let words: Vec<&str> = spaced.iter().map(|word| word.trim_end_matches([',', ';', '.'])).collect();
    let is_cut = claim.english
        && WORDS_OF_A_CUT_CLAIM.contains(&words.len())
        && !words.iter().any(|word| word.is_empty() || NEGATIONS.has(word) || QUALIFIERS.has(word));
    // A table's row, a field and marked-up text are not read as they are written.
    let reading = claim.readings.iter().find(|reading| reading.statement.split_whitespace().eq(spaced.iter().copied()));
    let Some(Reading { context, .. }) = reading.filter(|_| is_cut && written.len() < 1000) else { return Ok(None) };

    let prompt = Prompt::new(INSTRUCTIONS, &EXAMPLES, written.trim_end_matches('.').into());
    let reply = generator.write(&prompt, Some(&generation::copies_of(&words, MAX_ATOMS)), 6 * words.len())?;
    let atoms: Option<Vec<Vec<usize>>> = reply.text.lines().map(|line| places(line, &words)).collect();
    let Some(atoms) = atoms.filter(|atoms| reply.is_complete && loses_nothing(atoms, &spaced)) else { return Ok(None) };
    // An atom that ends in a later "and" would leave the next one no place to stand.
    if !atoms.is_sorted_by(|one, other| one.last() < other.last()) {
        return Ok(None);
    }

    // An atom stands where it adds to those before it.
    let mut from = 0;
    let claim_of = |atom: &Vec<usize>| {
        let (first, last) = ((from..).find(|&at| atom.contains(&at) || !JOINTS.has(words[at]))?, *atom.last()?);
        from = last + 1;
        let span = span_of(response, spaced[first]).start..span_of(response, spaced[last]).end;
        let text = |&at: &usize| if atom.contains(&(at + 1)) { spaced[at] } else { words[at] };
        let statement = atom.iter().map(text).collect::<Vec<_>>().join(" ") + ".";
        let alone = (claim.alone.as_ref())
            .map(|&(other, _)| (other, Reading { context: String::new(), statement: statement.clone() }));
        Some(Claim { span, readings: vec![Reading { context: context.clone(), statement }], alone, english: true })
    };
    Ok(atoms.iter().map(claim_of).collect())
}

/// Where a line's words are among the sentence's, with as few gaps as can be.
fn places(line: &str, words: &[&str]) -> Option<Vec<usize>> {
    let ending_before = |mut end: usize| {
        let backwards = line.rsplit(' ').map(|word| {
            end = words[..end].iter().rposition(|own| *own == word)?;
            Some(end)
        });
        Some(backwards.collect::<Option<Vec<_>>>()?.into_iter().rev().collect::<Vec<_>>())
    };
    let gaps = |places: &Vec<usize>| places.windows(2).filter(|pair| pair[1] > pair[0] + 1).count();
    (1..=words.len()).filter_map(ending_before).min_by_key(gaps)
}

/// Each word is in some atom, and next to its neighbour unless a comma or an "and" parts them. Each later atom takes
/// its subject from what came before.
fn loses_nothing(atoms: &[Vec<usize>], words: &[&str]) -> bool {
    let needed = |places: &[usize]| places.iter().copied().filter(|&at| !JOINTS.has(words[at])).collect::<Vec<_>>();
    let (all, atoms) =
        (needed(&Vec::from_iter(0..words.len())), atoms.iter().map(|atom| needed(atom)).collect::<Vec<_>>());
    let neighbours: HashSet<&[usize]> = atoms.iter().flat_map(|atom| atom.windows(2)).collect();
    let is_parted = |pair: &[usize]| match words[pair[0] + 1..pair[1]] {
        [] => words[pair[0]].ends_with([',', ';']),
        [joint] => ["and", "but"].contains(&joint),
        _ => false,
    };
    atoms.len() > 1
        && atoms.iter().all(|atom| atom.len() >= MIN_ATOM_WORDS)
        && atoms.windows(2).all(|pair| pair[1].first() <= pair[0].last() && pair[0].last() < pair[1].last())
        && all.iter().all(|at| atoms.iter().any(|atom| atom.contains(at)))
        && all.windows(2).all(|pair| neighbours.contains(pair) || is_parted(pair))
}

#[cfg(test)]
mod tests {
    use super::*;
    use grounded_models::generation::Written;

    struct Scripted(&'static str);

    impl Generate for Scripted {
        fn write(&mut self, _: &Prompt, _: Option<&str>, _: usize) -> Result<Written> {
            Ok(Written {
                text: self.0.into(),
                is_complete: true,
                prompt_tokens: 0,
                reused_tokens: 0,
                written_tokens: 0,
            })
        }

        fn score(&mut self, _: &Prompt, _: &[String]) -> Result<Vec<f32>> {
            unreachable!("claims are written, not chosen")
        }
    }

    fn cut(response: &str, reply: &'static str) -> Vec<String> {
        let claims = split(crate::claims(response, None, &|| {}).unwrap(), response, &mut Scripted(reply)).unwrap();
        claims
            .iter()
            .map(|claim| format!("{} = {}", &response[claim.span.clone()], claim.readings[0].statement))
            .collect()
    }

    #[test]
    fn an_atom_stands_where_it_adds_something() {
        assert_eq!(
            cut("Zoë Holt, who lives in Leeds, paints in oils.", "Zoë Holt lives in Leeds\nZoë Holt paints in oils"),
            ["Zoë Holt, who lives in Leeds, = Zoë Holt lives in Leeds.", "paints in oils. = Zoë Holt paints in oils."]
        );
    }

    #[test]
    fn a_cut_that_loses_a_word_or_a_link_is_not_taken() {
        for (response, reply) in [
            ("The shop sells tea and 40 cakes.", "The shop sells tea\nThe shop sells cakes"),
            ("Ada Holt hired Bob who runs the lab.", "Ada Holt hired Bob\nAda Holt runs the lab"),
            ("The firm paid Ada Holt for the damage.", "The firm paid Ada Holt\nThe firm paid for the damage"),
            ("In the year 2004, Ada Holt won.", "In the year 2004\nAda Holt won"),
            ("The shop does not sell tea and cake.", "The shop does not sell tea\nThe shop does sell cake"),
            ("The shop sells tea and fresh cake.", "The shop sells tea\nThe moon is made of cheese"),
            ("The shop sells tea and fresh cake.", ""),
            (
                "Mara Lind runs farms, writes novels and paints.",
                "Mara Lind runs farms and\nMara Lind writes novels\nMara Lind paints",
            ),
        ] {
            assert_eq!(cut(response, reply), [format!("{response} = {response}")]);
        }
    }
}
