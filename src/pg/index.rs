//! Reads a B-tree without the executor. A look-up then costs about a microsecond, which is what lets a SPARQL join
//! make one for each of its rows.

use super::{
    may_release,
    relation::{Relation, Row},
    snapshot::Snapshot,
};
use pgrx::{IntoDatum, pg_sys};
use std::{cell::RefCell, ptr::null_mut};

const MAX_KEYS: usize = 4;

/// It must be used in the memory context that it was opened in, or one that lasts as long.
pub struct Index {
    /// Scans that are not in use, by their number of conditions.
    idle: RefCell<[Vec<Scan>; MAX_KEYS + 1]>,
    index: Relation,
    table: Relation,
    types: Vec<pg_sys::Oid>,
    snapshot: Snapshot,
}

struct Scan {
    descriptor: pg_sys::IndexScanDesc,
    slot: *mut pg_sys::TupleTableSlot,
    visibility_page: pg_sys::Buffer,
}

pub struct Cursor<'a> {
    index: &'a Index,
    /// None after the last entry: PostgreSQL would start over.
    scan: Option<Scan>,
}

impl Index {
    /// None unless it is a usable B-tree on the table, whose columns are of these types and never NULL.
    pub fn open(schema: &str, table: &str, name: &str, types: &[pg_sys::Oid], snapshot: &Snapshot) -> Option<Self> {
        let table = Relation::open(schema, table, pg_sys::AccessShareLock, &[])?;
        let index = Relation::open(schema, name, pg_sys::AccessShareLock, types)?;
        // SAFETY: both are open, and only an index has `rd_index`.
        let is_usable = unsafe {
            let about = (*index.0).rd_index.as_ref()?;
            about.indisvalid && about.indrelid == (*table.0).rd_id && (*(*index.0).rd_rel).relam == pg_sys::BTREE_AM_OID
        };
        is_usable.then(|| Self {
            idle: RefCell::default(),
            index,
            table,
            types: types.into(),
            snapshot: snapshot.clone(),
        })
    }

    /// The entries that start with `prefix` and whose next value is above `after`.
    pub fn scan(&self, prefix: impl IntoIterator<Item = i64>, after: Option<i64>) -> Cursor<'_> {
        let equal = prefix.into_iter().map(|value| (pg_sys::BTEqualStrategyNumber, pg_sys::F_INT8EQ, value.into()));
        let above = after.map(|value| (pg_sys::BTGreaterStrategyNumber, pg_sys::F_INT8GT, value.into()));
        self.start(pg_sys::INT8OID, equal.chain(above))
    }

    /// The entries whose first column, in the collation "C", is this text.
    pub fn find(&self, text: &str) -> Cursor<'_> {
        let text = text.into_datum().expect("a text is not NULL");
        self.start(pg_sys::TEXTOID, [(pg_sys::BTEqualStrategyNumber, pg_sys::F_TEXTEQ, text)].into_iter())
    }

    fn start(&self, of_type: pg_sys::Oid, conditions: impl Iterator<Item = (u32, u32, pg_sys::Datum)>) -> Cursor<'_> {
        let (mut keys, mut count) = ([pg_sys::ScanKeyData::default(); MAX_KEYS], 0);
        for (strategy, function, value) in conditions {
            assert_eq!(self.types[count], of_type);
            // SAFETY: the function compares two values of the column's type, which `value` has.
            unsafe { pg_sys::ScanKeyInit(&mut keys[count], count as i16 + 1, strategy as u16, function.into(), value) };
            count += 1;
        }
        let idle = self.idle.borrow_mut()[count].pop();
        // SAFETY: the relations and the snapshot outlive the scan, which is for `count` conditions.
        unsafe {
            let scan = idle.unwrap_or_else(|| {
                let descriptor = pg_sys::index_beginscan(
                    self.table.0,
                    self.index.0,
                    self.snapshot.raw(),
                    #[cfg(not(feature = "pg17"))]
                    null_mut(),
                    count as i32,
                    0,
                );
                (*descriptor).xs_want_itup = true;
                Scan { descriptor, slot: pg_sys::table_slot_create(self.table.0, null_mut()), visibility_page: 0 }
            });
            pg_sys::index_rescan(scan.descriptor, keys.as_mut_ptr(), count as i32, null_mut(), 0);
            Cursor { index: self, scan: Some(scan) }
        }
    }
}

impl Cursor<'_> {
    /// Moves to the next entry whose row the snapshot sees.
    fn advance(&mut self, needs_row: bool) -> Option<&Scan> {
        loop {
            crate::pause();
            let scan = self.scan.as_mut()?;
            // SAFETY: the scan is started and has not ended. This is what an index-only scan does, except that a
            // serializable transaction reads the row, to take its predicate lock.
            unsafe {
                let place = pg_sys::index_getnext_tid(scan.descriptor, pg_sys::ScanDirection::ForwardScanDirection);
                if place.is_null() {
                    self.finish();
                    return None;
                }
                let page = pgrx::itemptr::item_pointer_get_block_number_no_check(*place);
                let all_see_it = !needs_row
                    && pg_sys::XactIsoLevel != pg_sys::XACT_SERIALIZABLE as i32
                    && u32::from(pg_sys::visibilitymap_get_status(self.index.table.0, page, &mut scan.visibility_page))
                        & pg_sys::VISIBILITYMAP_ALL_VISIBLE
                        != 0;
                if all_see_it || pg_sys::index_fetch_heap(scan.descriptor, scan.slot) {
                    return self.scan.as_ref();
                }
            }
        }
    }

    /// Of an index on `N` integers.
    pub fn next_key<const N: usize>(&mut self) -> Option<[i64; N]> {
        assert!(self.index.types == [pg_sys::INT8OID; N]);
        let entry = self.advance(false)?;
        // SAFETY: an entry without NULLs is an 8-byte header and then its values.
        unsafe {
            let entry = (*entry.descriptor).xs_itup;
            assert_eq!(u32::from((*entry).t_info) & pg_sys::INDEX_NULL_MASK, 0);
            Some(entry.add(1).cast::<[i64; N]>().read_unaligned())
        }
    }

    pub fn next_row(&mut self) -> Option<Row<'_>> {
        // SAFETY: the slot keeps the row until the cursor moves, which the borrow prevents.
        self.advance(true).map(|scan| unsafe { Row::new(scan.slot) })
    }

    /// Where the next row is in its table.
    pub fn next_place(&mut self) -> Option<pg_sys::ItemPointerData> {
        // SAFETY: the slot holds the row.
        self.advance(true).map(|scan| unsafe { (*scan.slot).tts_tid })
    }

    fn finish(&mut self) {
        if let Some(scan) = self.scan.take().filter(|_| may_release()) {
            // SAFETY: the scan has not been ended.
            let conditions = unsafe { (*scan.descriptor).numberOfKeys };
            self.index.idle.borrow_mut()[conditions as usize].push(scan);
        }
    }
}

impl Drop for Cursor<'_> {
    fn drop(&mut self) {
        self.finish();
    }
}

impl Drop for Scan {
    fn drop(&mut self) {
        if may_release() {
            // SAFETY: each is released once, and before the relations are closed.
            unsafe {
                pg_sys::ExecDropSingleTupleTableSlot(self.slot);
                pg_sys::index_endscan(self.descriptor);
                if self.visibility_page != 0 {
                    pg_sys::ReleaseBuffer(self.visibility_page);
                }
            }
        }
    }
}
