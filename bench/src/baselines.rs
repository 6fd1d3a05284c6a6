//! Drives `baselines.py`: HallDetect and the usual fact checker, on PyTorch.

use crate::{Result, detection::Row};
use serde_json::{Value, json};
use std::{
    io::{BufRead, BufReader, Lines, Write},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
};

pub struct Baselines {
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Baselines {
    pub fn start(python: &Path, device: &str, threads: &str) -> Result<Self> {
        let mut command = Command::new(python);
        command.args(["bench/baselines.py", "--device", device, "--threads", threads]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let replies = BufReader::new(process.stdout.take().expect("it is piped")).lines();
        let mut baselines = Self { process, replies };
        baselines.reply()?;
        Ok(baselines)
    }

    /// The method is `halldetect` or `chunks`.
    pub fn seconds(&mut self, method: &str, rows: &[&Row]) -> Result<f64> {
        writeln!(self.process.stdin.as_ref().expect("it is piped"), "{}", json!({"method": method, "rows": rows}))?;
        Ok(self.reply()?["seconds"].as_f64().ok_or("baselines.py gave no time")?)
    }

    fn reply(&mut self) -> Result<Value> {
        Ok(serde_json::from_str(&self.replies.next().ok_or("baselines.py has stopped")??)?)
    }
}

impl Drop for Baselines {
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
