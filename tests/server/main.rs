//! The extension in a real server, with the real models. `make test` provides both.

mod cancel;
mod cases;
#[path = "../support/files.rs"]
mod files;
mod generator;
mod graphs;
mod install;
mod lifecycle;
mod models;
mod questions;
mod scores;
mod session;
