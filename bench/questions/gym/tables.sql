-- Invented sample data.

CREATE TABLE branch (
    branch_id integer PRIMARY KEY,
    name text NOT NULL,
    city text NOT NULL,
    opened_on date NOT NULL,
    area_sqm integer NOT NULL,
    has_pool boolean NOT NULL
);

INSERT INTO branch VALUES
    (1, 'Cinder Wharf', 'Marlowick', '2012-03-05', 1450, TRUE),
    (2, 'Tollgate Yard', 'Marlowick', '2016-09-12', 820, FALSE),
    (3, 'Heron Quay', 'Eastvarrow', '2014-06-02', 2100, TRUE),
    (4, 'Kiln Street', 'Dunhallow', '2021-01-18', 640, FALSE),
    (5, 'Larkmoor Park', 'Penbrithe', '2019-04-29', 1180, FALSE);

CREATE TABLE trainer (
    trainer_id integer PRIMARY KEY,
    first_name text NOT NULL,
    last_name text NOT NULL,
    specialty text NOT NULL,
    hourly_rate numeric(6,2) NOT NULL,
    hire_dt date NOT NULL,
    branch_id integer NOT NULL REFERENCES branch (branch_id),
    mentor_id integer REFERENCES trainer (trainer_id)
);

INSERT INTO trainer VALUES
    (1, 'Dalia', 'Korvanen', 'strength', 58, '2012-04-16', 1, NULL),
    (2, 'Marcus', 'Oyelmere', 'boxing', 52.5, '2014-07-01', 3, NULL),
    (3, 'Priya', 'Thandrell', 'yoga', 46, '2016-10-03', 2, 1),
    (4, 'Tomas', 'Brevik', 'cycling', 41, '2018-02-19', 1, 1),
    (5, 'Keisha', 'Wintergill', 'swimming', 49, '2017-05-08', 3, 2),
    (6, 'Lorcan', 'Fenwray', 'strength', 36.5, '2021-02-01', 4, 1),
    (7, 'Yuna', 'Halvesk', 'yoga', 43, '2019-06-10', 5, 3),
    (8, 'Emeka', 'Stroudley', 'boxing', 32, '2023-08-21', 3, 2),
    (9, 'Bettina', 'Quarrow', 'mobility', 38, '2022-11-14', 1, 4);

CREATE TABLE member (
    member_id integer PRIMARY KEY,
    first_name text NOT NULL,
    last_name text NOT NULL,
    dob date NOT NULL,
    join_dt date NOT NULL,
    tier text NOT NULL,
    monthly_fee numeric(6,2) NOT NULL,
    home_branch_id integer NOT NULL REFERENCES branch (branch_id),
    personal_trainer_id integer REFERENCES trainer (trainer_id)
);

INSERT INTO member VALUES
    (1, 'Alma', 'Treviskey', '1984-02-11', '2015-01-06', 'premium', 69, 1, 1),
    (2, 'Ravi', 'Colderane', '1992-07-23', '2019-09-14', 'standard', 42, 1, NULL),
    (3, 'Joanne', 'Pellowick', '1967-11-30', '2014-08-02', 'premium', 64, 3, 5),
    (4, 'Felix', 'Arbenshaw', '2003-05-17', '2023-10-01', 'student', 22, 2, NULL),
    (5, 'Nadia', 'Voskerry', '1989-09-04', '2020-02-20', 'standard', 42, 3, 2),
    (6, 'Hugh', 'Maddersby', '1951-01-26', '2012-05-19', 'standard', 35, 1, 9),
    (7, 'Sinead', 'Orlowe', '1996-12-08', '2022-01-03', 'premium', 74, 4, 6),
    (8, 'Kwame', 'Dellacott', '1987-03-15', '2018-06-27', 'premium', 69, 1, 1),
    (9, 'Greta', 'Lindqvarn', '2005-08-29', '2024-09-09', 'student', 19.5, 5, NULL),
    (10, 'Oscar', 'Penhallick', '1978-10-12', '2017-03-11', 'standard', 39, 2, 3),
    (11, 'Mina', 'Sarrowby', '1999-04-02', '2023-01-15', 'standard', 45, 3, NULL),
    (12, 'Declan', 'Ashgrave', '1973-06-21', '2021-04-07', 'premium', 79, 1, 1),
    (13, 'Lucia', 'Benterre', '1994-01-19', '2022-07-30', 'standard', 45, 5, 7),
    (14, 'Tariq', 'Elmsworthy', '2002-02-27', '2023-03-22', 'student', 22, 3, NULL),
    (15, 'Wendy', 'Crossfell', '1960-09-16', '2016-11-05', 'standard', 39, 2, NULL),
    (16, 'Pavel', 'Norrowgate', '1982-12-01', '2019-05-25', 'premium', 72, 3, 2),
    (17, 'Imogen', 'Tarbeck', '1991-05-09', '2024-01-08', 'standard', 48, 1, NULL),
    (18, 'Callum', 'Ashgrave', '2004-03-13', '2022-09-18', 'student', 24, 1, NULL),
    (19, 'Zara', 'Whitlowen', '1986-08-07', '2021-08-16', 'standard', 44, 4, NULL),
    (20, 'Ben', 'Ferrowdale', '1997-10-24', '2025-01-04', 'standard', 48, 5, NULL),
    (21, 'Rosa', 'Kettlewyn', '1970-04-18', '2020-10-10', 'premium', 72, 1, 4),
    (22, 'Idris', 'Malloran', '1993-11-03', '2024-05-13', 'standard', 46, 3, NULL);

CREATE TABLE gym_class (
    class_id integer PRIMARY KEY,
    title text NOT NULL,
    trainer_id integer NOT NULL REFERENCES trainer (trainer_id),
    branch_id integer NOT NULL REFERENCES branch (branch_id),
    weekday text NOT NULL,
    duration_min integer NOT NULL,
    max_capacity integer NOT NULL
);

INSERT INTO gym_class VALUES
    (1, 'Barbell Basics', 1, 1, 'Monday', 60, 12),
    (2, 'Sunrise Flow', 3, 2, 'Tuesday', 75, 18),
    (3, 'Spin Surge', 4, 1, 'Wednesday', 45, 28),
    (4, 'Ringcraft', 2, 3, 'Thursday', 60, 16),
    (5, 'Aqua Burn', 5, 3, 'Monday', 40, 20),
    (6, 'Kettlebell Blast', 6, 4, 'Friday', 30, 14),
    (7, 'Deep Stretch', 7, 5, 'Sunday', 90, 22),
    (8, 'Hill Climb', 4, 1, 'Saturday', 50, 24),
    (9, 'Power Hour', 1, 1, 'Thursday', 60, 15),
    (10, 'Core Reset', 3, 5, 'Monday', 35, 10),
    (11, 'Deadlift Club', 1, 2, 'Saturday', 70, 8);

CREATE TABLE booking (
    booking_id integer PRIMARY KEY,
    member_id integer NOT NULL REFERENCES member (member_id),
    class_id integer NOT NULL REFERENCES gym_class (class_id),
    class_dt date NOT NULL,
    status text NOT NULL
);

INSERT INTO booking VALUES
    (1, 1, 1, '2025-02-03', 'attended'),
    (2, 3, 5, '2025-02-03', 'attended'),
    (3, 8, 1, '2025-02-03', 'attended'),
    (4, 12, 3, '2025-02-05', 'cancelled'),
    (5, 18, 8, '2025-02-08', 'no-show'),
    (6, 5, 5, '2025-02-10', 'attended'),
    (7, 21, 1, '2025-02-10', 'attended'),
    (8, 14, 4, '2025-02-13', 'attended'),
    (9, 1, 8, '2025-02-15', 'cancelled'),
    (10, 9, 7, '2025-02-16', 'attended'),
    (11, 16, 5, '2025-02-17', 'cancelled'),
    (12, 11, 4, '2025-02-20', 'no-show'),
    (13, 7, 6, '2025-02-21', 'attended'),
    (14, 2, 8, '2025-02-22', 'no-show'),
    (15, 4, 2, '2025-02-25', 'no-show'),
    (16, 1, 3, '2025-02-26', 'attended'),
    (17, 8, 9, '2025-02-27', 'attended'),
    (18, 19, 6, '2025-02-28', 'attended'),
    (19, 13, 7, '2025-03-02', 'attended'),
    (20, 10, 2, '2025-03-04', 'attended'),
    (21, 15, 2, '2025-03-04', 'attended'),
    (22, 1, 3, '2025-03-05', 'attended'),
    (23, 5, 3, '2025-03-05', 'cancelled'),
    (24, 3, 5, '2025-03-10', 'attended'),
    (25, 12, 1, '2025-03-10', 'attended'),
    (26, 17, 3, '2025-03-12', 'attended'),
    (27, 7, 7, '2025-03-16', 'cancelled'),
    (28, 13, 2, '2025-03-18', 'attended'),
    (29, 8, 3, '2025-03-19', 'attended'),
    (30, 21, 3, '2025-03-19', 'attended'),
    (31, 1, 9, '2025-03-20', 'attended'),
    (32, 5, 4, '2025-03-20', 'attended'),
    (33, 6, 1, '2025-03-24', 'attended'),
    (34, 10, 10, '2025-03-24', 'attended'),
    (35, 2, 3, '2025-03-26', 'attended'),
    (36, 16, 4, '2025-03-27', 'attended');

CREATE TABLE payment (
    payment_id integer PRIMARY KEY,
    member_id integer NOT NULL REFERENCES member (member_id),
    amt numeric(7,2) NOT NULL,
    paid_on date NOT NULL,
    pay_method text NOT NULL
);

INSERT INTO payment VALUES
    (1, 1, 69, '2025-01-03', 'direct debit'),
    (2, 2, 42, '2025-01-04', 'card'),
    (3, 3, 64, '2025-01-05', 'direct debit'),
    (4, 4, 22, '2025-01-06', 'cash'),
    (5, 5, 42, '2025-01-07', 'card'),
    (6, 6, 35, '2025-01-08', 'cash'),
    (7, 7, 444, '2025-01-09', 'card'),
    (8, 8, 69, '2025-01-10', 'direct debit'),
    (9, 9, 19.5, '2025-01-11', 'card'),
    (10, 10, 117, '2025-01-12', 'card'),
    (11, 12, 79, '2025-01-14', 'direct debit'),
    (12, 13, 45, '2025-01-15', 'card'),
    (13, 14, 22, '2025-01-16', 'cash'),
    (14, 16, 72, '2025-01-18', 'card'),
    (15, 19, 44, '2025-01-21', 'card'),
    (16, 21, 72, '2025-01-23', 'direct debit'),
    (17, 1, 69, '2025-02-03', 'direct debit'),
    (18, 2, 42, '2025-02-04', 'card'),
    (19, 3, 64, '2025-02-05', 'direct debit'),
    (20, 5, 147, '2025-02-07', 'card'),
    (21, 8, 69, '2025-02-10', 'direct debit'),
    (22, 12, 79, '2025-02-14', 'direct debit'),
    (23, 16, 72, '2025-02-18', 'card'),
    (24, 1, 69, '2025-03-03', 'direct debit'),
    (25, 8, 69, '2025-03-10', 'direct debit'),
    (26, 1, 69, '2025-04-03', 'direct debit');

CREATE TABLE equipment (
    equip_id integer PRIMARY KEY,
    name text NOT NULL,
    category text NOT NULL,
    manufacturer text NOT NULL,
    purchase_price numeric(8,2) NOT NULL,
    purchase_dt date NOT NULL,
    branch_id integer NOT NULL REFERENCES branch (branch_id)
);

INSERT INTO equipment VALUES
    (1, 'Stridemax Treadmill', 'cardio', 'Veltrona', 5400, '2021-03-09', 1),
    (2, 'Titanline Squat Rack', 'weights', 'Ironhollow', 2150, '2015-08-24', 1),
    (3, 'Riverrun Rower', 'cardio', 'Norvik Motion', 1290, '2022-05-17', 3),
    (4, 'Summit Stair Climber', 'cardio', 'Veltrona', 6850, '2023-11-02', 3),
    (5, 'Anvil Leg Press', 'weights', 'Ironhollow', 3900, '2018-01-30', 2),
    (6, 'Gale Air Bike', 'cardio', 'Norvik Motion', 880, '2024-02-12', 4),
    (7, 'Duoflex Cable Station', 'weights', 'Ironhollow', 4700, '2019-05-06', 5),
    (8, 'Glidepath Elliptical', 'cardio', 'Veltrona', 3250, '2020-09-21', 1),
    (9, 'Pulse Massage Chair', 'recovery', 'Calmora', 2780, '2024-10-15', 3),
    (10, 'Forge Smith Machine', 'weights', 'Brakkon', 3050, '2021-02-08', 4),
    (11, 'Ember Sauna Pod', 'recovery', 'Calmora', 7600, '2022-12-01', 1),
    (12, 'Keel Bench Press', 'weights', 'Brakkon', 740, '2017-07-13', 2);
