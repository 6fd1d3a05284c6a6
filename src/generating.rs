//! The SQL function that calls the generator as it is.

use crate::{arguments::within, engine::EngineModel, error::OrRaise, pg::storable};
use grounded_models::{
    ErrorKind,
    generation::{Generate, Prompt},
};
use pgrx::prelude::*;

const MAX_TOKENS: i32 = 2048;
const MAX_PROMPT_BYTES: usize = 1 << 20;

#[pg_extern]
#[allow(clippy::type_complexity, reason = "pgrx reads the columns from the signature")]
fn generate(
    prompt: Option<&str>,
    max_tokens: Option<i32>,
) -> TableIterator<
    'static,
    (
        name!(reply, String),
        name!(is_complete, bool),
        name!(prompt_tokens, i32),
        name!(reused_tokens, i32),
        name!(reply_tokens, i32),
    ),
> {
    TableIterator::new(prompt.zip(max_tokens).map(|(prompt, max_tokens)| {
        if prompt.len() > MAX_PROMPT_BYTES {
            Err(ErrorKind::TooLarge.error(format!("the prompt has more than {MAX_PROMPT_BYTES} bytes"))).or_raise()
        }
        let max_tokens = within("max_tokens", max_tokens, MAX_TOKENS).or_raise();
        let written = EngineModel::generator().write(&Prompt::new("", &[], prompt.into()), None, max_tokens).or_raise();
        let [read, reused, new] =
            [written.prompt_tokens, written.reused_tokens, written.written_tokens].map(|count| count as i32);
        (storable(written.text), written.is_complete, read, reused, new)
    }))
}
