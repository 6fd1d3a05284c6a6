//! Locks that stand for nothing in the catalogue. Unlike advisory locks, no SQL can take them.

use pgrx::pg_sys::{self, LockAcquireResult::LOCKACQUIRE_NOT_AVAIL};

/// No extension has this OID.
const OBJECT: u32 = 1;
/// `pg_extension`'s own.
const CLASS: u32 = 3079;

/// Each database has its own.
#[derive(Clone, Copy)]
pub struct Lock(pub u16);

impl Lock {
    /// Waits, and holds it until the transaction ends.
    pub fn share(self) {
        // SAFETY: the tag is valid, and this runs in a transaction.
        unsafe { pg_sys::LockAcquire(&self.tag(), pg_sys::ShareLock as i32, false, false) };
    }

    pub fn is_shared_by_me(self) -> bool {
        // SAFETY: the tag is valid.
        unsafe { pg_sys::LockHeldByMe(&self.tag(), pg_sys::ShareLock as i32, false) }
    }

    /// Holds it until `release`, an abort or the backend's end.
    pub fn try_take(self, mode: u32) -> bool {
        // SAFETY: the tag is valid, and a session's lock needs no transaction.
        unsafe { pg_sys::LockAcquire(&self.tag(), mode as i32, true, true) != LOCKACQUIRE_NOT_AVAIL }
    }

    pub fn release(self, mode: u32) {
        // SAFETY: as above.
        unsafe { pg_sys::LockRelease(&self.tag(), mode as i32, true) };
    }

    pub fn is_free_for(self, mode: u32) -> bool {
        self.try_take(mode).then(|| self.release(mode)).is_some()
    }

    fn tag(self) -> pg_sys::LOCKTAG {
        pg_sys::LOCKTAG {
            // SAFETY: it is set once, when the backend connects.
            locktag_field1: unsafe { pg_sys::MyDatabaseId }.into(),
            locktag_field2: CLASS,
            locktag_field3: OBJECT,
            locktag_field4: self.0,
            locktag_type: pg_sys::LockTagType::LOCKTAG_OBJECT as u8,
            locktag_lockmethodid: pg_sys::DEFAULT_LOCKMETHOD as u8,
        }
    }
}
