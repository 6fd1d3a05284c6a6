\set SHOW_CONTEXT never
SET grounded.detector = 'fast';

SELECT fedscore_batch(ARRAY['a', 'b'], ARRAY['a']);
\echo :SQLSTATE
SELECT fedscore_batch(ARRAY['a'], ARRAY['a'], ARRAY['a', 'b']);
SELECT fedscore(ARRAY[['a'], ['b']], 'a');
SELECT fedscore(repeat('a', 16 * 1024 * 1024 + 1), 'a');
\echo :SQLSTATE
SELECT fedscore(array_fill(repeat('a', 1024 * 1024), ARRAY[17]), 'a');
SELECT fedscore('a', repeat('a', 1024 * 1024 + 1));
SELECT claims(repeat('a', 1024 * 1024 + 1));
SELECT fedscore('a', 'a', repeat('a', 64 * 1024 + 1));
SELECT fedscore(repeat('[', 100000) || '1' || repeat(']', 100000), 'a');
SET grounded.detector = 'best';
SET grounded.threshold = 2;
SET grounded.treshold = 0.5;

SET grounded.model = '../nli-small';
SELECT fedscore('a', 'a');
SET grounded.model = 'absent';
SELECT fedscore('a', 'a');
\echo :SQLSTATE
RESET grounded.model;
SELECT grounded.pull_model('absent');
SELECT grounded.pull_model('own', 'a/../../b');
SELECT grounded.pull_model('own', '/nonexistent');
\echo :SQLSTATE
SELECT grounded.drop_model('absent');

SELECT is_hallucinated('It is dry.', 'It is wet.');
