use super::may_release;
use pgrx::pg_sys;
use std::rc::Rc;

#[derive(Clone)]
pub struct Snapshot(Rc<Registered>);

struct Registered(pg_sys::Snapshot);

impl Snapshot {
    /// The calling statement's.
    pub fn active() -> Self {
        // SAFETY: functions and triggers are called with an active snapshot.
        unsafe { Self::register(pg_sys::GetActiveSnapshot()) }
    }

    /// What a new statement would see, this transaction's latest writes included.
    pub fn fresh() -> Self {
        // SAFETY: this is inside a transaction, and writers do not run in parallel mode.
        unsafe {
            pg_sys::CommandCounterIncrement();
            Self::register(pg_sys::GetTransactionSnapshot())
        }
    }

    /// # Safety
    /// It is a valid MVCC snapshot.
    pub unsafe fn register(snapshot: pg_sys::Snapshot) -> Self {
        // SAFETY: the caller's promise.
        Self(Rc::new(Registered(unsafe { pg_sys::RegisterSnapshot(snapshot) })))
    }

    /// Makes it the one that read-only queries use.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        // SAFETY: the snapshot is registered. After an error, PostgreSQL pops it.
        unsafe { pg_sys::PushActiveSnapshot(self.raw()) };
        let result = work();
        // SAFETY: this undoes the push above.
        unsafe { pg_sys::PopActiveSnapshot() };
        result
    }

    pub(super) fn raw(&self) -> pg_sys::Snapshot {
        self.0.0
    }
}

impl Drop for Registered {
    fn drop(&mut self) {
        if may_release() {
            // SAFETY: it was registered once.
            unsafe { pg_sys::UnregisterSnapshot(self.0) };
        }
    }
}
