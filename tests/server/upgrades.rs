//! What was stored with any release opens in this one.

use crate::{files, session::Session};
use std::{fs, process::Command};

#[test]
fn each_version_carries_its_data_through_an_update() {
    let mut session = Session::in_new_database("grounded_upgrade", "");
    session.run("CREATE EXTENSION grounded VERSION '0.1.0' CASCADE; SET grounded.detector = fast");
    session.run("CREATE VIEW kept AS SELECT claims('It rains.'); CREATE TABLE t (id int PRIMARY KEY, s text, r text)");
    session.run("ALTER EXTENSION grounded UPDATE TO '0.1.1'");
    session.load("g", "Ada,knows,Bob", "csv");
    session.run("CALL grounded.embed_graph()");
    session.run("ALTER EXTENSION grounded UPDATE TO '0.1.2'");
    session.run("INSERT INTO t VALUES (1, 'Tea costs $2.', 'Tea costs $9.'); SELECT grounded.watch('t', 's', 'r')");
    session.run("CALL grounded.process_queue()");

    session.run("ALTER EXTENSION grounded UPDATE");
    assert_eq!(session.texts("TABLE kept"), ["It rains."]);
    assert_eq!(session.texts("SELECT oracolo_ask('Who does Ada know?')"), ["Bob"]);
    assert_eq!(session.texts("SELECT entity FROM grounded.similar_entities('Ada')"), ["Ada", "Bob"]);
    assert_eq!(session.texts("SELECT claim FROM grounded.flagged"), ["Tea costs $9."]);
    let version: String = session.value("SELECT extversion FROM pg_extension WHERE extname = 'grounded'");
    assert_eq!(version, env!("CARGO_PKG_VERSION"));
}

/// A new install runs the same scripts as an update, so the two can differ only if a released script is edited.
#[test]
fn the_schema_changes_only_by_a_new_script() {
    let sums = "find . -name '*.sql' | LC_ALL=C sort | xargs sha256sum";
    let output = Command::new("sh").args(["-c", sums]).current_dir(files::repository().join("sql")).output().unwrap();
    assert_eq!(
        String::from_utf8(output.stdout).unwrap(),
        fs::read_to_string(files::repository().join("sql/released.sha256")).unwrap(),
        "put a change in a new upgrade script, and add that to sql/released.sha256"
    );
}
