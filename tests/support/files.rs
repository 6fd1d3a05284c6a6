//! Fixtures and helpers that the engine's tests and the server's tests share.

use std::{
    env, fs,
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};
use tempfile::TempDir;

pub fn setting(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run the tests with `make test`"))
}

pub fn repository() -> PathBuf {
    let package = PathBuf::from(setting("CARGO_MANIFEST_DIR"));
    package.ancestors().find(|folder| folder.join("grounded.control").exists()).unwrap().into()
}

pub fn rows(path: &Path) -> Vec<serde_json::Value> {
    fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A file of the optional folder beside the checkout.
pub fn shared(file: &str) -> Option<PathBuf> {
    let path = repository().join("../shared").join(file);
    if !path.exists() {
        // Not `eprintln!`, which the test harness would swallow.
        io::stderr().write_all(format!("SKIPPED: ../shared/{file} is missing\n").as_bytes()).unwrap();
    }
    path.exists().then_some(path)
}

pub fn shared_rows(file: &str) -> Option<Vec<serde_json::Value>> {
    shared(file).map(|path| rows(&path))
}

/// A folder that a server which runs as another user can read.
pub fn readable_folder() -> TempDir {
    tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o755)).tempdir_in("/tmp").unwrap()
}

pub fn checkpoints() -> PathBuf {
    repository().join("crates/engine/tests/checkpoints")
}

/// A copy of a tiny checkpoint, where a server that runs as another user can read it.
pub fn checkpoint(family: &str) -> TempDir {
    let copy = readable_folder();
    for (folder, file) in [(family, "config.json"), (family, "model.safetensors"), (".", "tokenizer.json")] {
        fs::write(copy.path().join(file), fs::read(checkpoints().join(folder).join(file)).unwrap()).unwrap();
    }
    copy
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        thread::sleep(Duration::from_millis(2));
    }
}
