//! The exact products of a few tokens' bytes with a panel's, for each instruction set.

use super::PANEL;
#[cfg(target_arch = "x86_64")]
use std::{arch::x86_64::*, array, mem::transmute};

pub const TOKENS: usize = 6;

/// Four inputs' weights, for one output after the other.
pub type Step = [u8; 4 * PANEL];
pub type Sums = [[i32; PANEL]; TOKENS];

/// Only `available` makes one, which is what `multiply` relies on.
#[derive(Clone, Copy)]
pub struct Kernel(Set);

#[derive(Clone, Copy, PartialEq)]
enum Set {
    #[cfg(target_arch = "x86_64")]
    Vnni,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    Plain,
}

impl Kernel {
    /// The fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let sets = [
            #[cfg(target_arch = "x86_64")]
            (Set::Vnni, is_x86_feature_detected!("avx512vnni")),
            #[cfg(target_arch = "x86_64")]
            (Set::Avx2, is_x86_feature_detected!("avx2")),
            (Set::Plain, true),
        ];
        sets.into_iter().filter_map(|(set, is_there)| is_there.then_some(Self(set)))
    }

    pub fn is_vectorised(self) -> bool {
        self.0 != Set::Plain
    }

    /// What is added to each input, as VNNI takes unsigned ones.
    pub fn offset(self) -> u8 {
        #[cfg(target_arch = "x86_64")]
        if self.0 == Set::Vnni {
            return 128;
        }
        0
    }

    /// Meanwhile fetches `ahead` into the cache, a quarter as fast as it reads `steps`.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    pub fn multiply(self, tokens: [&[[u8; 4]]; TOKENS], steps: &[Step], ahead: &[u8]) -> Sums {
        match self.0 {
            // SAFETY: `available` found these instructions.
            #[cfg(target_arch = "x86_64")]
            Set::Vnni => unsafe { vnni(tokens, steps, ahead) },
            // SAFETY: likewise.
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => unsafe { avx2(tokens, steps) },
            Set::Plain => tokens.map(|token| plain(token, steps)),
        }
    }
}

fn plain(token: &[[u8; 4]], steps: &[Step]) -> [i32; PANEL] {
    let mut sums = [0; PANEL];
    for (inputs, step) in token.iter().zip(steps) {
        for (sum, weights) in sums.iter_mut().zip(step.as_chunks::<4>().0) {
            *sum += (0..4).map(|at| i32::from(inputs[at] as i8) * i32::from(weights[at] as i8)).sum::<i32>();
        }
    }
    sums
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512vnni")]
fn vnni(tokens: [&[[u8; 4]]; TOKENS], steps: &[Step], ahead: &[u8]) -> Sums {
    assert!(tokens.iter().all(|token| token.len() == steps.len()));
    let mut sums = [[_mm512_setzero_si512(); 4]; TOKENS];
    for (at, step) in steps.iter().enumerate() {
        // A hint never faults, wherever it points.
        _mm_prefetch::<_MM_HINT_T1>(ahead.as_ptr().wrapping_add(at * 64).cast());
        // SAFETY: any bytes are valid vectors.
        let weights = unsafe { transmute::<Step, [__m512i; 4]>(*step) };
        for token in 0..TOKENS {
            // SAFETY: each token is as long as `steps`.
            let inputs = _mm512_set1_epi32(i32::from_le_bytes(*unsafe { tokens[token].get_unchecked(at) }));
            for part in 0..4 {
                sums[token][part] = _mm512_dpbusd_epi32(sums[token][part], inputs, weights[part]);
            }
        }
    }
    // SAFETY: any vectors are valid integers.
    unsafe { transmute(sums) }
}

/// Moving a weight's sign to the input keeps each pair of products within 16 bits, as neither is ever -128.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn avx2(tokens: [&[[u8; 4]]; TOKENS], steps: &[Step]) -> Sums {
    assert!(tokens.iter().all(|token| token.len() == steps.len()));
    let stripes: [[__m256i; TOKENS]; PANEL / 8] = array::from_fn(|stripe| {
        let mut sums = [_mm256_setzero_si256(); TOKENS];
        for (at, step) in steps.iter().enumerate() {
            // SAFETY: any bytes are a valid vector.
            let weights = unsafe { transmute::<[u8; 32], __m256i>(step.as_chunks().0[stripe]) };
            for token in 0..TOKENS {
                // SAFETY: each token is as long as `steps`.
                let inputs = _mm256_set1_epi32(i32::from_le_bytes(*unsafe { tokens[token].get_unchecked(at) }));
                let pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(weights), _mm256_sign_epi8(inputs, weights));
                sums[token] = _mm256_add_epi32(sums[token], _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
            }
        }
        sums
    });
    // SAFETY: any vectors are valid integers.
    array::from_fn(|token| unsafe { transmute(stripes.map(|sums| sums[token])) })
}
