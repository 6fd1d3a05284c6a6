//! Rounds a vector to 8 bits.
//!
//! A few channels of a token are many times larger than the rest, and would leave those too few levels. So inputs and
//! weights are first rotated alike, by a Hadamard transform: products stay the same, and each channel is spread over all.
//! Stored weights depend on every detail here.

use crate::math::{self, LANES, ROUNDING};
use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

const MAX_BLOCK: usize = 1024;

/// Without these, the transform would gather a common offset in one channel.
const SIGNS: [f32; MAX_BLOCK] = {
    let (mut signs, mut state, mut at) = ([1.0; MAX_BLOCK], 1u64, 0);
    while at < MAX_BLOCK {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        signs[at] = if state >> 63 == 0 { 1.0 } else { -1.0 };
        at += 1;
    }
    signs
};

/// Writes each row of `values` as signed bytes XORed with `flip`, and the worth of one step in it.
pub fn round(values: &[f32], bytes: &mut [u8], scales: &mut [f32], flip: u8) {
    dispatch!(Level::new(), simd => round_with(simd, values, bytes, scales, flip));
}

#[simd]
fn round_with<S: Simd>(simd: S, values: &[f32], bytes: &mut [u8], scales: &mut [f32], flip: u8) {
    let width = values.len() / scales.len();
    let block = MAX_BLOCK.min(1 << width.trailing_zeros());
    let [mut rotated, mut spare] = [(); 2].map(|()| vec![f32x16::splat(simd, 0.0); width / LANES]);
    for ((values, bytes), scale) in values.chunks_exact(width).zip(bytes.chunks_exact_mut(width)).zip(scales) {
        for (values, rotated) in values.chunks_exact(block).zip(rotated.chunks_exact_mut(block / LANES)) {
            for ((rotated, value), sign) in
                rotated.iter_mut().zip(math::vectors(simd, values)).zip(math::vectors(simd, &SIGNS))
            {
                *rotated = value * sign;
            }
        }
        for _ in 0..block.ilog2() {
            for (from, to) in rotated.chunks_exact(block / LANES).zip(spare.chunks_exact_mut(block / LANES)) {
                let (sums, differences) = to.split_at_mut(from.len() / 2);
                for ((&[one, other], sum), difference) in from.as_chunks().0.iter().zip(sums).zip(differences) {
                    let (even, odd) = one.deinterleave(other);
                    (*sum, *difference) = (even + odd, even - odd);
                }
            }
            std::mem::swap(&mut rotated, &mut spare);
        }
        let largest = rotated.iter().fold(f32x16::splat(simd, 1e-30), |most, value| most.max(value.abs())).reduce_max();
        for (bytes, &[a, b, c, d]) in bytes.as_chunks_mut().0.iter_mut().zip(rotated.as_chunks().0) {
            let whole = |value: f32x16<S>| value.mul_add(127.0 / largest, ROUNDING).to_bits();
            (whole(a).narrow(whole(b)).narrow(whole(c).narrow(whole(d))) ^ flip).store_array(bytes);
        }
        *scale = largest / 127.0 / (block as f32).sqrt();
    }
}
