use crate::session::Session;
use postgres::error::SqlState;

fn session() -> Session {
    let mut session = Session::new();
    session.load("limits", &(0..300).map(|n| format!("s{n},p,{n}\n")).collect::<String>(), "csv");
    session
}

fn failure(session: &mut Session, query: &str) -> SqlState {
    let error =
        session.client.query("SELECT sparql($1, 'limits')", &[&query]).expect_err(&query[..query.len().min(80)]);
    error.code().unwrap().clone()
}

#[test]
fn a_huge_or_deep_query_is_refused() {
    let mut session = session();
    // It would fire if a refusal came only after long work.
    session.run("SET statement_timeout = '20s'");
    let nested =
        |open: &str, core: &str, close: &str, depth| [open.repeat(depth), core.into(), close.repeat(depth)].concat();
    let filter = |expression: String| format!("ASK {{ ?s ?p ?o FILTER({expression}) }}");
    for query in [
        format!("ASK {{ }} #{}", "x".repeat(1 << 20)),
        format!("ASK {}", nested("{", "", "}", 50_000)),
        format!("ASK {{ ?s ?p {} }}", nested("[ ?p ", "1", "]", 5000)),
        format!("ASK {{ ?s ?p ({}) }}", "1 ".repeat(100_000)),
        format!("ASK {{ ?s {}:p ?o }}", ":p|".repeat(9000)),
        format!("ASK {{ {} }}", "{ ?s ?p ?o } UNION ".repeat(4000) + "{}"),
        format!("ASK {{ {} }}", "?s ?p ?o . ".repeat(50_000)),
        filter(nested("(", "1", ")", 50_000)),
        filter(format!("?o<{}>2", nested("(", "1", "", 50_000))),
        filter("1+".repeat(9000) + "1"),
        filter("1-".repeat(200_000) + "1"),
        filter("!".repeat(50_000) + "true"),
        filter(nested("!(", "true", ")", 40)),
        filter(nested("SUBSTR(", "?o", ", 1)", 40)),
        filter(nested("(", "?o", &format!(" IN ({}1))", "1,".repeat(99)), 6)),
    ] {
        assert_eq!(failure(&mut session, &query), SqlState::PROGRAM_LIMIT_EXCEEDED, "{query:.80}");
    }
}

#[test]
fn a_query_at_the_limits_runs() {
    let mut session = session();
    let chain = |link: &dyn Fn(usize) -> String, count| (0..count).map(link).collect::<String>();
    for query in [
        format!("ASK {{ {} }}", chain(&|n| format!("?s :p ?o{n} . "), 100)),
        format!("ASK {{ ?s :p ?o {} }}", chain(&|n| format!("OPTIONAL {{ ?s :p ?o{n} }} "), 99)),
        format!("ASK {{ ?s :p ?o {} {} }}", chain(&|n| format!("OPTIONAL {{ ?s :p ?o{n} "), 60), "}".repeat(60)),
        format!("ASK {{ ?s :p ?o {} {} }}", "FILTER EXISTS { ?s :p ?o ".repeat(60), "}".repeat(60)),
        format!("ASK {{ {} {{}} }}", "{ ?s :p ?o } UNION ".repeat(380)),
        format!("ASK {{ ?s :p ?o FILTER({}?o > 0) }}", "1+".repeat(380)),
        format!("ASK {{ ?s :p ?o {} }}", chain(&|n| format!("BIND(1 AS ?b{n}) "), 380)),
        format!("ASK {{ VALUES ?s {{ {} }} ?s :p ?o }}", chain(&|n| format!(":s{n} "), 50_000)),
        format!("ASK {{ ?s :p ?o FILTER(?o IN ({}0)) }}", chain(&|n| format!("{n},"), 20_000)),
        format!("ASK {{ ?s :p ?o FILTER(?o<5 && '{}' != \"#\" || ?s IN (<a#b>, <c>)) }}", "({[".repeat(5000)),
    ] {
        let holds: bool =
            session.client.query_one("SELECT (sparql($1, 'limits') -> 'boolean')::boolean", &[&query]).unwrap().get(0);

        assert!(holds, "{query:.80}");
    }
}

#[test]
fn a_runaway_query_is_cancelled_or_runs_out_of_its_own_memory() {
    let mut session = session();
    let product = "?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?n ?o";
    session.run("SET statement_timeout = '300ms'");
    for pattern in [
        "{ ?a ?b ?c } { SELECT ?x { ?d ?e ?f } } { SELECT ?y { ?d ?e ?f } } { SELECT ?z { ?d ?e ?f } }",
        product,
        &"{ {} UNION {} } ".repeat(40),
    ] {
        let failure = failure(&mut session, &format!("SELECT (COUNT(*) AS ?rows) {{ {pattern} }}"));
        assert!([SqlState::QUERY_CANCELED, SqlState::OUT_OF_MEMORY].contains(&failure));
    }
    session.run("RESET statement_timeout; SET grounded.graph_memory = '32MB'");
    let doubling: String = (0..60).map(|n| format!("BIND(CONCAT(?t{n}, ?t{n}) AS ?t{}) ", n + 1)).collect();
    for query in [format!("SELECT * {{ {product} }} ORDER BY ?a"), format!("ASK {{ BIND('x' AS ?t0) {doubling} }}")] {
        assert_eq!(failure(&mut session, &query), SqlState::OUT_OF_MEMORY);
    }
    assert_eq!(session.triples("limits").len(), 300);
}

#[test]
fn what_expands_inside_a_library_ends_only_its_own_connection() {
    let mut bystander = session();
    let text = "a".repeat(3000);
    let entities: String =
        (0..12).map(|n| format!("<!ENTITY e{} \"{}\">", n + 1, format!("&e{n};").repeat(10))).collect();
    let terms: String = (0..200_000).map(|n| format!("\"t{n}\": \"t{}:x\",", n + 1)).collect();
    for call in [
        format!(
            "sparql('ASK {{ FILTER(REPLACE(REPLACE(REPLACE(\"{text}\", \"a\", \"{text}\"), \"a\", \"{text}\"), \"a\", \"{text}\")) }}', 'limits')"
        ),
        format!("grounded.load_graph('limits', '<!DOCTYPE x [<!ENTITY e0 \"lol\">{entities}]><x/>', 'rdfxml')"),
        format!("grounded.load_graph('limits', '{{\"@context\": {{{terms} \"t200000\": \"x:y/\"}}}}', 'jsonld')"),
    ] {
        let mut session = Session::new();
        session.run("SET grounded.graph_memory = '32MB'");
        assert_eq!(*session.error(&format!("SELECT {call}")).code(), SqlState::OUT_OF_MEMORY, "{call:.60}");
        assert_eq!(bystander.triples("limits").len(), 300);
    }
    let deep = format!("SELECT grounded.load_graph('limits', '{}', 'jsonld')", "[".repeat(60_000));
    assert_eq!(*bystander.error(&deep).code(), SqlState::PROGRAM_LIMIT_EXCEEDED);
}

#[test]
fn nothing_is_written_or_fetched() {
    let mut session = session();
    for query in
        ["INSERT DATA { :a :b :c }", "DROP ALL", "ASK { FILTER EXISTS { SERVICE SILENT <urn:example> { ?s ?p ?o } } }"]
    {
        assert_eq!(failure(&mut session, query), SqlState::FEATURE_NOT_SUPPORTED);
    }
    let remote =
        session.error(r#"SELECT grounded.load_graph('limits', '{"@context": "urn:example", "@id": "x:a"}', 'jsonld')"#);
    assert!(remote.message().contains("never fetched"), "{}", remote.message());
}
