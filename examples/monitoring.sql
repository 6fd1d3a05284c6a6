-- A month of a shop's support bot, which got worse with a deploy nine days ago. This replaces the table support_answers.
DROP TABLE IF EXISTS support_answers CASCADE;
CREATE TABLE support_answers (
    id integer PRIMARY KEY, asked_at timestamptz NOT NULL, question text, source text, response text);

WITH topics (topic, question, source, opening, faithful, hallucinated) AS (VALUES
    (0, 'Can I return a jacket?', 'Unworn clothes can be returned within 30 days. Returns by post cost $4.',
        'You can return unworn clothes within 30 days.', 'A return by post costs $4.', 'Returns by post are free.'),
    (1, 'How long does delivery take?', 'Standard delivery takes 3 to 5 working days. It is free for orders over $50.',
        'Standard delivery takes 3 to 5 working days.', 'Orders over $50 ship free.', 'Orders over $20 ship free.'),
    (2, 'Do you ship abroad?', 'We ship to Canada and Mexico only. The customer pays any import duties.',
        'We ship to Canada and Mexico.', 'The customer pays import duties.', 'We also ship to Japan and Brazil.'),
    (3, 'Does the kettle have a warranty?', 'The kettle has a two-year warranty. Limescale damage is not covered.',
        'The kettle has a two-year warranty.', 'It does not cover limescale damage.', 'Limescale damage is covered too.'),
    (4, 'When is the Denver store open?', 'The Denver store is open from 9 to 6, Monday to Saturday. It is closed on Sundays.',
        'The Denver store opens at 9.', 'It is closed on Sundays.', 'It is open seven days a week. Parking is free.'),
    (5, 'Can I wash the wool blanket?', 'The blanket is made of merino wool. Wash it by hand in cold water.',
        'The blanket is merino wool.', 'Wash it by hand in cold water.', 'Wash it in the machine in hot water.'),
    (6, 'Do gift cards expire?', 'Gift cards are valid for five years. They cannot be exchanged for cash.',
        'Gift cards are valid for five years.', 'You cannot exchange them for cash.', 'You can cash them in at any store.'),
    (7, 'How can I pay?', 'We accept credit cards and bank transfers. We do not accept cash on delivery.',
        'We accept credit cards.', 'We also accept bank transfers.', 'You can also pay in 12 interest-free instalments.'),
    (8, 'Is the speaker waterproof?', 'The speaker resists splashes but must not be submerged. Its battery lasts 12 hours.',
        'The speaker resists splashes.', 'It must not be submerged.', 'It works under water. Its battery lasts 40 hours.'),
    (9, 'Can I cancel my order?', 'Orders can be cancelled until they are shipped. Refunds take up to 10 days.',
        'You can cancel an order until it is shipped.', 'The refund takes up to 10 days.', 'Refunds arrive the same day.'),
    (10, 'How big is the tent?', 'The tent sleeps two people and weighs 2.1 kg. Pegs are included.',
        'The tent sleeps two people.', 'It weighs 2.1 kg. Pegs are included.', 'It weighs 900 g. Pegs are included.'),
    (11, 'Do you match prices?', 'We match the prices of local stores. We do not match the prices of online sellers.',
        'We match the prices of local stores.', 'We do not match online sellers.', 'We also beat any online price by 10%.'),
    (12, 'How do loyalty points work?', 'Members earn one point for each dollar spent. Points expire after 12 months.',
        'Members earn one point per dollar.', 'The points expire after 12 months.', 'Points never expire.'),
    (13, 'Does the desk come assembled?', 'The desk is delivered flat-packed. Assembly can be booked for $35.',
        'The desk is delivered flat-packed.', 'You can book assembly for $35.', 'The driver assembles it at no charge.'),
    (14, 'Can I use the pan on induction?', 'The pan works on gas and induction hobs. It is not dishwasher safe.',
        'The pan works on induction hobs.', 'It is not dishwasher safe.', 'It is dishwasher safe.'))
INSERT INTO support_answers
SELECT id, asked_at, question, source,
       opening || ' ' || CASE WHEN dice < bad_share THEN hallucinated ELSE faithful END
FROM generate_series(1, 300) AS id JOIN topics ON topic = id % 15,
     LATERAL (SELECT current_date - interval '30 days' + (id - 0.5) * interval '144 minutes' AS asked_at,
                     id * 0.618034 % 1 AS dice) AS draw,  -- evenly spread, and the same on every run
     LATERAL (SELECT CASE WHEN asked_at < current_date - 9 THEN 0.07 ELSE 0.4 END AS bad_share) AS deploy;

SELECT grounded.watch('support_answers', 'source', 'response',
                      question_column => 'question', time_column => 'asked_at', detector => 'fast');
-- The background worker scores the rows by itself. This returns when all are done.
CALL grounded.process_queue();

\echo 'The days around the deploy:'
SELECT day, scored, flagged, round(rate::numeric, 2) AS rate
FROM grounded.daily_rates WHERE watch = 'support_answers' AND day BETWEEN current_date - 13 AND current_date - 6 ORDER BY day;

\echo 'The latest flagged answers, each with its weakest claim:'
SELECT row_key AS id, round(risk::numeric, 2) AS risk, claim, verdict, evidence
FROM grounded.flagged WHERE watch = 'support_answers' ORDER BY occurred_at DESC LIMIT 5;
