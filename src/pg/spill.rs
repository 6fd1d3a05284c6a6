//! A temporary file, which `temp_tablespaces` and `temp_file_limit` govern.

use super::may_release;
use grounded_graph::Spill;
use pgrx::pg_sys;
use std::cell::{OnceCell, RefCell};

#[derive(Default)]
pub struct TemporaryFile {
    file: OnceCell<*mut pg_sys::BufFile>,
    /// Where each block ends.
    ends: RefCell<Vec<usize>>,
}

impl TemporaryFile {
    /// The file, at the start of a block.
    fn seek(&self, block: usize) -> (*mut pg_sys::BufFile, usize) {
        crate::pause();
        let start = block.checked_sub(1).map_or(0, |before| self.ends.borrow()[before]);
        // SAFETY: the file is open from its creation until `self` is dropped.
        unsafe {
            let file = *self.file.get_or_init(|| pg_sys::BufFileCreateTemp(false));
            assert_eq!(pg_sys::BufFileSeek(file, 0, start as i64, 0), 0, "could not seek in a temporary file");
            (file, start)
        }
    }
}

impl Spill for TemporaryFile {
    fn write(&self, block: &[u8]) -> usize {
        let number = self.ends.borrow().len();
        let (file, start) = self.seek(number);
        // SAFETY: the file is open, and the length is the block's.
        unsafe { pg_sys::BufFileWrite(file, block.as_ptr().cast(), block.len()) };
        self.ends.borrow_mut().push(start + block.len());
        number
    }

    fn read(&self, number: usize) -> Vec<u8> {
        let (file, start) = self.seek(number);
        let mut block = vec![0u8; self.ends.borrow()[number] - start];
        // SAFETY: as for `write`.
        unsafe { pg_sys::BufFileReadExact(file, block.as_mut_ptr().cast(), block.len()) };
        block
    }
}

impl Drop for TemporaryFile {
    fn drop(&mut self) {
        if let Some(&file) = self.file.get().filter(|_| may_release()) {
            // SAFETY: this is its only close.
            unsafe { pg_sys::BufFileClose(file) };
        }
    }
}
