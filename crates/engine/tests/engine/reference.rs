use crate::{assert_close, files, pair, runtime};
use grounded_engine::{HALF_GRAPH_FILE, Model, load, pull::pull};
use grounded_models::{Entail, Overflow, Pair, Rank, store::Store, wire::Pull};

fn installed() -> Store {
    Store { root: files::setting("GROUNDED_MODEL_DIR").into() }
}

fn reference() -> Option<(Vec<serde_json::Value>, Vec<Pair>)> {
    let rows = files::shared_rows("models/reference.jsonl")?;
    let pairs = rows.iter().map(|row| pair(row["premise"].as_str().unwrap(), row["claim"].as_str().unwrap())).collect();
    Some((rows, pairs))
}

fn assert_matches_reference(model: &mut Model, column: &str, tolerance: f32) {
    let Some((rows, pairs)) = reference() else { return };
    let results = model.entail(&pairs, Overflow::Cut).unwrap();
    assert_eq!(results.len(), rows.len());
    for (row, result) in rows.iter().zip(results) {
        assert_close(result, serde_json::from_value(row[column].clone()).unwrap(), tolerance, column);
    }
}

#[test]
fn the_catalogue_matches_transformers() {
    for (model, column, tolerance) in
        [("nli-large", "large_adapted", 0.02), ("nli-large-base", "large", 1e-3), ("nli-small", "small_adapted", 0.02)]
    {
        assert_matches_reference(load(&installed(), &runtime(), model).unwrap().1.encoder(), column, tolerance);
    }
}

#[test]
fn the_graphs_for_a_gpu_match_transformers_and_fit_a_gigabyte() {
    for (model, column) in [("nli-large", "large_adapted"), ("nli-small", "small_adapted")] {
        let manifest = installed().manifest(model).unwrap();
        let folder = installed().files(model, &manifest);
        assert_matches_reference(
            &mut Model::open(&runtime(), &folder, HALF_GRAPH_FILE, &manifest).unwrap(),
            column,
            0.01,
        );
        let halves = manifest.files.iter().filter(|(name, _)| name.starts_with("half."));
        assert!(halves.map(|(_, file)| file.bytes).sum::<u64>() < 1_000_000_000);
    }
}

#[test]
fn rounding_to_eight_bits_does_not_depend_on_the_batch() {
    let pairs: Vec<_> =
        (1..9).map(|n| pair(&format!("Tea is {}hot.", "very ".repeat(n)), "Tea may be warm.")).collect();
    let mut loaded = load(&installed(), &runtime(), "nli-large").unwrap().1;
    let together = loaded.encoder().entail(&pairs, Overflow::Cut).unwrap();
    for (pair, expected) in pairs.chunks(1).zip(together) {
        assert_eq!(loaded.encoder().entail(pair, Overflow::Cut).unwrap(), [expected]);
    }
}

#[test]
fn a_hub_checkpoint_without_an_adapter_matches_transformers() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store { root: folder.path().into() };
    let entry = grounded_models::catalogue::find("nli-small").unwrap();
    let source = Some(format!("{}@{}", entry.repository, entry.pin().revision));
    pull(&store, &runtime(), &[Pull { name: "own".into(), source, multilingual: false }], &mut |_| {}).unwrap();
    assert_eq!(store.manifest("own").unwrap().revision.as_ref(), Some(&entry.pin().revision));
    assert_matches_reference(load(&store, &runtime(), "own").unwrap().1.encoder(), "small", 1e-3);
}

#[test]
fn windows_read_what_a_cut_drops() {
    let mut loaded = load(&installed(), &runtime(), "nli-large-base").unwrap().1;
    let model = loaded.encoder();
    let filler = "The committee met on Monday. ".repeat(100);
    let late_evidence = pair(&format!("{filler}The clinic has 40 beds."), "The clinic has 40 beds.");
    let mut entailed = |overflow| model.entail(std::slice::from_ref(&late_evidence), overflow).unwrap()[0].entailed;
    assert!(entailed(Overflow::Cut) < 0.5);
    assert!(entailed(Overflow::Windows) > 0.5);
}

#[test]
fn the_rankers_graph_for_a_gpu_agrees_with_that_for_a_cpu() {
    let pairs = ["owner", "the street of the shop"].map(|wording| ("Who owns it?".to_owned(), wording.to_owned()));
    let (manifest, mut loaded) = load(&installed(), &runtime(), "ranker").unwrap();
    let folder = installed().files("ranker", &manifest);
    let halves = Model::open(&runtime(), &folder, HALF_GRAPH_FILE, &manifest).unwrap().rank(&pairs).unwrap();
    for (half, usual) in halves.iter().zip(loaded.encoder().rank(&pairs).unwrap()) {
        assert!(
            (half.complete - usual.complete).abs() < 0.2 && (half.partial - usual.partial).abs() < 0.2,
            "{half:?}, {usual:?}"
        );
    }
}
