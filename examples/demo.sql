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
