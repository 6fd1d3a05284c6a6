use super::session;
use crate::{cancel::assert_times_out, files, session::Session};
use postgres::error::SqlState;
use std::{fs, path::PathBuf, thread};

const LONG_REPLY: &str =
    "SELECT grounded.generate('Write a long story, number ' || n, 2000) FROM generate_series(1, 1000) n";
const SHORT_REPLY: &str = "SELECT reply FROM grounded.generate('What is the capital of France?', 8)";

#[track_caller]
fn assert_generates(session: &mut Session) {
    assert!(session.value::<String>(SHORT_REPLY).contains("Paris"));
}

fn installed_gguf(directory: PathBuf, name: &str) -> PathBuf {
    let manifest: serde_json::Value =
        serde_json::from_slice(&fs::read(directory.join(name).join("manifest.json")).unwrap()).unwrap();
    directory.join(name).join(manifest["build"].as_str().unwrap()).join("model.gguf")
}

#[test]
fn a_gguf_is_pulled_from_a_folder_and_a_broken_one_is_one_error() {
    let (mut session, folder) = (session(), files::readable_folder());
    let whole = fs::read(installed_gguf(files::setting("GROUNDED_MODEL_DIR").into(), "smollm")).unwrap();
    session.run("SET grounded.model_dir = 'test_gguf'; SET grounded.generator = ''");
    let directory = PathBuf::from(session.value::<String>("SHOW data_directory")).join("test_gguf");
    let _ = fs::remove_dir_all(&directory);
    assert!(session.error(SHORT_REPLY).hint().unwrap().ends_with(".gguf');"));

    let (file, pull) = (
        folder.path().join("Own.GGUF"),
        format!("SELECT grounded.pull_model('generator', '{}')", folder.path().display()),
    );
    fs::write(&file, &whole).unwrap();
    session.run(&pull);
    for length in [0, 100, 500_000, whole.len() - 1000] {
        fs::write(&file, &whole[..length]).unwrap();
        assert_eq!(*session.error(&pull).code(), SqlState::DATA_CORRUPTED, "{length}");
    }
    // llama.cpp asserts that a model has no more than a few hundred layers.
    let key = b"llama.block_count";
    let (mut absurd, at) = (whole.clone(), whole.windows(key.len()).position(|bytes| bytes == key).unwrap());
    absurd[at + key.len() + 4..][..4].copy_from_slice(&9999u32.to_le_bytes());
    fs::write(&file, absurd).unwrap();
    assert!(session.error(&pull).message().contains("SIGABRT"));
    assert_generates(&mut session);

    session.engine().kill();
    fs::write(installed_gguf(directory.clone(), "generator"), &whole[..whole.len() / 2]).unwrap();
    assert_eq!(*session.error(SHORT_REPLY).code(), SqlState::DATA_CORRUPTED);
    fs::remove_dir_all(directory).unwrap();
}

#[test]
fn a_prompt_past_the_context_and_a_wrong_model_are_errors() {
    let mut session = session();
    for repeats in [5000, 200_000, 20_000_000] {
        let error = session.error(&format!("SELECT grounded.generate(repeat('tea ', {repeats}))"));
        assert_eq!(*error.code(), SqlState::PROGRAM_LIMIT_EXCEEDED);
    }
    assert_generates(&mut session);
    session.run("SET grounded.generator = 'ranker'");
    assert!(session.error(SHORT_REPLY).message().ends_with("not for generating"));
}

#[test]
fn a_timeout_or_the_engines_death_ends_a_reply() {
    let mut session = session();
    for milliseconds in [50, 1500] {
        assert_times_out(&mut session, LONG_REPLY, milliseconds);
    }
    assert_generates(&mut session);
    let engine = session.engine();
    thread::scope(|scope| {
        let query = scope.spawn(|| session.error(LONG_REPLY));
        engine.wait_until_busy();
        engine.kill();
        assert_eq!(*query.join().unwrap().code(), SqlState::EXTERNAL_ROUTINE_EXCEPTION);
    });
    assert_generates(&mut session);
}
