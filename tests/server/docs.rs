//! The SQL in the docs and in the examples runs.

use crate::{files, session::Session};
use std::{
    fs,
    io::Write,
    path::Path,
    process::{Command, Stdio},
};

/// What the pages take for granted.
const CONTEXT: &str = "
    SET client_min_messages = warning; CREATE EXTENSION grounded CASCADE; SET grounded.detector = fast; SET grounded.worker = off;
    DROP ROLE IF EXISTS analyst, editor, admin; CREATE ROLE analyst; CREATE ROLE editor; CREATE ROLE admin;
    CREATE TABLE departments (id int PRIMARY KEY, name text);
    CREATE TABLE staff (id int PRIMARY KEY, name text, hired date, department int REFERENCES departments);";

#[track_caller]
fn run(name: &Path, script: &str) {
    Session::in_new_database("grounded_docs", "");
    let mut psql = Command::new(Path::new(&files::setting("PGBINDIR")).join("psql"));
    psql.args(["-X", "--set", "ON_ERROR_STOP=1", "grounded_docs"]).current_dir(files::repository());
    let mut psql = psql.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    write!(psql.stdin.take().unwrap(), "{CONTEXT}\n{script}").unwrap();
    let output = psql.wait_with_output().unwrap();
    assert!(output.status.success(), "{}: {}", name.display(), String::from_utf8_lossy(&output.stderr));
}

/// A block that opens with "sql untested" changes the server's models or settings.
#[test]
fn every_page_runs_from_top_to_bottom() {
    let pages = fs::read_dir(files::repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for page in pages.chain([files::repository().join("README.md")]).filter(|page| page.extension().unwrap() == "md") {
        let text = fs::read_to_string(&page).unwrap();
        let blocks: Vec<&str> = text.split("```").filter_map(|block| block.strip_prefix("sql\n")).collect();
        if !blocks.is_empty() {
            run(
                &page,
                &blocks.concat().replace("CREATE EXTENSION grounded", "CREATE EXTENSION IF NOT EXISTS grounded"),
            );
        }
        count += blocks.len();
    }
    assert!(count >= 12);
}

#[test]
fn the_examples_run() {
    for example in ["demo", "monitoring"] {
        run(example.as_ref(), &format!("\\i examples/{example}.sql"));
    }
}

#[test]
fn every_function_and_public_view_has_a_comment() {
    let bare = Session::new().texts(
        "SELECT pg_describe_object(classid, objid, 0) FROM pg_depend d JOIN pg_extension e ON e.oid = refobjid AND deptype = 'e'
         LEFT JOIN pg_class c ON c.oid = objid AND c.relnamespace = 'grounded'::regnamespace
         WHERE extname = 'grounded' AND (classid = 'pg_proc'::regclass OR c.oid IS NOT NULL)
            AND NOT EXISTS (SELECT FROM pg_description WHERE (classoid, objoid) = (classid, objid))",
    );
    assert_eq!(bare, [""; 0]);
}
