//! DeBERTa's disentangled attention: what the distance between two tokens adds to their score.

use super::{
    checkpoint::{Checkpoint, Linear},
    config::Config,
    graph::{Graph, Value},
    invalid,
    onnx::{self, Attribute},
    unsupported,
};
use grounded_models::Result;
use ndarray::{Array2, s};

pub struct RelativePositions {
    /// A row for each bucket of distances.
    embeddings: Array2<f32>,
    heads: usize,
    /// The rows that the batch's length can reach.
    reachable: (Value, Value),
    /// For each pair of tokens, its place among those rows, as `[batch, heads, tokens, tokens]`.
    query_to_key: Value,
    key_to_query: Value,
}

impl RelativePositions {
    /// `batch` and `tokens` are the input's two sizes.
    pub fn new(
        graph: &mut Graph,
        config: &Config,
        checkpoint: &Checkpoint,
        batch: Value,
        tokens: Value,
    ) -> Result<Self> {
        let kinds = config.pos_att_type.to_string().to_lowercase();
        if !kinds.contains("c2p") || !kinds.contains("p2c") || kinds.contains("p2p") {
            return Err(unsupported(format!("pos_att_type {kinds}")));
        }
        let farthest = match config.max_relative_positions {
            ..=0 => config.max_position_embeddings.unwrap_or(512) as i64,
            given => given,
        };
        let span = if config.position_buckets > 0 { config.position_buckets } else { farthest };
        let embeddings = embeddings(config, checkpoint, span)?;

        let size = config.max_tokens();
        let rows: Vec<u8> = (0..size as i64)
            .flat_map(|query| (0..size as i64).map(move |key| query - key))
            .map(|distance| (bucket(distance, config.position_buckets, farthest) + span).clamp(0, 2 * span - 1))
            .flat_map(|row| (row as i32).to_le_bytes())
            .collect();
        let rows = graph.constant(onnx::INT32, &[size, size], &rows);
        let (zero, one) = (graph.ints(&[0]), graph.ints(&[1]));
        let rows = graph.slice(rows, 0, zero, tokens);
        let rows = graph.slice(rows, 1, zero, tokens);

        let (lowest, highest) = (graph.op("ReduceMin", &[rows]), graph.op("ReduceMax", &[rows]));
        let [start, last] = [lowest, highest].map(|bound| {
            let bound = graph.op_with("Cast", &[bound], &[Attribute::int("to", onnx::INT64)]);
            graph.op_ints("Reshape", bound, &[1])
        });
        let reachable = (start, graph.op("Add", &[last, one]));
        let places = graph.op("Sub", &[rows, lowest]);
        let heads = graph.ints(&[config.num_attention_heads as i64]);
        let shape = graph.op_with("Concat", &[batch, heads, tokens, tokens], &[Attribute::int("axis", 0)]);
        let [query_to_key, key_to_query] =
            [places, graph.transpose(places, &[1, 0])].map(|places| graph.op("Expand", &[places, shape]));
        Ok(Self { embeddings, heads: config.num_attention_heads, reachable, query_to_key, key_to_query })
    }

    /// Adds the content-to-position and position-to-content terms to the attention scores.
    pub fn add_to(
        &self,
        graph: &mut Graph,
        scores: Value,
        (queries, keys): (Value, Value),
        (position_query, position_key): (&Linear, &Linear),
    ) -> Result<Value> {
        let from_queries = self.term(graph, queries, position_key, self.query_to_key)?;
        let from_keys = self.term(graph, keys, position_query, self.key_to_query)?;
        let from_keys = graph.transpose(from_keys, &[0, 1, 3, 2]);
        let scores = graph.op("Add", &[scores, from_queries]);
        Ok(graph.op("Add", &[scores, from_keys]))
    }

    fn term(&self, graph: &mut Graph, content: Value, projection: &Linear, places: Value) -> Result<Value> {
        let (rows, width) = self.embeddings.dim();
        if projection.weight.dim() != (width, width) {
            return Err(invalid("a projection does not fit the relative positions"));
        }
        // The projection does not depend on the input, so it is done here, once.
        let projected = self.embeddings.dot(&projection.weight.t()) + &projection.bias;
        let by_head = projected.to_shape((rows, self.heads, width / self.heads)).map_err(invalid)?;
        let table = graph.floats(by_head.view().permuted_axes([1, 2, 0]));
        let table = graph.slice(table, 2, self.reachable.0, self.reachable.1);
        let by_distance = graph.op("MatMul", &[content, table]);
        Ok(graph.op_with("GatherElements", &[by_distance, places], &[Attribute::int("axis", 3)]))
    }
}

fn embeddings(config: &Config, checkpoint: &Checkpoint, span: i64) -> Result<Array2<f32>> {
    let all = checkpoint.matrix("encoder.rel_embeddings.weight")?;
    let used = span.saturating_mul(2) as usize;
    if all.nrows() < used || all.ncols() != config.hidden_size {
        return Err(invalid("the relative positions do not fit config.json"));
    }
    let mut embeddings = all.slice(s![..used, ..]).to_owned();
    if config.norm_rel_ebd.contains("layer_norm") {
        let gain = checkpoint.vector("encoder.LayerNorm.weight")?;
        let shift = checkpoint.vector("encoder.LayerNorm.bias")?;
        for mut row in embeddings.rows_mut() {
            let deviation = (row.var(0.0) + config.epsilon()).sqrt();
            let normal = (&row - row.mean().unwrap_or(0.0)) / deviation;
            row.assign(&(normal * &gain + &shift));
        }
    }
    Ok(embeddings)
}

/// Near distances have a bucket each; far ones share buckets on a logarithmic scale.
fn bucket(distance: i64, buckets: i64, farthest: i64) -> i64 {
    let exact = buckets / 2;
    if buckets <= 0 || distance.abs() <= exact {
        return distance;
    }
    let scale = (distance.abs() as f64 / exact as f64).ln() / ((farthest - 1) as f64 / exact as f64).ln();
    distance.signum() * ((scale * (exact - 1) as f64).ceil() as i64 + exact)
}
