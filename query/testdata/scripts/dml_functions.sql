-- Changes bind their expressions as queries do: with users' functions, the caller and long qualifiers.
--@ local
--@ nocgo
CREATE TABLE tolls (id int, code char(4), fee int, target struct<id int>, team string);
INSERT INTO tolls VALUES (1, 'a', 10, struct(7), 'admins'), (2, 'b', 0, struct(8), 'nobody'), (3, 'c', 5, NULL, NULL);
CREATE FUNCTION twice(n int) RETURN n + n;
CREATE FUNCTION share(total int, parts int) RETURN CAST(total div parts AS int);
CREATE FUNCTION is_a(s string) RETURN s = 'a';
CREATE FUNCTION labelled(n int) RETURN to_json(struct(n));

-- A parameter has its own name and type, whatever the argument.
UPDATE tolls SET team = labelled(fee) WHERE id = twice('1');
DELETE FROM tolls WHERE is_a(code);
SELECT id, team, is_a(code) AS a, is_member(team) AS member FROM tolls ORDER BY id;

-- An error in a body is at the call, and one in an argument where that stands.
UPDATE tolls SET fee = 1 + share(100, fee);
UPDATE tolls SET fee = twice(CAST(100 div fee AS int));
UPDATE tolls SET fee = twice(DATE '2031-01-01');
UPDATE tolls SET fee = twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(fee))))))))))))))))))))))))))))));

-- The history has neither a body nor the caller.
DELETE FROM default.tolls WHERE twice(main.default.tolls.fee) = 20 AND is_member(team) AND current_user <> current_schema();
--@ hide timestamp operationMetrics engineInfo
DESCRIBE HISTORY tolls LIMIT 1;

-- A table is known only by its own names, so a struct called target stays one.
MERGE INTO tolls USING (VALUES (8)) AS v (n) ON target.id = v.n WHEN MATCHED THEN UPDATE SET tolls.fee = twice(n);
SELECT id, fee FROM tolls ORDER BY id;

-- An error in a stored expression has no place in the statement.
ALTER TABLE tolls ADD CONSTRAINT fair CHECK (100 div fee > 0);
UPDATE tolls SET fee = 0;
