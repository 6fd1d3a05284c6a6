//! A generated graph of people, and queries on it and on MetaQA.

use std::io::{self, Write};

pub const BASE: &str = "http://grounded.invalid/";
const TRIPLES_PER_PERSON: u64 = 10;

/// A name, and the query's variants, each with other constants.
pub type Queries = Vec<(&'static str, Vec<String>)>;

/// SplitMix64, so that every run has the same graph.
fn random(seed: u64, below: u64) -> u64 {
    let mut bits = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    (bits ^ bits >> 31) % below
}

/// N-Triples. Each person has a class, a name, an age, a city, a team, a boss and four acquaintances.
pub fn write_people(triples: u64, out: &mut impl Write) -> io::Result<()> {
    let people = triples / TRIPLES_PER_PERSON;
    for person in 0..people {
        let pick = |field: u64, below: u64| random(person * 16 + field, below);
        let mut triple = |predicate: &str, object: String| writeln!(out, "<{BASE}p{person}> <{predicate}> {object} .");
        let node = |prefix: &str, number: u64| format!("<{BASE}{prefix}{number}>");
        triple("http://www.w3.org/1999/02/22-rdf-syntax-ns#type", format!("<{BASE}Person>"))?;
        triple(
            "http://www.w3.org/2000/01/rdf-schema#label",
            format!("\"Given{} Family{}\"", pick(0, 5000), pick(1, 100_000)),
        )?;
        triple(&format!("{BASE}age"), format!("\"{}\"^^<http://www.w3.org/2001/XMLSchema#integer>", 18 + pick(2, 60)))?;
        triple(&format!("{BASE}city"), node("city", pick(3, 1000)))?;
        triple(&format!("{BASE}team"), node("team", pick(4, people / 20 + 1)))?;
        triple(&format!("{BASE}boss"), node("p", person / 6))?;
        for field in 5..9 {
            triple(&format!("{BASE}knows"), node("p", pick(field, people)))?;
        }
    }
    Ok(())
}

pub fn people_queries(triples: u64) -> Queries {
    let people = triples / TRIPLES_PER_PERSON;
    let person = |seed| format!(":p{}", random(seed, people));
    let each = |count: u64, query: &dyn Fn(u64) -> String| (0..count).map(query).collect();
    vec![
        ("look-up", each(2000, &|seed| format!("SELECT ?v {{ {} :city ?v }}", person(seed)))),
        ("all about a node", each(1000, &|seed| format!("SELECT ?p ?v {{ {} ?p ?v }}", person(seed + 5000)))),
        (
            "three hops",
            each(200, &|seed| {
                format!("SELECT DISTINCT ?v {{ {} :knows ?a . ?a :knows ?b . ?b :knows ?v }}", person(seed))
            }),
        ),
        (
            "three hops, filtered",
            each(20, &|seed| format!("SELECT ?v {{ ?a :city :city{seed} ; :knows ?b . ?b :age ?v FILTER(?v > 75) }}")),
        ),
        (
            "aggregate of a part",
            each(20, &|seed| format!("SELECT (AVG(?age) AS ?v) {{ ?a :city :city{seed} ; :age ?age }}")),
        ),
        ("aggregate of all", each(3, &|_| "SELECT ?city (COUNT(*) AS ?v) { ?a :city ?city } GROUP BY ?city".into())),
        ("path up", each(500, &|seed| format!("SELECT ?v {{ {} :boss+ ?v }}", person(seed)))),
        (
            "path down",
            each(20, &|seed| format!("SELECT (COUNT(*) AS ?v) {{ ?a :boss+ :p{} }}", people / 2000 + seed + 2)),
        ),
    ]
}

pub fn film_queries(films: &[String]) -> Queries {
    let each = |count: usize, query: &str| {
        films.iter().step_by(films.len() / count).take(count).map(|film| query.replace('@', film)).collect()
    };
    vec![
        ("look-up", each(2000, "SELECT ?v { @ :release_year ?v }")),
        ("all about a node", each(1000, "SELECT ?p ?v { @ ?p ?v }")),
        (
            "three hops",
            each(500, "SELECT DISTINCT ?v { @ :starred_actors ?a . ?b :starred_actors ?a ; :directed_by ?v }"),
        ),
        (
            "aggregate of a part",
            each(100, "SELECT (AVG(?year) AS ?v) { @ :has_genre ?g . ?b :has_genre ?g ; :release_year ?year }"),
        ),
        (
            "aggregate of all",
            each(5, "SELECT ?a (COUNT(*) AS ?v) { ?b :starred_actors ?a } GROUP BY ?a ORDER BY DESC(?v) LIMIT 10"),
        ),
        ("path", each(50, "SELECT (COUNT(*) AS ?v) { @ (:directed_by/^:directed_by)+ ?b }")),
    ]
}
