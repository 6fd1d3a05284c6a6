use crate::session::Session;
use postgres::error::SqlState;
use serde_json::{Value, json};
use std::io::Write;

#[test]
fn every_row_of_the_view_can_be_written_back() {
    let mut session = Session::new();
    let odd = r#"<a> <p> "42", 42, "042"^^<http://www.w3.org/2001/XMLSchema#integer>, <42>, "", "x"@en, "\"x\"", "a\u0000b", <x:y>, _:b,
                 <http://example.com/>, "http://example.com/", <a%20b>, <a%2fb>, <rdf%3Atype>, <%22x%22> . <g> { <1> <p> <a> }"#;
    assert_eq!(session.load("odd", odd, "trig"), 17);
    session.run(
        "INSERT INTO grounded.triples SELECT 'odd copy', subject, predicate, object, datatype, language, named_graph
                 FROM grounded.triples WHERE graph = 'odd'",
    );
    assert_eq!(
        session.texts("SELECT grounded.export_lines('odd copy')"),
        session.texts("SELECT grounded.export_lines('odd')")
    );
    let by_index =
        "SELECT sum((SELECT count(*) FROM grounded.triples t WHERE t.graph = 'odd' AND t.object = o.object))::int8
                    FROM (SELECT DISTINCT object FROM grounded.triples WHERE graph = 'odd') o";
    assert_eq!(session.value::<i64>(by_index), 17);
    assert_eq!(session.client.execute("DELETE FROM grounded.triples WHERE graph = 'odd'", &[]).unwrap(), 17);
    assert_eq!(session.triples("odd"), [""; 0]);
}

#[test]
fn copy_and_update_take_plain_names() {
    let mut session = Session::new();
    let mut copy =
        session.client.copy_in("COPY grounded.triples (graph, subject, predicate, object) FROM STDIN").unwrap();
    copy.write_all(
        b"edits\tAda\tscore\t1\nedits\tAda\tscore\t2\nedits\tAda\tscore\t2\nedits\tBob\trdfs:label\t\"Robert\"@en\n",
    )
    .unwrap();
    copy.finish().unwrap();
    assert_eq!(session.triples("edits").len(), 3);
    // Each new value is one that the same statement removes.
    for step in ["+ 1", "- 1", "+ 1"] {
        session.run(&format!(
            "UPDATE grounded.triples SET object = object::int {step} WHERE graph = 'edits' AND predicate = 'score'"
        ));
    }
    assert_eq!(
        session.texts("SELECT object FROM grounded.triples WHERE graph = 'edits' AND subject = 'Ada'"),
        ["2", "3"]
    );
    session.run("UPDATE grounded.triples SET object = 'Bob' WHERE graph = 'edits' AND object = '3'");
    let labelled = "SELECT sparql('SELECT ?who ?name { :Ada :score ?who . ?who rdfs:label ?name }', 'edits')";
    assert_eq!(session.value::<Value>(labelled), json!({"who": "Bob", "name": "Robert"}));
    assert_eq!(
        session.texts("SELECT object_label FROM grounded.triples WHERE graph = 'edits' AND object = 'Bob'"),
        ["Robert"]
    );
}

#[test]
fn a_query_sees_its_own_snapshot() {
    let (mut reader, mut writer) = (Session::new(), Session::new());
    let city = "SELECT sparql('SELECT ?city { :Ada :city ?city }', 'snapshots') ->> 'city'";
    let move_to = |city: &str| format!("UPDATE grounded.triples SET object = '{city}' WHERE graph = 'snapshots'");
    writer.load("snapshots", "Ada,city,Oslo", "csv");
    reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    writer.run(&format!("BEGIN; {}", move_to("Rome")));
    assert_eq!(writer.texts(city), ["Rome"]);
    writer.run("COMMIT; SELECT grounded.load_graph('later', 'a,b,c', 'csv')");
    assert_eq!((reader.texts(city), reader.triples("later")), (vec!["Oslo".into()], vec![]));
    assert_eq!(*reader.error(&move_to("Bern")).code(), SqlState::T_R_SERIALIZATION_FAILURE);
    reader.run(&format!("ROLLBACK; BEGIN; {}; ROLLBACK", move_to("Bern")));
    assert_eq!(reader.texts(city), ["Rome"]);
}

#[test]
fn a_scan_survives_errors_and_savepoints() {
    let mut session = Session::new();
    session.load("scanned", "a,p,1\nb,p,2\nc,p,3", "csv");
    session.run(
        "BEGIN; DECLARE held CURSOR FOR SELECT object FROM grounded.triples WHERE graph = 'scanned'; FETCH 1 FROM held",
    );
    session.run(
        "DO $$ BEGIN FOR n IN 1..200 LOOP BEGIN
                   PERFORM 1 / (object::int - 2) FROM grounded.triples WHERE graph = 'scanned';
                 EXCEPTION WHEN division_by_zero THEN END; END LOOP; END $$",
    );
    assert_eq!(session.texts("FETCH 1 FROM held").len(), 1);
    session.run("COMMIT");
    assert_eq!(session.triples("scanned").len(), 3);
}
