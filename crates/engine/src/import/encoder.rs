//! Writes the graph of a BERT-family or DeBERTa encoder.

use super::{
    checkpoint::{Checkpoint, Linear},
    config::{Config, Family},
    graph::{Graph, Precision, Value},
    invalid,
    onnx::{self, Attribute},
    relative::{Places, Projections, RelativePositions},
    unsupported,
};
use grounded_models::{
    Result,
    store::{Label, Task},
};
use ndarray::{Array1, Axis, aview0};
use safetensors::Dtype;
use std::path::Path;

/// Added to the attention scores of padding. It fits 16 bits.
const MASKED: f32 = -3e4;

/// The names of a layer's weights.
pub struct Layer {
    number: usize,
    projections: [String; 3],
    pub attention_output: String,
    pub attention_norm: String,
    pub expand: String,
    pub contract: String,
    pub output_norm: String,
    /// Whether only its first token is read afterwards.
    first_only: bool,
}

impl Layer {
    fn of(family: Family, number: usize, first_only: bool) -> Self {
        let (stack, projections, rest) = match family {
            Family::Distilbert => (
                "transformer",
                ["attention.q_lin", "attention.k_lin", "attention.v_lin"],
                ["attention.out_lin", "sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"],
            ),
            _ => (
                "encoder",
                match family {
                    Family::DebertaV1 => ["attention.self.in_proj", "attention.self.q_bias", "attention.self.v_bias"],
                    Family::DebertaV2 => {
                        ["attention.self.query_proj", "attention.self.key_proj", "attention.self.value_proj"]
                    }
                    _ => ["attention.self.query", "attention.self.key", "attention.self.value"],
                },
                [
                    "attention.output.dense",
                    "attention.output.LayerNorm",
                    "intermediate.dense",
                    "output.dense",
                    "output.LayerNorm",
                ],
            ),
        };
        let full = |name| format!("{stack}.layer.{number}.{name}");
        let [attention_output, attention_norm, expand, contract, output_norm] = rest.map(full);
        let projections = projections.map(full);
        Self { number, projections, attention_output, attention_norm, expand, contract, output_norm, first_only }
    }
}

pub struct Writer<'a> {
    pub graph: Graph,
    pub config: &'a Config,
    family: Family,
    pub checkpoint: &'a Checkpoint<'a>,
}

pub fn write(
    config: &Config,
    task: Task,
    checkpoint: &Checkpoint,
    (into, precision): (&Path, Precision),
    progress: &mut dyn FnMut(u64, u64),
) -> Result<()> {
    let mut writer = Writer { family: config.family()?, graph: Graph::create(into, precision)?, config, checkpoint };
    let graph = &mut writer.graph;
    let ids = graph.input("input_ids");
    let [batch, tokens] = [0, 1]
        .map(|axis| graph.op_with("Shape", &[ids], &[Attribute::int("start", axis), Attribute::int("end", axis + 1)]));
    let relative = config.relative_attention.then(|| RelativePositions::new(config, checkpoint)).transpose()?;
    // Our own kernels need neither.
    let masks = (precision != Precision::EightBit).then(|| {
        (writer.padding_bias(), relative.as_ref().map(|relative| relative.places(&mut writer.graph, batch, tokens)))
    });

    let mut states = writer.embeddings(ids, tokens)?;
    for number in 0..config.num_hidden_layers {
        progress(number as u64, config.num_hidden_layers as u64);
        // The ranker's head reads the first token alone.
        let layer = Layer::of(writer.family, number, task == Task::Rank && number + 1 == config.num_hidden_layers);
        states = match &masks {
            Some((padding, places)) => {
                writer.layer(states, &layer, *padding, relative.as_ref().zip(places.as_ref()))?
            }
            None => writer.eight_bit_layer(states, &layer, relative.as_ref())?,
        };
    }
    if task == Task::Embed {
        return writer.graph.finish(states, &["batch", "tokens", "width"]);
    }
    let logits = writer.classifier(states)?;
    let logits = writer.adapter_head(states, logits)?;
    writer.graph.finish(logits, &["batch", "labels"])
}

type Relative<'a> = Option<(&'a RelativePositions, &'a Places)>;

impl Writer<'_> {
    fn layer(&mut self, states: Value, layer: &Layer, padding: Value, relative: Relative) -> Result<Value> {
        let read = self.read_of(states, layer);
        let attended = self.attention((read, states), layer, padding, relative)?;
        let states = self.residual(read, attended, &layer.attention_output, &layer.attention_norm)?;
        let expanded = self.dense(states, &layer.expand)?;
        let expanded = self.activation(expanded, self.config.hidden_act.as_deref())?;
        self.residual(states, expanded, &layer.contract, &layer.output_norm)
    }

    /// The tokens whose results the layer must give.
    pub fn read_of(&mut self, tokens: Value, layer: &Layer) -> Value {
        if !layer.first_only {
            return tokens;
        }
        let [start, end] = [0, 1].map(|at| self.graph.ints(&[at]));
        self.graph.slice(tokens, 1, start, end)
    }

    fn padding_bias(&mut self) -> Value {
        let graph = &mut self.graph;
        let mask = graph.input("attention_mask");
        let (mask, one, masked) =
            (graph.cast_to_float(mask), graph.floats(aview0(&1.0)), graph.floats(aview0(&MASKED)));
        let is_padding = graph.op("Sub", &[one, mask]);
        let bias = graph.op("Mul", &[is_padding, masked]);
        graph.op_ints("Unsqueeze", bias, &[1, 2])
    }

    fn embeddings(&mut self, ids: Value, tokens: Value) -> Result<Value> {
        let mut sum = self.look_up("embeddings.word_embeddings.weight", ids)?;
        if self.config.position_biased_input != Some(false) {
            let positions = self.checkpoint.matrix("embeddings.position_embeddings.weight")?;
            let (positions, first) =
                (self.graph.floats(positions.view()), self.graph.ints(&[self.config.first_position() as i64]));
            let end = self.graph.op("Add", &[first, tokens]);
            let positions = self.graph.slice(positions, 0, first, end);
            sum = self.graph.op("Add", &[sum, positions]);
        }
        const TYPES: &str = "embeddings.token_type_embeddings.weight";
        if self.checkpoint.has(TYPES) {
            let one_type = self.checkpoint.tensor(TYPES)?.shape().first() == Some(&1);
            let types = if one_type { self.graph.ints(&[0]) } else { self.graph.input("token_type_ids") };
            let types = self.look_up(TYPES, types)?;
            sum = self.graph.op("Add", &[sum, types]);
        }
        if self.checkpoint.has("embeddings.embed_proj.weight") {
            sum = self.dense(sum, "embeddings.embed_proj")?;
        }
        let states = self.norm(sum, "embeddings.LayerNorm")?;
        if self.checkpoint.has("embeddings_project.weight") {
            self.dense(states, "embeddings_project")
        } else {
            Ok(states)
        }
    }

    /// A table keeps its precision: only the rows that are read get widened.
    fn look_up(&mut self, table: &str, rows: Value) -> Result<Value> {
        let (name, table) = (table, self.checkpoint.tensor(table)?);
        let data_type = match table.dtype() {
            Dtype::F32 if self.graph.precision == Precision::Half => {
                let table = self.graph.floats(self.checkpoint.matrix(name)?.view());
                return Ok(self.graph.op("Gather", &[table, rows]));
            }
            Dtype::F32 => onnx::FLOAT,
            Dtype::F16 => onnx::FLOAT16,
            Dtype::BF16 => onnx::BFLOAT16,
            other => return Err(unsupported(format!("{other:?} embeddings"))),
        };
        let table = self.graph.constant(data_type, table.shape(), table.data());
        let found = self.graph.op("Gather", &[table, rows]);
        Ok(self.graph.cast_to_float(found))
    }

    fn attention(
        &mut self,
        (asking, states): (Value, Value),
        layer: &Layer,
        padding: Value,
        relative: Relative,
    ) -> Result<Value> {
        let (width, heads) = (self.config.hidden_size, self.config.num_attention_heads);
        let [query, key, value] = self.projections(layer)?;
        let [queries, keys, values] =
            [(asking, &query), (states, &key), (states, &value)].map(|(input, projection)| {
                let projected = self.apply(input, projection);
                let by_head = self.graph.op_ints("Reshape", projected, &[0, 0, heads as i64, (width / heads) as i64]);
                self.graph.transpose(by_head, &[0, 2, 1, 3])
            });
        let keys_across = self.graph.transpose(keys, &[0, 1, 3, 2]);
        let mut scores = self.graph.op("MatMul", &[queries, keys_across]);
        if let Some((relative, places)) = relative {
            let projections = self.position_projections(layer, &query, &key)?;
            scores = relative.add_to(&mut self.graph, places, scores, (queries, keys), &projections)?;
        }
        let graph = &mut self.graph;
        let scores = graph.op("Add", &[scores, padding]);
        let weights = graph.op("Softmax", &[scores]);
        let mixed = graph.op("MatMul", &[weights, values]);
        let mixed = graph.transpose(mixed, &[0, 2, 1, 3]);
        Ok(graph.op_ints("Reshape", mixed, &[0, 0, width as i64]))
    }

    fn attention_scale(&self) -> f32 {
        let terms = if self.config.relative_attention { 3 } else { 1 };
        ((terms * self.config.hidden_size / self.config.num_attention_heads) as f32).sqrt().recip()
    }

    pub fn position_projections(&self, layer: &Layer, query: &Linear, key: &Linear) -> Result<Projections> {
        let own = |name| self.checkpoint.linear(&format!("encoder.layer.{}.attention.self.{name}", layer.number));
        Ok(match self.family {
            Family::DebertaV1 => [own("pos_proj")?, own("pos_q_proj")?.scaled(self.attention_scale())],
            _ if self.config.share_att_key => [key.clone(), query.clone()],
            _ => [own("pos_key_proj")?, own("pos_query_proj")?.scaled(self.attention_scale())],
        })
    }

    /// The query, key and value projections, with the attention's scale in the first.
    pub fn projections(&self, layer: &Layer) -> Result<[Linear; 3]> {
        let [query, key, value] = self.stored_projections(layer)?;
        Ok([query.scaled(self.attention_scale()), key, value])
    }

    fn stored_projections(&self, layer: &Layer) -> Result<[Linear; 3]> {
        let checkpoint = self.checkpoint;
        if self.family != Family::DebertaV1 {
            let [query, key, value] = layer.projections.each_ref().map(|name| checkpoint.linear(name));
            return Ok([query?, key?, value?]);
        }
        // The first DeBERTa keeps all three in one matrix, head by head, and has no bias for keys.
        let [fused, query_bias, value_bias] = &layer.projections;
        let (fused, width) = (checkpoint.linear(fused)?.weight, self.config.hidden_size);
        if fused.nrows() != 3 * width {
            return Err(invalid("in_proj does not fit hidden_size"));
        }
        let head_width = width / self.config.num_attention_heads;
        let part = |which, bias| {
            let rows: Vec<usize> = (0..3 * width).filter(|row| row / head_width % 3 == which).collect();
            Linear { weight: fused.select(Axis(0), &rows), bias }
        };
        Ok([
            part(0, checkpoint.vector(query_bias)?),
            part(1, Array1::zeros(width)),
            part(2, checkpoint.vector(value_bias)?),
        ])
    }

    fn classifier(&mut self, states: Value) -> Result<Value> {
        let (pooler, activation, output) = match self.family {
            Family::Bert => ("pooler.dense", Some("tanh"), "classifier"),
            Family::Roberta => ("classifier.dense", Some("tanh"), "classifier.out_proj"),
            Family::Electra => ("classifier.dense", Some("gelu"), "classifier.out_proj"),
            Family::Distilbert => ("pre_classifier", Some("relu"), "classifier"),
            Family::DebertaV1 | Family::DebertaV2 => {
                ("pooler.dense", self.config.pooler_hidden_act.as_deref(), "classifier")
            }
        };
        let first = self.graph.constant(onnx::INT64, &[], &0i64.to_le_bytes());
        let first = self.graph.op_with("Gather", &[states, first], &[Attribute::int("axis", 1)]);
        let pooled = self.dense(first, pooler)?;
        let pooled = self.activation(pooled, activation)?;
        self.dense(pooled, output)
    }

    /// Our adapters add logits from the mean state of the claim's tokens, which are of type 1.
    fn adapter_head(&mut self, states: Value, logits: Value) -> Result<Value> {
        let Some(head) = self.checkpoint.adapted("head")? else { return Ok(logits) };
        let row = |label: &Label| match label {
            Label::Entailed => 0,
            Label::Neutral => 1,
            Label::Contradicted => 2,
        };
        let head = head.select(Axis(0), &self.config.labels()?.iter().map(row).collect::<Vec<_>>());
        let graph = &mut self.graph;
        let in_claim = graph.input("token_type_ids");
        let in_claim = graph.cast_to_float(in_claim);
        let count = graph.op_ints("ReduceSum", in_claim, &[1]);
        let shares = graph.op("Div", &[in_claim, count]);
        let shares = graph.op_ints("Unsqueeze", shares, &[1]);
        let mean = graph.op("MatMul", &[shares, states]);
        let (mean, head) = (graph.op_ints("Squeeze", mean, &[1]), graph.floats(head.t()));
        let added = graph.op("MatMul", &[mean, head]);
        Ok(graph.op("Add", &[logits, added]))
    }

    fn residual(&mut self, states: Value, update: Value, dense: &str, norm: &str) -> Result<Value> {
        let update = self.dense(update, dense)?;
        let sum = self.graph.op("Add", &[update, states]);
        self.norm(sum, norm)
    }

    fn dense(&mut self, input: Value, name: &str) -> Result<Value> {
        Ok(self.apply(input, &self.checkpoint.linear(name)?))
    }

    fn apply(&mut self, input: Value, linear: &Linear) -> Value {
        let (weight, bias) = (self.graph.floats(linear.weight.t()), self.graph.floats(linear.bias.view()));
        let product = self.graph.op("MatMul", &[input, weight]);
        self.graph.op("Add", &[product, bias])
    }

    /// The gain and the shift.
    pub fn norm_weights(&mut self, name: &str) -> Result<[Value; 2]> {
        let [gain, shift] = ["weight", "bias"].map(|part| self.checkpoint.vector(&format!("{name}.{part}")));
        Ok([gain?, shift?].map(|weights| self.graph.floats(weights.view())))
    }

    fn norm(&mut self, input: Value, name: &str) -> Result<Value> {
        let [gain, shift] = self.norm_weights(name)?;
        let epsilon = Attribute::float("epsilon", self.config.epsilon());
        Ok(self.graph.op_with("LayerNormalization", &[input, gain, shift], &[epsilon]))
    }

    fn activation(&mut self, input: Value, name: Option<&str>) -> Result<Value> {
        Ok(match name.unwrap_or("gelu") {
            "gelu" => self.graph.op("Gelu", &[input]),
            "gelu_new" | "gelu_pytorch_tanh" => {
                self.graph.op_with("Gelu", &[input], &[Attribute::string("approximate", "tanh")])
            }
            "relu" => self.graph.op("Relu", &[input]),
            "tanh" => self.graph.op("Tanh", &[input]),
            other => return Err(unsupported(format!("the activation \"{other}\""))),
        })
    }
}
