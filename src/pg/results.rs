//! The rows of a function that returns a set of one column. They go to disk past `work_mem`.

use super::c_string;
use pgrx::{IntoDatum, PgMemoryContexts, direct_function_call_as_datum, pg_sys};

pub struct Results {
    set: *mut pg_sys::ReturnSetInfo,
    scratch: PgMemoryContexts,
}

impl Results {
    /// # Safety
    /// `call` is this call's own, and the function returns a set of the type that will be pushed.
    pub unsafe fn start(call: pg_sys::FunctionCallInfo) -> Self {
        // SAFETY: the caller's promise. It raises an error where no set is expected.
        unsafe {
            pg_sys::InitMaterializedSRF(call, pg_sys::MAT_SRF_USE_EXPECTED_DESC);
            Self { set: (*call).resultinfo.cast(), scratch: PgMemoryContexts::new("grounded row") }
        }
    }

    pub fn push_text(&mut self, text: &str) {
        self.push(|| text.into_datum());
    }

    pub fn push_jsonb(&mut self, json: &str) {
        // SAFETY: `jsonb_in` takes a C string.
        self.push(|| unsafe {
            direct_function_call_as_datum(pg_sys::jsonb_in, &[c_string(json).as_c_str().into_datum()])
        });
    }

    fn push(&mut self, make: impl FnOnce() -> Option<pg_sys::Datum>) {
        crate::pause();
        // SAFETY: `start` set up the store for one column of this type, and it copies the value.
        unsafe {
            let outer = pg_sys::MemoryContextSwitchTo(self.scratch.value());
            let value = make().expect("it is not NULL");
            pg_sys::MemoryContextSwitchTo(outer);
            pg_sys::tuplestore_putvalues((*self.set).setResult, (*self.set).setDesc, &value, &false);
            self.scratch.reset();
        }
    }
}
