//! A checkpoint's `config.json`.

use super::{invalid, unsupported};
use grounded_models::{
    ErrorKind, Result,
    store::{Label, Task},
};
use serde::Deserialize;
use std::collections::BTreeMap;

/// The premise builder assumes no more, and attention's cost is quadratic.
const MAX_TOKENS: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Bert,
    Roberta,
    Electra,
    Distilbert,
    DebertaV1,
    DebertaV2,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Config {
    model_type: String,
    architectures: Vec<String>,
    id2label: BTreeMap<usize, String>,
    #[serde(alias = "dim")]
    pub hidden_size: usize,
    #[serde(alias = "n_heads")]
    pub num_attention_heads: usize,
    #[serde(alias = "n_layers")]
    pub num_hidden_layers: usize,
    #[serde(alias = "activation")]
    pub hidden_act: Option<String>,
    pub pooler_hidden_act: Option<String>,
    layer_norm_eps: Option<f32>,
    pub max_position_embeddings: Option<usize>,
    pad_token_id: Option<usize>,
    position_embedding_type: Option<String>,
    // DeBERTa's own.
    pub position_biased_input: Option<bool>,
    pub relative_attention: bool,
    pub max_relative_positions: i64,
    pub position_buckets: i64,
    pub norm_rel_ebd: String,
    pub share_att_key: bool,
    /// A list, or one string with "|" between the kinds.
    pub pos_att_type: serde_json::Value,
    conv_kernel_size: usize,
}

impl Config {
    pub fn parse(json: &[u8]) -> Result<Self> {
        serde_json::from_slice(json).map_err(|cause| invalid(format!("config.json: {cause}")))
    }

    pub fn family(&self) -> Result<Family> {
        let family = match &*self.model_type {
            "bert" => Family::Bert,
            "roberta" | "xlm-roberta" | "camembert" => Family::Roberta,
            "electra" => Family::Electra,
            "distilbert" => Family::Distilbert,
            "deberta" => Family::DebertaV1,
            "deberta-v2" => Family::DebertaV2,
            other => return Err(unsupported(format!("model_type \"{other}\""))),
        };
        if self.conv_kernel_size > 0 {
            return Err(unsupported("a convolution layer"));
        }
        if let Some(kind) = self.position_embedding_type.as_deref().filter(|&kind| kind != "absolute") {
            return Err(unsupported(format!("position_embedding_type \"{kind}\"")));
        }
        if self.hidden_size == 0 || !self.hidden_size.is_multiple_of(self.num_attention_heads) {
            return Err(invalid("hidden_size is not a multiple of num_attention_heads"));
        }
        Ok(family)
    }

    pub fn epsilon(&self) -> f32 {
        self.layer_norm_eps.unwrap_or(1e-12)
    }

    /// RoBERTa numbers positions from after its padding token.
    pub fn first_position(&self) -> usize {
        match self.family() {
            Ok(Family::Roberta) => self.pad_token_id.unwrap_or(1) + 1,
            _ => 0,
        }
    }

    pub fn max_tokens(&self) -> usize {
        let positions = self.max_position_embeddings.map(|all| all.saturating_sub(self.first_position()));
        positions.unwrap_or(MAX_TOKENS).min(MAX_TOKENS)
    }

    /// An encoder with no head, such as a "BertModel", embeds. Anything else must be an NLI model.
    pub fn task(&self) -> Result<Task> {
        match &self.architectures[..] {
            [architecture] if architecture.ends_with("Model") && self.labels().is_err() => Ok(Task::Embed),
            _ => self.labels().map(|_| Task::Entail),
        }
    }

    /// Checkpoints differ in label order, so a label is known by its name alone.
    pub fn labels(&self) -> Result<Vec<Label>> {
        let labels: Option<Vec<Label>> = self.id2label.values().map(|name| label(name)).collect();
        labels.filter(|labels| labels.len() > 1 && labels.contains(&Label::Entailed)).ok_or_else(|| {
            let names: Vec<_> = self.id2label.values().take(8).collect();
            ErrorKind::Unsupported.error(format!("the model's labels {names:?} are not those of an NLI model")).with_hint(
                "In config.json, id2label must name entailment, neutral and contradiction, or entailment and not_entailment.",
            )
        })
    }
}

fn label(name: &str) -> Option<Label> {
    match &*name.to_lowercase().replace(['-', ' '], "_") {
        "entailment" | "entailed" | "entails" | "supported" | "supports" | "consistent" => Some(Label::Entailed),
        "contradiction" | "contradicted" | "contradicts" | "refutes" => Some(Label::Contradicted),
        "neutral" | "not_entailment" | "non_entailment" | "not_enough_info" | "unsupported" | "hallucinated" => {
            Some(Label::Neutral)
        }
        _ => None,
    }
}
