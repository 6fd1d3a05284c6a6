//! Watches. `sql/` holds their workings; this is what SQL cannot do: changing roles, the trigger, and the worker.

mod enqueue;
pub mod launcher;
mod managing;
mod scoring;
pub mod worker;
