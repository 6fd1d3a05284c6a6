-- Invented sample data.

CREATE TABLE branches (
    id integer PRIMARY KEY,
    name text NOT NULL,
    town text NOT NULL,
    opened_on date NOT NULL,
    annual_budget numeric(10,2) NOT NULL,
    open_sundays boolean NOT NULL
);

INSERT INTO branches VALUES
    (1, 'Central Reading Hall', 'Ambermouth', '1978-07-24', 324000.0, TRUE),
    (2, 'Millrace Branch', 'Ambermouth', '1981-02-12', 247000.5, FALSE),
    (3, 'Foxglove Lane Branch', 'Crowlesby', '1953-06-22', 262000.0, FALSE),
    (4, 'Quayside Library', 'Dunwarren', '1999-04-24', 348000.5, TRUE),
    (5, 'Hilltop Annex', 'Crowlesby', '1997-07-18', 139000.0, FALSE);

CREATE TABLE authors (
    id integer PRIMARY KEY,
    first_name text NOT NULL,
    last_name text NOT NULL,
    nationality text NOT NULL,
    birth_date date NOT NULL
);

INSERT INTO authors VALUES
    (1, 'Mirabel', 'Thornquist', 'Marrovian', '1936-03-03'),
    (2, 'Osric', 'Penhallick', 'Orlandic', '1943-01-08'),
    (3, 'Juno', 'Varrowmere', 'Marrovian', '1928-09-06'),
    (4, 'Teodor', 'Blaskovane', 'Marrovian', '1943-01-21'),
    (5, 'Hélène', 'Marchevaux', 'Orlandic', '1929-10-18'),
    (6, 'Idris', 'Cullowby', 'Orlandic', '1930-06-03'),
    (7, 'Wren', 'Addlecombe', 'Orlandic', '1931-06-03'),
    (8, 'Sunita', 'Ravelgate', 'Veltish', '1934-02-24'),
    (9, 'Lorcan', 'Fitzmarl', 'Marrovian', '1952-04-23'),
    (10, 'Agnes', 'Tullowfen', 'Veltish', '1956-09-11'),
    (11, 'Kenji', 'Morrowdale', 'Orlandic', '1950-06-11'),
    (12, 'Petra', 'Ulvenhart', 'Orlandic', '1933-08-16');

CREATE TABLE books (
    id integer PRIMARY KEY,
    title text NOT NULL,
    genre text NOT NULL,
    publication_year integer NOT NULL,
    page_count integer NOT NULL,
    price numeric(6,2) NOT NULL,
    branch_id integer NOT NULL REFERENCES branches (id),
    sequel_of integer REFERENCES books (id)
);

INSERT INTO books VALUES
    (1, 'The Glass Orchard', 'fantasy', 2007, 720, 10.25, 3, NULL),
    (2, 'Return to the Glass Orchard', 'fantasy', 2011, 527, 6.99, 1, 1),
    (3, 'The Last Orchard', 'fantasy', 2014, 645, 7.95, 5, 2),
    (4, 'Salt and Cinder', 'fantasy', 2012, 180, 13.99, 3, NULL),
    (5, 'Cinder Rising', 'fantasy', 2016, 319, 21.5, 5, 4),
    (6, 'A Map of Small Rains', 'poetry', 2005, 80, 16.95, 1, NULL),
    (7, 'The Clockmaker''s Goose', 'children', 2014, 81, 33.95, 2, NULL),
    (8, 'Nine Lanterns', 'mystery', 2014, 230, 36.95, 5, NULL),
    (9, 'The Tenth Lantern', 'mystery', 2017, 287, 25.5, 1, 8),
    (10, 'Murder at Pellam Weir', 'mystery', 2007, 233, 35.25, 4, NULL),
    (11, 'The Quiet Ledger', 'mystery', 1997, 662, 8.95, 1, NULL),
    (12, 'Death of a Beekeeper''s Clerk', 'mystery', 1978, 372, 17.95, 1, NULL),
    (13, 'Orbit of Moths', 'science fiction', 1982, 411, 36.5, 3, NULL),
    (14, 'Moths at Perihelion', 'science fiction', 1986, 359, 23.99, 1, 13),
    (15, 'The Tin Meridian', 'science fiction', 1991, 489, 36.95, 3, NULL),
    (16, 'Bread Without Borders', 'cookery', 2016, 582, 27.25, 3, NULL),
    (17, 'Soups of the Fenlands', 'cookery', 1983, 396, 31.25, 1, NULL),
    (18, 'A Short History of Hinges', 'history', 1997, 307, 30.95, 1, NULL),
    (19, 'The Canal Builders', 'history', 2009, 413, 6.99, 2, NULL),
    (20, 'Kings of the Marsh', 'history', 1998, 630, 21.99, 4, NULL),
    (21, 'Harbour Psalms', 'poetry', 1996, 52, 32.5, 2, NULL),
    (22, 'Winter Arithmetic', 'poetry', 1987, 50, 22.5, 5, NULL),
    (23, 'Under the Slate Sky', 'science fiction', 1992, 442, 9.5, 4, NULL),
    (24, 'The Borrowed Lighthouse', 'mystery', 2000, 352, 6.5, 1, NULL),
    (25, 'Pip and the Paper Whale', 'children', 1998, 48, 11.95, 2, NULL),
    (26, 'Pip Goes North', 'children', 2001, 110, 12.99, 5, 25),
    (27, 'The Unlit Stair', 'fantasy', 1985, 649, 11.95, 1, NULL),
    (28, 'Letters to a Heron', 'poetry', 1998, 56, 32.5, 5, NULL);

CREATE TABLE book_authors (
    book_id integer NOT NULL REFERENCES books (id),
    author_id integer NOT NULL REFERENCES authors (id),
    PRIMARY KEY (book_id, author_id)
);

INSERT INTO book_authors VALUES
    (1, 1),
    (2, 1),
    (3, 1),
    (4, 2),
    (5, 2),
    (5, 3),
    (6, 5),
    (7, 7),
    (8, 4),
    (9, 4),
    (10, 6),
    (11, 6),
    (11, 9),
    (12, 9),
    (13, 11),
    (14, 11),
    (15, 3),
    (15, 11),
    (16, 8),
    (17, 8),
    (17, 10),
    (18, 12),
    (19, 12),
    (19, 2),
    (20, 10),
    (21, 5),
    (22, 5),
    (23, 3),
    (24, 6),
    (25, 7),
    (26, 7),
    (27, 1),
    (27, 3),
    (28, 9);

CREATE TABLE members (
    id integer PRIMARY KEY,
    first_name text NOT NULL,
    last_name text NOT NULL,
    email text,
    joined_on date NOT NULL,
    is_student boolean NOT NULL,
    home_branch_id integer NOT NULL REFERENCES branches (id)
);

INSERT INTO members VALUES
    (1, 'Nora', 'Quibbell', 'quibbell@example.org', '2013-08-07', TRUE, 4),
    (2, 'Felix', 'Arrowmint', 'arrowmint@example.org', '2020-08-06', FALSE, 3),
    (3, 'Dalia', 'Henshrew', 'henshrew@example.org', '2017-05-13', TRUE, 3),
    (4, 'Tomas', 'Wicklebury', NULL, '2019-11-23', TRUE, 1),
    (5, 'Imogen', 'Sallowby', 'sallowby@example.org', '2022-03-04', FALSE, 4),
    (6, 'Rafi', 'Oddenmoor', 'oddenmoor@example.org', '2023-02-21', FALSE, 4),
    (7, 'Bea', 'Larkenshaw', 'larkenshaw@example.org', '2023-12-16', TRUE, 5),
    (8, 'Hugo', 'Trumbleton', 'trumbleton@example.org', '2013-08-25', TRUE, 2),
    (9, 'Chloé', 'Vantrelle', 'vantrelle@example.org', '2021-03-10', FALSE, 5),
    (10, 'Marcus', 'Peddlewick', 'peddlewick@example.org', '2023-05-11', FALSE, 5),
    (11, 'Yara', 'Fallowmere', 'fallowmere@example.org', '2022-02-09', TRUE, 4),
    (12, 'Stellan', 'Grubbock', NULL, '2023-02-11', TRUE, 3),
    (13, 'Opal', 'Nettlecroft', 'nettlecroft@example.org', '2021-08-24', FALSE, 4),
    (14, 'Viktor', 'Dunsmarrow', 'dunsmarrow@example.org', '2018-02-04', TRUE, 1),
    (15, 'Esme', 'Cobblewright', 'cobblewright@example.org', '2014-11-21', FALSE, 2),
    (16, 'Jamal', 'Thistlewaite', 'thistlewaite@example.org', '2015-07-02', FALSE, 5),
    (17, 'Runa', 'Pickervale', NULL, '2023-02-04', TRUE, 2),
    (18, 'Gideon', 'Marlspike', 'marlspike@example.org', '2013-07-14', FALSE, 3);

CREATE TABLE loans (
    id integer PRIMARY KEY,
    book_id integer NOT NULL REFERENCES books (id),
    member_id integer NOT NULL REFERENCES members (id),
    loan_date date NOT NULL,
    returned boolean NOT NULL,
    late_fee numeric(5,2)
);

INSERT INTO loans VALUES
    (1, 14, 5, '2025-02-19', TRUE, 1.25),
    (2, 21, 7, '2025-04-19', FALSE, 6.5),
    (3, 25, 5, '2024-12-22', TRUE, NULL),
    (4, 23, 13, '2025-10-04', TRUE, NULL),
    (5, 16, 11, '2025-05-16', FALSE, NULL),
    (6, 14, 1, '2025-07-04', TRUE, NULL),
    (7, 24, 13, '2025-09-17', TRUE, NULL),
    (8, 20, 11, '2025-01-10', TRUE, NULL),
    (9, 8, 1, '2025-10-11', TRUE, 4.75),
    (10, 9, 11, '2024-04-04', FALSE, 7.0),
    (11, 7, 11, '2025-01-16', TRUE, NULL),
    (12, 10, 15, '2024-09-10', TRUE, NULL),
    (13, 4, 13, '2024-12-28', TRUE, NULL),
    (14, 10, 4, '2025-10-26', TRUE, NULL),
    (15, 20, 6, '2025-10-04', FALSE, 6.5),
    (16, 9, 10, '2024-02-18', TRUE, NULL),
    (17, 18, 8, '2025-04-24', TRUE, 0.75),
    (18, 12, 5, '2025-08-27', TRUE, 5.75),
    (19, 19, 7, '2024-01-10', TRUE, NULL),
    (20, 17, 7, '2025-06-16', TRUE, NULL),
    (21, 19, 1, '2025-04-07', TRUE, NULL),
    (22, 25, 3, '2024-04-11', FALSE, 4.0),
    (23, 5, 8, '2024-03-21', FALSE, NULL),
    (24, 16, 14, '2024-09-21', TRUE, NULL),
    (25, 23, 11, '2024-11-04', TRUE, NULL),
    (26, 11, 3, '2025-07-23', FALSE, 6.25),
    (27, 12, 9, '2025-07-03', TRUE, NULL),
    (28, 15, 4, '2024-12-23', TRUE, 2.0),
    (29, 15, 5, '2025-05-12', FALSE, NULL),
    (30, 8, 3, '2024-10-17', TRUE, 7.5),
    (31, 18, 9, '2024-11-08', TRUE, NULL),
    (32, 6, 11, '2024-08-03', TRUE, NULL),
    (33, 20, 5, '2024-01-20', TRUE, NULL),
    (34, 4, 1, '2025-10-03', TRUE, NULL),
    (35, 10, 12, '2024-04-06', TRUE, NULL),
    (36, 8, 12, '2024-03-02', TRUE, NULL),
    (37, 6, 6, '2025-01-16', TRUE, 6.25),
    (38, 20, 3, '2025-06-22', TRUE, 2.5),
    (39, 15, 2, '2024-10-25', TRUE, 3.5),
    (40, 13, 6, '2024-11-15', TRUE, 5.75),
    (41, 22, 5, '2024-05-16', TRUE, NULL),
    (42, 10, 13, '2025-05-02', TRUE, NULL),
    (43, 20, 1, '2024-10-15', FALSE, 1.25),
    (44, 6, 7, '2024-10-16', FALSE, NULL),
    (45, 14, 15, '2025-01-03', TRUE, 5.25),
    (46, 2, 5, '2024-10-05', TRUE, NULL);
