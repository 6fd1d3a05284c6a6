//! Writes a GGUF file, version 3.

use grounded_models::{Error, Result};
use std::{
    borrow::Cow,
    fs::File,
    io::{self, BufWriter, Write},
    path::Path,
};

const ALIGNMENT: usize = 32;

#[derive(Clone)]
pub enum Value {
    Count(usize),
    Float(f32),
    Flag(bool),
    Text(String),
    Texts(Vec<String>),
    Integers(Vec<i32>),
}

pub type Metadata = Vec<(&'static str, Value)>;

#[derive(Clone, Copy)]
pub enum Element {
    F32 = 0,
    F16 = 1,
    Bf16 = 30,
}

pub struct Tensor<'a> {
    pub name: String,
    /// Rows first.
    pub shape: Vec<usize>,
    pub element: Element,
    /// Written one after another.
    pub data: Vec<Cow<'a, [u8]>>,
}

impl Tensor<'_> {
    fn bytes(&self) -> usize {
        self.data.iter().map(|part| part.len()).sum()
    }
}

pub fn write(path: &Path, metadata: &Metadata, tensors: &[Tensor]) -> Result<()> {
    let mut head = [*b"GGUF", 3u32.to_le_bytes()].concat();
    head.extend([size(tensors.len()), size(metadata.len())].concat());
    for (key, value) in metadata {
        head.extend([text(key), typed(value)].concat());
    }
    let mut offset = 0;
    for tensor in tensors {
        head.extend([text(&tensor.name), word(tensor.shape.len() as u32)].concat());
        head.extend(tensor.shape.iter().rev().flat_map(|&length| size(length)));
        head.extend([word(tensor.element as u32), size(offset)].concat());
        offset += tensor.bytes().next_multiple_of(ALIGNMENT);
    }
    let padding = |bytes: usize| vec![0; bytes.next_multiple_of(ALIGNMENT) - bytes];
    let write = || -> io::Result<()> {
        let mut file = BufWriter::new(File::create(path)?);
        file.write_all(&[&head[..], &padding(head.len())].concat())?;
        for tensor in tensors {
            tensor.data.iter().try_for_each(|part| file.write_all(part))?;
            file.write_all(&padding(tensor.bytes()))?;
        }
        file.flush()
    };
    write().map_err(Error::file("write", path))
}

/// The value, after the number of its type.
fn typed(value: &Value) -> Vec<u8> {
    match value {
        Value::Count(count) => [word(4), word(*count as u32)].concat(),
        Value::Float(float) => [word(6), word(float.to_bits())].concat(),
        Value::Flag(flag) => [word(7), vec![u8::from(*flag)]].concat(),
        Value::Text(own) => [word(8), text(own)].concat(),
        Value::Texts(all) => {
            [word(9), word(8), size(all.len()), all.iter().flat_map(|own| text(own)).collect()].concat()
        }
        Value::Integers(all) => {
            [word(9), word(5), size(all.len()), all.iter().flat_map(|own| own.to_le_bytes()).collect()].concat()
        }
    }
}

fn word(value: u32) -> Vec<u8> {
    value.to_le_bytes().into()
}

fn size(value: usize) -> Vec<u8> {
    (value as u64).to_le_bytes().into()
}

fn text(value: &str) -> Vec<u8> {
    [&size(value.len()), value.as_bytes()].concat()
}
