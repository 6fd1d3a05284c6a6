//! Turns texts into the token sequences that a model reads.

use grounded_models::{Error, ErrorKind, Overflow, Result};
use std::{collections::HashSet, path::Path};
use tokenizers::{Model, Tokenizer};

#[derive(Default)]
pub struct Sequence {
    pub ids: Vec<u32>,
    pub types: Vec<u32>,
}

/// A place in the model's frame for a pair, such as `[CLS] premise [SEP] claim [SEP]`.
#[derive(PartialEq)]
enum Slot {
    Control(u32),
    Premise,
    Claim,
}

pub struct Encoder {
    tokenizer: Tokenizer,
    /// Each slot with its token type.
    frame: Vec<(Slot, u32)>,
    control_ids: HashSet<u32>,
    /// Tokens left for the two texts.
    room: usize,
}

impl Encoder {
    pub fn open(path: &Path, max_tokens: usize) -> Result<Self> {
        let mut tokenizer = Tokenizer::from_file(path).map_err(unusable)?;
        tokenizer.with_padding(None).with_truncation(None).map_err(unusable)?;
        tokenizer.set_encode_special_tokens(true);

        let probe = tokenizer.encode(("a", "a"), true).map_err(unusable)?;
        let mut frame = Vec::new();
        for ((text, &id), &token_type) in probe.get_sequence_ids().iter().zip(probe.get_ids()).zip(probe.get_type_ids())
        {
            let slot = match text {
                None => Slot::Control(id),
                Some(0) => Slot::Premise,
                Some(_) => Slot::Claim,
            };
            if text.is_none() || frame.last().is_none_or(|(last, _)| *last != slot) {
                frame.push((slot, token_type));
            }
        }
        let room = (max_tokens + 2).checked_sub(frame.len()).filter(|&room| room >= 8);
        let room = room.ok_or_else(|| unusable(format!("the model reads only {max_tokens} tokens")))?;
        let control_ids = (tokenizer.get_added_tokens_decoder().into_iter())
            .filter(|(_, token)| token.special && !token.content.to_lowercase().contains("unk"))
            .map(|(id, _)| id)
            .collect();
        Ok(Self { tokenizer, frame, control_ids, room })
    }

    /// For each part of the claim, its sequence with each window of the premise.
    /// A pair that fits gives one part with one window.
    pub fn encode(&self, premise: &str, claim: &str, overflow: Overflow) -> Result<Vec<Vec<Sequence>>> {
        let (premise, claim) = (self.tokens(premise)?, self.tokens(claim)?);
        let claim_room = (self.room / 2).max(self.room.saturating_sub(premise.len()));
        if overflow == Overflow::Cut || premise.len() + claim.len() <= self.room {
            let claim = &claim[..claim.len().min(claim_room)];
            let premise = &premise[..premise.len().min(self.room - claim.len())];
            return Ok(vec![vec![self.framed(premise, claim)]]);
        }
        let parts = windows(&claim, claim_room)
            .map(|part| windows(&premise, self.room - part.len()).map(|window| self.framed(window, part)).collect());
        Ok(parts.collect())
    }

    /// One text alone: the frame up to the token that closes the first text.
    pub fn encode_one(&self, text: &str, max_tokens: usize) -> Result<Sequence> {
        let mut tokens = self.tokens(text)?;
        tokens.truncate(max_tokens.min(self.room));
        let mut sequence = self.framed(&tokens, &[]);
        let opening = self.frame.iter().take_while(|(slot, _)| *slot != Slot::Premise).count();
        sequence.ids.truncate(opening + tokens.len() + 1);
        sequence.types.truncate(sequence.ids.len());
        Ok(sequence)
    }

    fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let encoding = self.tokenizer.encode_fast(text, false).map_err(unusable)?;
        let mut ids = Vec::with_capacity(encoding.len());
        for &id in encoding.get_ids() {
            if !self.control_ids.contains(&id) {
                ids.push(id);
                continue;
            }
            // SentencePiece vocabularies list "[SEP]" as a piece too. From a user it is five characters.
            for character in self.tokenizer.id_to_token(id).unwrap_or_default().chars() {
                let pieces = self.tokenizer.get_model().tokenize(&character.to_string()).map_err(unusable)?;
                ids.extend(pieces.iter().map(|piece| piece.id));
            }
        }
        Ok(ids)
    }

    fn framed(&self, premise: &[u32], claim: &[u32]) -> Sequence {
        let mut sequence = Sequence::default();
        for (slot, token_type) in &self.frame {
            sequence.ids.extend(match slot {
                Slot::Control(id) => std::slice::from_ref(id),
                Slot::Premise => premise,
                Slot::Claim => claim,
            });
            sequence.types.resize(sequence.ids.len(), *token_type);
        }
        sequence
    }
}

/// Covers the tokens with windows that overlap by at least a quarter.
fn windows(tokens: &[u32], size: usize) -> impl Iterator<Item = &[u32]> {
    let last = tokens.len().saturating_sub(size);
    let starts = (0..last).step_by(size - size / 4).chain([last]);
    starts.map(move |start| &tokens[start..tokens.len().min(start + size)])
}

fn unusable(cause: impl std::fmt::Display) -> Error {
    ErrorKind::ModelCorrupt.error(format!("could not use tokenizer.json: {cause}"))
}
