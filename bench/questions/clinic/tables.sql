-- Invented sample data.

CREATE TABLE department (
    dept_id integer PRIMARY KEY,
    name text NOT NULL,
    building text NOT NULL,
    floor integer NOT NULL,
    bed_count integer NOT NULL
);

INSERT INTO department VALUES
    (1, 'Cardiology', 'Alderwick House', 2, 42),
    (2, 'Neurology', 'Alderwick House', 4, 28),
    (3, 'Orthopaedics', 'Brindle Wing', 1, 36),
    (4, 'Dermatology', 'Corvane Pavilion', 3, 8),
    (5, 'Oncology', 'Brindle Wing', 5, 31);

CREATE TABLE doctor (
    doctor_id integer PRIMARY KEY,
    first_name text NOT NULL,
    last_name text NOT NULL,
    hire_date date NOT NULL,
    salary numeric(9,2) NOT NULL,
    part_time boolean NOT NULL,
    dept_id integer NOT NULL REFERENCES department (dept_id),
    supervisor_id integer REFERENCES doctor (doctor_id)
);

INSERT INTO doctor VALUES
    (1, 'Helena', 'Vostrake', '2003-06-27', 149500, FALSE, 1, NULL),
    (2, 'Amir', 'Quenneville', '2004-09-25', 103500, FALSE, 2, 1),
    (3, 'Sigrid', 'Palloway', '2004-08-03', 153000, FALSE, 3, 1),
    (4, 'Tunde', 'Marrowgate', '2007-09-06', 118000, TRUE, 4, 1),
    (5, 'Lucía', 'Ferrandel', '2004-04-06', 133500, FALSE, 5, 1),
    (6, 'Owen', 'Brackwater', '2008-11-27', 146000, FALSE, 1, 1),
    (7, 'Mei', 'Tarrowlin', '2011-01-11', 122500, TRUE, 1, 6),
    (8, 'Casper', 'Nydegaard', '2012-06-23', 97500, FALSE, 2, 2),
    (9, 'Farah', 'Ellowmere', '2006-03-16', 166500, TRUE, 2, 2),
    (10, 'Bruno', 'Stavelock', '2009-03-24', 128000, FALSE, 3, 3),
    (11, 'Ingrid', 'Yewdell', '2016-12-02', 70000, FALSE, 4, 4),
    (12, 'Noel', 'Hartigast', '2012-07-17', 88000, FALSE, 1, 6),
    (13, 'Rosa', 'Kimberlow', '2011-07-18', 108000, TRUE, 5, 5),
    (14, 'Jonas', 'Ottervane', '2018-07-03', 74000, FALSE, 3, 10);

CREATE TABLE patient (
    patient_id integer PRIMARY KEY,
    name text NOT NULL,
    date_of_birth date NOT NULL,
    city text NOT NULL,
    blood_type text,
    weight_kg numeric(4,1) NOT NULL,
    insured boolean NOT NULL,
    primary_doctor_id integer NOT NULL REFERENCES doctor (doctor_id)
);

INSERT INTO patient VALUES
    (1, 'Alma Tredgollow', '1967-05-09', 'Eastmarrow', 'AB negative', 73.7, TRUE, 2),
    (2, 'Boris Wexcombe', '1967-06-10', 'Quarnby', 'AB negative', 71.3, TRUE, 7),
    (3, 'Cora Pindlewick', '1945-12-11', 'Pellford', 'B positive', 89.2, FALSE, 4),
    (4, 'Dev Ashkettle', '1986-07-26', 'Eastmarrow', 'O positive', 91.8, TRUE, 3),
    (5, 'Edith Mallowby', '1958-08-07', 'Upper Tansley Vale', 'O positive', 109.8, TRUE, 5),
    (6, 'Finn Roskerrow', '1998-08-16', 'Pellford', NULL, 98.8, TRUE, 7),
    (7, 'Gloria Underhithe', '1991-02-02', 'Quarnby', 'O negative', 77.1, TRUE, 9),
    (8, 'Hamid Selvaine', '1961-12-09', 'Upper Tansley Vale', 'AB negative', 71.2, TRUE, 6),
    (9, 'Iris Dovecroft', '1945-03-24', 'Quarnby', 'O positive', 73.6, TRUE, 2),
    (10, 'Joaquín Belmarro', '1940-06-27', 'Upper Tansley Vale', 'B positive', 57.5, FALSE, 7),
    (11, 'Kira Stonnacott', '1979-05-25', 'Eastmarrow', 'O negative', 89.3, TRUE, 8),
    (12, 'Leo Frimbley', '1943-04-05', 'Pellford', 'A positive', 70.3, TRUE, 7),
    (13, 'Mona Gallowtree', '1999-09-23', 'Pellford', 'AB negative', 105.1, TRUE, 12),
    (14, 'Nils Eversedge', '1995-11-13', 'Pellford', 'O positive', 77.7, TRUE, 8),
    (15, 'Orla Winterbeck', '1989-03-13', 'Quarnby', 'O positive', 59.5, TRUE, 6),
    (16, 'Pavel Drummery', '1965-03-02', 'Eastmarrow', 'B positive', 106.9, TRUE, 12),
    (17, 'Quinn Harrowell', '1976-11-22', 'Eastmarrow', 'O positive', 106.1, TRUE, 11),
    (18, 'Rita Yelverston', '1953-06-08', 'Quarnby', NULL, 58.2, FALSE, 2),
    (19, 'Sami Corriander', '1988-08-02', 'Upper Tansley Vale', 'B positive', 82.6, TRUE, 12),
    (20, 'Thea Lumsgate', '1973-04-06', 'Upper Tansley Vale', 'O positive', 97.6, FALSE, 6),
    (21, 'Ugo Varnelli', '1968-09-03', 'Quarnby', 'B positive', 64.4, TRUE, 5),
    (22, 'Vera Oakenshot', '1977-12-01', 'Upper Tansley Vale', 'A positive', 86.3, FALSE, 7),
    (23, 'Walt Tinderby', '1972-01-13', 'Upper Tansley Vale', 'AB negative', 79.7, TRUE, 6),
    (24, 'Xenia Pollgrave', '1970-02-01', 'Eastmarrow', 'O negative', 82.1, FALSE, 10),
    (25, 'Yusuf Brambury', '1976-05-27', 'Pellford', 'B positive', 88.3, TRUE, 6),
    (26, 'Zelda Inchcombe', '1941-10-23', 'Pellford', 'A positive', 53.8, TRUE, 7);

CREATE TABLE medication (
    code text PRIMARY KEY,
    name text NOT NULL,
    manufacturer text NOT NULL,
    form text NOT NULL,
    unit_price numeric(6,2) NOT NULL,
    is_generic boolean NOT NULL
);

INSERT INTO medication VALUES
    ('M101', 'Cardovex', 'Tessmark Biologics', 'tablet', 69.28, FALSE),
    ('M102', 'Lumaprine', 'Halberry Pharma', 'tablet', 46.44, TRUE),
    ('M103', 'Neurazol', 'Halberry Pharma', 'injection', 77.21, FALSE),
    ('M104', 'Ossifen', 'Novaquill Labs', 'tablet', 63.76, FALSE),
    ('M105', 'Dermaquil', 'Novaquill Labs', 'cream', 7.44, TRUE),
    ('M106', 'Tussivane', 'Halberry Pharma', 'syrup', 84.27, FALSE),
    ('M107', 'Zentrofil', 'Novaquill Labs', 'injection', 51.76, FALSE),
    ('M108', 'Velocillin', 'Novaquill Labs', 'capsule', 60.24, TRUE),
    ('M109', 'Somnarest', 'Novaquill Labs', 'tablet', 4.65, FALSE),
    ('M110', 'Pyrrolex', 'Halberry Pharma', 'capsule', 32.73, FALSE),
    ('M111', 'Calmidone', 'Novaquill Labs', 'syrup', 38.63, TRUE),
    ('M112', 'Ferrovita', 'Novaquill Labs', 'tablet', 37.25, FALSE);

CREATE TABLE prescription (
    patient_id integer NOT NULL REFERENCES patient (patient_id),
    medication_code text NOT NULL REFERENCES medication (code),
    dose_mg integer NOT NULL,
    start_date date NOT NULL,
    PRIMARY KEY (patient_id, medication_code)
);

INSERT INTO prescription VALUES
    (1, 'M109', 20, '2023-04-13'),
    (2, 'M106', 50, '2023-11-06'),
    (3, 'M102', 5, '2024-10-23'),
    (4, 'M101', 20, '2024-12-09'),
    (4, 'M105', 250, '2024-11-22'),
    (4, 'M108', 250, '2024-11-05'),
    (6, 'M106', 5, '2023-12-04'),
    (6, 'M110', 5, '2023-05-12'),
    (7, 'M103', 10, '2024-06-01'),
    (8, 'M109', 500, '2023-06-03'),
    (9, 'M106', 50, '2024-11-10'),
    (9, 'M107', 25, '2024-12-20'),
    (9, 'M111', 250, '2023-10-13'),
    (10, 'M106', 25, '2025-05-26'),
    (11, 'M103', 20, '2024-03-27'),
    (11, 'M104', 10, '2025-05-16'),
    (12, 'M106', 250, '2023-03-11'),
    (12, 'M107', 5, '2024-10-19'),
    (13, 'M101', 20, '2024-11-13'),
    (14, 'M108', 50, '2024-04-03'),
    (16, 'M101', 500, '2023-06-18'),
    (16, 'M104', 50, '2025-01-05'),
    (16, 'M111', 10, '2023-05-22'),
    (17, 'M103', 10, '2023-03-11'),
    (17, 'M107', 500, '2023-04-28'),
    (17, 'M111', 250, '2024-01-14'),
    (18, 'M102', 100, '2025-07-18'),
    (19, 'M103', 5, '2023-09-20'),
    (19, 'M105', 50, '2024-04-10'),
    (19, 'M107', 25, '2024-10-27'),
    (20, 'M105', 5, '2023-01-06'),
    (20, 'M108', 10, '2025-02-09'),
    (20, 'M109', 100, '2023-09-10'),
    (21, 'M103', 10, '2025-08-01'),
    (21, 'M104', 25, '2023-06-01'),
    (22, 'M103', 50, '2023-12-16'),
    (22, 'M109', 250, '2024-09-27'),
    (23, 'M103', 10, '2024-07-27'),
    (23, 'M106', 250, '2024-10-01'),
    (23, 'M107', 5, '2025-03-08'),
    (23, 'M111', 100, '2024-12-12');

CREATE TABLE appointment (
    appointment_id integer PRIMARY KEY,
    patient_id integer NOT NULL REFERENCES patient (patient_id),
    doctor_id integer NOT NULL REFERENCES doctor (doctor_id),
    visit_date date NOT NULL,
    reason text NOT NULL,
    duration_min integer NOT NULL,
    fee numeric(6,2) NOT NULL
);

INSERT INTO appointment VALUES
    (1, 17, 11, '2025-06-21', 'knee injury', 30, 152.5),
    (2, 10, 5, '2024-11-11', 'rash', 10, 122.5),
    (3, 11, 4, '2024-04-02', 'knee injury', 15, 212.5),
    (4, 10, 11, '2024-03-12', 'check-up', 15, 85.0),
    (5, 12, 6, '2024-07-01', 'check-up', 30, 200.0),
    (6, 2, 7, '2024-06-18', 'blood test', 15, 45.0),
    (7, 6, 6, '2024-10-04', 'rash', 20, 177.5),
    (8, 16, 4, '2025-07-25', 'knee injury', 15, 125.0),
    (9, 3, 11, '2025-06-06', 'blood test', 20, 207.5),
    (10, 1, 3, '2025-11-02', 'follow-up', 45, 235.0),
    (11, 12, 8, '2025-09-19', 'check-up', 10, 185.0),
    (12, 14, 11, '2025-07-27', 'migraine', 45, 112.5),
    (13, 13, 10, '2024-09-02', 'rash', 60, 182.5),
    (14, 15, 5, '2024-10-02', 'chest pain', 15, 210.0),
    (15, 15, 6, '2025-12-20', 'chest pain', 15, 190.0),
    (16, 18, 7, '2024-03-25', 'migraine', 10, 112.5),
    (17, 6, 11, '2024-02-26', 'check-up', 45, 120.0),
    (18, 9, 2, '2024-01-23', 'chest pain', 20, 205.0),
    (19, 12, 8, '2024-09-01', 'blood test', 30, 102.5),
    (20, 16, 5, '2024-02-04', 'rash', 30, 195.0),
    (21, 8, 2, '2025-01-25', 'blood test', 45, 60.0),
    (22, 5, 13, '2025-03-04', 'chest pain', 10, 150.0),
    (23, 8, 5, '2024-07-06', 'rash', 30, 47.5),
    (24, 22, 10, '2025-08-03', 'check-up', 60, 105.0),
    (25, 18, 11, '2025-12-07', 'rash', 60, 177.5),
    (26, 13, 1, '2025-12-11', 'blood test', 60, 127.5),
    (27, 22, 10, '2024-12-07', 'follow-up', 15, 92.5),
    (28, 23, 10, '2025-01-05', 'chest pain', 10, 122.5),
    (29, 12, 10, '2025-05-07', 'check-up', 10, 105.0),
    (30, 24, 12, '2025-05-25', 'migraine', 15, 85.0),
    (31, 3, 11, '2025-07-12', 'blood test', 45, 170.0),
    (32, 9, 8, '2024-09-04', 'check-up', 20, 202.5),
    (33, 23, 7, '2024-08-19', 'check-up', 20, 77.5),
    (34, 10, 2, '2025-04-16', 'migraine', 15, 170.0),
    (35, 20, 4, '2025-11-03', 'chest pain', 30, 145.0),
    (36, 10, 10, '2025-11-09', 'chest pain', 60, 42.5),
    (37, 22, 10, '2024-01-14', 'chest pain', 15, 227.5),
    (38, 9, 7, '2025-05-11', 'check-up', 45, 72.5),
    (39, 18, 11, '2024-08-07', 'check-up', 20, 45.0),
    (40, 12, 1, '2025-01-22', 'knee injury', 15, 190.0),
    (41, 3, 6, '2024-08-17', 'chest pain', 30, 247.5),
    (42, 20, 1, '2024-01-26', 'migraine', 30, 112.5);
