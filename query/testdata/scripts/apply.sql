CREATE TABLE feed (id INT, name STRING, op STRING, seq BIGINT);
INSERT INTO feed VALUES (1, 'Ann', 'I', 1), (2, 'Bob', 'I', 1), (2, NULL, 'D', 6), (1, 'Anne', 'U', 5), (1, 'Anne', 'U', 5);
--> num_affected_rows,num_inserted_rows
--> 5,5

-- A target that does not exist is made. A rerun changes nothing, and a late update loses to a delete.
APPLY CHANGES INTO users FROM feed KEYS (id) APPLY AS DELETE WHEN feed.op = 'D' SEQUENCE BY seq COLUMNS * EXCEPT (op, seq);
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 1,0,0,1
APPLY CHANGES INTO past FROM feed f KEYS (ID) APPLY AS DELETE WHEN f.op = 'D' SEQUENCE BY seq COLUMNS id, name STORED AS SCD TYPE 2;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 3,0,0,3
APPLY CHANGES INTO users FROM feed KEYS (id) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY seq COLUMNS * EXCEPT (op, seq) STORED AS SCD TYPE 1;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 0,0,0,0
CREATE VIEW late AS SELECT * FROM VALUES (1, 'Annie', 3), (2, 'Rob', 4) AS v(id, name, seq);
APPLY CHANGES INTO users FROM late KEYS (id) SEQUENCE BY seq;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 0,0,0,0
WITH more AS (SELECT * FROM late) APPLY CHANGES INTO past FROM more KEYS (id) SEQUENCE BY seq STORED AS SCD TYPE 2;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 4,2,0,2
SELECT * FROM users;
--> id,name
--> 1,Anne
SELECT * FROM past ORDER BY id, __START_AT;
--> id,name,__START_AT,__END_AT
--> 1,Ann,1,3
--> 1,Annie,3,5
--> 1,Anne,5,
--> 2,Bob,1,4
--> 2,Rob,4,6
SELECT DISTINCT source_table_full_name, source_column_name, target_column_name FROM system.access.column_lineage WHERE target_table_full_name = 'main.default.past' AND source_table_full_name LIKE '%feed' ORDER BY ALL;
--> source_table_full_name,source_column_name,target_column_name
--> main.default.feed,id,id
--> main.default.feed,name,name
--> main.default.feed,seq,__END_AT
--> main.default.feed,seq,__START_AT
APPLY CHANGES WITH SCHEMA EVOLUTION INTO users FROM (SELECT 1 id, 'A' name, 'Oslo' city, 9 seq) KEYS (id) SEQUENCE BY seq COLUMNS * EXCEPT (seq);
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 1,1,0,0
SELECT * FROM users;
--> id,name,city
--> 1,A,Oslo

-- A table without columns takes them, and several columns order the changes together.
CREATE TABLE steps;
APPLY CHANGES INTO steps FROM VALUES (1, 'a', DATE'2026-01-02', 1), (1, 'b', DATE'2026-01-01', 2) AS v(id, name, day, step) KEYS (id) SEQUENCE BY STRUCT(day, step) COLUMNS (id, name) STORED AS SCD TYPE 2;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 2,0,0,2
APPLY CHANGES INTO steps FROM (SELECT 1 id, 'c' name, named_struct('day', DATE'2026-01-01', 'step', 3) at) KEYS (id) SEQUENCE BY at STORED AS SCD TYPE 2;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 2,1,0,1
SELECT * FROM steps ORDER BY __START_AT;
--> id,name,__START_AT,__END_AT
--> 1,b,"{""day"":""2026-01-01"",""step"":2}","{""day"":""2026-01-01"",""step"":3}"
--> 1,c,"{""day"":""2026-01-01"",""step"":3}","{""day"":""2026-01-02"",""step"":1}"
--> 1,a,"{""day"":""2026-01-02"",""step"":1}",

-- A change feed needs no conditions.
CREATE TABLE origin (id INT, name STRING) TBLPROPERTIES (delta.enableChangeDataFeed = true);
INSERT INTO origin VALUES (1, 'a'), (2, 'b'), (3, 'c');
--> num_affected_rows,num_inserted_rows
--> 3,3
UPDATE origin SET id = id * id, name = upper(name) WHERE id < 3;
--> num_affected_rows
--> 2
DELETE FROM origin WHERE id = 3;
--> num_affected_rows
--> 1
APPLY CHANGES INTO mirror FROM table_changes('origin', 1) KEYS (id) SEQUENCE BY _commit_version;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 2,0,0,2
SELECT * FROM mirror ORDER BY id;
--> id,name
--> 1,A
--> 4,B

APPLY CHANGES INTO past FROM late KEYS (id) SEQUENCE BY seq;
--> error at 1:1: delta: apply changes to main.default.past: the table keeps history in __START_AT and __END_AT; apply its changes as type 2
APPLY CHANGES INTO users FROM late KEYS (nope) SEQUENCE BY seq;
--> invalid at 1:42: the source has no column nope; it has id, name, seq
APPLY CHANGES INTO users FROM late KEYS (id) SEQUENCE BY seq + 1;
--> invalid at 1:62: expected the end of the statement, not "+"
APPLY CHANGES INTO users FROM late KEYS (id) SEQUENCE BY abs(seq);
--> invalid at 1:58: only the plain name of a column can stand here; compute anything else in a subquery after FROM
APPLY CHANGES INTO users FROM late KEYS (id) IGNORE NULL UPDATES SEQUENCE BY seq;
--> invalid at 1:46: IGNORE NULL UPDATES is not supported
APPLY CHANGES INTO users FROM late KEYS (id) SEQUENCE BY seq STORED AS SCD TYPE 3;
--> invalid at 1:81: expected 1 or 2, not "3"
APPLY CHANGES INTO users FROM VALUES (7, 'x', 'y', 1), (7, 'z', 'y', 1) v(id, name, city, seq) KEYS (id) SEQUENCE BY seq;
--> error at 1:1: delta: apply changes to main.default.users: row 2: it differs from row 1, which has the same key and sequence, id = 7; add a column to the sequence that orders them
APPLY CHANGES INTO unmade FROM late KEYS (id) APPLY AS DELETE WHEN nope SEQUENCE BY seq;
--> error at 1:68: predicate: unknown column nope; the columns are id, name, seq
SHOW TABLES LIKE 'unmade';
--> database,tableName,isTemporary

-- Under policies, changes meet the visible rows, and a delete holds back nobody else's.
CREATE USER ana;
GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY, EXECUTE ON CATALOG main TO ana;
CREATE FUNCTION stars(s STRING) RETURN if(is_member('admins'), s, '***');
CREATE FUNCTION north(site STRING) RETURN is_member('admins') OR site = 'north';
CREATE TABLE t (id INT, site STRING, ssn STRING MASK stars, seq INT) WITH ROW FILTER north ON (site);
INSERT INTO t VALUES (1, 'north', '111', 1), (2, 'south', '222', 1), (3, 'north', '333', 1);
--> num_affected_rows,num_inserted_rows
--> 3,3
--@ as ana
APPLY CHANGES INTO t FROM VALUES (1, 'north', '911', 2), (2, NULL, NULL, 9), (3, NULL, NULL, 9) v(id, site, ssn, seq) KEYS (id) APPLY AS DELETE WHEN site IS NULL SEQUENCE BY seq;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 2,1,1,0
APPLY CHANGES INTO t FROM VALUES (3, 'north', '933', 2) v(id, site, ssn, seq) KEYS (id) SEQUENCE BY seq;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 0,0,0,0
APPLY CHANGES INTO t FROM t KEYS (ssn) SEQUENCE BY seq;
--> denied at 1:1: delta: apply changes to main.default.t: permission denied to "ana": table main.default.t has a row filter or a column mask, which rules out applying changes by the masked column "ssn"
APPLY CHANGES INTO t FROM (SELECT id, seq AS lsn FROM t) KEYS (id) SEQUENCE BY lsn COLUMNS id;
--> denied at 1:1: delta: apply changes to main.default.t: permission denied to "ana": table main.default.t has a row filter or a column mask, which rules out applying changes without storing their sequence; give the table the sequence's columns
APPLY CHANGES INTO t FROM (SELECT id, site, ssn, seq + 1 seq FROM t) KEYS (id) SEQUENCE BY seq;
--> denied at 1:1: delta: apply changes to main.default.t: permission denied to "ana": table main.default.t has a row filter or a column mask, which rules out making "ssn" from the masked column "ssn", as that would lose or falsify what is hidden; leave it out, or give it another value
--@ as admin
APPLY CHANGES INTO t FROM VALUES (2, 'south', '922', 2) v(id, site, ssn, seq) KEYS (id) SEQUENCE BY seq;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 1,1,0,0
SELECT * FROM t ORDER BY id;
--> id,site,ssn,seq
--> 1,north,911,2
--> 2,south,922,2

-- Tags follow the stored columns, and the sequence into the history.
ALTER TABLE feed ALTER COLUMN name SET TAGS ('pii' = 'name');
ALTER TABLE feed ALTER COLUMN seq SET TAGS ('origin' = 'log');
APPLY CHANGES INTO tagged FROM feed KEYS (id) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY seq COLUMNS id, name STORED AS SCD TYPE 2;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 3,0,0,3
SELECT column_name, tag_name FROM information_schema.column_tags WHERE table_name = 'tagged' ORDER BY ALL;
--> column_name,tag_name
--> __end_at,origin
--> __start_at,origin
--> name,pii
