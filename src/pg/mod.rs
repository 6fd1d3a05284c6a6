//! Safe wrappers of the parts of PostgreSQL that pgrx leaves raw. Nothing here knows of graphs.

pub mod index;
pub mod insert;
pub mod privileges;
pub mod relation;
pub mod results;
pub mod snapshot;
pub mod spi;
pub mod spill;

use std::{
    ffi::CString,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

static ABANDONING: AtomicBool = AtomicBool::new(false);

/// After an error, PostgreSQL releases pins, locks and files itself, and a destructor must not.
fn may_release() -> bool {
    !std::thread::panicking() && !ABANDONING.load(Relaxed)
}

/// Frees a value's own memory once PostgreSQL has taken back what it held.
pub fn abandon<T>(value: T) {
    ABANDONING.store(true, Relaxed);
    drop(value);
    ABANDONING.store(false, Relaxed);
}

fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_else(|_| CString::new(text.replace('\0', "\u{fffd}")).expect("it has no NUL left"))
}

/// PostgreSQL's text cannot hold U+0000, which a literal can.
pub fn storable(text: String) -> String {
    text.replace('\0', "\u{fffd}")
}
