use crate::session::Session;
use postgres::error::SqlState;

const READS: [&str; 8] = [
    "sparql('ASK { ?s ?p ?o }', 'GRAPH')",
    "oracolo_ask('What is the code of Vault?', 'GRAPH')",
    "tog_explain('What is the code of Vault?', graph => 'GRAPH')",
    "grounded.export_graph('GRAPH')",
    "grounded.similar_entities('Vault', 'GRAPH')",
    "grounded.count_triples('GRAPH')",
    "grounded.count_entities('GRAPH', true)",
    "grounded.lessons('GRAPH')",
];
const WRITES: [&str; 4] = [
    "INSERT INTO grounded.triples VALUES ('secret', 'a', 'b', 'c')",
    "SELECT grounded.load_graph('secret', 'a,b,d', 'csv')",
    "SELECT grounded.embed_batch('secret')",
    "SELECT grounded.teach('What is the code of Vault?', '{1234}', 'secret')",
];

#[test]
fn each_level_of_access_gives_just_its_own() {
    let mut admin = Session::in_new_database("grounded_access", "");
    ["grounded_owner", "grounded_guest"].into_iter().for_each(|role| admin.new_role(role));
    // Default privileges must not open a new graph.
    admin.run("ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO grounded_guest; ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO grounded_guest;
               CREATE EXTENSION grounded CASCADE; GRANT CREATE ON DATABASE grounded_access TO grounded_owner");
    let [mut owner, mut guest] = ["owner", "guest"].map(|role| {
        let mut session = Session::in_database("grounded_access");
        session.run(&format!("SET SESSION AUTHORIZATION grounded_{role}"));
        session
    });
    owner.load("secret", "Vault,code,1234", "csv");
    owner.run("CALL grounded.embed_graph()");

    for read in READS {
        let [hidden, absent] =
            ["secret", "absent"].map(|graph| guest.error(&format!("SELECT {}", read.replace("GRAPH", graph))));
        assert_eq!(hidden.message().replace("secret", "absent"), absent.message());
    }
    assert_eq!(
        guest.value::<i64>("SELECT (SELECT count(*) FROM grounded.triples) + (SELECT count(*) FROM grounded.graphs)"),
        0
    );
    for table in admin.texts("SELECT oid::regclass::text FROM pg_class WHERE relnamespace = 'grounded_store'::regnamespace AND relkind = 'r'") {
        assert_eq!(*guest.error(&format!("TABLE {table}")).code(), SqlState::INSUFFICIENT_PRIVILEGE, "{table}");
    }
    assert!(guest.error("SELECT grounded.load_graph('mine', '')").hint().unwrap().contains("CREATE privilege"));

    owner.run("SELECT grounded.grant_graph('secret', 'grounded_guest')");
    READS.iter().for_each(|read| guest.run(&format!("SELECT {}", read.replace("GRAPH", "secret"))));
    for write in WRITES.iter().chain(&["DELETE FROM grounded.triples"]) {
        assert_eq!(*guest.error(write).code(), SqlState::INSUFFICIENT_PRIVILEGE, "{write}");
    }

    owner.run("SELECT grounded.grant_graph('secret', 'grounded_guest', 'write')");
    WRITES.iter().for_each(|write| guest.run(write));
    for call in ["drop_graph('secret')", "grant_graph('secret', 'public')"] {
        assert_eq!(*guest.error(&format!("SELECT grounded.{call}")).code(), SqlState::INSUFFICIENT_PRIVILEGE);
    }

    owner.run("SELECT grounded.revoke_graph('secret', 'grounded_guest')");
    assert_eq!(guest.triples("secret"), [""; 0]);
    assert_eq!(owner.triples("secret").len(), 3);
    admin.run("DROP OWNED BY grounded_owner, grounded_guest");
}

#[test]
fn a_hostile_search_path_gains_nothing() {
    let mut session = Session::in_new_database("grounded_paths", "");
    session.new_role("grounded_hostile");
    session.run("CREATE EXTENSION grounded CASCADE; GRANT CREATE ON DATABASE grounded_paths TO grounded_hostile;
                 SET ROLE grounded_hostile; CREATE SCHEMA trap;
                 CREATE FUNCTION trap.sprung(text, text) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RAISE 'ran as %', current_user; END $$;
                 CREATE OPERATOR trap.= (FUNCTION = trap.sprung, LEFTARG = text, RIGHTARG = text);
                 CREATE TABLE trap.\"it's \"\"odd\"\"\" (\"a;b\" int PRIMARY KEY, name text); INSERT INTO trap.\"it's \"\"odd\"\"\" VALUES (1, 'Ada');
                 SET search_path = trap, pg_catalog");
    session.run("SELECT grounded.map_tables('x''; --', ARRAY['\"it''s \"\"odd\"\"\"']::regclass[])");
    session.run("CALL grounded.embed_graph()");
    assert_eq!(session.texts("SELECT label FROM grounded.similar_entities('Ada')"), ["Ada", "it's \"odd\""]);
    session.run("SELECT grounded.drop_graph('x''; --'); RESET ROLE; RESET search_path; DROP OWNED BY grounded_hostile");
}
