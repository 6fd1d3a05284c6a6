//! Remembers a model's latest results, so that a repeated query or a second function of the same row costs no model time.

use crate::{Entail, Entailment, Overflow, Pair, Result};
use lru::LruCache;
use std::hash::{BuildHasher, RandomState};

/// An entry with its links and its place in the table.
const ENTRY_BYTES: usize = 96;

/// It keeps no text, only a 128-bit hash with a secret key.
pub struct Cache {
    hashers: [RandomState; 2],
    results: LruCache<[u64; 2], Entailment>,
}

impl Default for Cache {
    fn default() -> Self {
        Self { hashers: [RandomState::new(), RandomState::new()], results: LruCache::unbounded() }
    }
}

pub struct Cached<'a> {
    pub model: &'a mut dyn Entail,
    /// Differs whenever the results may.
    pub version: &'a str,
    pub cache: &'a mut Cache,
    pub max_bytes: usize,
}

impl Cached<'_> {
    fn trim(&mut self) {
        while self.cache.results.len() > self.max_bytes / ENTRY_BYTES {
            self.cache.results.pop_lru();
        }
    }
}

impl Entail for Cached<'_> {
    fn entail(&mut self, pairs: &[Pair], overflow: Overflow) -> Result<Vec<Entailment>> {
        self.trim();
        let key = |pair| self.cache.hashers.each_ref().map(|hasher| hasher.hash_one((self.version, overflow, pair)));
        let keys: Vec<_> = pairs.iter().map(key).collect();
        let known: Vec<_> = keys.iter().map(|key| self.cache.results.get(key).copied()).collect();
        let new = pairs.iter().zip(&known).filter(|(_, known)| known.is_none());
        let new: Vec<Pair> = new.map(|(pair, _)| pair.clone()).collect();
        let mut fresh = if new.is_empty() { Vec::new() } else { self.model.entail(&new, overflow)? }.into_iter();
        let results: Vec<_> = known.into_iter().filter_map(|known| known.or_else(|| fresh.next())).collect();
        for (key, result) in keys.into_iter().zip(&results) {
            self.cache.results.put(key, *result);
        }
        self.trim();
        Ok(results)
    }

    fn parallel_pairs(&self) -> usize {
        self.model.parallel_pairs()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its results count the pairs that it has seen.
    struct Counting(f32);

    impl Entail for Counting {
        fn entail(&mut self, pairs: &[Pair], _: Overflow) -> Result<Vec<Entailment>> {
            let next = |_| {
                self.0 += 1.0;
                Entailment { entailed: self.0, neutral: 0.0, contradicted: 0.0 }
            };
            Ok(pairs.iter().map(next).collect())
        }
    }

    #[test]
    fn it_keeps_the_latest_pairs_of_each_version() {
        let (mut model, mut cache) = (Counting(0.0), Cache::default());
        let mut ask = |version, claims: &str, entries: usize| {
            let pairs: Vec<_> = claims.chars().map(|claim| Pair { premise: "p".into(), claim: claim.into() }).collect();
            let mut cached = Cached { model: &mut model, version, cache: &mut cache, max_bytes: entries * ENTRY_BYTES };
            Vec::from_iter(cached.entail(&pairs, Overflow::Cut).unwrap().iter().map(|result| result.entailed as u8))
        };
        assert_eq!(ask("1", "ab", 2), [1, 2]);
        assert_eq!(ask("1", "bca", 2), [2, 3, 1]);
        assert_eq!(ask("1", "ab", 2), [1, 4]);
        assert_eq!(ask("2", "a", 2), [5]);
        assert_eq!(ask("2", "a", 0), [6]);
    }
}
