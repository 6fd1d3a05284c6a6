//! Layer normalisation of a sum.

use crate::{
    Pool,
    math::{LANES, vectors},
};
use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

const TOKENS_PER_TASK: usize = 16;

pub struct Norm<'a> {
    pub gain: &'a [f32],
    pub shift: &'a [f32],
    pub epsilon: f32,
}

impl Norm<'_> {
    pub fn of_sum(&self, [one, other]: [&[f32]; 2], output: &mut [f32], pool: &impl Pool) {
        assert!(self.gain.len().is_multiple_of(LANES) && one.len() == output.len() && other.len() == output.len());
        let size = TOKENS_PER_TASK * self.gain.len();
        let tasks = one.chunks(size).zip(other.chunks(size)).zip(output.chunks_mut(size));
        pool.for_each(
            tasks,
            |((one, other), output)| dispatch!(Level::new(), simd => normalise(simd, self, one, other, output)),
        );
    }
}

#[simd]
fn normalise<S: Simd>(simd: S, norm: &Norm, one: &[f32], other: &[f32], output: &mut [f32]) {
    for ((sum, one), other) in output.iter_mut().zip(one).zip(other) {
        *sum = one + other;
    }
    let width = norm.gain.len();
    for token in output.chunks_exact_mut(width) {
        let zero = f32x16::splat(simd, 0.0);
        let mean = vectors(simd, token).fold(zero, |sum, value| sum + value).reduce_sum() / width as f32;
        let squares = vectors(simd, token).fold(zero, |sum, value| (value - mean).mul_add(value - mean, sum));
        let scale = (squares.reduce_sum() / width as f32 + norm.epsilon).sqrt().recip();
        for ((value, gain), shift) in token.iter_mut().zip(norm.gain).zip(norm.shift) {
            *value = (*value - mean) * scale * gain + shift;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Serial, largest_difference, noise};
    use ndarray::Axis;

    #[test]
    fn it_matches_the_formula() {
        let (one, other, mut output) = (noise(19, 48, 1), noise(19, 48, 2), noise(19, 48, 3));
        let norm = Norm { gain: &[2.0; 48], shift: &[0.5; 48], epsilon: 1e-7 };
        norm.of_sum([&one, &other].map(|it| it.as_slice().unwrap()), output.as_slice_mut().unwrap(), &Serial(1));
        let sum = one + other;
        let [mean, deviation] =
            [sum.mean_axis(Axis(1)).unwrap(), sum.std_axis(Axis(1), 0.0)].map(|it| it.insert_axis(Axis(1)));
        assert!(largest_difference(&output, &((sum - mean) / deviation * 2.0 + 0.5)) < 1e-5);
    }
}
