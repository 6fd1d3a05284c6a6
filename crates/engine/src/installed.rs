//! Opens an installed model, after checking that its files are the ones that were installed.

use crate::{Runtime, model::Model};
use grounded_models::{
    Error, ErrorKind, Result,
    store::{self, Checksum, Manifest, Store},
};
use memmap2::Mmap;
use std::{fs::File, path::Path, thread};

pub fn load(store: &Store, runtime: &Runtime, name: &str) -> Result<(Manifest, Model)> {
    loop {
        let manifest = store.manifest(name)?;
        let folder = store.files(name, &manifest);
        let opened = thread::scope(|scope| {
            // Damaged weights would give wrong scores without any error, so every load checks them.
            let verified = scope.spawn(|| verify(&folder, &manifest));
            let model = Model::open(runtime, &folder, &manifest);
            verified.join().expect("hashing does not panic").and(model)
        });
        match opened {
            Ok(model) => return Ok((manifest, model)),
            // A pull replaced the files while they were being opened.
            Err(_) if store.manifest(name)? != manifest => {}
            Err(error) if matches!(error.kind, ErrorKind::ModelCorrupt | ErrorKind::FileMissing) => {
                return Err(store::corrupt(name, error));
            }
            Err(error) => return Err(error),
        }
    }
}

pub(crate) fn verify(folder: &Path, manifest: &Manifest) -> Result<()> {
    for (file, expected) in &manifest.files {
        if checksum(&folder.join(file))? != *expected {
            return Err(ErrorKind::ModelCorrupt.error(format!("{file} does not match its checksum")));
        }
    }
    Ok(())
}

pub(crate) fn checksum(path: &Path) -> Result<Checksum> {
    let content = map(path)?;
    Ok(Checksum { bytes: content.len() as u64, xxh3: xxh3(&content) })
}

pub(crate) fn xxh3(content: &[u8]) -> String {
    format!("{:016x}", twox_hash::XxHash3_64::oneshot(content))
}

pub(crate) fn map(path: &Path) -> Result<Mmap> {
    // Opening a named pipe would block.
    if !path.metadata().map_err(Error::file("open", path))?.is_file() {
        return Err(ErrorKind::InvalidInput.error(format!("\"{}\" is not a file", path.display())));
    }
    let file = File::open(path).map_err(Error::file("open", path))?;
    // SAFETY: model files are written once and never changed in place. If someone else truncates
    // one, this process alone dies of SIGBUS, and the backend reports it.
    unsafe { Mmap::map(&file) }.map_err(Error::file("read", path))
}
