//! Builds an ONNX graph, streaming its large weights to a file that ONNX Runtime maps.

use super::onnx::{self, Attribute, KeyValue, ValueInfo};
use crate::GRAPH_FILE;
use grounded_models::{Error, Result};
use ndarray::{ArrayView, Dimension};
use prost::Message;
use std::{
    fmt,
    fs::{self, File},
    io,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

const WEIGHTS_FILE: &str = "weights.bin";
/// Tensors of at least this size go to the weights file, at a multiple of it.
const PAGE_BYTES: usize = 1 << 16;

/// A tensor in the graph.
#[derive(Clone, Copy)]
pub enum Value {
    Input(&'static str),
    Inner(usize),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(name) => f.write_str(name),
            Self::Inner(number) => write!(f, "t{number}"),
        }
    }
}

pub struct Graph {
    proto: onnx::Graph,
    folder: PathBuf,
    weights: File,
    weights_end: usize,
    /// The first failed write, reported by `finish`.
    written: io::Result<()>,
}

impl Graph {
    pub fn create(folder: &Path) -> Result<Self> {
        let path = folder.join(WEIGHTS_FILE);
        let weights = File::create(&path).map_err(Error::file("create", &path))?;
        let proto = onnx::Graph { name: "classifier".into(), ..Default::default() };
        Ok(Self { proto, folder: folder.into(), weights, weights_end: 0, written: Ok(()) })
    }

    /// An input with an integer for each token.
    pub fn input(&mut self, name: &'static str) -> Value {
        if !self.proto.input.iter().any(|input| input.name == name) {
            self.proto.input.push(ValueInfo::new(name, onnx::INT64, &["batch", "tokens"]));
        }
        Value::Input(name)
    }

    pub fn op(&mut self, kind: &str, inputs: &[Value]) -> Value {
        self.op_with(kind, inputs, &[])
    }

    pub fn op_with(&mut self, kind: &str, inputs: &[Value], attributes: &[Attribute]) -> Value {
        let output = self.next_value();
        self.proto.node.push(onnx::Node {
            input: inputs.iter().map(Value::to_string).collect(),
            output: vec![output.to_string()],
            op_type: kind.into(),
            attribute: attributes.into(),
        });
        output
    }

    /// An operator whose second input is a list of axes or a shape.
    pub fn op_ints(&mut self, kind: &str, input: Value, ints: &[i64]) -> Value {
        let ints = self.ints(ints);
        self.op(kind, &[input, ints])
    }

    pub fn cast_to_float(&mut self, input: Value) -> Value {
        self.op_with("Cast", &[input], &[Attribute::int("to", onnx::FLOAT)])
    }

    pub fn transpose(&mut self, input: Value, order: &[i64]) -> Value {
        self.op_with("Transpose", &[input], &[Attribute::ints("perm", order)])
    }

    pub fn slice(&mut self, input: Value, axis: i64, start: Value, end: Value) -> Value {
        let axes = self.ints(&[axis]);
        self.op("Slice", &[input, start, end, axes])
    }

    pub fn ints(&mut self, values: &[i64]) -> Value {
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.constant(onnx::INT64, &[values.len()], &bytes)
    }

    pub fn floats<D: Dimension>(&mut self, values: ArrayView<f32, D>) -> Value {
        let mut bytes = Vec::with_capacity(values.len() * 4);
        values.iter().for_each(|value| bytes.extend(value.to_le_bytes()));
        self.constant(onnx::FLOAT, values.shape(), &bytes)
    }

    pub fn constant(&mut self, data_type: i32, shape: &[usize], bytes: &[u8]) -> Value {
        let value = self.next_value();
        let dims = shape.iter().map(|&size| size as i64).collect();
        let mut tensor = onnx::Tensor { dims, data_type, name: value.to_string(), ..Default::default() };
        if bytes.len() < PAGE_BYTES {
            tensor.raw_data = bytes.into();
        } else {
            let offset = self.weights_end.next_multiple_of(PAGE_BYTES);
            self.weights_end = offset + bytes.len();
            if self.written.is_ok() {
                self.written = self.weights.write_all_at(bytes, offset as u64);
            }
            let place = [
                ("location", WEIGHTS_FILE.into()),
                ("offset", offset.to_string()),
                ("length", bytes.len().to_string()),
            ];
            tensor.external_data = place.map(|(key, value)| KeyValue { key: key.into(), value }).into();
            tensor.data_location = onnx::EXTERNAL;
        }
        self.proto.initializer.push(tensor);
        value
    }

    pub fn finish(mut self, output: Value, dimensions: &[&str]) -> Result<()> {
        self.written.map_err(Error::file("write", &self.folder.join(WEIGHTS_FILE)))?;
        self.proto.output.push(ValueInfo::new(&output.to_string(), onnx::FLOAT, dimensions));
        let opset_import = vec![onnx::OperatorSet { version: 20 }];
        let model = onnx::Model { ir_version: 9, graph: Some(self.proto), opset_import };
        let path = self.folder.join(GRAPH_FILE);
        fs::write(&path, model.encode_to_vec()).map_err(Error::file("write", &path))
    }

    fn next_value(&self) -> Value {
        Value::Inner(self.proto.node.len() + self.proto.initializer.len())
    }
}
