use crate::{files, session::Session};
use postgres::error::SqlState;
use std::{fs, path::PathBuf};

const CHECK: &str = "SELECT hallucination_risk('the cat sat', 'a cat sat there')";

/// A session with an empty model directory, and a tiny model selected.
fn scratch(name: &str) -> (Session, PathBuf) {
    let mut session = Session::new();
    session.run(&format!("SET grounded.model_dir = 'test_{name}'; SET grounded.model = 'tiny'"));
    let directory = PathBuf::from(session.value::<String>("SHOW data_directory")).join(format!("test_{name}"));
    let _ = fs::remove_dir_all(&directory);
    (session, directory)
}

fn pull(session: &mut Session, family: &str) {
    let source = files::checkpoint(family);
    session.run(&format!("SELECT grounded.pull_model('tiny', '{}')", source.path().display()));
}

#[test]
fn a_missing_model_is_an_error_whose_hint_fetches_it() {
    let (mut session, directory) = scratch("missing");
    session.run("RESET grounded.model; SET grounded.detector = 'fast'");
    let error = session.error(CHECK);
    assert_eq!(*error.code(), SqlState::OBJECT_NOT_IN_PREREQUISITE_STATE);
    let fix: String =
        session.value("SELECT fix FROM grounded.status() WHERE component = 'nli-small' AND state = 'missing'");
    assert_eq!(error.hint(), Some(&*fix));
    session.run(&fix);
    session.assert_works();
    assert_eq!(session.value::<String>(&fix), "nli-small is already installed");
    fs::remove_dir_all(directory).unwrap();
}

#[test]
fn a_pull_or_a_drop_takes_effect_on_other_connections() {
    let ((mut admin, _), (mut user, _)) = (scratch("replace"), scratch("replace"));
    pull(&mut admin, "bert");
    let before: f64 = user.value(CHECK);
    pull(&mut admin, "roberta");
    assert_ne!(user.value::<f64>(CHECK), before);
    assert!(user.value::<bool>("SELECT installed AND bytes > 0 FROM grounded.models WHERE name = 'tiny'"));
    admin.run("SELECT grounded.drop_model('tiny')");
    assert_eq!(*user.error(CHECK).code(), SqlState::OBJECT_NOT_IN_PREREQUISITE_STATE);
}

#[test]
fn any_damage_to_any_file_is_reported_and_a_pull_mends_it() {
    let (mut session, directory) = scratch("corrupt");
    let damages: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes[0] ^= 1, |bytes| *bytes.iter_mut().nth_back(900).unwrap_or(&mut 0) ^= 1, Vec::clear];
    for file in ["model.onnx", "tokenizer.json", "../manifest.json"] {
        for (number, damage) in
            damages.iter().enumerate().filter(|&(number, _)| number != 1 || file != "../manifest.json")
        {
            pull(&mut session, "bert");
            let build = fs::read_dir(directory.join("tiny")).unwrap().flatten().find(|entry| entry.path().is_dir());
            let path = build.unwrap().path().join(file);
            let mut bytes = fs::read(&path).unwrap();
            damage(&mut bytes);
            fs::write(&path, bytes).unwrap();

            let error = session.error(CHECK);
            assert_eq!(*error.code(), SqlState::DATA_CORRUPTED, "{file}, damage {number}: {error}");
            assert!(error.hint().unwrap().contains("pull_model('tiny'"));
            assert_eq!(
                session.value::<String>("SELECT state FROM grounded.status() WHERE component = 'tiny'"),
                "broken"
            );
        }
    }
    pull(&mut session, "bert");
    assert!((0.0..=1.0).contains(&session.value::<f64>(CHECK)));
}

#[test]
fn a_multilingual_model_judges_every_language() {
    let (mut session, _) = scratch("multilingual");
    let verdict = "SELECT verdict FROM check_claims('x', 'El museo abre a las diez de la mañana.')";
    pull(&mut session, "bert");
    assert_eq!(session.value::<String>(verdict), "unchecked");
    let source = files::checkpoint("bert");
    session.run(&format!("SELECT grounded.pull_model('tiny', '{}', multilingual => true)", source.path().display()));
    assert_ne!(session.value::<String>(verdict), "unchecked");
}

#[test]
fn a_missing_program_or_library_names_its_setting() {
    for setting in ["grounded.engine_path", "grounded.onnxruntime_path"] {
        let mut session = Session::fast();
        session.run(&format!("SET {setting} = '/nonexistent'"));
        let error = session.error(CHECK);
        assert!(error.hint().unwrap().contains(setting), "{error}");
        assert_eq!(session.value::<String>("SELECT state FROM grounded.status() WHERE component = 'engine'"), "failed");
        session.run(&format!("RESET {setting}"));
        session.assert_works();
    }
}
