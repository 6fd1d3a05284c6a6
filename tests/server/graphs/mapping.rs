use crate::session::Session;
use postgres::error::SqlState;

const TABLES: &str = "
    CREATE TABLE departments (code text PRIMARY KEY, dept_name text UNIQUE, manager_id int);
    CREATE TABLE staff (id int PRIMARY KEY, name text, salary numeric, hired date, department text REFERENCES departments (dept_name));
    CREATE TABLE skills (id int PRIMARY KEY, name text);
    CREATE TABLE staff_skills (staff_id int REFERENCES staff, skill_id int REFERENCES skills, PRIMARY KEY (staff_id, skill_id));
    INSERT INTO departments VALUES ('R&D', 'Research', 2), ('S', 'Sales', 3);
    INSERT INTO staff VALUES (1, 'Ada', 100, '2020-03-04', 'Research'), (2, 'Bob', 200, NULL, 'Research'), (3, 'Cy', 300, NULL, 'Sales');
    INSERT INTO skills VALUES (1, 'welding'); INSERT INTO staff_skills VALUES (1, 1);
    ALTER TABLE departments ADD FOREIGN KEY (manager_id) REFERENCES staff";
const ASK: &str = "SELECT oracolo_ask('Who manages the department that Ada works in?', 'firm')";

fn session() -> Session {
    let mut session = Session::in_new_database("grounded_mapping", "");
    session.run(&format!("CREATE EXTENSION grounded CASCADE; {TABLES}"));
    session
}

#[test]
fn rows_become_entities_and_follow_a_refresh() {
    let mut session = session();
    session.run(
        "SET datestyle = German; SELECT grounded.map_tables('firm', '{departments, staff, skills, staff_skills}')",
    );
    let ada = "SELECT concat_ws(' ', predicate_label, object_label) FROM grounded.triples WHERE subject_label = 'Ada'";
    assert_eq!(
        session.texts(ada),
        [
            "hired 2020-03-04",
            "id 1",
            "name Ada",
            "ref-department Research",
            "salary 100",
            "skills welding",
            "type staff"
        ]
    );
    assert_eq!(session.texts(ASK), ["Bob"]);

    session.run("CREATE TABLE before AS SELECT refreshed_at FROM grounded.graphs; UPDATE staff SET department = 'Sales' WHERE id = 1");
    assert_eq!(session.value::<i64>("SELECT grounded.refresh_graph()"), 1);
    assert_eq!(session.texts(ASK), ["Cy"]);
    assert!(session.value::<bool>("SELECT graphs.refreshed_at > before.refreshed_at FROM grounded.graphs, before"));
    assert!(session.error("DELETE FROM grounded.triples").message().contains("is mapped from tables"));
    session.load("loaded", "a,b,c", "csv");
    assert!(session.error("SELECT grounded.map_tables('loaded', '{staff}')").message().contains("is not mapped"));
}

#[test]
fn a_mapped_graph_shows_no_more_than_its_tables() {
    let mut session = session();
    session.new_role("grounded_analyst");
    session.run("SELECT grounded.map_tables('firm', '{departments, staff}');
                 SELECT grounded.grant_graph('firm', 'grounded_analyst', 'write');
                 GRANT SELECT ON departments TO grounded_analyst; GRANT SELECT (id, name, department) ON staff TO grounded_analyst");
    let mut analyst = Session::in_database("grounded_mapping");
    analyst.run("SET ROLE grounded_analyst");
    let is_denied = |analyst: &mut Session| {
        *analyst.error(ASK).code() == SqlState::INSUFFICIENT_PRIVILEGE && analyst.triples("firm").is_empty()
    };
    assert!(is_denied(&mut analyst));
    assert_eq!(
        *analyst.error("SELECT grounded.map_tables('firm', '{staff}')").code(),
        SqlState::INSUFFICIENT_PRIVILEGE
    );

    session.run("SELECT grounded.map_tables('firm', '{departments, staff}', '{staff.name, dept_name}')");
    assert_eq!(analyst.texts(ASK), ["Bob"]);
    assert!(!analyst.triples("firm").concat().contains("salary"));
    // The dictionary still has the date, but nothing leads to it.
    let linked = "SELECT (trace #>> '{questions, 0, mentions}') || coalesce(answer, '') FROM oracolo_explain('Who was hired on 2020-03-04?')";
    assert_eq!(analyst.texts(linked), ["[]"]);

    session.run("ALTER TABLE staff ENABLE ROW LEVEL SECURITY");
    assert!(is_denied(&mut analyst));
    assert!(session.error("SELECT grounded.refresh_graph('firm')").message().contains("row security"));
    assert!(session.error("SELECT grounded.map_tables('other', '{skills}', '{nmae}')").message().contains("\"nmae\""));
    session.run("DROP TABLE staff CASCADE");
    assert!(session.error(ASK).message().contains("no longer exists"));
    session.run("SELECT grounded.drop_graph('firm'); DROP OWNED BY grounded_analyst");
}
