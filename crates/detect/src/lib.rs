//! Finds what a response says that its source does not: claims, evidence and scores.
//! Knows neither PostgreSQL nor any ML runtime.

mod check;
mod claims;
pub mod html;
mod limits;
mod score;
mod source;
mod text;

pub use check::{Checker, Method, Row};
pub use claims::{Claim, claims, extract};
pub use score::{Finding, Report, Verdict};
pub use source::{Evidence, LastSource, Source};
pub use text::CharPositions;

/// Byte offsets in a text.
pub type Span = std::ops::Range<usize>;

/// Called every few milliseconds of work. It cancels the work by unwinding.
pub type Pause<'a> = &'a dyn Fn();
