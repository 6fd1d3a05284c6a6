//! Damaged input gives an error or a result, never a panic.

use crate::{
    files,
    import::{new_store, pull_from},
    pair,
    random::{Random, rounds},
};
use grounded_models::{
    Overflow,
    wire::{self, Reply, Request},
};
use serde_json::Value;
use std::fs;

const VALUES: &str = "0¦1¦-1¦2¦3¦7¦64¦513¦1000000¦4294967296¦9223372036854775807¦-9223372036854775808¦0.5¦null¦true¦\"\"¦\"F16\"¦[]¦[0]¦[1,1]¦{}";

/// Replaces one value, at any depth.
fn damage(json: &mut Value, random: &mut Random) {
    let mut inner: Vec<&mut Value> = match json {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    if !inner.is_empty() && random.below(8) > 0 {
        let place = random.below(inner.len());
        return damage(inner[place], random);
    }
    *json = serde_json::from_str(&random.text(VALUES, 2)).unwrap_or(Value::Null);
}

#[test]
fn a_damaged_checkpoint_is_refused_or_runs() {
    let ((_folder, store), mut random, mut outcomes) = (new_store(), Random(1), [0, 0]);
    for round in rounds(150) {
        let folder =
            files::checkpoint(["bert", "roberta", "electra", "distilbert", "deberta-v1", "deberta-v2"][round % 6]);
        let path =
            folder.path().join(["config.json", "config.json", "tokenizer.json", "model.safetensors"][random.below(4)]);
        let content = fs::read(&path).unwrap();
        let is_weights = path.extension().unwrap() == "safetensors";
        let (json, rest) = match content.split_first_chunk().filter(|_| is_weights) {
            Some((length, rest)) => rest.split_at(u64::from_le_bytes(*length) as usize),
            None => (&content[..], &[][..]),
        };
        let mut json: Value = serde_json::from_slice(json).unwrap();
        let mut shapes =
            json.as_object_mut().unwrap().values_mut().filter_map(|tensor| tensor.get_mut("shape")?.as_array_mut());
        // These keep a tensor's size, so that the file is still valid.
        match shapes.nth(random.below(60)) {
            Some(shape) if round % 2 == 0 => shape.reverse(),
            Some(shape) => shape.push(1.into()),
            None => (0..=random.below(3)).for_each(|_| damage(&mut json, &mut random)),
        }
        let json = json.to_string().into_bytes();
        let length = (json.len() as u64).to_le_bytes();
        fs::write(&path, [if is_weights { &length[..] } else { &[] }, &json, rest].concat()).unwrap();
        outcomes[usize::from(pull_from(&store, "own", folder.path()).is_ok())] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 10), "{outcomes:?}");
}

#[test]
fn a_damaged_message_is_refused_or_read() {
    let (mut frame, mut random, mut refused) = (Vec::new(), Random(1), 0);
    wire::send(
        &mut frame,
        &Request::Entail { model: "m".into(), pairs: vec![pair("é", "b"); 3], overflow: Overflow::Cut },
    )
    .unwrap();
    for _ in rounds(100_000) {
        let mut damaged = frame.clone();
        for _ in 0..=random.below(8) {
            damaged[4 + random.below(frame.len() - 4)] =
                [0, 0xff, random.below(9), random.below(256)][random.below(4)] as u8;
        }
        refused += usize::from(
            wire::receive::<Request>(&mut &damaged[..]).is_err() & wire::receive::<Reply>(&mut &damaged[..]).is_err(),
        );
    }
    assert!(refused > 10_000);
}
