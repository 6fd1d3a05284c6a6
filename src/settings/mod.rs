//! The `grounded.*` settings.

mod methods;

pub use methods::*;

use grounded_models::store::{self, Store};
use pgrx::{GucContext, GucFlags, GucRegistry, GucSetting, pg_sys};
use std::{
    ffi::{CStr, CString, OsStr},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

type Text = GucSetting<Option<CString>>;

pub static THRESHOLD: GucSetting<f64> = GucSetting::<f64>::new(0.5);
pub static THREADS: GucSetting<i32> = GucSetting::<i32>::new(0);
/// In kilobytes.
pub static GRAPH_MEMORY: GucSetting<i32> = GucSetting::<i32>::new(1 << 20);
static GRAPH: Text = Text::new(Some(c""));
static EMBEDDING_MODEL: Text = Text::new(Some(c""));
static MODEL: Text = Text::new(Some(c""));
static GENERATOR: Text = Text::new(Some(c""));
pub static MODEL_MEMORY: GucSetting<bool> = GucSetting::<bool>::new(false);
static MODEL_DIR: Text = Text::new(Some(c"grounded_models"));
static ENGINE_PATH: Text = Text::new(Some(c"grounded-engine"));
static ONNXRUNTIME_PATH: Text = Text::new(Some(c"libonnxruntime.so.1"));

pub fn define() {
    use GucContext::{Suset, Userset};
    let plain = GucFlags::default();
    methods::define();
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
    let (summary, note) = (c"Threads of each engine.", c"0 means one for each core, up to 8.");
    GucRegistry::define_int_guc(c"grounded.threads", summary, note, &THREADS, 0, 256, Suset, plain);
    for (name, summary, setting) in [
        (c"grounded.model_dir", c"Where models are kept, relative to the data directory.", &MODEL_DIR),
        (c"grounded.engine_path", c"The grounded-engine program, relative to pkglibdir.", &ENGINE_PATH),
        (
            c"grounded.onnxruntime_path",
            c"The ONNX Runtime library, in pkglibdir or on the system's path.",
            &ONNXRUNTIME_PATH,
        ),
    ] {
        GucRegistry::define_string_guc(name, summary, c"", setting, Suset, GucFlags::SUPERUSER_ONLY);
    }
    // SAFETY: the argument is a C string, which PostgreSQL copies.
    unsafe { pg_sys::MarkGUCPrefixReserved(c"grounded".as_ptr()) };
}

/// The model that checks claims.
pub fn model() -> String {
    text(&MODEL).unwrap_or_else(|| Detector::MODELS[DETECTOR.get() as usize].1.into())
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

/// A relative path is right as it is: backends and engines run in the data directory.
pub fn store() -> Store {
    Store { root: path(&MODEL_DIR) }
}

pub fn engine_path() -> PathBuf {
    library_dir().join(path(&ENGINE_PATH))
}

pub fn onnxruntime_path() -> PathBuf {
    let given = path(&ONNXRUNTIME_PATH);
    Some(library_dir().join(&given)).filter(|beside| beside.exists()).unwrap_or(given)
}

fn library_dir() -> &'static Path {
    // SAFETY: the postmaster fills `pkglib_path` with a C string at start, and it never changes.
    let directory = unsafe { CStr::from_ptr((&raw const pg_sys::pkglib_path).cast()) };
    Path::new(OsStr::from_bytes(directory.to_bytes()))
}

fn path(setting: &Text) -> PathBuf {
    OsStr::from_bytes(setting.get().unwrap_or_default().as_bytes()).into()
}
