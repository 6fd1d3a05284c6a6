use crate::{files, pair};
use grounded_models::{
    Overflow,
    wire::{self, PROTOCOL, Reply, Request},
};
use std::{
    os::{fd::OwnedFd, unix::net::UnixStream},
    process::Command,
};

/// This is what a backend's `kill -9` looks like to its engine.
#[test]
fn a_busy_engine_exits_when_its_input_closes() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_grounded-engine"));
    let (folder, (mut ours, theirs)) = (tempfile::tempdir().unwrap(), UnixStream::pair().unwrap());
    command.args([
        "serve",
        "--threads",
        "1",
        "--device",
        "cpu",
        "--idle-seconds",
        "0",
        "--protocol",
        &PROTOCOL.to_string(),
    ]);
    let mut engine = command.arg("--folder").arg(folder.path()).stdin(OwnedFd::from(theirs)).spawn().unwrap();
    let pairs = vec![pair(&"It rains. ".repeat(100), "It is wet."); 5000];
    let request = Request::Entail { model: "nli-large".into(), pairs, overflow: Overflow::Cut };
    wire::send(&mut ours, &request).unwrap();
    assert!(matches!(wire::receive(&mut ours), Ok(Reply::Accepted)));
    drop(ours);
    files::wait_until("the engine exits", || engine.try_wait().unwrap().is_some());
    assert!(engine.wait().unwrap().success());
}
