//! What a background worker must do for itself.

use super::c_string;
use pgrx::pg_sys::{self, BackendState, GucContext, GucSource};
use std::{ffi::c_int, iter};

// pgrx's own declarations guard against errors, which a signal handler must not do.
unsafe extern "C-unwind" {
    fn die(signal: c_int);
    fn SignalHandlerForConfigReload(signal: c_int);
}

/// As a backend does: SIGTERM ends the worker at its next check for interrupts.
pub fn handle_signals() {
    #[cfg(feature = "pg17")]
    use pg_sys::pqsignal as set_handler;
    #[cfg(not(feature = "pg17"))]
    use pg_sys::pqsignal_be as set_handler;
    // SAFETY: these are PostgreSQL's own handlers for these signals.
    unsafe {
        set_handler(pg_sys::SIGTERM as i32, Some(die));
        set_handler(pg_sys::SIGHUP as i32, Some(SignalHandlerForConfigReload));
        pg_sys::BackgroundWorkerUnblockSignals();
    }
}

pub fn reload_settings() {
    // SAFETY: the flag is a `sig_atomic_t`, and no transaction is open.
    unsafe {
        if (&raw const pg_sys::ConfigReloadPending).read_volatile() != 0 {
            (&raw mut pg_sys::ConfigReloadPending).write_volatile(0);
            pg_sys::ProcessConfigFile(GucContext::PGC_SIGHUP);
        }
    }
}

pub fn pin_setting(name: &str, value: &str) {
    let (name, value) = (c_string(name), c_string(value));
    // SAFETY: both are C strings, which PostgreSQL copies.
    unsafe { pg_sys::SetConfigOption(name.as_ptr(), value.as_ptr(), GucContext::PGC_SUSET, GucSource::PGC_S_OVERRIDE) };
}

/// Shows the activity in `pg_stat_activity`, and afterwards reports its writes, which autovacuum goes by.
pub fn reporting<T>(activity: &str, transaction: impl FnOnce() -> T) -> T {
    // SAFETY: the text is a C string, which PostgreSQL copies. No transaction is open before or after.
    unsafe {
        pg_sys::pgstat_report_activity(BackendState::STATE_RUNNING, c_string(activity).as_ptr());
        let result = transaction();
        pg_sys::pgstat_report_stat(false);
        pg_sys::pgstat_report_activity(BackendState::STATE_IDLE, std::ptr::null());
        result
    }
}

/// Those that take connections and are no templates.
pub fn databases() -> Vec<pg_sys::Oid> {
    const INVALID_DATABASE: i32 = -2;
    // SAFETY: this runs in a transaction. Each row is of `pg_database`, and is read before the next one is fetched.
    unsafe {
        let table = pg_sys::table_open(pg_sys::DatabaseRelationId, pg_sys::AccessShareLock as i32);
        let scan = pg_sys::table_beginscan_catalog(table, 0, std::ptr::null_mut());
        let next = || {
            let row = pg_sys::heap_getnext(scan, pg_sys::ScanDirection::ForwardScanDirection);
            (!row.is_null()).then(|| &*pg_sys::heap_tuple_get_struct::<pg_sys::FormData_pg_database>(row))
        };
        let open = iter::from_fn(next)
            .filter(|it| it.datallowconn && !it.datistemplate && it.datconnlimit != INVALID_DATABASE);
        let databases = open.map(|database| database.oid).collect();
        pg_sys::heap_endscan(scan);
        pg_sys::table_close(table, pg_sys::AccessShareLock as i32);
        databases
    }
}
