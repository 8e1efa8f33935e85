CREATE USER ana;
GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY, EXECUTE, CREATE TABLE ON CATALOG main TO `account users`;
CREATE FUNCTION stars(s STRING) RETURN if(is_member('admins'), s, '***');
CREATE FUNCTION north(site STRING) RETURN is_member('admins') OR site = 'north';
CREATE TABLE t (id INT, site STRING, ssn STRING MASK stars, note STRING) PARTITIONED BY (site) WITH ROW FILTER north ON (site);
INSERT INTO t VALUES (1, 'north', '111', NULL), (2, 'south', '222', NULL), (3, 'north', '333', NULL), (4, 'north', '444', NULL);
--> num_affected_rows,num_inserted_rows
--> 4,4

-- Conditions meet visible rows and masked values only, in subqueries too.
--@ as ana
UPDATE t SET note = current_user() WHERE 1 / (id - 2) > 0 AND ssn = '***';
--> num_affected_rows
--> 2
DELETE FROM t WHERE ssn = '111' OR site IN (SELECT 'south');
--> num_affected_rows
--> 0
UPDATE t SET note = (SELECT count(*) FROM t WHERE ssn = '***') WHERE ssn IN (SELECT ssn FROM t) AND id < 3;
--> num_affected_rows
--> 1
DELETE FROM t WHERE id = (SELECT max(id) FROM t);
--> num_affected_rows
--> 1
UPDATE t SET id = CAST(ssn AS INT) WHERE false;
--> denied at 1:1: delta: update main.default.t: permission denied to "ana": table main.default.t has a row filter or a column mask, which rules out making "id" from the masked column "ssn", as that would lose or falsify what is hidden; leave it out, or give it another value
DELETE FROM t WHERE CAST(ssn AS INT) = 1;
--> error at 1:21: delta: delete from main.default.t: cannot cast "***" to int
TRUNCATE TABLE t PARTITION (site = 'south');
MERGE INTO t USING t s ON t.id = s.id AND t.ssn = s.ssn WHEN MATCHED THEN UPDATE SET note = s.note || '!';
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 2,2,0,0
MERGE INTO t USING VALUES (1), (1), (2), (2) s(id) ON t.id = s.id WHEN MATCHED THEN UPDATE SET note = '';
--> error at 1:1: delta: merge into main.default.t: several source rows would change one target row, where id = 1; remove the duplicates from the source, or narrow the conditions
--@ as admin
SELECT * FROM t ORDER BY id;
--> id,site,ssn,note
--> 1,north,111,3!
--> 2,south,222,
--> 3,north,333,ana!

-- What a mask shows goes into no column, by any way.
--@ as ana
UPDATE t SET note = ssn WHERE id IN (SELECT 1);
--> denied at 1:1: delta: merge into main.default.t: permission denied to "ana": table main.default.t has a row filter or a column mask, which rules out making "note" from the masked column "ssn", as that would lose or falsify what is hidden; leave it out, or give it another value
UPDATE t SET note = (SELECT max(ssn) FROM t);
--> denied at 1:1: delta: merge into main.default.t: permission denied to "ana": table main.default.t has a row filter or a column mask, which rules out making "note" from the masked column "ssn", as that would lose or falsify what is hidden; leave it out, or give it another value
UPDATE t SET note = (SELECT t.ssn FROM VALUES (1));
--> denied at 1:1: delta: merge into main.default.t: permission denied to "ana": table main.default.t has a row filter or a column mask, which rules out making "note" from the masked column "ssn", as that would lose or falsify what is hidden; leave it out, or give it another value
MERGE INTO t USING t s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *;
--> denied at 1:1: delta: merge into main.default.t: permission denied to "ana": table main.default.t has a row filter or a column mask, which rules out making "ssn" from the masked column "ssn", as that would lose or falsify what is hidden; leave it out, or give it another value
MERGE INTO t USING (SELECT id + 10 AS id, lower(ssn) AS n FROM t) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id, note) VALUES (id, n);
--> denied at 1:1: delta: merge into main.default.t: permission denied to "ana": table main.default.t has a row filter or a column mask, which rules out making "note" from the masked column "ssn", as that would lose or falsify what is hidden; leave it out, or give it another value
INSERT OVERWRITE t SELECT * FROM t;
--> denied at 1:1: delta: overwrite main.default.t: permission denied to "ana": table main.default.t has a row filter or a column mask, which rules out making "ssn" from the masked column "ssn", as that would lose or falsify what is hidden; leave it out, or give it another value
CREATE TABLE copied AS SELECT * FROM t;
MERGE INTO t USING copied s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *;
--> denied at 1:1: delta: merge into main.default.t: permission denied to "ana": table main.default.t has a row filter or a column mask, which rules out storing in "ssn" what its mask shows, as that would lose or falsify what is hidden; update the other columns by name, or give this one real values
INSERT OVERWRITE t SELECT * FROM copied;
--> denied at 1:1: delta: overwrite main.default.t: permission denied to "ana": table main.default.t has a row filter or a column mask, which rules out storing in "ssn" what its mask shows, as that would lose or falsify what is hidden; update the other columns by name, or give this one real values
MERGE INTO t USING copied s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * EXCEPT (ssn);
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 2,2,0,0

-- Whatever empties the table empties what its caller sees of it.
MERGE INTO t USING VALUES (1, 'north', 'new', 'merged'), (2, 'north', 'twin', 'merged') s(id, site, ssn, note) ON t.id = s.id
WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE THEN DELETE;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 3,1,1,1
INSERT INTO t REPLACE WHERE id = 2 VALUES (2, 'north', 'again', 'replaced');
--> num_affected_rows,num_inserted_rows
--> 1,1
--@ as admin
SELECT * FROM t ORDER BY id, site;
--> id,site,ssn,note
--> 1,north,new,merged
--> 2,north,again,replaced
--> 2,south,222,
--@ as ana
INSERT OVERWRITE t SELECT id + 10, site, 'fresh', note FROM t WHERE ssn = '***';
--> num_affected_rows,num_inserted_rows
--> 2,2
INSERT OVERWRITE t PARTITION (site = 'south') VALUES (5, '555', 'added');
--> num_affected_rows,num_inserted_rows
--> 1,1
TRUNCATE TABLE t;
--@ as admin
SELECT * FROM t ORDER BY id;
--> id,site,ssn,note
--> 2,south,222,
--> 5,south,555,added
