//! An encoder's heavy steps on a CPU.
//!
//! A token's results are the same to the last bit in any batch and with any number of threads. Rounding to 8 bits would
//! amplify the least difference, and two functions could then disagree about a verdict.

pub mod attention;
pub mod linear;
mod math;
pub mod norm;

/// Threads to share work among.
pub trait Pool {
    fn threads(&self) -> usize;

    fn for_each<T: Send>(&self, items: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync);
}

#[cfg(test)]
mod testing {
    use ndarray::Array2;

    /// Cuts work as for this many threads, and does it on one.
    pub struct Serial(pub usize);

    impl crate::Pool for Serial {
        fn threads(&self) -> usize {
            self.0
        }

        fn for_each<T: Send>(&self, items: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
            items.for_each(work);
        }
    }

    /// Values between -1 and 1.
    pub fn noise(rows: usize, columns: usize, seed: u32) -> Array2<f32> {
        let mut state = seed;
        Array2::from_shape_simple_fn((rows, columns), || {
            state = state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
            (state >> 8) as f32 / (1 << 23) as f32 - 1.0
        })
    }

    pub fn largest_difference(one: &Array2<f32>, other: &Array2<f32>) -> f32 {
        (one - other).iter().map(|difference| difference.abs()).max_by(f32::total_cmp).unwrap()
    }
}
