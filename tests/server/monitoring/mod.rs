mod access;
mod crashes;
mod flag;
mod moving;
mod queue;
mod schemas;

use crate::session::Session;

const SOURCE: &str = "'The shop opens at nine.'";
const TRUE: &str = "'The shop opens at nine.'";
const FALSE: &str = "'The shop opens at seven.'";
const DRAIN: &str = "CALL grounded.process_queue()";

/// A new database with the table `answers`, whose row 1 is faithful and row 2 is not.
fn with_answers() -> Session {
    let mut session = Session::in_new_database("grounded_watched", "");
    session.run(&format!(
        "CREATE EXTENSION grounded CASCADE; SET grounded.detector = fast;
         CREATE TABLE answers (id int PRIMARY KEY, source text DEFAULT {SOURCE}, response text, tenant text);
         INSERT INTO answers (id, response) VALUES (1, {TRUE}), (2, {FALSE})"
    ));
    session
}

fn watched() -> Session {
    let mut session = with_answers();
    session.run("SELECT grounded.watch('answers', 'source', 'response')");
    session.run(DRAIN);
    session
}

impl Session {
    /// Each row's key and whether it is hallucinated, or else its status.
    #[track_caller]
    fn verdicts(&mut self, watch: &str) -> String {
        let rows =
            format!("SELECT row_key || ' ' || coalesce(hallucinated::text, status) FROM grounded_checks.{watch}");
        self.texts(&rows).join(", ")
    }

    #[track_caller]
    fn drained(&mut self, watch: &str) -> String {
        self.run(DRAIN);
        self.verdicts(watch)
    }

    /// One of the only watch's own tables.
    fn own_table(&mut self, part: &str) -> String {
        self.value(&format!("SELECT format('grounded_store.%s_{part}', prefix) FROM grounded_store.watches"))
    }

    fn stored(&mut self, part: &str) -> i64 {
        let table = self.own_table(part);
        self.value(&format!("SELECT count(*) FROM {table}"))
    }
}
