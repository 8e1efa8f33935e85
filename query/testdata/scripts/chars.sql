CREATE TABLE codes (id INT, c CHAR(3), s STRING);
CREATE TABLE wide (c CHAR(5), label STRING);
INSERT INTO codes VALUES (1, 'a', 'a'), (2, 'b', 'b  '), (3, 'c', 'c');
--> num_affected_rows,num_inserted_rows
--> 3,3
INSERT INTO wide VALUES ('a', 'first'), ('c', 'third');
--> num_affected_rows,num_inserted_rows
--> 2,2
CREATE VIEW renamed AS SELECT id, c AS code FROM codes;
CREATE TEMPORARY VIEW passing AS SELECT * FROM codes;

SELECT id, c = 'a' AS literal, c IN ('a', 'b    ') AS listed, c = s AS text, CAST(c AS STRING) = 'a' AS cast FROM codes ORDER BY id;
--> id,literal,listed,text,cast
--> 1,true,true,false,false
--> 2,false,true,true,false
--> 3,false,false,false,false
SELECT id FROM codes WHERE c = 'a';
--> id
--> 1
SELECT id FROM renamed WHERE code = 'b';
--> id
--> 2
SELECT id FROM passing WHERE c <> 'a' AND c < 'c';
--> id
--> 2
WITH w AS (SELECT id, c AS code FROM codes) SELECT id FROM w WHERE code = 'b';
--> id
--> 2
SELECT count(*) AS n FROM codes GROUP BY c HAVING c = 'a';
--> n
--> 1
SELECT count(*) AS n FROM (SELECT c FROM codes UNION ALL SELECT c FROM codes) WHERE c = 'a';
--> n
--> 2
SELECT id, label FROM codes JOIN wide USING (c) WHERE c = 'c';
--> id,label
--> 3,third
SELECT id FROM codes WHERE EXISTS (SELECT 1 FROM wide WHERE wide.c = codes.c) ORDER BY id;
--> id
--> 1
--> 3

-- A test of a string is not that of the char that it came from.
SELECT id FROM (SELECT id, CAST(c AS STRING) AS text FROM codes) WHERE text <> 'a' ORDER BY id;
--> id
--> 1
--> 2
--> 3
SELECT count(*) AS n FROM (SELECT s FROM codes UNION ALL SELECT c FROM codes) WHERE s <> 'a';
--> n
--> 5

MERGE INTO codes USING wide ON codes.c = wide.c WHEN MATCHED THEN UPDATE SET s = label;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 2,2,0,0
MERGE INTO codes USING (SELECT c FROM wide WHERE c = 'c') w ON codes.c = w.c WHEN MATCHED THEN DELETE;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 1,0,1,0
DELETE FROM codes WHERE c <> 'a';
--> num_affected_rows
--> 1
SELECT id, s FROM codes;
--> id,s
--> 1,first
