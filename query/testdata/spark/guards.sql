-- An operand that would fail is not evaluated for a row that has been decided.
SELECT id FROM messy WHERE s RLIKE '^ *[0-9]+ *$' AND int(s) > 50
--> id int
--> 13
SELECT id FROM messy WHERE id IN (5, 13) AND int(s) > 50 AND 100 / (id - 5) > 1
--> id int
--> 13
SELECT id FROM messy WHERE id NOT IN (5, 13) OR int(s) > 50
--> id int
--> 1
--> 10
--> 11
--> 12
--> 13
--> 14
--> 15
--> 16
--> 2
--> 3
--> 4
--> 6
--> 7
--> 8
--> 9
SELECT id, id = 5 AND int(s) > 1, id <> 5 OR int(s) > 1, NOT (id = 13 AND int(s) > 1), if(id = 5, int(s), 0), if(id = 13, int(s), 0) FROM messy
--> id int | _ boolean | _ boolean | _ boolean | _ int | _ int
--> 1 | false | true | true | 0 | 0
--> 10 | false | true | true | 0 | 0
--> 11 | false | true | true | 0 | 0
--> 12 | false | true | true | 0 | 0
--> 13 | false | true | false | 0 | 2024
--> 14 | false | true | true | 0 | 0
--> 15 | false | true | true | 0 | 0
--> 16 | false | true | true | 0 | 0
--> 2 | false | true | true | 0 | 0
--> 3 | false | true | true | 0 | 0
--> 4 | false | true | true | 0 | 0
--> 5 | true | true | true | 42 | 0
--> 6 | false | true | true | 0 | 0
--> 7 | false | true | true | 0 | 0
--> 8 | false | true | true | 0 | 0
--> 9 | false | true | true | 0 | 0
SELECT id, coalesce(nullif(id, 5), int(s)), coalesce(nullif(id, 13), int(s)) FROM messy
--> id int | _ int | _ int
--> 1 | 1 | 1
--> 10 | 10 | 10
--> 11 | 11 | 11
--> 12 | 12 | 12
--> 13 | 13 | 2024
--> 14 | 14 | 14
--> 15 | 15 | 15
--> 16 | 16 | 16
--> 2 | 2 | 2
--> 3 | 3 | 3
--> 4 | 4 | 4
--> 5 | 42 | 5
--> 6 | 6 | 6
--> 7 | 7 | 7
--> 8 | 8 | 8
--> 9 | 9 | 9
SELECT id, i <> 0 AND b / i > 1, i = 0 OR b % i = 0, CASE WHEN i <> 0 AND d / i > 0 THEN 1 WHEN id > 9 THEN 1 / 0 END FROM nums
--> id int | _ boolean | _ boolean | _ double
--> 1 | true | false | 1
--> 2 | true | false | 1
--> 3 | false | true | NULL
--> 4 | true | false | 1
--> 5 | NULL | NULL | NULL
SELECT id FROM edges WHERE i < 2147483647 AND i + 1 > 0
--> id int
--> 3
--> 5
--> 7
SELECT n FROM (SELECT int(s) AS n FROM messy WHERE s RLIKE '^ *[0-9]+ *$') WHERE n > 50
--> n int
--> 2024
SELECT id FROM (SELECT * FROM messy WHERE length(trim(s)) + id IN (7, 17) AND id % 8 = 5) WHERE int(s) > 50
--> id int
--> 13
WITH clean AS (SELECT * FROM messy WHERE try_cast(s AS int) IS NOT NULL) SELECT id FROM clean WHERE int(s) > 50
--> id int
--> 13
WITH clean AS (SELECT * FROM nums WHERE abs(i) > 0) SELECT id FROM clean WHERE b / i > 1
--> id int
--> 1
--> 2
--> 4
SELECT m.id, n.id FROM messy m JOIN nums n ON try_cast(m.s AS int) IS NOT NULL AND int(m.s) % 40 = n.id
--> id int | id int
--> 5 | 2
SELECT m.id FROM messy m, nums n WHERE m.id = n.id AND try_cast(m.s AS double) IS NOT NULL AND double(m.s) > 2
--> id int
--> 2
--> 5
SELECT sum(int(s)) FILTER (WHERE id IN (5, 13)), sum(CASE WHEN id = 5 THEN int(s) END), count_if(id = 5 AND int(s) > 0) FROM messy
--> _ bigint | _ bigint | _ bigint
--> 2066 | 42 | 1
SELECT i, sum(b) / i FROM nums GROUP BY i HAVING i <> 0 AND sum(b) / i > 1
--> i int | _ double
--> -7 | 571428571.429
--> 2 | 1.5
--> 7 | 1.42857142857
SELECT count(*) FROM range(2000) WHERE (rand() BETWEEN 0.5 AND 0.4999) OR nullif(floor(rand() * 2), 0) = 0
--> _ bigint
--> 0
SELECT count(DISTINCT u), min(r) < max(r), min(length(u)), stddev(n) BETWEEN 0.8 AND 1.2 FROM (SELECT uuid() AS u, rand() AS r, randn() AS n FROM range(2000))
--> _ bigint | _ boolean | _ int | _ boolean
--> 2000 | true | 36 | true
SELECT raise_error('negative') FROM nums WHERE id < 0
--> _ void
SELECT raise_error('negative') FROM nums WHERE i < 0
--> error USER_RAISED_EXCEPTION
SELECT id, transform(a, x -> if(x > 5, 1 / 0, x)), exists(a, x -> 6 / (x - 1) > 0) FROM nests WHERE id = 3
--> id int | _ array<double> | _ boolean
--> 3 | [] | false
