//! What a backend and its engine say to each other.
//!
//! A frame is a little-endian `u32` length and a postcard value. Each request is answered by
//! `Accepted`, any number of `Progress`, and one `Done`.

use crate::{
    Entailment, Error, Fit, Overflow, Pair, Result,
    generation::{Prompt, Written},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::io::{self, Read, Write};

/// Changes with any type here. A backend may run an older library than the engine on disk.
pub const PROTOCOL: u32 = 4;
const MAX_FRAME_BYTES: usize = 64 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    Entail { model: String, pairs: Vec<Pair>, overflow: Overflow },
    Rank { model: String, pairs: Vec<(String, String)> },
    Embed { model: String, texts: Vec<String> },
    Write { model: String, prompt: Prompt, grammar: Option<String>, max_tokens: usize },
    Score { model: String, prompt: Prompt, choices: Vec<String> },
    Pull(Pull),
    Drop { model: String },
    Status,
}

impl Request {
    pub fn changes_models(&self) -> bool {
        matches!(self, Self::Pull(_) | Self::Drop { .. })
    }

    pub fn runs_a_model(&self) -> bool {
        !self.changes_models() && !matches!(self, Self::Status)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Pull {
    pub name: String,
    /// An absolute path, or `owner/repository[/file.gguf][@revision]`. None for the catalogue's own source.
    pub source: Option<String>,
    pub multilingual: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// Until this arrives the engine has done nothing, so the request may go to a new one.
    Accepted,
    Progress(Progress),
    Done(Result<Answer>),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    Entailments {
        results: Vec<Entailment>,
        parallel_pairs: usize,
    },
    Fits(Vec<Fit>),
    Embeddings(Vec<Vec<f32>>),
    Written(Written),
    Scores(Vec<f32>),
    /// What was done, in words.
    Changed(String),
    Status(Status),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub pid: u32,
    pub device: String,
    pub why_not_cuda: Option<String>,
    pub generator_device: Result<String>,
    pub threads: usize,
    pub loaded: Vec<String>,
    /// The installed models whose files fail their checksums.
    pub corrupt: Vec<(String, Error)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Progress {
    pub step: String,
    pub done: u64,
    pub total: u64,
}

pub fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; 4]).map_err(invalid)?;
    let length = checked_length(frame.len() - 4)? as u32;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    to.write_all(&frame)?;
    to.flush()
}

pub fn receive<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    from.read_exact(&mut length)?;
    let mut frame = vec![0; checked_length(u32::from_le_bytes(length) as usize)?];
    from.read_exact(&mut frame)?;
    postcard::from_bytes(&frame).map_err(invalid)
}

fn checked_length(bytes: usize) -> io::Result<usize> {
    match bytes {
        ..=MAX_FRAME_BYTES => Ok(bytes),
        _ => Err(invalid(format!("a message of {bytes} bytes is too long"))),
    }
}

fn invalid(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_survives_and_every_truncation_of_it_is_an_error() {
        let mut frame = Vec::new();
        send(&mut frame, &Request::Drop { model: "é".into() }).unwrap();
        assert!(matches!(receive(&mut &frame[..]), Ok(Request::Drop { model }) if model == "é"));
        for cut in 0..frame.len() {
            assert!(receive::<Request>(&mut &frame[..cut]).is_err());
        }
    }

    #[test]
    fn a_huge_length_is_refused_before_it_is_allocated() {
        let error = receive::<Reply>(&mut &[0xff; 8][..]).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::InvalidData);
    }
}
