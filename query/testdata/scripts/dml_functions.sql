-- Changes bind their expressions as queries do: with users' functions, the caller and long qualifiers.
--@ local
--@ nocgo
CREATE TABLE tolls (id int, code char(4), fee int, target struct<id int>, team string);
INSERT INTO tolls VALUES (1, 'a', 10, struct(7), 'admins'), (2, 'b', 0, struct(8), 'nobody'), (3, 'c', 5, NULL, NULL);
--> num_affected_rows,num_inserted_rows
--> 3,3
CREATE FUNCTION twice(n int) RETURN n + n;
CREATE FUNCTION share(total int, parts int) RETURN CAST(total div parts AS int);
CREATE FUNCTION is_a(s string) RETURN s = 'a';
CREATE FUNCTION labelled(n int) RETURN to_json(struct(n));

-- A parameter has its own name and type, whatever the argument.
UPDATE tolls SET team = labelled(fee) WHERE id = twice('1');
--> num_affected_rows
--> 1
DELETE FROM tolls WHERE is_a(code);
--> num_affected_rows
--> 0
SELECT id, team, is_a(code) AS a, is_member(team) AS member FROM tolls ORDER BY id;
--> id,team,a,member
--> 1,admins,false,true
--> 2,"{""n"":0}",false,false
--> 3,,false,

-- NULL names no group, so a change, a function and a query all pass over its row.
CREATE FUNCTION outside(team string) RETURN NOT is_member(team);
SELECT id FROM tolls WHERE outside(team) OR NOT is_member(team);
--> id
--> 2
DELETE FROM tolls WHERE id = 3 AND (outside(team) OR NOT is_member(team));
--> num_affected_rows
--> 0

-- An error in a body is at the call, and one in an argument where that stands.
UPDATE tolls SET fee = 1 + share(100, fee);
--> error at 1:28: delta: update main.default.tolls: column fee: division by zero
UPDATE tolls SET fee = twice(CAST(100 div fee AS int));
--> error at 1:39: delta: update main.default.tolls: column fee: division by zero
UPDATE tolls SET fee = twice(DATE '2031-01-01');
--> error at 1:30: delta: update main.default.tolls: the argument for `n`: date cannot be stored as int without a CAST

-- The history has neither a body nor the caller.
DELETE FROM default.tolls WHERE twice(main.default.tolls.fee) = 20 AND is_member(team) AND current_user <> current_schema();
--> num_affected_rows
--> 1
--@ hide timestamp operationMetrics engineInfo
DESCRIBE HISTORY tolls LIMIT 1;
--> version,userId,userName,operation,operationParameters,job,notebook,clusterId,readVersion,isolationLevel,isBlindAppend,userMetadata
--> 3,,admin,DELETE,"{""predicate"":""[\""twice(main.default.tolls.fee) = 20 AND is_member(team) AND current_user \\u003c\\u003e current_schema()\""]""}",,,,2,Serializable,false,

-- A table is known only by its own names, so a struct called target stays one.
CREATE TABLE eights (n int);
INSERT INTO eights VALUES (8);
--> num_affected_rows,num_inserted_rows
--> 1,1
MERGE INTO tolls USING eights AS v ON target.id = v.n WHEN MATCHED THEN UPDATE SET tolls.fee = twice(n);
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 1,1,0,0
SELECT id, fee FROM tolls ORDER BY id;
--> id,fee
--> 2,16
--> 3,5

-- A column that the merge adds does not make the source's ambiguous.
CREATE TABLE remarks (n int, note string);
INSERT INTO remarks VALUES (2, 'new');
--> num_affected_rows,num_inserted_rows
--> 1,1
MERGE WITH SCHEMA EVOLUTION INTO tolls USING remarks ON id = n WHEN MATCHED THEN UPDATE SET note = note;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 1,1,0,0
SELECT id, note FROM tolls ORDER BY id;
--> id,note
--> 2,new
--> 3,

-- An error in a stored expression has no place in the statement.
ALTER TABLE tolls ADD CONSTRAINT fair CHECK (100 div fee > 0);
UPDATE tolls SET fee = 0;
--> error at 1:1: delta: update main.default.tolls: the CHECK constraint fair (100 div fee > 0): division by zero
