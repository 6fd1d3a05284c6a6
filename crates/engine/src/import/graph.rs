//! Builds an ONNX graph, streaming its large weights to a file that ONNX Runtime maps.

use super::onnx::{self, Attribute, KeyValue, ValueInfo};
use crate::{GRAPH_FILE, HALF_GRAPH_FILE, HALF_WEIGHTS_FILE, WEIGHTS_FILE, operators};
use grounded_models::{Error, Result};
use half::f16;
use ndarray::{ArrayView, Dimension};
use prost::Message;
use std::{
    fmt,
    fs::{self, File},
    io,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

/// Tensors of at least this size go to the weights file, at a multiple of it.
const PAGE_BYTES: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Single,
    Half,
    /// In the linear layers. The rest is single.
    EightBit,
}

impl Precision {
    /// Of the graph and of its weights.
    fn files(self) -> (&'static str, &'static str) {
        if self == Self::Half { (HALF_GRAPH_FILE, HALF_WEIGHTS_FILE) } else { (GRAPH_FILE, WEIGHTS_FILE) }
    }

    fn float_type(self) -> i32 {
        if self == Self::Half { onnx::FLOAT16 } else { onnx::FLOAT }
    }
}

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
    pub precision: Precision,
    proto: onnx::Graph,
    folder: PathBuf,
    weights: File,
    weights_end: usize,
    /// The first failed write, reported by `finish`.
    written: io::Result<()>,
}

impl Graph {
    pub fn create(folder: &Path, precision: Precision) -> Result<Self> {
        let path = folder.join(precision.files().1);
        let weights = File::create(&path).map_err(Error::file("create", &path))?;
        let proto = onnx::Graph { name: "classifier".into(), ..Default::default() };
        Ok(Self { precision, proto, folder: folder.into(), weights, weights_end: 0, written: Ok(()) })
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
            domain: String::new(),
        });
        output
    }

    pub fn own_op(&mut self, kind: &str, inputs: &[Value]) -> Value {
        let output = self.op(kind, inputs);
        self.proto.node.last_mut().expect("one was just added").domain = operators::DOMAIN.into();
        output
    }

    /// An operator whose second input is a list of axes or a shape.
    pub fn op_ints(&mut self, kind: &str, input: Value, ints: &[i64]) -> Value {
        let ints = self.ints(ints);
        self.op(kind, &[input, ints])
    }

    pub fn cast_to_float(&mut self, input: Value) -> Value {
        self.cast(input, self.precision.float_type())
    }

    pub fn cast(&mut self, input: Value, data_type: i32) -> Value {
        self.op_with("Cast", &[input], &[Attribute::int("to", data_type)])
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
        match self.precision {
            Precision::Half => values.iter().for_each(|&value| bytes.extend(f16::from_f32(value).to_le_bytes())),
            _ => values.iter().for_each(|value| bytes.extend(value.to_le_bytes())),
        }
        self.constant(self.precision.float_type(), values.shape(), &bytes)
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
                ("location", self.precision.files().1.into()),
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
        let (output, (graph, weights)) = (self.cast(output, onnx::FLOAT), self.precision.files());
        self.written.map_err(Error::file("write", &self.folder.join(weights)))?;
        self.proto.output.push(ValueInfo::new(&output.to_string(), onnx::FLOAT, dimensions));
        let path = self.folder.join(graph);
        fs::write(&path, encode(self.proto)).map_err(Error::file("write", &path))
    }

    fn next_value(&self) -> Value {
        Value::Inner(self.proto.node.len() + self.proto.initializer.len())
    }
}

/// A model that does next to nothing, for trying a device.
pub fn smallest_graph() -> Vec<u8> {
    let [input, output] = ["x", "y"].map(|name| vec![ValueInfo::new(name, onnx::FLOAT, &["size"])]);
    let node =
        onnx::Node { input: vec!["x".into()], output: vec!["y".into()], op_type: "Relu".into(), ..Default::default() };
    encode(onnx::Graph { name: "probe".into(), node: vec![node], input, output, ..Default::default() })
}

fn encode(graph: onnx::Graph) -> Vec<u8> {
    let sets = [("", 20), (operators::DOMAIN, 1)].into_iter();
    let used = sets.filter(|(domain, _)| graph.node.iter().any(|node| node.domain == *domain));
    let opset_import = used.map(|(domain, version)| onnx::OperatorSet { domain: domain.into(), version }).collect();
    onnx::Model { ir_version: 9, graph: Some(graph), opset_import }.encode_to_vec()
}
