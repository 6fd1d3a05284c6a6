//! A linear layer on 8-bit weights and inputs, with a scale for each output and each token.
//!
//! The weights are stored in the order in which they are read, which is the same for every processor. So they are used
//! straight from a mapped file, and engines share them.

mod products;
mod rounding;

use crate::{
    Pool,
    math::{self, LANES},
};
use fearless_simd::{Level, Simd, dispatch, f32x16, i32x16, prelude::*};
use fearless_simd_macros::simd;
use ndarray::{ArrayView1, ArrayView2, ArrayViewMut2, Axis};
use products::{Kernel, TOKENS};
use std::array;

/// The outputs that are computed together. A layer's two sizes are multiples of this.
pub const PANEL: usize = 64;
/// After a panel's weights come its outputs' sums of weights, scales and biases.
const TRAILER_BYTES: usize = 3 * 4 * PANEL;
const TOKENS_PER_TASK: usize = 16;

/// Whether this processor runs 8-bit layers faster than floats.
pub fn is_fast() -> bool {
    fastest().is_vectorised()
}

fn fastest() -> Kernel {
    Kernel::available().next().expect("the plain kernel is always there")
}

/// The panels of `y = weight · x + bias`, one after the other.
pub fn pack(weight: ArrayView2<f32>, bias: ArrayView1<f32>) -> Vec<u8> {
    let (outputs, inputs) = weight.dim();
    assert!(outputs.is_multiple_of(PANEL) && inputs.is_multiple_of(PANEL));
    let (mut bytes, mut scales) = (vec![0; weight.len()], vec![0.0; outputs]);
    rounding::round(
        weight.as_standard_layout().as_slice().expect("the layout is standard"),
        &mut bytes,
        &mut scales,
        0,
    );
    let mut packed = vec![0; outputs / PANEL * panel_bytes(inputs)];
    for (output, (bytes, scale)) in bytes.chunks(inputs).zip(scales).enumerate() {
        let sum: i32 = bytes.iter().map(|&byte| i32::from(byte as i8)).sum();
        let trailer = [sum.to_le_bytes(), scale.to_le_bytes(), bias[output].to_le_bytes()];
        let places = packed[output / PANEL * panel_bytes(inputs)..].as_chunks_mut().0[output % PANEL..].iter_mut();
        bytes.as_chunks().0.iter().chain(&trailer).zip(places.step_by(PANEL)).for_each(|(from, to)| *to = *from);
    }
    packed
}

fn panel_bytes(inputs: usize) -> usize {
    inputs * PANEL + TRAILER_BYTES
}

pub struct Linear<'a> {
    pub packed: &'a [u8],
    pub inputs: usize,
    pub then_gelu: bool,
}

/// Tokens, rounded.
struct Rounded {
    kernel: Kernel,
    bytes: Vec<u8>,
    scales: Vec<f32>,
}

impl Linear<'_> {
    pub fn outputs(&self) -> usize {
        self.packed.len() / panel_bytes(self.inputs) * PANEL
    }

    pub fn apply(&self, input: &[f32], output: &mut [f32], pool: &impl Pool) {
        self.apply_with(fastest(), input, output, pool);
    }

    fn apply_with(&self, kernel: Kernel, input: &[f32], output: &mut [f32], pool: &impl Pool) {
        assert!(self.inputs.is_multiple_of(PANEL));
        let (tokens, width) = (input.len() / self.inputs, self.inputs);
        let (mut bytes, mut scales) = (vec![0; input.len()], vec![0.0; tokens]);
        let size = TOKENS_PER_TASK * width;
        let tasks = input.chunks(size).zip(bytes.chunks_mut(size)).zip(scales.chunks_mut(TOKENS_PER_TASK));
        pool.for_each(tasks, |((input, bytes), scales)| rounding::round(input, bytes, scales, kernel.offset()));
        let rounded = Rounded { kernel, bytes, scales };

        let mut output = ArrayViewMut2::from_shape((tokens, self.outputs()), output).expect("the output fits");
        let panels = (self.outputs() / PANEL).div_ceil(pool.threads());
        let tasks = output.axis_chunks_iter_mut(Axis(1), panels * PANEL).enumerate();
        pool.for_each(tasks, |(task, output)| {
            let panels = &self.packed[task * panels * panel_bytes(width)..];
            dispatch!(Level::new(), simd => multiply(simd, self, &rounded, panels, output));
        });
    }
}

/// Fills `output` from the first of `panels`.
#[simd]
fn multiply<S: Simd>(simd: S, layer: &Linear, rounded: &Rounded, mut panels: &[u8], mut output: ArrayViewMut2<f32>) {
    let (width, tokens, offset) = (layer.inputs, rounded.scales.len(), i32::from(rounded.kernel.offset()));
    for mut output in output.axis_chunks_iter_mut(Axis(1), PANEL) {
        let (weights, rest) = panels.split_at(width * PANEL);
        let trailer = rest.as_chunks::<4>().0.as_chunks::<PANEL>().0;
        let excess = trailer[0].map(|sum| i32::from_le_bytes(sum).wrapping_mul(offset));
        let [scales, biases] = [1, 2].map(|part| trailer[part].map(f32::from_le_bytes));
        panels = &rest[TRAILER_BYTES..];
        for (tile, first) in (0..tokens).step_by(TOKENS).enumerate() {
            let token = |row: usize| rounded.bytes[(first + row).min(tokens - 1) * width..][..width].as_chunks().0;
            let ahead = panels.get(tile.min(3) * weights.len() / 4..).unwrap_or(weights);
            let sums = rounded.kernel.multiply(array::from_fn(token), weights.as_chunks().0, ahead);
            for (token, sums) in (first..tokens).zip(&sums) {
                let results = output.row_mut(token).into_slice().expect("a row is contiguous");
                for part in (0..PANEL / LANES).map(|part| part * LANES..(part + 1) * LANES) {
                    let [sum, excess] = [sums, &excess].map(|all| i32x16::from_slice(simd, &all[part.clone()]));
                    let [scale, bias] = [&scales, &biases].map(|all| f32x16::from_slice(simd, &all[part.clone()]));
                    let result = f32x16::float_from(sum - excess).mul_add(scale * rounded.scales[token], bias);
                    if layer.then_gelu { math::gelu(result) } else { result }.store_slice(&mut results[part]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Serial, noise};
    use ndarray::{Array2, s};

    fn apply(layer: &Linear, kernel: Kernel, input: ArrayView2<f32>, threads: usize) -> Array2<f32> {
        let mut output = Array2::zeros((input.nrows(), layer.outputs()));
        layer.apply_with(kernel, input.as_slice().unwrap(), output.as_slice_mut().unwrap(), &Serial(threads));
        output
    }

    #[test]
    fn it_is_close_to_floats_in_spite_of_a_huge_channel() {
        let (mut weight, bias, mut input) = (noise(128, 768, 1), noise(1, 128, 2), noise(20, 768, 3));
        input.column_mut(5).fill(60.0);
        input.row_mut(7).fill(0.0);
        weight.column_mut(5).fill(0.0);
        let layer = Linear { packed: &pack(weight.view(), bias.row(0)), inputs: 768, then_gelu: false };
        let (found, expected) = (apply(&layer, fastest(), input.view(), 2), input.dot(&weight.t()) + &bias);
        // Without the rotation, the error would be a quarter of the signal.
        assert!((&found - &expected).std(0.0) < 0.05 * expected.std(0.0));
        assert_eq!(found.row(7), bias.row(0));
    }

    /// Installed models hold these bytes, and would give wrong scores if their meaning changed.
    #[test]
    fn the_stored_form_is_fixed() {
        let packed = pack(noise(128, 2048, 1).view(), noise(1, 128, 2).row(0));
        assert_eq!(
            packed.iter().fold(0u32, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte.into())),
            1_380_560_490
        );
    }

    #[test]
    fn every_kernel_batch_and_thread_count_gives_the_same_bits() {
        let (weight, bias, input) = (noise(192, 128, 1), noise(1, 192, 2), noise(23, 128, 3));
        let layer = Linear { packed: &pack(weight.view(), bias.row(0)), inputs: 128, then_gelu: true };
        let expected = apply(&layer, fastest(), input.view(), 1);
        for (threads, kernel) in (2..).zip(Kernel::available()) {
            assert_eq!(apply(&layer, kernel, input.view(), threads), expected);
            assert_eq!(apply(&layer, kernel, input.slice(s![8..9, ..]), 8), expected.slice(s![8..9, ..]));
        }
    }
}
