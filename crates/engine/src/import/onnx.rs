//! The part of ONNX's protobuf schema that the importer writes.

use prost::Message;

pub const FLOAT: i32 = 1;
pub const UINT8: i32 = 2;
pub const INT32: i32 = 6;
pub const INT64: i32 = 7;
pub const FLOAT16: i32 = 10;
pub const BFLOAT16: i32 = 16;
pub const EXTERNAL: i32 = 1;

/// Declares protobuf messages as `field: type = (prost attributes)`.
macro_rules! messages {
    ($($name:ident { $($field:ident: $type:ty = ($($attribute:tt)*),)* })*) => {
        $(#[derive(Clone, PartialEq, Message)]
        pub struct $name { $(#[prost($($attribute)*)] pub $field: $type,)* })*
    };
}

messages! {
    Model {
        ir_version: i64 = (int64, tag = "1"),
        graph: Option<Graph> = (message, optional, tag = "7"),
        opset_import: Vec<OperatorSet> = (message, repeated, tag = "8"),
    }
    OperatorSet {
        domain: String = (string, tag = "1"),
        version: i64 = (int64, tag = "2"),
    }
    Graph {
        node: Vec<Node> = (message, repeated, tag = "1"),
        name: String = (string, tag = "2"),
        initializer: Vec<Tensor> = (message, repeated, tag = "5"),
        input: Vec<ValueInfo> = (message, repeated, tag = "11"),
        output: Vec<ValueInfo> = (message, repeated, tag = "12"),
    }
    Node {
        input: Vec<String> = (string, repeated, tag = "1"),
        output: Vec<String> = (string, repeated, tag = "2"),
        op_type: String = (string, tag = "4"),
        attribute: Vec<Attribute> = (message, repeated, tag = "5"),
        domain: String = (string, tag = "7"),
    }
    Attribute {
        name: String = (string, tag = "1"),
        f: Option<f32> = (float, optional, tag = "2"),
        i: Option<i64> = (int64, optional, tag = "3"),
        s: Option<String> = (string, optional, tag = "4"),
        ints: Vec<i64> = (int64, repeated, tag = "8"),
        kind: i32 = (int32, tag = "20"),
    }
    Tensor {
        dims: Vec<i64> = (int64, repeated, tag = "1"),
        data_type: i32 = (int32, tag = "2"),
        name: String = (string, tag = "8"),
        raw_data: Vec<u8> = (bytes = "vec", tag = "9"),
        external_data: Vec<KeyValue> = (message, repeated, tag = "13"),
        data_location: i32 = (int32, tag = "14"),
    }
    KeyValue {
        key: String = (string, tag = "1"),
        value: String = (string, tag = "2"),
    }
    ValueInfo {
        name: String = (string, tag = "1"),
        kind: Option<Type> = (message, optional, tag = "2"),
    }
    Type {
        tensor_type: Option<TensorType> = (message, optional, tag = "1"),
    }
    TensorType {
        elem_type: i32 = (int32, tag = "1"),
        shape: Option<Shape> = (message, optional, tag = "2"),
    }
    Shape {
        dim: Vec<Dimension> = (message, repeated, tag = "1"),
    }
    Dimension {
        dim_param: String = (string, tag = "2"),
    }
}

impl Attribute {
    pub fn float(name: &str, value: f32) -> Self {
        Self { name: name.into(), f: Some(value), kind: 1, ..Self::default() }
    }

    pub fn int(name: &str, value: impl Into<i64>) -> Self {
        Self { name: name.into(), i: Some(value.into()), kind: 2, ..Self::default() }
    }

    pub fn string(name: &str, value: &str) -> Self {
        Self { name: name.into(), s: Some(value.into()), kind: 3, ..Self::default() }
    }

    pub fn ints(name: &str, values: &[i64]) -> Self {
        Self { name: name.into(), ints: values.into(), kind: 7, ..Self::default() }
    }
}

impl ValueInfo {
    pub fn new(name: &str, elem_type: i32, dimensions: &[&str]) -> Self {
        let shape = Some(Shape { dim: dimensions.iter().map(|&name| Dimension { dim_param: name.into() }).collect() });
        Self { name: name.into(), kind: Some(Type { tensor_type: Some(TensorType { elem_type, shape }) }) }
    }
}
