//! The SQL functions that load a graph from text.

use super::{
    catalogue::{self, Entry},
    writer,
};
use crate::{error::OrRaise, pause, pg::privileges};
use grounded_graph::{
    load::Mode,
    plain,
    read::{self, Format},
};
use grounded_models::{ErrorKind, Result, store};
use pgrx::prelude::*;
use std::{io::Read, path::Path};

#[pg_extern]
fn load_graph(graph: Option<&str>, data: Option<&str>, format: Option<&str>, base: Option<&str>) -> Option<i64> {
    Some(load(graph, data?.as_bytes(), Format::named(format?).or_raise(), base).or_raise())
}

#[pg_extern]
fn load_graph_file(graph: Option<&str>, path: Option<&str>, format: Option<&str>, base: Option<&str>) -> Option<i64> {
    privileges::may_read_server_files("load a graph from").or_raise();
    let path = Path::new(path?);
    let file = store::open_file(path).or_raise();
    let format = format.map_or_else(|| Format::of_file(path), Format::named).or_raise();
    Some(load(graph, file, format, base).or_raise())
}

fn load(graph: Option<&str>, bytes: impl Read, format: Format, base: Option<&str>) -> Result<i64> {
    let (entry, is_new) = catalogue::find_or_create(graph)?;
    refuse_mapped(&entry)?;
    let added = writer::load((entry, is_new), Mode::Add, |push| {
        read::read(bytes, format, base.unwrap_or(plain::BASE), pause, &mut |quad| push(quad.as_ref()))
    });
    Ok(added? as i64)
}

/// The next refresh would undo the change.
pub fn refuse_mapped(entry: &Entry) -> Result<()> {
    match entry.mapping {
        Some(_) => Err(ErrorKind::InvalidInput
            .error(format!("graph \"{}\" is mapped from tables and cannot be edited", entry.name))
            .with_hint("Change the tables, and call grounded.refresh_graph.")),
        None => Ok(()),
    }
}
