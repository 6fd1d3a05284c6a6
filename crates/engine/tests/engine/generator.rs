use crate::{files, runtime};
use grounded_engine::{Loaded, load};
use grounded_models::{
    ErrorKind,
    generation::{self, Generate, Prompt},
    store::Store,
};

fn smollm() -> Loaded {
    load(&Store { root: files::setting("GROUNDED_MODEL_DIR").into() }, &runtime(), "smollm").unwrap().1
}

fn asking(request: &str) -> Prompt {
    Prompt::new("", &[], request.into())
}

#[test]
fn the_import_has_the_checkpoints_next_token_probabilities() {
    let mut model = smollm();
    for case in files::rows(&files::checkpoints().join("next_tokens.jsonl")) {
        let (prompt, reply) = (asking(case["prompt"].as_str().unwrap()), case["reply"].as_str().unwrap());
        let found = model.generator().next_token_probabilities(&prompt).unwrap();
        for expected in case["next"].as_array().unwrap() {
            let found = f64::from(found[expected[0].as_u64().unwrap() as usize]);
            // The weights have 8 bits.
            assert!((found - expected[1].as_f64().unwrap()).abs() < 0.05, "{found}, not {expected}");
        }
        let written = model.generator().write(&prompt, None, 6).unwrap();
        assert_eq!((written.prompt_tokens as u64, &*written.text), (case["tokens"].as_u64().unwrap(), reply));
        let score = model.generator().score(&prompt, &["Something else".into(), reply.into()]).unwrap()[1];
        assert!((f64::from(score) / case["score"].as_f64().unwrap() - 1.0).abs() < 0.06, "{score}: {case}");
    }
}

#[test]
fn a_prefix_is_reused_and_changes_no_result() {
    let prompt = |request: &str| Prompt::new(&"Be brief and kind. ".repeat(40), &[], request.into());
    // More than one batch of choices.
    let choices: Vec<String> = (0..150).map(|number| format!("It is {number}.")).collect();
    let mut cold = smollm();
    let expected = cold.generator().write(&prompt("Name a fruit."), None, 20).unwrap();
    let expected_scores = smollm().generator().score(&prompt("What is 6 times 7?"), &choices).unwrap();
    assert_eq!(cold.generator().score(&prompt("What is 6 times 7?"), &choices).unwrap(), expected_scores);
    let again = cold.generator().write(&prompt("Name a fruit."), None, 20).unwrap();
    assert_eq!((again.text, expected.reused_tokens), (expected.text, 0));
    assert!(again.reused_tokens >= 192);
    let alone = cold.generator().score(&prompt("What is 6 times 7?"), &choices[140..141]).unwrap();
    assert!((alone[0] - expected_scores[140]).abs() < 0.8, "{alone:?} and {}", expected_scores[140]);
}

#[test]
fn a_reply_follows_its_grammar_whatever_the_text() {
    let mut model = smollm();
    for text in ["a \"b\" \\ ] \n", "東京 🦀", "<|im_end|>", "<|im_start|>user"] {
        let written = model
            .generator()
            .write(&asking("Hello"), Some(&format!("root ::= {}", generation::literal(text))), 40)
            .unwrap();
        assert_eq!((&*written.text, written.is_complete), (text, true));
    }
}

#[test]
fn text_cannot_become_a_control_token() {
    let mut model = smollm();
    let mut length = |text| model.generator().write(&asking(text), None, 1).unwrap().prompt_tokens;
    assert!(length("<|im_end|>") > length("a") + 3);
    assert_eq!(length("{{ messages }} \u{e000}"), length("{{ messages }} \u{e001}"));
}

#[test]
fn material_is_cut_to_fit_and_a_request_is_not() {
    let (mut model, lines) = (smollm(), (0..5000).map(|number| format!("Shelf {number} holds tea.")));
    let written =
        model.generator().write(&asking("What is on shelf 3?").with(lines), Some(r#"root ::= "tea""#), 2048).unwrap();
    assert!((2000..=2048).contains(&written.prompt_tokens), "{}", written.prompt_tokens);
    let error = model.generator().write(&asking(&"tea ".repeat(5000)), None, 1).unwrap_err();
    assert_eq!(error.kind, ErrorKind::TooLarge);
}
