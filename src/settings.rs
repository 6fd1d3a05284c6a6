//! The `grounded.*` settings.

use grounded_detect::Method;
use grounded_models::store::Store;
use pgrx::{GucContext, GucFlags, GucRegistry, GucSetting, PostgresGucEnum, pg_sys};
use std::{
    ffi::{CStr, CString, OsStr},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

#[derive(PostgresGucEnum, Clone, Copy, PartialEq, Eq)]
pub enum Detector {
    #[name = c"accurate"]
    Accurate,
    #[name = c"fast"]
    Fast,
    #[name = c"halldetect"]
    Halldetect,
}

impl Detector {
    pub fn method(self) -> Method {
        match self {
            Self::Accurate | Self::Fast => Method::SelectedEvidence,
            Self::Halldetect => Method::ChunkLibrary,
        }
    }

    /// Each detector's name and its own model.
    const MODELS: [(&str, &str); 3] =
        [("accurate", "nli-large"), ("fast", "nli-small"), ("halldetect", "nli-large-base")];

    pub fn using(model: &str) -> Option<&'static str> {
        Self::MODELS.iter().find(|(_, own)| *own == model).map(|&(detector, _)| detector)
    }
}

type Text = GucSetting<Option<CString>>;

pub static DETECTOR: GucSetting<Detector> = GucSetting::<Detector>::new(Detector::Accurate);
pub static THRESHOLD: GucSetting<f64> = GucSetting::<f64>::new(0.5);
pub static THREADS: GucSetting<i32> = GucSetting::<i32>::new(0);
static MODEL: Text = Text::new(Some(c""));
static MODEL_DIR: Text = Text::new(Some(c"grounded_models"));
static ENGINE_PATH: Text = Text::new(Some(c"grounded-engine"));
static ONNXRUNTIME_PATH: Text = Text::new(Some(c"libonnxruntime.so.1"));

pub fn define() {
    use GucContext::{Suset, Userset};
    let plain = GucFlags::default();
    GucRegistry::define_enum_guc(c"grounded.detector", c"How claims are checked.", c"", &DETECTOR, Userset, plain);
    let summary = c"The least support with which a claim passes.";
    GucRegistry::define_float_guc(c"grounded.threshold", summary, c"", &THRESHOLD, 0.0, 1.0, Userset, plain);
    let summary = c"An installed model to use in place of the detector's own.";
    GucRegistry::define_string_guc(c"grounded.model", summary, c"", &MODEL, Userset, plain);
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
    match MODEL.get().filter(|name| !name.is_empty()) {
        Some(name) => name.to_string_lossy().into(),
        None => Detector::MODELS[DETECTOR.get() as usize].1.into(),
    }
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
