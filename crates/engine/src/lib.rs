//! Imports and runs models. This is grounded's only native ML code, and it runs in a process of
//! its own so that a crash here is never a crash of the database.

mod encoding;
mod generator;
mod import;
mod installed;
mod model;
pub mod pull;
mod runtime;
pub mod serve;
mod tasks;

pub use installed::{Loaded, load};
pub use runtime::Runtime;

/// The files of a model, under the names that the hub uses too.
const GRAPH_FILE: &str = "model.onnx";
const GGUF_FILE: &str = "model.gguf";
const TOKENIZER_FILE: &str = "tokenizer.json";
const CONFIG_FILE: &str = "config.json";
const CHECKPOINT_FILE: &str = "model.safetensors";
