//! Each entity's vector. A write queues the entities that it touches, and a queued entity's vector is not searched.

use super::{
    catalogue::{self, Access, Embedding, Entry},
    reader::{Part, Reader},
    writer::Writer,
};
use crate::{
    engine::EngineModel,
    error::OrRaise,
    pg::{snapshot::Snapshot, spi, storable},
    settings,
};
use grounded_graph::{Id, Labels, describe, rows};
use grounded_models::{Embed, Result, store};
use itertools::{EitherOrBoth, Itertools};
use pgrx::prelude::*;
use serde_json::json;
use std::iter;

const MAX_BATCH: i32 = 10_000;
const MAX_FOUND: i32 = 1000;
const MAX_TEXT_CHARACTERS: usize = 2000;

#[pg_extern]
fn embed_batch(graph: Option<&str>, size: Option<i32>) -> Option<i32> {
    Some(embed(graph, crate::arguments::within("size", size?, MAX_BATCH).or_raise()).or_raise() as i32)
}

#[pg_extern]
fn similar_entities(
    text: Option<&str>,
    graph: Option<&str>,
    count: Option<i32>,
) -> TableIterator<'static, (name!(entity, String), name!(label, String), name!(similarity, f64))> {
    let (Some(text), Some(count)) = (text, count) else { return TableIterator::new([]) };
    let (reader, count) =
        (Reader::open(graph).or_raise(), crate::arguments::within("count", count, MAX_FOUND).or_raise());
    let (graph, labels) = (reader.graph(), Labels::new(reader.graph()));
    let row = |(entity, similarity)| {
        (rows::node_text(&graph.term(entity)), storable(labels.label(entity)), f64::from(similarity))
    };
    TableIterator::new(nearest(&reader.entry, text, count).or_raise().into_iter().map(row).collect_vec())
}

#[pg_extern]
fn count_entities(graph: &str, embedded_only: bool) -> i64 {
    let reader = Reader::open(Some(graph)).or_raise();
    let both = entities(&reader, Part::Vectors).merge_join_by(entities(&reader, Part::Pending), Ord::cmp);
    both.filter(|found| !embedded_only || matches!(found, EitherOrBoth::Left(_))).count() as i64
}

/// The nearest entities, each with its cosine. None are found in a graph that is not embedded.
pub fn nearest(entry: &Entry, text: &str, count: usize) -> Result<Vec<(Id, f32)>> {
    let Some(Embedding { model, checksum: expected, dimensions }) = &entry.embedding else { return Ok(Vec::new()) };
    if checksum(model)? != *expected {
        return Err(store::corrupt(
            model,
            format!("it is not the model that graph \"{}\" was embedded with", entry.name),
        )
        .with_hint("CALL grounded.embed_graph(...) embeds the graph again."));
    }
    let vector = EngineModel { name: model.clone() }.embed(&[format!("{text:.MAX_TEXT_CHARACTERS$}")])?;
    let (pgvector, vectors, pending) = (pgvector_schema(), entry.table("vectors"), entry.table("pending"));
    let halfvec = format!("{pgvector}.halfvec({dimensions})");
    let sql = format!(
        "SELECT entity, embedding::{halfvec} OPERATOR({pgvector}.<=>) $1::{halfvec} FROM {vectors} AS v
         WHERE NOT EXISTS (SELECT FROM {pending} AS p WHERE p.entity = v.entity OFFSET 0) ORDER BY 2 LIMIT {count}"
    );
    // Without it, a search that meets many queued entities returns too few.
    let settings = [(c"hnsw.iterative_scan", c"strict_order")];
    let rows = catalogue::as_owner(&settings, || spi::select(&sql, &[Some(&json!(vector[0]).to_string())]));
    let found = |row: spi::Row| Some((Id(row[0].as_ref()?.parse().ok()?), 1.0 - row[1].as_ref()?.parse::<f32>().ok()?));
    Ok(rows.into_iter().filter_map(found).collect())
}

fn embed(graph: Option<&str>, size: usize) -> Result<usize> {
    let entry = catalogue::open(graph, Access::Write, &Snapshot::fresh())?;
    // One embedder at a time. Readers and writers do not wait.
    entry.lock(pg_sys::ShareUpdateExclusiveLock)?;
    let entry = catalogue::open(Some(&entry.name), Access::Write, &Snapshot::fresh())?;
    let mut model = EngineModel { name: settings::embedding_model(entry.embedding_model()) };
    let checksum = checksum(&model.name)?;
    if entry.embedding.as_ref().is_none_or(|used| used.model != model.name || used.checksum != checksum) {
        let dimensions = model.embed(&[String::new()])?[0].len();
        start_over(&entry, &Embedding { model: model.name.clone(), checksum, dimensions });
    }

    let reader = Reader::new(entry, Snapshot::fresh());
    let (batch, labels) = (entities(&reader, Part::Pending).take(size).collect_vec(), Labels::new(reader.graph()));
    let described =
        batch.iter().filter_map(|&entity| Some((entity.0, describe::text(reader.graph(), &labels, entity)?)));
    let (live, texts): (Vec<i64>, Vec<String>) = described.unzip();
    let vectors = json!(iter::zip(live, model.embed(&texts)?).collect_vec()).to_string();
    let (table, ids) = (reader.entry.table("vectors"), format!("{{{}}}", batch.iter().map(|id| id.0).join(",")));
    catalogue::execute(&format!("DELETE FROM {table} WHERE entity = ANY ($1::bigint[])"), &[Some(&ids)]);
    let values = format!("(pair ->> 0)::bigint, (pair ->> 1)::{}.halfvec", pgvector_schema());
    catalogue::execute(
        &format!("INSERT INTO {table} SELECT {values} FROM json_array_elements($1::json) AS pair"),
        &[Some(&vectors)],
    );
    Writer::with(&reader, false, |writer| batch.iter().for_each(|&entity| writer.remove_pending(entity)));
    crate::watches::worker::wake();
    Ok(batch.len())
}

/// Vectors of two models never mix: the old ones go back to the queue.
fn start_over(entry: &Entry, embedding: &Embedding) {
    let (pgvector, vectors, pending) = (pgvector_schema(), entry.table("vectors"), entry.table("pending"));
    let (index, dimensions) = (pgrx::spi::quote_identifier(entry.part("vectors_hnsw")), embedding.dimensions);
    if entry.embedding.is_some() {
        // After a DELETE, the new index would still be built on the dead rows.
        let hnsw = entry.table("vectors_hnsw");
        catalogue::execute(
            &format!(
                "INSERT INTO {pending} SELECT entity FROM {vectors}; TRUNCATE {vectors}; DROP INDEX IF EXISTS {hnsw}"
            ),
            &[],
        );
    }
    let key = format!("(embedding::{pgvector}.halfvec({dimensions})) {pgvector}.halfvec_cosine_ops");
    catalogue::execute(&format!("CREATE INDEX {index} ON {vectors} USING hnsw ({key})"), &[]);
    let arguments = [Some(&*entry.name), Some(&json!(embedding).to_string())];
    catalogue::execute("UPDATE grounded_store.catalogue SET embedding = $2 WHERE name = $1", &arguments);
}

fn entities(reader: &Reader, part: Part) -> impl Iterator<Item = Id> {
    let mut cursor = reader.index(part).scan([], None);
    iter::from_fn(move || cursor.next_key().map(|[entity]| Id(entity))).dedup()
}

/// Of a model from the hub its revision, which another server's import shares. Of any other, its files.
fn checksum(model: &str) -> Result<String> {
    let manifest = settings::store().manifest(model)?;
    manifest.require(model, store::Task::Embed)?;
    Ok(manifest.revision.unwrap_or_else(|| manifest.files.values().map(|file| &file.xxh3).join("-")))
}

fn pgvector_schema() -> String {
    let sql = "SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector'";
    catalogue::as_owner(&[], || spi::select(sql, &[])).concat().swap_remove(0).expect("grounded requires pgvector")
}
