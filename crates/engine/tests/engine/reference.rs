use crate::{assert_close, files, pair, runtime};
use grounded_engine::{load, pull::pull};
use grounded_models::{Entail, Overflow, store::Store, wire::Pull};

fn installed() -> Store {
    Store { root: files::setting("GROUNDED_MODEL_DIR").into() }
}

fn assert_matches_reference(store: &Store, model: &str, column: &str) {
    let Some(rows) = files::shared_rows("models/reference.jsonl") else { return };
    let pairs: Vec<_> =
        rows.iter().map(|row| pair(row["premise"].as_str().unwrap(), row["claim"].as_str().unwrap())).collect();
    let results = load(store, &runtime(), model).unwrap().1.encoder().entail(&pairs, Overflow::Cut).unwrap();
    assert_eq!(results.len(), rows.len());
    for (row, result) in rows.iter().zip(results) {
        assert_close(result, serde_json::from_value(row[column].clone()).unwrap(), 1e-3, model);
    }
}

#[test]
fn the_catalogue_matches_transformers() {
    for (model, column) in [("nli-large", "large_adapted"), ("nli-large-base", "large"), ("nli-small", "small_adapted")]
    {
        assert_matches_reference(&installed(), model, column);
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
    assert_matches_reference(&store, "own", "small");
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
