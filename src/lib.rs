//! The PostgreSQL extension: glue between SQL and the crates. `sql/` declares these functions.

mod arguments;
mod checking;
mod engine;
mod error;
mod models;
mod settings;

pgrx::pg_module_magic!();

#[pgrx::pg_guard]
pub extern "C-unwind" fn _PG_init() {
    settings::define();
}

/// Lets cancel and `statement_timeout` in. Their error unwinds through our frames.
fn pause() {
    pgrx::check_for_interrupts!();
}
