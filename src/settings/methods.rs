//! The settings that choose a method, and the preset that chooses the papers' for all of them.

use grounded_detect::Method;
use grounded_models::{ErrorKind, Result};
use grounded_reason::{Planner, Pruner};
use pgrx::{GucContext, GucEnum, GucFlags, GucRegistry, GucSetting, PostgresGucEnum, pg_guard, pg_sys};
use std::ffi::{CStr, c_char};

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

    const ALL: [Self; 3] = [Self::Accurate, Self::Fast, Self::Halldetect];

    /// Its own.
    pub fn model(self) -> &'static str {
        ["nli-large", "nli-small", "nli-large-base"][self as usize]
    }

    pub fn using(model: &str) -> Option<&'static str> {
        Self::ALL.into_iter().find(|detector| detector.model() == model).map(name_of)
    }

    pub fn named(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|&detector| name_of(detector).eq_ignore_ascii_case(name)).ok_or_else(|| {
            ErrorKind::InvalidInput
                .error(format!("there is no detector \"{name:.200}\""))
                .with_hint("The detectors are accurate, fast and halldetect.")
        })
    }
}

pub fn name_of<T: GucEnum>(value: T) -> &'static str {
    // SAFETY: the derived table has an entry for each value, in their order, with a static name.
    let name = unsafe { CStr::from_ptr((*T::CONFIG_ENUM_ENTRY.add(value.to_ordinal() as usize)).name) };
    name.to_str().expect("the names are ASCII")
}

#[derive(PostgresGucEnum, Clone, Copy, PartialEq, Eq)]
pub enum TogPruner {
    #[name = c"ranker"]
    Ranker,
    #[name = c"bm25"]
    Bm25,
    #[name = c"embedding"]
    Embedding,
    #[name = c"llm"]
    Llm,
}

impl From<TogPruner> for Pruner {
    fn from(setting: TogPruner) -> Self {
        [Self::Ranker, Self::Bm25, Self::Embedding, Self::Llm][setting as usize]
    }
}

#[derive(PostgresGucEnum, Clone, Copy, PartialEq, Eq)]
pub enum TogVariant {
    #[name = c"entities"]
    Entities,
    #[name = c"relations"]
    Relations,
}

#[derive(PostgresGucEnum, Clone, Copy, PartialEq, Eq)]
pub enum ClaimExtractor {
    #[name = c"rules"]
    Rules,
    #[name = c"llm"]
    Llm,
}

#[derive(PostgresGucEnum, Clone, Copy, PartialEq, Eq)]
pub enum QueryPlanner {
    #[name = c"ranked"]
    Ranked,
    #[name = c"hybrid"]
    Hybrid,
    #[name = c"llm"]
    Llm,
    #[name = c"dense"]
    Dense,
}

impl From<QueryPlanner> for Planner {
    fn from(setting: QueryPlanner) -> Self {
        [Self::Ranked, Self::Hybrid, Self::Llm, Self::Dense][setting as usize]
    }
}

#[derive(PostgresGucEnum, Clone, Copy, PartialEq, Eq)]
pub enum AnswerStyle {
    #[name = c"values"]
    Values,
    #[name = c"prose"]
    Prose,
}

#[derive(PostgresGucEnum, Clone, Copy, PartialEq, Eq)]
enum Preset {
    #[name = c"default"]
    Default,
    #[name = c"paper"]
    Paper,
}

static PRESET: GucSetting<Preset> = GucSetting::<Preset>::new(Preset::Default);

/// A setting that follows the preset until it is set itself.
pub struct Choice<T: GucEnum> {
    name: &'static CStr,
    setting: GucSetting<T>,
    paper: T,
}

impl<T: GucEnum> Choice<T> {
    pub fn get(&self) -> T {
        // SAFETY: `define` registered the name, and its record lives as long as the backend.
        let is_set = || unsafe { (*pg_sys::find_option(self.name.as_ptr(), false, false, pg_sys::PGERROR as i32)).source } != pg_sys::GucSource::PGC_S_DEFAULT;
        if PRESET.get() == Preset::Paper && !is_set() { self.paper } else { self.setting.get() }
    }
}

macro_rules! choices {
    ($($setting:ident: $kind:ident = $name:literal, $default:ident, $paper:ident, $summary:literal;)*) => {
        $(pub static $setting: Choice<$kind> = Choice { name: $name, setting: GucSetting::<$kind>::new($kind::$default), paper: $kind::$paper };)*

        pub(super) fn define() {
            let plain = GucFlags::default();
            GucRegistry::define_enum_guc(c"grounded.preset", c"The methods that are not set by themselves.", c"", &PRESET, GucContext::Userset, plain);
            $({
                #[pg_guard]
                unsafe extern "C-unwind" fn show() -> *const c_char {
                    name_of($setting.get()).as_ptr().cast()
                }
                // SAFETY: the hook is guarded, and gives a static name that a NUL follows.
                unsafe { GucRegistry::define_enum_guc_with_hooks($name, $summary, c"", &$setting.setting, GucContext::Userset, plain, None, None, Some(show)) };
            })*
        }
    };
}

// Each with its name, its default, and its value in the papers.
choices! {
    DETECTOR: Detector = c"grounded.detector", Accurate, Halldetect, c"How claims are checked.";
    CLAIM_EXTRACTOR: ClaimExtractor = c"grounded.claim_extractor", Rules, Llm, c"What cuts a response into claims.";
    QUERY_PLANNER: QueryPlanner = c"grounded.query_planner", Ranked, Llm, c"What makes oracolo_ask's query.";
    TOG_PRUNER: TogPruner = c"grounded.tog_pruner", Ranker, Llm, c"What prunes tog_reason's beam.";
    TOG_VARIANT: TogVariant = c"grounded.tog_variant", Entities, Entities, c"Whether tog_reason prunes entities, or relations alone.";
    ANSWER_STYLE: AnswerStyle = c"grounded.answer_style", Values, Prose, c"Whether an answer is the graph's values or a sentence.";
}
