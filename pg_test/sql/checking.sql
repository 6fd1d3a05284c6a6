-- Positions count characters from 1, and both ends are inclusive.
SELECT n, claim, claim_start, claim_end, verdict, evidence, evidence_start, evidence_end, evidence_passage
FROM check_claims('Zoë runs the café. A crêpe costs €4.', 'Hi! 😀 Zoë runs the café. A crêpe costs €9. Dogs are welcome.');

-- Evidence in an array names its subscript. A NULL passage says nothing.
SELECT claim, verdict, evidence, evidence_start, evidence_passage
FROM check_claims('[0:2]={"Tea costs $2.",NULL,"It is sunny. Cake costs $4."}'::text[], 'Cake costs $4. Tea costs $2.');

-- Evidence in jsonb is a part of its text form.
SELECT verdict, evidence, evidence = substr(source::text, evidence_start, evidence_end - evidence_start + 1) AS cuts, premise
FROM (SELECT '{"name": "Blue Inn", "petsAllowed": false, "pool": null}'::jsonb AS source) row,
     check_claims(source, 'Pets are allowed.');

-- A claim is not blamed for the false claim that it is read with.
SELECT claim, verdict
FROM check_claims('The lab was founded in 2001. It employs 30 people.', 'In 1950, a lab was founded. It employs 30 people.');

SELECT claim, verdict, checked_as FROM check_claims('The shop is closed on Sundays.', 'Yes.', 'Is the shop open on Sundays?');
SELECT claims('Sure! The clinic opened in 2004, and it has 40 beds. Hope that helps.');

-- No claim scores 0. An unchecked claim gives NULL, unless another fails.
SELECT response, fedscore(source, response), is_hallucinated(source, response),
       hallucination_risk(source, response) IS NULL AS no_risk
FROM (VALUES (''), ('Hello!'), ('El museo abre a las diez.'), ('El museo abre a las diez. It rains.')) r (response),
     (VALUES ('')) s (source);

-- NULL in, NULL out.
SELECT fedscore(NULL, 'It rains.'), is_hallucinated('It rains.', NULL), hallucination_risk(NULL::jsonb, 'It rains.'),
       fedscore_batch(NULL::text[], '{a}'), (SELECT count(*) FROM claims(NULL)) AS claims,
       (SELECT count(*) FROM check_claims(NULL::text[], 'It rains.')) AS checks;
SELECT fedscore_batch(ARRAY['It is dry.', NULL, 'It is dry.', 'It is dry.'], ARRAY['It is wet.', 'It is wet.', NULL, 'Hello!']);
SELECT fedscore_batch('{}'::text[], '{}'), fedscore('{}'::text[], 'It rains.');
SELECT fedscore_batch(ARRAY['{"wifi": false}', '{}']::jsonb[], ARRAY['Yes', 'Thanks!'], ARRAY['Is there wifi?', NULL]);

-- Domains and varchar resolve to the right variant.
CREATE DOMAIN document AS jsonb;
SELECT is_hallucinated('{"wifi": false}'::document, 'There is wifi.'), is_hallucinated('It is dry.'::varchar, 'It is dry.'::varchar);

-- The paper's method takes its two maxima independently, so one contradicting chunk sinks a claim.
SET grounded.detector = 'halldetect';
SELECT claim, verdict, evidence
FROM check_claims('The clinic opened in 2004. The clinic has 40 beds.', 'The clinic opened in 2004. The clinic has 900 beds.');
SELECT fedscore('', 'It rains.');
