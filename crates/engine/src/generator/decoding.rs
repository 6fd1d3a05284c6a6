//! Feeds tokens to a model, on top of what its cache holds.

use super::failed;
use grounded_models::Result;
use llama_cpp_2::{
    context::{LlamaContext, params::LlamaContextParams},
    llama_batch::LlamaBatch,
    model::LlamaModel,
    token::LlamaToken,
};
use std::{
    iter,
    num::NonZeroU32,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

/// Smaller blocks are read more slowly, and larger ones are seldom reused.
const BLOCK_TOKENS: usize = 256;
/// A shorter opening is not worth a block of its own.
const MIN_OPENING_TOKENS: usize = 48;
/// Of one batch of choices.
const BATCH_TOKENS: usize = 512;
const BATCH_CHOICES: usize = 63;

pub type Blocks = Vec<Vec<LlamaToken>>;

/// A token's logits differ a little with the batch that it is in. So a prompt is always cut at the same places, and
/// only whole blocks are reused: then no earlier call can change a reply.
pub fn blocks(prompt: &[LlamaToken], opening: usize) -> Blocks {
    let (opening, rest) = prompt.split_at(if opening < MIN_OPENING_TOKENS { 0 } else { opening });
    opening.chunks(BLOCK_TOKENS).chain(rest.chunks(BLOCK_TOKENS)).map(Vec::from).collect()
}

pub fn options(max_tokens: usize, threads: usize) -> LlamaContextParams {
    LlamaContextParams::default()
        .with_n_ctx(NonZeroU32::new((max_tokens + BATCH_TOKENS) as u32))
        .with_n_batch(BATCH_TOKENS as u32)
        .with_n_ubatch(BATCH_TOKENS as u32)
        .with_n_seq_max(BATCH_CHOICES as u32 + 1)
        // Lets the choices share the prompt.
        .with_kv_unified(true)
        .with_n_threads(threads as i32)
        .with_n_threads_batch(threads as i32)
}

/// The prompt and the reply are sequence 0.
pub struct Decoder<'a, 'm> {
    context: &'a mut LlamaContext<'m>,
    model: &'a LlamaModel,
    batch: LlamaBatch<'static>,
    is_cancelled: &'a AtomicBool,
    pub position: usize,
    pub reused: usize,
}

impl<'a, 'm> Decoder<'a, 'm> {
    pub fn after(
        model: &'a LlamaModel,
        context: &'a mut LlamaContext<'m>,
        (prompt, cached): (&Blocks, &Blocks),
        is_cancelled: &'a AtomicBool,
    ) -> Result<Self> {
        // The last block is read again, for its logits.
        let shared = iter::zip(prompt, cached).take_while(|(one, other)| one == other).count();
        let mut kept = shared.min(prompt.len().saturating_sub(1));
        let mut reused = prompt[..kept].iter().map(Vec::len).sum();
        // A recurrent model cannot go back.
        if reused == 0 || !context.clear_kv_cache_seq(Some(0), Some(reused as u32), None).map_err(failed)? {
            context.clear_kv_cache_seq(None, None, None).map_err(failed)?;
            (kept, reused) = (0, 0);
        }
        let batch = LlamaBatch::new(BATCH_TOKENS, 1);
        let mut this = Self { context, model, batch, is_cancelled, position: reused, reused };
        prompt[kept..].iter().try_for_each(|block| this.push(block))?;
        Ok(this)
    }

    fn decode(&mut self) -> Result<()> {
        match self.is_cancelled.load(Relaxed) {
            true => Err(failed("it was cancelled")),
            false => self.context.decode(&mut self.batch).map_err(failed),
        }
    }

    pub fn model(&self) -> &'a LlamaModel {
        self.model
    }

    pub fn push(&mut self, tokens: &[LlamaToken]) -> Result<()> {
        self.batch.clear();
        for (at, &token) in tokens.iter().enumerate() {
            self.batch.add(token, (self.position + at) as i32, &[0], at + 1 == tokens.len()).map_err(failed)?;
        }
        self.position += tokens.len();
        self.decode()
    }

    /// For the token after the last one pushed.
    pub fn logits(&self) -> &[f32] {
        self.context.get_logits_ith(self.batch.n_tokens() - 1)
    }

    /// Of each choice, followed by the end of the reply.
    pub fn likelihoods(&mut self, mut choices: &[Vec<LlamaToken>]) -> Result<Vec<f32>> {
        let vocabulary = self.model.vocab();
        let ends: Vec<LlamaToken> = vocabulary.tokens().filter(|&token| vocabulary.is_eog(token)).collect();
        let first = self.logits().to_vec();
        let (first_total, mut scores) = (log_sum(first.iter().copied()), Vec::new());
        let next = |logits: &[f32], token: Option<&LlamaToken>| match token {
            Some(token) => logits[token.0 as usize],
            None => log_sum(ends.iter().map(|end| logits[end.0 as usize])),
        };
        while !choices.is_empty() {
            let mut size = 0;
            let fitting = choices.iter().take(BATCH_CHOICES).take_while(|choice| {
                size += choice.len();
                size <= BATCH_TOKENS
            });
            let (group, later) = choices.split_at(fitting.count());
            self.batch.clear();
            for (sequence, choice) in (1..).zip(group) {
                self.context.copy_kv_cache_seq(0, sequence, None, None).map_err(failed)?;
                for (position, &token) in (self.position as i32..).zip(choice) {
                    self.batch.add(token, position, &[sequence], true).map_err(failed)?;
                }
            }
            if self.batch.n_tokens() > 0 {
                self.decode()?;
            }
            let mut rows = 0..;
            for (sequence, choice) in (1..).zip(group) {
                let later = (1..=choice.len()).zip(&mut rows).map(|(at, row)| {
                    let logits = self.context.get_logits_ith(row);
                    next(logits, choice.get(at)) - log_sum(logits.iter().copied())
                });
                scores.push(later.sum::<f32>() + next(&first, choice.first()) - first_total);
                self.context.clear_kv_cache_seq(Some(sequence), None, None).map_err(failed)?;
            }
            choices = later;
        }
        Ok(scores)
    }
}

pub fn log_sum(logits: impl Iterator<Item = f32> + Clone) -> f32 {
    let largest = logits.clone().fold(f32::MIN, f32::max);
    largest + logits.map(|logit| (logit - largest).exp()).sum::<f32>().ln()
}
