use crate::{files, pair};
use grounded_models::{
    Overflow,
    wire::{self, PROTOCOL, Reply, Request},
};
use std::process::{Command, Stdio};

/// This is what a backend's `kill -9` looks like to its engine.
#[test]
fn a_busy_engine_exits_when_its_input_closes() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_grounded-engine"));
    command.args(["serve", "--threads", "1", "--protocol", &PROTOCOL.to_string()]);
    let mut engine = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let pairs = vec![pair(&"It rains. ".repeat(100), "It is wet."); 5000];
    let request = Request::Entail { model: "nli-large".into(), pairs, overflow: Overflow::Cut };
    wire::send(engine.stdin.as_mut().unwrap(), &request).unwrap();
    assert!(matches!(wire::receive(engine.stdout.as_mut().unwrap()), Ok(Reply::Accepted)));
    drop(engine.stdin.take());
    files::wait_until("the engine exits", || engine.try_wait().unwrap().is_some());
    assert!(engine.wait().unwrap().success());
}
