//! Writes rows in batches, as COPY does. It runs no triggers and checks no constraints.

use super::relation::Relation;
use pgrx::{IntoDatum, PgMemoryContexts, pg_sys};
use std::ptr::null_mut;

const BATCH_ROWS: usize = 1000;
const BATCH_BYTES: usize = 1 << 20;

pub enum Value<'a> {
    Integer(i64),
    Text(&'a str),
    Bytes(&'a [u8]),
}

/// Rows are written by `finish` at the latest.
pub struct Inserter {
    pub table: Relation,
    types: &'static [pg_sys::Oid],
    slots: Vec<*mut pg_sys::TupleTableSlot>,
    rows: usize,
    bytes: usize,
    indexes: *mut pg_sys::ResultRelInfo,
    executor: *mut pg_sys::EState,
    /// Not null for a new table.
    bulk: pg_sys::BulkInsertState,
}

impl Inserter {
    /// None unless the table has just these columns. Rows of a table that `is_new` in this subtransaction are written
    /// frozen: every snapshot that finds the table sees them, and an index-only scan need not visit them.
    pub fn open(schema: &str, name: &str, types: &'static [pg_sys::Oid], is_new: bool) -> Option<Self> {
        let table = Relation::open(schema, name, pg_sys::RowExclusiveLock, types)?;
        // SAFETY: the table is open, and is checked to be a heap before it is treated as one.
        unsafe {
            if (*(*table.0).rd_att).natts as usize != types.len()
                || (*(*table.0).rd_rel).relam != pg_sys::HEAP_TABLE_AM_OID
            {
                return None;
            }
            let (indexes, executor) = (pg_sys::CatalogOpenIndexes(table.0), pg_sys::CreateExecutorState());
            let bulk = if is_new { pg_sys::GetBulkInsertState() } else { null_mut() };
            Some(Self { table, types, slots: Vec::new(), rows: 0, bytes: 0, indexes, executor, bulk })
        }
    }

    pub fn push<const N: usize>(&mut self, row: [Value; N]) {
        let typed = row.map(|value| match value {
            Value::Integer(integer) => (pg_sys::INT8OID, integer.into_datum()),
            Value::Text(text) => (pg_sys::TEXTOID, text.into_datum()),
            Value::Bytes(bytes) => (pg_sys::BYTEAOID, bytes.into_datum()),
        });
        assert!(typed.map(|(of_type, _)| of_type) == self.types);
        let mut values = typed.map(|(_, datum)| datum.expect("no value is NULL"));
        // SAFETY: the values are of the table's types. The tuple copies them, and its slot frees it.
        unsafe {
            let columns = (*self.table.0).rd_att;
            if self.rows == self.slots.len() {
                self.slots.push(pg_sys::MakeSingleTupleTableSlot(columns, &raw const pg_sys::TTSOpsHeapTuple));
            }
            let tuple = pg_sys::heap_form_tuple(columns, values.as_mut_ptr(), [false; N].as_mut_ptr());
            self.bytes += (*tuple).t_len as usize;
            pg_sys::ExecStoreHeapTuple(tuple, self.slots[self.rows], true);
            for (value, _) in values.iter().zip(self.types).filter(|&(_, &of_type)| of_type != pg_sys::INT8OID) {
                pg_sys::pfree(value.cast_mut_ptr());
            }
        }
        self.rows += 1;
        if self.rows == BATCH_ROWS || self.bytes >= BATCH_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        crate::pause();
        let slots = &mut self.slots[..self.rows];
        let options = if self.bulk.is_null() { 0 } else { pg_sys::HEAP_INSERT_FROZEN | pg_sys::HEAP_INSERT_SKIP_FSM };
        let mut scratch = PgMemoryContexts::new("grounded batch");
        // SAFETY: each slot holds a row of this table, and nothing made in the scratch context is used afterwards.
        unsafe {
            scratch.switch_to(|_| {
                let command = pg_sys::GetCurrentCommandId(true);
                pg_sys::heap_multi_insert(
                    self.table.0,
                    slots.as_mut_ptr(),
                    slots.len() as i32,
                    command,
                    options as i32,
                    self.bulk,
                );
                for &slot in slots.iter().filter(|_| (*self.indexes).ri_NumIndices > 0) {
                    pg_sys::ExecInsertIndexTuples(
                        self.indexes,
                        slot,
                        self.executor,
                        false,
                        false,
                        null_mut(),
                        null_mut(),
                        false,
                    );
                }
            });
        }
        (self.rows, self.bytes) = (0, 0);
    }

    pub fn finish(mut self) {
        if self.rows > 0 {
            self.flush();
        }
        // SAFETY: each was made by `open` or `push`, and `self` is gone afterwards.
        unsafe {
            self.slots.iter().for_each(|&slot| pg_sys::ExecDropSingleTupleTableSlot(slot));
            pg_sys::CatalogCloseIndexes(self.indexes);
            pg_sys::FreeExecutorState(self.executor);
            if !self.bulk.is_null() {
                pg_sys::FreeBulkInsertState(self.bulk);
            }
        }
    }
}
