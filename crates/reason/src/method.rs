//! The ways in which a question can be answered.

#[derive(Debug, Clone, Copy)]
pub enum Method {
    Oracolo(Planner),
    /// With `uses_memory`, the pruner `Llm` answers by itself where the graph gave nothing.
    ThinkOnGraph {
        depth: usize,
        width: usize,
        pruner: Pruner,
        prunes_entities: bool,
        uses_memory: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Planner {
    Ranked,
    /// The generator writes a query where no reading is confident.
    Hybrid,
    Llm,
    Dense,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Pruner {
    Ranker,
    Bm25,
    Embedding,
    Llm,
}

/// Beside the answer's values.
#[derive(Debug, Default, Clone, Copy)]
pub struct Wanted {
    pub evidence: bool,
    pub prose: bool,
}
