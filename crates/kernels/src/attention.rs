//! Self-attention, with or without DeBERTa's terms for the distance between two tokens.

use crate::{
    Pool,
    math::{self, LANES},
};
use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use ndarray::{ArrayView2, ArrayViewMut2, Axis};
use std::{array, ops::Range};

/// The columns of a product that are computed together. A head's width is a multiple of this.
pub const PANEL: usize = 32;

/// One row of a panel. A matrix is stored as one whole panel after the other.
type Line = [f32; PANEL];

/// The panels of a matrix, filled up with zeros.
pub fn pack(matrix: ArrayView2<f32>) -> Vec<Line> {
    let mut lines = vec![[0.0; PANEL]; matrix.ncols().div_ceil(PANEL) * matrix.nrows()];
    for (panel, lines) in matrix.axis_chunks_iter(Axis(1), PANEL).zip(lines.chunks_mut(matrix.nrows())) {
        let mut lines = ArrayViewMut2::from(lines);
        lines.slice_mut(ndarray::s![.., ..panel.ncols()]).assign(&panel);
    }
    lines
}

pub struct Attention<'a> {
    pub heads: usize,
    /// For each head, two packed matrices with a column for each offset from one token to another, and offset 0 in the
    /// middle. Queries are multiplied with the first and keys with the second. Empty if distances play no part.
    pub offsets: &'a [Line],
}

impl Attention<'_> {
    /// A row of `projected` is a token's scaled query, its key and its value. The rows are sequences of equal size,
    /// each with padding after its length.
    pub fn apply(
        &self,
        projected: ArrayView2<f32>,
        lengths: &[usize],
        mut output: ArrayViewMut2<f32>,
        pool: &impl Pool,
    ) {
        let (size, width) = (output.nrows() / lengths.len(), output.ncols() / self.heads);
        assert!(width.is_multiple_of(PANEL));
        let mut sequences: Vec<_> = output.axis_chunks_iter_mut(Axis(0), size).collect();
        let tasks = sequences.iter_mut().enumerate().flat_map(|(sequence, output)| {
            output.axis_chunks_iter_mut(Axis(1), width).enumerate().map(move |(head, output)| (sequence, head, output))
        });
        pool.for_each(tasks, |(sequence, head, mut output)| {
            let parts = [0, 1, 2].map(|part| {
                let (row, column) = (sequence * size, (part * self.heads + head) * width);
                projected.slice(ndarray::s![row..row + lengths[sequence], column..column + width])
            });
            let lines = self.offsets.len() / self.heads;
            output.slice_mut(ndarray::s![lengths[sequence].., ..]).fill(0.0);
            dispatch!(Level::new(), simd => attend(simd, parts, &self.offsets[head * lines..][..lines], output));
        });
    }
}

#[simd]
fn attend<S: Simd>(simd: S, parts: [ArrayView2<f32>; 3], offsets: &[Line], output: ArrayViewMut2<f32>) {
    // As many rows as the registers hold sums for.
    match S::f32s::LEN {
        LANES => attend_by::<S, 6>(simd, parts, offsets, output),
        _ => attend_by::<S, 3>(simd, parts, offsets, output),
    }
}

#[simd]
fn attend_by<S: Simd, const ROWS: usize>(
    simd: S,
    parts: [ArrayView2<f32>; 3],
    offsets: &[Line],
    mut output: ArrayViewMut2<f32>,
) {
    let (tokens, width) = parts[0].dim();
    let (padded, values, keys_across) = (tokens.next_multiple_of(PANEL), pack(parts[2]), pack(parts[1].t()));
    let [queries, keys] = [0, 1].map(|part| parts[part].as_standard_layout());
    let [queries, keys] = [&queries, &keys].map(|part| part.as_slice().expect("the layout is standard"));
    let (for_queries, for_keys) = offsets.split_at(offsets.len() / 2);
    let blocks = (0..tokens).step_by(ROWS).map(|first| first..tokens.min(first + ROWS));
    let mut band = vec![0.0; ROWS * (padded + 2 * PANEL)];

    let mut from_keys = vec![0.0; if offsets.is_empty() { 0 } else { tokens * tokens }];
    for block in blocks.clone().filter(|_| !offsets.is_empty()) {
        let terms = by_offset::<S, ROWS>(simd, keys, width, block.clone(), for_keys, &mut band);
        for (query, row) in from_keys.chunks_exact_mut(tokens).enumerate() {
            row[block.clone()].iter_mut().zip(terms).for_each(|(score, terms)| *score = terms[query]);
        }
    }

    let (mut scores, mut mixed) = (vec![0.0; ROWS * padded], vec![0.0; ROWS * width]);
    for block in blocks {
        multiply::<S, ROWS>(simd, rows(queries, width, &block), &keys_across, &mut scores);
        if !offsets.is_empty() {
            let terms = by_offset::<S, ROWS>(simd, queries, width, block.clone(), for_queries, &mut band);
            for ((query, scores), terms) in block.clone().zip(scores.chunks_exact_mut(padded)).zip(terms) {
                for ((score, one), other) in scores.iter_mut().zip(terms).zip(&from_keys[query * tokens..][..tokens]) {
                    *score += one + other;
                }
            }
        }
        let mut totals = [0.0; ROWS];
        for (scores, total) in scores.chunks_exact_mut(padded).zip(&mut totals) {
            scores[tokens..].fill(f32::MIN);
            let (largest, mut sum) = (math::largest(simd, scores), f32x16::splat(simd, 0.0));
            for lanes in scores.as_chunks_mut().0 {
                let weights = math::exp(f32x16::load_array_ref(simd, lanes) - largest);
                weights.store_array(lanes);
                sum += weights;
            }
            *total = sum.reduce_sum();
        }
        multiply::<S, ROWS>(simd, array::from_fn(|row| &scores[row * padded..][..tokens]), &values, &mut mixed);
        for ((query, mixed), total) in block.zip(mixed.chunks_exact(width)).zip(totals) {
            let (results, share) = (output.row_mut(query).into_slice().expect("a row is contiguous"), total.recip());
            results.iter_mut().zip(mixed).for_each(|(result, value)| *result = value * share);
        }
    }
}

/// A short block repeats its last row.
#[inline(always)]
fn rows<'a, const ROWS: usize>(matrix: &'a [f32], width: usize, block: &Range<usize>) -> [&'a [f32]; ROWS] {
    array::from_fn(|row| &matrix[(block.start + row).min(block.end - 1) * width..][..width])
}

/// For each token of the block, its product with the column for its offset to each token.
#[inline(always)]
fn by_offset<'a, S: Simd, const ROWS: usize>(
    simd: S,
    content: &[f32],
    width: usize,
    block: Range<usize>,
    table: &[Line],
    band: &'a mut [f32],
) -> [&'a [f32]; ROWS] {
    let (tokens, middle, stride) = (content.len() / width, table.len() / width * PANEL / 2, band.len() / ROWS);
    let panels = (middle + 1 - block.end) / PANEL..(middle + tokens - block.start).div_ceil(PANEL);
    multiply::<S, ROWS>(simd, rows(content, width, &block), &table[panels.start * width..panels.end * width], band);
    let start = |row: usize| middle - (block.start + row).min(block.end - 1) - panels.start * PANEL;
    array::from_fn(|row| &band[row * stride + start(row)..][..tokens])
}

/// Writes each row's products at the start of its share of `into`.
#[simd]
fn multiply<S: Simd, const ROWS: usize>(simd: S, rows: [&[f32]; ROWS], panels: &[Line], into: &mut [f32]) {
    let (depth, stride) = (rows[0].len(), into.len() / ROWS);
    assert!(rows.iter().all(|row| row.len() == depth));
    for (number, panel) in panels.chunks_exact(depth).enumerate() {
        let mut sums = [[f32x16::splat(simd, 0.0); 2]; ROWS];
        for (at, line) in panel.iter().enumerate() {
            let [low, high] = [f32x16::from_slice(simd, &line[..LANES]), f32x16::from_slice(simd, &line[LANES..])];
            for (row, sums) in rows.iter().zip(&mut sums) {
                *sums = [low.mul_add(row[at], sums[0]), high.mul_add(row[at], sums[1])];
            }
        }
        for (row, [low, high]) in sums.into_iter().enumerate() {
            let (first, second) = into[row * stride + number * PANEL..][..PANEL].split_at_mut(LANES);
            low.store_slice(first);
            high.store_slice(second);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Serial, largest_difference, noise};
    use ndarray::{Array2, s};

    #[test]
    fn it_matches_the_formula_and_ignores_padding() {
        let (size, width, middle) = (64, 32, 64);
        let tables: Vec<_> = (0..4).map(|seed| noise(width, 2 * middle, seed)).collect();
        let packed: Vec<Line> = tables.iter().flat_map(|table| pack(table.view())).collect();
        for (offsets, weight) in [(&packed[..], 1.0), (&[], 0.0)] {
            let (lengths, projected) = ([64, 1, 37], noise(3 * size, 6 * width, 9));
            let mut found = noise(3 * size, 2 * width, 8);
            Attention { heads: 2, offsets }.apply(projected.view(), &lengths, found.view_mut(), &Serial(1));
            let mut expected = Array2::zeros(found.dim());
            for (sequence, head) in (0..3).flat_map(|sequence| [(sequence, 0), (sequence, 1)]) {
                let rows = sequence * size..sequence * size + lengths[sequence];
                let columns = |part: usize| (2 * part + head) * width..(2 * part + head + 1) * width;
                let [queries, keys, values] = [0, 1, 2].map(|part| projected.slice(s![rows.clone(), columns(part)]));
                let weights = Array2::from_shape_fn((rows.len(), rows.len()), |(query, key)| {
                    let by_distance = queries.row(query).dot(&tables[2 * head].column(middle + key - query))
                        + keys.row(key).dot(&tables[2 * head + 1].column(middle + query - key));
                    (queries.row(query).dot(&keys.row(key)) + weight * by_distance).exp()
                });
                let mixed = weights.dot(&values) / weights.sum_axis(Axis(1)).insert_axis(Axis(1));
                expected.slice_mut(s![rows.clone(), columns(0)]).assign(&mixed);
            }
            assert!(largest_difference(&found, &expected) < 1e-4);
        }
    }
}
