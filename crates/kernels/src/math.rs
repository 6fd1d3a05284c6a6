//! Functions of 16 values at once. The compiler splits them where registers are narrower.

use fearless_simd::{Simd, f32x16, prelude::*};
use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

pub const LANES: usize = 16;
/// Adding this leaves a small number's nearest integer in the low bits.
pub const ROUNDING: f32 = (3 << 22) as f32;

/// Here and below, the number of values is a multiple of `LANES`.
#[inline(always)]
pub fn vectors<S: Simd>(simd: S, values: &[f32]) -> impl Iterator<Item = f32x16<S>> {
    values.as_chunks().0.iter().map(move |lanes| f32x16::load_array_ref(simd, lanes))
}

#[inline(always)]
pub fn largest<S: Simd>(simd: S, values: &[f32]) -> f32 {
    let mut largest = f32x16::splat(simd, f32::MIN);
    for vector in vectors(simd, values) {
        largest = largest.max(vector);
    }
    largest.reduce_max()
}

#[inline(always)]
fn polynomial<S: Simd>(x: f32x16<S>, highest_first: [f32; 7]) -> f32x16<S> {
    let mut sum = f32x16::splat(x.simd, highest_first[0]);
    for &factor in &highest_first[1..] {
        sum = sum.mul_add(x, factor);
    }
    sum
}

/// For `x` up to 0. It stops at about 1e-18, as products of less would be subnormal and slow.
#[inline(always)]
pub fn exp<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let power = (x * LOG2_E).max(-60.0);
    let whole = power + ROUNDING;
    // The Taylor series of 2^x.
    let series = [1.540_353e-4, 1.333_356e-3, 9.618_129e-3, 5.550_411e-2, 0.240_226_5, LN_2, 1.0];
    polynomial(power - (whole - ROUNDING), series) * f32x16::from_bits((whole.to_bits() + 127) << 23)
}

/// With erf from Abramowitz and Stegun, 7.1.28.
#[inline(always)]
pub fn gelu<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let factors = [4.306_38e-5, 2.765_672e-4, 1.520_143e-4, 9.270_527e-3, 4.228_201e-2, 7.052_308e-2, 1.0];
    let mut power = polynomial((x.abs() * FRAC_1_SQRT_2).min(6.0), factors);
    for _ in 0..4 {
        power *= power;
    }
    x.max(0.0) - x.abs() * 0.5 / power
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::{Level, dispatch};

    #[test]
    fn the_approximations_are_close() {
        for x in (0..1000).map(|step| step as f32 * -0.04) {
            let found = dispatch!(Level::new(), simd => exp(f32x16::splat(simd, x))[0]);
            assert!((found / x.exp() - 1.0).abs() < 2e-5, "{x}");
        }
        for (x, expected) in [(-1e4, 0.0), (-3.0, -0.004_049_7), (-0.5, -0.154_268_8), (1.0, 0.841_344_7), (1e4, 1e4)] {
            let found = dispatch!(Level::new(), simd => gelu(f32x16::splat(simd, x))[0]);
            assert!((found - expected).abs() < 5e-6, "{x}");
        }
    }
}
