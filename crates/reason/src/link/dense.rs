//! Links by meaning what spelling could not, such as "USA" to "United States".

use super::{Match, Mention};
use crate::{Models, question::Question, vocabulary::Vocabulary};
use grounded_graph::names;
use grounded_models::Result;
use itertools::Itertools;

const MIN_SIMILARITY: f32 = 0.72;
const MAX_TRIED: usize = 3;

pub fn paraphrases(
    question: &Question,
    vocabulary: &Vocabulary,
    linked: &[Mention],
    models: &mut dyn Models,
) -> Result<Vec<Mention>> {
    let is_open = |&at: &usize| {
        question.is_content(at)
            && !vocabulary.has_word(question.word(at))
            && !linked.iter().any(|mention| mention.span.contains(&at) && mention.how < Match::Part)
    };
    // Two personal names are near each other too, so a word of a longer proper name is not tried.
    let is_in_name = |at: usize| {
        [at.wrapping_sub(1), at + 1].iter().any(|&next| next < question.words.len() && question.is_proper(next))
    };
    let words = (0..question.words.len()).filter(is_open).filter(|&at| !is_in_name(at));
    let mut found = Vec::new();
    for at in words.sorted_by_key(|&at| !question.is_proper(at)).take(MAX_TRIED) {
        let (span, mut near) = (at..at + 1, models.nearest(question.word(at), 5)?);
        near.retain(|&entity| !vocabulary.is_schema(entity));
        if near.is_empty() {
            continue;
        }
        let labels = near.iter().map(|&entity| names::words(&vocabulary.labels.label(entity)).join(" "));
        let vectors = models.embed(&[question.word(at).to_owned()].into_iter().chain(labels).collect_vec())?;
        let similarities = vectors[1..].iter().map(|label| crate::search::cosine(label, &vectors[0]));
        let best = near.iter().zip(similarities).max_by(|one, other| one.1.total_cmp(&other.1));
        if let Some((&entity, MIN_SIMILARITY..)) = best {
            found.push(Mention { span, nodes: vec![entity], how: Match::Paraphrase, strength: 0.4 });
        }
    }
    Ok(found)
}
