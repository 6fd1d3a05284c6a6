//! The `grounded.*` settings.

mod engine;
mod methods;

pub use engine::*;
pub use methods::*;

use grounded_models::store;
use pgrx::{GucContext, GucFlags, GucRegistry, GucSetting, pg_sys};
use std::ffi::CString;

type Text = GucSetting<Option<CString>>;

pub const DEFAULT_THRESHOLD: f64 = 0.5;

pub static THRESHOLD: GucSetting<f64> = GucSetting::<f64>::new(DEFAULT_THRESHOLD);
pub static WORKER: GucSetting<bool> = GucSetting::<bool>::new(true);
/// In kilobytes.
pub static CACHE_SIZE: GucSetting<i32> = GucSetting::<i32>::new(8 << 10);
/// In kilobytes.
pub static GRAPH_MEMORY: GucSetting<i32> = GucSetting::<i32>::new(1 << 20);
static GRAPH: Text = Text::new(Some(c""));
static EMBEDDING_MODEL: Text = Text::new(Some(c""));
static MODEL: Text = Text::new(Some(c""));
static GENERATOR: Text = Text::new(Some(c""));
pub static MODEL_MEMORY: GucSetting<bool> = GucSetting::<bool>::new(false);

pub fn define() {
    use GucContext::{Suset, Userset};
    let plain = GucFlags::default();
    methods::define();
    engine::define();
    let summary = c"The least support with which a claim passes.";
    GucRegistry::define_float_guc(c"grounded.threshold", summary, c"", &THRESHOLD, 0.0, 1.0, Userset, plain);
    let summary = c"An installed model to use in place of the detector's own.";
    GucRegistry::define_string_guc(c"grounded.model", summary, c"", &MODEL, Userset, plain);
    let summary = c"The installed model that generates text.";
    GucRegistry::define_string_guc(c"grounded.generator", summary, c"", &GENERATOR, Userset, plain);
    let summary = c"Whether the pruner llm may answer from the generator's memory.";
    GucRegistry::define_bool_guc(c"grounded.model_memory", summary, c"", &MODEL_MEMORY, Userset, plain);
    let summary = c"The graph that is meant when a call names none.";
    GucRegistry::define_string_guc(c"grounded.graph", summary, c"", &GRAPH, Userset, plain);
    let summary = c"The model that embeds a graph's entities.";
    GucRegistry::define_string_guc(c"grounded.embedding_model", summary, c"", &EMBEDDING_MODEL, Userset, plain);
    let summary = c"The memory that one query of a graph, or one load's parser, may use.";
    GucRegistry::define_int_guc(
        c"grounded.graph_memory",
        summary,
        c"",
        &GRAPH_MEMORY,
        16 << 10,
        i32::MAX,
        Suset,
        GucFlags::UNIT_KB,
    );
    let summary = c"The memory in which a connection keeps the detector's latest results.";
    GucRegistry::define_int_guc(
        c"grounded.cache_size",
        summary,
        c"",
        &CACHE_SIZE,
        0,
        i32::MAX,
        Suset,
        GucFlags::UNIT_KB,
    );
    let summary = c"Whether a background worker scores watched rows and keeps embeddings up to date.";
    GucRegistry::define_bool_guc(c"grounded.worker", summary, c"", &WORKER, Suset, plain);
    // SAFETY: the argument is a C string, which PostgreSQL copies.
    unsafe { pg_sys::MarkGUCPrefixReserved(c"grounded".as_ptr()) };
}

/// The model that checks claims.
pub fn model() -> String {
    text(&MODEL).unwrap_or_else(|| DETECTOR.get().model().into())
}

/// Unless another is set, a graph keeps the one that it has.
pub fn embedding_model(in_use: Option<&str>) -> String {
    text(&EMBEDDING_MODEL).unwrap_or_else(|| in_use.unwrap_or("embedder").into())
}

pub fn generator() -> String {
    text(&GENERATOR).unwrap_or_else(|| store::GENERATOR.into())
}

pub fn graph() -> Option<String> {
    text(&GRAPH)
}

fn text(setting: &Text) -> Option<String> {
    setting.get().filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into())
}
