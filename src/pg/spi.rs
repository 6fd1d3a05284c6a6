//! SQL with text in and text out. Unlike pgrx's, a query here stays read-only after its transaction has written, so
//! it keeps the caller's snapshot.

use super::c_string;
use pgrx::{IntoDatum, Spi, pg_sys};
use std::{ffi::CStr, ptr::null};

const ROWS_PER_FETCH: i64 = 1000;

pub type Row = Vec<Option<String>>;

/// Runs a statement that may write, and gives what it returns.
pub fn execute(sql: &str, arguments: &[Option<&str>]) -> Vec<Row> {
    with_arguments(arguments, |types, values, nulls| {
        // SAFETY: SPI is connected, and there is a type, a value and a flag for each argument.
        unsafe {
            pg_sys::SPI_execute_with_args(
                c_string(sql).as_ptr(),
                arguments.len() as i32,
                types,
                values,
                nulls,
                false,
                0,
            );
            take_rows()
        }
    })
}

pub fn select(sql: &str, arguments: &[Option<&str>]) -> Vec<Row> {
    let mut rows = Vec::new();
    for_each(sql, arguments, &mut |row| rows.push(row));
    rows
}

/// Streams a query's rows. What `visit` allocates from PostgreSQL goes to the caller's memory context.
pub fn for_each(sql: &str, arguments: &[Option<&str>], visit: &mut dyn FnMut(Row)) {
    // SAFETY: the backend always has a current memory context.
    let outer = unsafe { pg_sys::CurrentMemoryContext };
    with_arguments(arguments, |types, values, nulls| {
        // SAFETY: as for `execute`. The cursor is open until it is closed here.
        unsafe {
            let count = arguments.len() as i32;
            let cursor = pg_sys::SPI_cursor_open_with_args(
                null(),
                c_string(sql).as_ptr(),
                count,
                types,
                values,
                nulls,
                true,
                pg_sys::CURSOR_OPT_NO_SCROLL as i32,
            );
            loop {
                pg_sys::SPI_cursor_fetch(cursor, true, ROWS_PER_FETCH);
                let rows = take_rows();
                if rows.is_empty() {
                    break pg_sys::SPI_cursor_close(cursor);
                }
                let inner = pg_sys::MemoryContextSwitchTo(outer);
                rows.into_iter().for_each(&mut *visit);
                pg_sys::MemoryContextSwitchTo(inner);
            }
        }
    });
}

/// A statement whose plan is kept for the life of the backend.
pub struct Prepared(pg_sys::SPIPlanPtr);

impl Prepared {
    pub fn new(sql: &str, types: &[pg_sys::Oid]) -> Self {
        // SAFETY: SPI is connected, and copies the text and the types.
        Spi::connect(|_| unsafe {
            let plan = pg_sys::SPI_prepare(c_string(sql).as_ptr(), types.len() as i32, types.as_ptr().cast_mut());
            assert_eq!(pg_sys::SPI_keepplan(plan), 0);
            Self(plan)
        })
    }

    /// # Safety
    /// There is an argument of each of its types.
    pub unsafe fn execute(&self, arguments: &[Option<pg_sys::Datum>]) {
        let (mut values, nulls) = values_and_nulls(arguments.iter().copied());
        // SAFETY: SPI is connected, and the caller's promise.
        Spi::connect(|_| unsafe {
            pg_sys::SPI_execute_plan(self.0, values.as_mut_ptr(), nulls.as_ptr().cast(), false, 0)
        });
    }
}

fn values_and_nulls(arguments: impl Iterator<Item = Option<pg_sys::Datum>>) -> (Vec<pg_sys::Datum>, Vec<u8>) {
    arguments.map(|datum| datum.map_or((0.into(), b'n'), |datum| (datum, b' '))).unzip()
}

fn with_arguments<T>(
    arguments: &[Option<&str>],
    run: impl FnOnce(*mut pg_sys::Oid, *mut pg_sys::Datum, *const std::ffi::c_char) -> T,
) -> T {
    Spi::connect(|_| {
        let (mut values, nulls) = values_and_nulls(arguments.iter().map(|text| text.into_datum()));
        run(vec![pg_sys::TEXTOID; arguments.len()].as_mut_ptr(), values.as_mut_ptr(), nulls.as_ptr().cast())
    })
}

/// # Safety
/// A query has just run.
unsafe fn take_rows() -> Vec<Row> {
    // SAFETY: `SPI_tuptable`, where there is one, holds `numvals` rows. The texts are made in its context and go with it.
    unsafe {
        let table = pg_sys::SPI_tuptable;
        let Some(found) = table.as_ref() else { return Vec::new() };
        let outer = pg_sys::MemoryContextSwitchTo(found.tuptabcxt);
        let text = |row: usize, column| {
            let value = pg_sys::SPI_getvalue(*found.vals.add(row), found.tupdesc, column);
            (!value.is_null()).then(|| CStr::from_ptr(value).to_string_lossy().into_owned())
        };
        let row = |row| (1..=(*found.tupdesc).natts).map(|column| text(row, column)).collect();
        let rows = (0..found.numvals as usize).map(row).collect();
        pg_sys::MemoryContextSwitchTo(outer);
        pg_sys::SPI_freetuptable(table);
        rows
    }
}
