//! Watches on other machines: restored, on a standby, and on shards.

use super::{FALSE, SOURCE, TRUE, with_answers};
use crate::{cluster::Cluster, files, session::Session};
use postgres::error::SqlState;
use std::fs;

fn state(session: &mut Session) -> Vec<String> {
    session.texts(
        "SELECT c::text FROM grounded.claim_audit c UNION ALL SELECT f::text FROM grounded.flagged f
         UNION ALL SELECT d::text FROM grounded.daily_rates d UNION ALL SELECT w::text FROM grounded.watches w
         UNION ALL SELECT concat_ws(' ', watch, backlog) FROM grounded.queue_status",
    )
}

#[test]
fn watches_results_and_the_backlog_survive_a_dump_and_are_read_on_a_standby() {
    let mut origin = with_answers();
    origin.new_role("grounded_watcher");
    origin.run(&format!(
        "CREATE TABLE log (id int PRIMARY KEY, answer int, response text) PARTITION BY HASH (id);
         CREATE TABLE log_0 PARTITION OF log FOR VALUES WITH (MODULUS 1, REMAINDER 0); INSERT INTO log VALUES (1, 1, {FALSE});
         GRANT ALL ON answers, log TO grounded_watcher; SET ROLE grounded_watcher; SET TimeZone = UTC;
         SELECT grounded.watch('answers', 'source', 'response'),
                grounded.watch('log', 'answer', 'response', source_table => 'answers', source_text_column => 'source')"
    ));
    origin.drained("log");
    origin.run(&format!(
        "UPDATE answers SET response = {FALSE} WHERE id = 1; INSERT INTO answers VALUES (3, {SOURCE}, {TRUE})"
    ));
    let expected = state(&mut origin);
    assert!(expected.contains(&"answers 2".into()));

    let restored = Cluster::started("grounded.worker = off\ntimezone = UTC");
    restored.run("pg_dump", "--format directory --file dump grounded_watched");
    restored.run("createuser", &format!("{} grounded_watcher", restored.host()));
    let restore = format!("{} --exit-on-error dump", restored.host());
    // With several jobs, a partition's rows may be loaded after its triggers. They are queued, and keep their results.
    restored.run("createdb", &format!("{} parallel", restored.host()));
    restored.run("pg_restore", &format!("{restore} --jobs 2 --dbname parallel"));
    let (mut parallel, ids) = (restored.session("parallel"), "SELECT result_id::text FROM grounded_checks.log");
    assert_eq!((&*parallel.drained("log"), parallel.texts(ids)), ("1 true", origin.texts(ids)));
    restored.run("pg_restore", &format!("{restore} --create --dbname postgres"));
    let mut primary = restored.session("grounded_watched");
    assert_eq!(state(&mut primary), expected);

    let standby = restored.standby();
    let mut reader = standby.session("grounded_watched");
    assert_eq!(state(&mut reader), expected);
    assert!(reader.value::<String>(&format!("SELECT grounded.highlight({SOURCE}, {FALSE})")).contains("<mark"));
    assert_eq!(*reader.error(super::DRAIN).code(), SqlState::READ_ONLY_SQL_TRANSACTION);

    let kept = "SELECT result_id::text FROM grounded_checks.answers WHERE id = 2";
    primary.run(&format!("INSERT INTO log VALUES (2, 1, {TRUE})"));
    assert_eq!(primary.drained("answers"), "1 true, 2 true, 3 false");
    assert_eq!(primary.texts(kept), origin.texts(kept));
    files::wait_until("the standby has the results", || reader.verdicts("log") == "1 true, 2 false");

    // pg_restore cannot clean a partition's key.
    primary.run("DROP TABLE log CASCADE");
    let expected = state(&mut primary);
    restored.run("pg_dump", &format!("{} --format custom --file again grounded_watched", restored.host()));
    restored.run("pg_restore", &format!("{} --clean --exit-on-error --dbname grounded_watched again", restored.host()));
    assert_eq!(state(&mut primary), expected);
    origin.run("RESET ROLE; DROP OWNED BY grounded_watcher CASCADE");
}

#[test]
fn the_shards_of_the_example_score_their_own_rows_at_the_same_time() {
    let [coordinator, one, two] = [(); 3].map(|()| Cluster::started("grounded.detector = fast\ngrounded.threads = 1"));
    fs::copy(files::repository().join("examples/shards.sql"), coordinator.folder().join("shards.sql")).unwrap();
    let hosts = format!("--set host1={} --set host2={}", one.folder().display(), two.folder().display());
    coordinator.run("psql", &format!("{} --set ON_ERROR_STOP=1 {hosts} --file shards.sql", coordinator.host()));

    let mut session = coordinator.session("grounded_coordinator");
    assert_eq!(session.value::<i64>("SELECT count(*) FROM pg_extension WHERE extname = 'grounded'"), 0);
    let counts = "SELECT array_agg(n) FROM (SELECT count(*) FILTER (WHERE fedscore = 1) AS n FROM scored_answers GROUP BY tableoid) s";
    let flagged: Vec<i64> = session.value(counts);
    assert!(
        flagged.len() == 2 && flagged.iter().all(|&count| count > 0) && flagged.iter().sum::<i64>() == 20,
        "{flagged:?}"
    );
    files::wait_until("the shards' workers are done", || {
        session.value::<i64>("SELECT count(*) FROM answer_checks WHERE hallucinated") == 20
    });

    // Both shards wait for their engines in the same moment.
    let (mut shards, token) = ([one.session("postgres"), two.session("postgres")], session.client.cancel_token());
    session.run("UPDATE answers SET response = (SELECT string_agg(response || ' Gate ' || n || ' exists.', ' ') FROM generate_series(1, 900) n)");
    std::thread::scope(|scope| {
        scope.spawn(|| session.error("SELECT sum(risk) FROM scored_answers"));
        let is_scoring =
            "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE query LIKE 'FETCH%' AND wait_event = 'Extension')";
        files::wait_until("both score", || [0, 1, 0].iter().all(|&shard| shards[shard].value(is_scoring)));
        token.cancel_query(postgres::NoTls).unwrap();
    });
}
