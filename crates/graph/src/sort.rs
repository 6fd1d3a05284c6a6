//! Sorts more items than fit in memory.

use itertools::Itertools;
use serde::{Serialize, de::DeserializeOwned};

const RUN_BYTES: usize = 32 << 20;
const BLOCK_BYTES: usize = 64 << 10;

/// Temporary storage.
pub trait Spill {
    /// Gives the number by which the block is read.
    fn write(&self, block: &[u8]) -> usize;
    fn read(&self, number: usize) -> Vec<u8>;
}

pub(crate) struct Sorter<'a, T> {
    spill: &'a dyn Spill,
    items: Vec<T>,
    bytes: usize,
    /// The blocks of each sorted run.
    runs: Vec<Vec<usize>>,
}

impl<'a, T: Ord + Serialize + DeserializeOwned + 'a> Sorter<'a, T> {
    pub fn new(spill: &'a dyn Spill) -> Self {
        Self { spill, items: Vec::new(), bytes: 0, runs: Vec::new() }
    }

    /// `heap_bytes` is what the item owns outside itself.
    pub fn push(&mut self, item: T, heap_bytes: usize) {
        self.items.push(item);
        self.bytes += size_of::<T>() + heap_bytes;
        if self.bytes < RUN_BYTES {
            return;
        }
        self.items.sort_unstable();
        let (mut run, mut block) = (Vec::new(), Vec::new());
        for item in self.items.drain(..).dedup() {
            if block.len() >= BLOCK_BYTES {
                run.push(self.spill.write(&block));
                block.clear();
            }
            block = postcard::to_extend(&item, block).expect("items are plain data");
        }
        run.push(self.spill.write(&block));
        self.runs.push(run);
        self.bytes = 0;
    }

    /// In order, each once.
    pub fn finish(mut self) -> impl Iterator<Item = T> + 'a {
        self.items.sort_unstable();
        let spilled = self.runs.into_iter().map(|run| {
            Box::new(run.into_iter().flat_map(|number| items_of(&self.spill.read(number))))
                as Box<dyn Iterator<Item = T>>
        });
        spilled.chain([Box::new(self.items.into_iter()) as _]).kmerge().dedup()
    }
}

fn items_of<T: DeserializeOwned>(mut block: &[u8]) -> Vec<T> {
    let mut items = Vec::new();
    while !block.is_empty() {
        let (item, rest) = postcard::take_from_bytes(block).expect("a block is read as it was written");
        items.push(item);
        block = rest;
    }
    items
}
