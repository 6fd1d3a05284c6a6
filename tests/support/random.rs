//! Seeded choices for property tests. `ROUNDS_FACTOR` makes them run longer.

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    /// Fewer than `most` of the pieces, which "¦" parts.
    pub fn text(&mut self, pieces: &str, most: usize) -> String {
        let pieces: Vec<&str> = pieces.split('¦').collect();
        (0..self.below(most)).map(|_| pieces[self.below(pieces.len())]).collect()
    }
}

pub fn rounds(usual: usize) -> std::ops::Range<usize> {
    0..usual * std::env::var("ROUNDS_FACTOR").map_or(1, |factor| factor.parse().unwrap())
}
