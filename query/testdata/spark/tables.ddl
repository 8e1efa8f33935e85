CREATE TABLE nums AS SELECT id, t::tinyint AS t, i, b::bigint AS b, d::decimal(10,2) AS d, w::decimal(38,10) AS w, f::float AS f, x::double AS x FROM VALUES
  (1, 1, 7, 10, '1.25', '0.0000000001', '1.5', '2.5'),
  (2, -3, -7, -4000000000, '-2.55', '-12345678901234567.5', '0.1', '-0.5'),
  (3, 0, 0, 0, '0.00', '0', '0', '0'),
  (4, 100, 2, 3, '99999999.99', '3.3333333333', '-2.25', '1e10'),
  (5, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
  AS v(id, t, i, b, d, w, f, x);

CREATE TABLE edges AS SELECT id, i::int AS i, b::bigint AS b, x::double AS x FROM VALUES
  (1, '2147483647', '9223372036854775807', 'NaN'),
  (2, '-2147483648', '-9223372036854775808', 'Infinity'),
  (3, '1', '9007199254740993', '-Infinity'),
  (4, '-1', '1', '-0.0'),
  (5, '1', '-1', '0.0'),
  (6, NULL, NULL, NULL),
  (7, '0', '0', 'NaN')
  AS v(id, i, b, x);

CREATE TABLE texts AS SELECT * FROM VALUES
  (1, 'Hello World', '12', 'H%'),
  (2, '', ' 7 ', ''),
  (3, 'straße É日本😀', '-3', '%É_本_'),
  (4, '  a,b,,c ', '010', '%,%'),
  (5, '50%_off\\', '+5', '50\\%%'),
  (6, NULL, NULL, NULL),
  (7, 'two\nlines', '0', 'two_lines')
  AS v(id, s, n, p);

CREATE TABLE messy AS SELECT * FROM VALUES
  (1, '1.5'), (2, '1e2'), (3, 'abc'), (4, ''), (5, ' 42 '), (6, '0x1F'), (7, '1_000'), (8, 'true'), (9, 'NaN'),
  (10, '2024-2-9'), (11, '2024-02-30'), (12, '2024-01-31T23:00:00+02:00'), (13, '2024'), (14, 'y'), (15, '1d'), (16, 'inf')
  AS v(id, s);

CREATE TABLE times AS SELECT id, d::date AS d, ts::timestamp AS ts, ts::timestamp_ntz AS ntz, d AS s FROM VALUES
  (1, '2024-01-31', '2024-01-31 23:59:59.999999'),
  (2, '2024-02-29', '2024-03-10 02:30:00'),
  (3, '1969-12-31', '1969-12-31 23:59:58.5'),
  (4, '2021-01-03', '2021-01-03 00:00:00'),
  (5, NULL, NULL)
  AS v(id, d, ts);

CREATE TABLE nests AS SELECT * FROM VALUES
  (1, array(3, 1, 2), array('b', 'a'), named_struct('x', 1, 'y', 'one'), map('a', 1, 'b', 2), array(named_struct('k', 'p', 'v', 1), named_struct('k', 'q', 'v', 2))),
  (2, array(1, NULL, 1), array('', NULL), named_struct('x', NULL, 'y', 'none'), map('a', NULL), array(named_struct('k', 'r', 'v', NULL))),
  (3, array(), array(), named_struct('x', 1, 'y', NULL), map(), array()),
  (4, NULL, NULL, NULL, NULL, NULL)
  AS v(id, a, ws, st, m, items);

CREATE TABLE staff AS SELECT id, name, dept, boss, pay::decimal(8,2) AS pay, hired::date AS hired, active FROM VALUES
  (1, 'chief', 10, NULL, 900.00, '2019-03-01', true),
  (2, 'Analyst', 10, 1, 500.50, '2020-07-15', true),
  (3, 'clerk', 20, 1, 500.50, '2020-07-16', false),
  (4, 'driver', 20, 3, NULL, '2022-01-31', NULL),
  (5, 'émigré', NULL, 3, 120.25, NULL, true),
  (6, 'clerk', 40, 2, 300.00, '2023-12-31', false)
  AS v(id, name, dept, boss, pay, hired, active);

CREATE TABLE depts AS SELECT * FROM VALUES
  (10, 'Office', 'Oslo'), (20, 'Yard', 'Lima'), (30, 'Lab', 'Oslo'), (NULL, 'Limbo', NULL)
  AS v(dept, Title, city);
