//! Reads a checkpoint's tensors, with a low-rank adapter merged in.

use super::{invalid, unsupported};
use grounded_models::Result;
use half::{bf16, f16};
use ndarray::{Array1, Array2, linalg::general_mat_mul};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};

/// Where each family keeps its encoder. Names here leave it out.
const PREFIXES: [&str; 6] = ["", "deberta.", "bert.", "roberta.", "electra.", "distilbert."];

pub struct Checkpoint<'a> {
    base: SafeTensors<'a>,
    adapter: Option<SafeTensors<'a>>,
}

/// `y = weight · x + bias`
#[derive(Clone)]
pub struct Linear {
    pub weight: Array2<f32>,
    pub bias: Array1<f32>,
}

impl Linear {
    pub fn scaled(self, factor: f32) -> Self {
        Self { weight: self.weight * factor, bias: self.bias * factor }
    }
}

impl<'a> Checkpoint<'a> {
    pub fn parse(base: &'a [u8], adapter: Option<&'a [u8]>) -> Result<Self> {
        let parse =
            |bytes| SafeTensors::deserialize(bytes).map_err(|cause| invalid(format!("model.safetensors: {cause}")));
        Ok(Self { base: parse(base)?, adapter: adapter.map(parse).transpose()? })
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensor(name).is_ok()
    }

    pub fn tensor(&self, name: &str) -> Result<TensorView<'a>> {
        let replaced = self.adapter.as_ref().and_then(|adapter| adapter.tensor(name).ok());
        let found =
            replaced.or_else(|| PREFIXES.iter().find_map(|prefix| self.base.tensor(&format!("{prefix}{name}")).ok()));
        found.ok_or_else(|| invalid(format!("it has no tensor \"{name}\"")))
    }

    pub fn vector(&self, name: &str) -> Result<Array1<f32>> {
        floats(&self.tensor(name)?).map(Array1::from)
    }

    pub fn matrix(&self, name: &str) -> Result<Array2<f32>> {
        matrix(&self.tensor(name)?)
    }

    pub fn linear(&self, name: &str) -> Result<Linear> {
        let mut weight = self.matrix(&format!("{name}.weight"))?;
        if let (Some(a), Some(b)) = (self.adapted(&format!("{name}.A"))?, self.adapted(&format!("{name}.B"))?) {
            general_mat_mul(1.0, &b, &a, 1.0, &mut weight);
        }
        let bias = format!("{name}.bias");
        let bias = if self.has(&bias) { self.vector(&bias)? } else { Array1::zeros(weight.nrows()) };
        if bias.len() != weight.nrows() {
            return Err(invalid(format!("the bias of \"{name}\" does not fit its weight")));
        }
        Ok(Linear { weight, bias })
    }

    /// A matrix of the adapter's own.
    pub fn adapted(&self, name: &str) -> Result<Option<Array2<f32>>> {
        self.adapter.as_ref().and_then(|adapter| adapter.tensor(name).ok()).as_ref().map(matrix).transpose()
    }
}

fn matrix(tensor: &TensorView) -> Result<Array2<f32>> {
    let &[rows, columns] = tensor.shape() else {
        return Err(invalid(format!("a matrix has the shape {:?}", tensor.shape())));
    };
    Array2::from_shape_vec((rows, columns), floats(tensor)?).map_err(invalid)
}

pub fn floats(tensor: &TensorView) -> Result<Vec<f32>> {
    let bytes = tensor.data();
    Ok(match tensor.dtype() {
        Dtype::F32 => bytes.as_chunks().0.iter().map(|&b| f32::from_le_bytes(b)).collect(),
        Dtype::F16 => bytes.as_chunks().0.iter().map(|&b| f16::from_le_bytes(b).to_f32()).collect(),
        Dtype::BF16 => bytes.as_chunks().0.iter().map(|&b| bf16::from_le_bytes(b).to_f32()).collect(),
        other => return Err(unsupported(format!("{other:?} weights"))),
    })
}
