//! Sets up the checker for a call, with what this backend remembers.

use crate::{
    engine::EngineModel,
    error::OrRaise,
    pause,
    settings::{self, ClaimExtractor, Detector},
};
use grounded_detect::{Checker, LastSource, Report, Row};
use grounded_models::{
    ErrorKind, Result,
    cache::{Cache, Cached},
    store::Task,
};
use parking_lot::Mutex;
use pgrx::{pg_guard, pg_sys};
use std::{ffi::c_void, sync::LazyLock};

static MEMORY: LazyLock<Mutex<(Cache, LastSource)>> = LazyLock::new(|| {
    // SAFETY: the callback is a plain function of this library, which is never unloaded.
    unsafe { pg_sys::RegisterXactCallback(Some(forget_source), std::ptr::null_mut()) };
    Mutex::default()
});

/// All that decides a verdict. A trigger and a watch have their own, so that a writer's settings play no part.
pub struct Rules {
    pub detector: Detector,
    pub model: String,
    pub threshold: f64,
    /// The model that extracts claims, if one does.
    pub generator: Option<String>,
}

impl Rules {
    pub fn from_settings() -> Self {
        let generator = (settings::CLAIM_EXTRACTOR.get() == ClaimExtractor::Llm).then(settings::generator);
        Self {
            detector: settings::DETECTOR.get(),
            model: settings::model(),
            threshold: settings::THRESHOLD.get(),
            generator,
        }
    }

    pub fn of(detector: Detector) -> Self {
        Self { detector, model: detector.model().into(), threshold: settings::DEFAULT_THRESHOLD, generator: None }
    }

    pub fn set_threshold(&mut self, threshold: f64) -> Result<()> {
        self.threshold = threshold;
        let error = || ErrorKind::InvalidInput.error(format!("threshold must be between 0 and 1, not {threshold}"));
        (0.0..=1.0).contains(&threshold).then_some(()).ok_or_else(error)
    }

    pub fn require_models(&self) -> Result<()> {
        let mut models = self.generator.iter().map(|name| (name, Task::Generate)).chain([(&self.model, Task::Entail)]);
        models.try_for_each(|(name, task)| settings::store().manifest(name)?.require(name, task))
    }

    pub fn report(&self, row: Row) -> Report {
        let mut only = None;
        self.apply(|checker| checker.check(&[row], &mut |report| only = Some(report)));
        only.expect("there is a report for each row")
    }

    pub fn fedscore(&self, row: Row) -> Option<f64> {
        self.apply(|checker| checker.fedscores(&[row]))[0]
    }

    pub fn apply<T>(&self, work: impl FnOnce(&mut Checker) -> Result<T>) -> T {
        let manifest = settings::store().manifest(&self.model).or_raise();
        let (cache, last_source) = &mut *MEMORY.lock();
        let mut extractor = self.generator.clone().map(|name| EngineModel { name });
        let mut checker = Checker {
            model: &mut Cached {
                model: &mut EngineModel { name: self.model.clone() },
                version: &format!("{} {} {}", self.model, manifest.build, settings::device()),
                cache,
                max_bytes: (settings::CACHE_SIZE.get() as usize) << 10,
            },
            extractor: extractor.as_mut().map(|model| model as _),
            method: self.detector.method(),
            threshold: self.threshold,
            multilingual: manifest.multilingual,
            last_source,
            pause: &pause,
        };
        work(&mut checker).or_raise()
    }
}

/// A source's index can be large, so it is not kept past its transaction.
#[pg_guard]
unsafe extern "C-unwind" fn forget_source(_event: pg_sys::XactEvent::Type, _argument: *mut c_void) {
    // FATAL ends a transaction without unwinding.
    if let Some(mut memory) = MEMORY.try_lock() {
        memory.1 = LastSource::default();
    }
}
