CREATE TEMP TABLE answers (id integer, source text, response text);
INSERT INTO answers VALUES
    (1, 'The museum opens at ten and closes at six. Entry is free.',
        'Hello! The museum opens at ten, and entry is free.'),
    (2, 'The clinic opened in 2004 and has 40 beds.',
        'The clinic opened in 2004. It has 900 beds.'),
    (3, 'A ticket costs £5.',
        'A ticket costs £5. Students go free.');

\echo
\echo 'Which answers say something that their source does not?'
SELECT id, response, is_hallucinated(source, response), round(fedscore(source, response)::numeric, 2) AS fedscore
FROM answers ORDER BY id;

\echo 'Why?'
SELECT id, claim, verdict, round(support::numeric, 2) AS support, evidence
FROM answers, check_claims(source, response) ORDER BY id, n;

\echo 'A row as the source, and a bare answer with its question:'
SELECT is_hallucinated('{"name": "Corner Cafe", "outdoor_seating": false}'::jsonb,
                       'Corner Cafe has outdoor seating.') AS from_a_row,
       is_hallucinated('Ana wrote the report. Ben reviewed it.', 'Ben',
                       question => 'Who wrote the report?') AS bare_answer;

\echo 'The risk of each answer, by the small model and by the method of the HallDetect paper:'
SET grounded.detector = 'fast';
SELECT id, round(hallucination_risk(source, response)::numeric, 2) AS fast FROM answers ORDER BY id;
SET grounded.detector = 'halldetect';
SELECT id, round(hallucination_risk(source, response)::numeric, 2) AS halldetect FROM answers ORDER BY id;

\echo 'Questions about ordinary tables:'
-- Rolled back at the end, so that the demo leaves nothing behind.
BEGIN;
CREATE SCHEMA demo;
CREATE TABLE demo.departments (id integer PRIMARY KEY, name text, manager_id integer);
CREATE TABLE demo.employees (id integer PRIMARY KEY, name text, salary integer,
                             department_id integer REFERENCES demo.departments);
INSERT INTO demo.departments VALUES (1, 'Research', 2), (2, 'Sales', 3);
INSERT INTO demo.employees VALUES (1, 'Ada', 5200, 1), (2, 'Bob', 6100, 1), (3, 'Cy', 5800, 2);
ALTER TABLE demo.departments ADD FOREIGN KEY (manager_id) REFERENCES demo.employees;
SELECT grounded.map_tables('demo firm', '{demo.departments, demo.employees}') AS triples;
SET LOCAL grounded.graph = 'demo firm';

SELECT question, oracolo_ask(question), tog_reason(question)
FROM (VALUES ('Who manages the department that Ada works in?'), ('How many employees work in Research?'),
             ('Who has the highest salary?'), ('What is Ada''s shoe size?')) AS asked (question);

\echo 'The evidence for an answer:'
SELECT triple ->> 'subject_label' AS subject, triple ->> 'predicate_label' AS predicate, triple ->> 'object_label' AS object
FROM oracolo_explain('Who manages the department that Ada works in?'), jsonb_array_elements(evidence) AS triple;

\echo 'An answer as a sentence, by a very small generator. It is used only if the detector finds it in the evidence:'
SET LOCAL grounded.detector = 'accurate';
SET LOCAL grounded.answer_style = 'prose';
SELECT oracolo_ask('Who manages Sales?');

\echo 'A graph of plain names, and SPARQL:'
SELECT grounded.load_graph('demo rivers', E'Inn,flows_into,Danube\nDanube,flows_into,Black Sea', 'csv') AS triples;
SELECT sparql('SELECT ?water { :Inn :flows_into+ ?water }', 'demo rivers');
ROLLBACK;
