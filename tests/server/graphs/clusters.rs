//! A graph in another cluster: restored from a dump, and on a hot standby.

use crate::{cluster::Cluster, files, session::Session};
use postgres::error::SqlState;

const STATE: &str =
    "SELECT row(name, triples, entities, embedded, embedding_model, access, source_tables)::text FROM grounded.graphs
                     UNION ALL SELECT triples::text FROM grounded.triples
                     UNION ALL SELECT entity FROM grounded.similar_entities('Ada', 'people', 1)
                     UNION ALL SELECT oracolo_ask('Who is the zorp of Cy?', 'people')
                     UNION ALL SELECT tog_reason('What is the price of the lamp?', graph => 'shop')
                     UNION ALL SELECT sparql('SELECT ?who { :Ada :mentor+ ?who }', 'people')::text";

fn state_for_reader(session: &mut Session) -> Vec<String> {
    session.run("SET ROLE grounded_reader");
    let state = session.texts(STATE);
    session.run("RESET ROLE");
    state
}

#[test]
fn graphs_survive_a_dump_and_answer_on_a_standby() {
    let mut origin = Session::in_new_database("grounded_moved", "");
    origin.new_role("grounded_reader");
    origin.run("CREATE SCHEMA elsewhere; CREATE EXTENSION vector SCHEMA elsewhere; CREATE EXTENSION grounded;
                CREATE TABLE products (id int PRIMARY KEY, name text, price int); INSERT INTO products VALUES (1, 'lamp', 30);
                GRANT SELECT ON products TO grounded_reader; SELECT grounded.map_tables('shop', '{products}')");
    origin.load("people", "Ada,mentor,Bob\nBob,mentor,Cy\nCy,mentor,Dee", "csv");
    origin.load("hidden", "a,b,c", "csv");
    origin.run("CALL grounded.embed_graph('people')");
    origin.run(
        "SELECT grounded.teach('Who is the zorp of Bob?', '{Cy}', 'people');
                SELECT grounded.grant_graph(name, 'grounded_reader') FROM unnest('{people, shop}'::text[]) name",
    );
    let expected = state_for_reader(&mut origin);
    assert!(
        ["Dee", "30", "Ada"].iter().all(|answer| expected.contains(&answer.to_string()))
            && !expected.concat().contains("hidden")
    );

    let restored = Cluster::started("");
    let host = restored.host();
    restored.run("pg_dump", "--format directory --file dump grounded_moved");
    restored.run("createuser", &format!("{host} grounded_reader"));
    restored.run("pg_restore", &format!("{host} --jobs 2 --exit-on-error --create --dbname postgres dump"));
    let mut primary = restored.session("grounded_moved");
    assert_eq!(state_for_reader(&mut primary), expected);

    let standby = restored.standby();
    let mut reader = standby.session("grounded_moved");
    assert_eq!(state_for_reader(&mut reader), expected);
    assert_eq!(*reader.error("SELECT grounded.load_graph('people', '')").code(), SqlState::READ_ONLY_SQL_TRANSACTION);

    assert_eq!(
        primary.value::<i64>("SELECT grounded.load_graph('people', E'Ada,mentor,Bob\\nDee,mentor,Eve', 'csv')"),
        1
    );
    primary.load("new", "a,b,c", "csv");
    files::wait_until("the standby has the new graph", || reader.triples("new") == ["a b c"]);
    assert_eq!(reader.triples("people").len(), 4);
    origin.run("DROP OWNED BY grounded_reader");
}
