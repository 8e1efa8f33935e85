CREATE USER ana;
CREATE USER etl;
GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY ON CATALOG main TO `account users`;
CREATE FUNCTION redact(s STRING) RETURN '***';
CREATE TABLE t (id INT, note STRING) TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
ALTER TABLE t ADD COLUMN ssn STRING;
INSERT INTO t VALUES (1, 'plain', 'SECRET');
--> num_affected_rows,num_inserted_rows
--> 1,1
SET TAG ON COLUMN t.ssn pii;
CREATE POLICY hide ON CATALOG main COLUMN MASK redact TO ana FOR TABLES MATCH COLUMNS hasTag('pii') c ON COLUMN c;

-- A writer whom no policy binds is still not rid of a tag.
--@ as etl
ALTER TABLE t DROP COLUMN ssn;
--> denied at 1:13: delta: alter main.default.t: catalog: permission denied to "etl": table main.default.t has a row filter or a column mask, and this DROP COLUMNS would take away the column "ssn", which a policy needs; whoever manages the table must change that policy, or the column's tags, first
RESTORE TABLE t TO VERSION AS OF 0;
--> denied at 1:15: delta: restore main.default.t: catalog: permission denied to "etl": table main.default.t has a row filter or a column mask, and this RESTORE would take away the column "ssn", which a policy needs; whoever manages the table must change that policy, or the column's tags, first
ALTER TABLE t SET TBLPROPERTIES ('levee.derived.note' = '');
--> denied at 1:1: delta: alter main.default.t: catalog: permission denied to "etl": SET TBLPROPERTIES changes what a mask covers, so it takes MANAGE on table main.default.t
ALTER TABLE t RENAME COLUMN ssn TO tax_id;
ALTER TABLE t RENAME COLUMN note TO ssn;
SELECT column_name, tag_name FROM information_schema.column_tags;
--> column_name,tag_name
--> tax_id,pii
--@ as ana
SELECT * FROM t;
--> id,ssn,tax_id
--> 1,plain,***
SELECT * FROM t VERSION AS OF 2;
--> id,note,ssn
--> 1,plain,***
--@ as etl
--@ hide table_size_after_restore removed_files_size restored_files_size
RESTORE TABLE t TO VERSION AS OF 2;
--> num_of_files_after_restore,num_removed_files,num_restored_files
--> 1,0,0
SELECT column_name, tag_name FROM information_schema.column_tags;
--> column_name,tag_name
--> ssn,pii
--@ as ana
SELECT * FROM t;
--> id,note,ssn
--> 1,plain,***

-- A replacement passes tags on by name. Those of a column that it leaves out wait for the next of that name.
--@ as admin
CREATE TABLE u AS SELECT 1 AS id, 'SECRET' AS ssn, 'SECRET' AS card;
SET TAG ON COLUMN u.ssn pii;
SET TAG ON COLUMN u.card pii;
CREATE OR REPLACE TABLE u AS SELECT 'SECRET-2' AS ssn, 'plain' AS note;
--@ as ana
SELECT * FROM u;
--> ssn,note
--> ***,plain
SELECT * FROM u VERSION AS OF 0;
--> unsupported at 1:15: levee: scan main.default.u: its row filter and masks cannot be applied to version 0: its columns cannot be traced to the present ones; read a later version, or as a principal from whom they hide nothing
--@ as admin
CREATE OR REPLACE TABLE u AS SELECT 'SECRET-3' AS card;
--@ as ana
SELECT * FROM u;
--> card
--> ***
--@ as admin
UNSET TAG ON COLUMN u.ssn pii;
SELECT column_name FROM information_schema.column_tags WHERE table_name = 'u';
--> column_name
--> card

-- A replacement's own mask is set though a tag policy masks the column for the one who replaces it.
GRANT MANAGE, CREATE TABLE, EXECUTE ON CATALOG main TO ana;
--@ as ana
CREATE OR REPLACE TABLE u (id INT);
CREATE OR REPLACE TABLE u (card STRING MASK redact);
SELECT table_name, column_name FROM information_schema.column_masks;
--> table_name,column_name
--> u,card

-- Tags are kept in the same way before any policy goes by them.
--@ as admin
CREATE TABLE early AS SELECT 'SECRET' AS number;
CREATE OR REPLACE TABLE early (id INT, card STRING) TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
ALTER TABLE early ADD COLUMN extra INT;
SET TAG ON COLUMN early.card payment;
ALTER TABLE early DROP COLUMN card;
--> denied at 1:13: delta: alter main.default.early: catalog: permission denied to "admin": table main.default.early has tagged columns, and this DROP COLUMNS would take away the tagged column "card"; whoever manages the table must unset its tags first
--@ as etl
RESTORE TABLE early TO VERSION AS OF 0;
--> denied at 1:15: delta: restore main.default.early: catalog: permission denied to "etl": RESTORE goes back to columns that cannot be traced to the tagged ones, so it takes MANAGE on table main.default.early
ALTER TABLE early DROP COLUMN extra;

-- The order of the rows closes a table, though a compaction has left no sign of it in the files.
--@ as admin
CREATE TABLE sorted_first AS SELECT 'b' AS card;
CREATE TABLE tagged_first AS SELECT 'b' AS card;
SET TAG ON COLUMN tagged_first.card payment;
INSERT INTO sorted_first VALUES ('a');
--> num_affected_rows,num_inserted_rows
--> 1,1
INSERT INTO tagged_first VALUES ('a');
--> num_affected_rows,num_inserted_rows
--> 1,1
--@ hide metrics
OPTIMIZE sorted_first ZORDER BY (card);
--> path
--> $ROOT/lake/<id>/tables/<id>
--@ hide metrics
OPTIMIZE tagged_first ZORDER BY (card);
--> path
--> $ROOT/lake/<id>/tables/<id>
INSERT INTO sorted_first VALUES ('c');
--> num_affected_rows,num_inserted_rows
--> 1,1
INSERT INTO tagged_first VALUES ('c');
--> num_affected_rows,num_inserted_rows
--> 1,1
--@ hide metrics
OPTIMIZE sorted_first;
--> path
--> $ROOT/lake/<id>/tables/<id>
--@ hide metrics
OPTIMIZE tagged_first;
--> path
--> $ROOT/lake/<id>/tables/<id>
SET TAG ON COLUMN sorted_first.card payment;
CREATE POLICY cards ON SCHEMA default COLUMN MASK redact TO etl FOR TABLES MATCH COLUMNS hasTag('payment') c ON COLUMN c;
--@ as etl
SELECT * FROM sorted_first;
--> error at 1:1: levee: scan main.default.sorted_first: the table is closed: it is sorted by "card", so the order of its rows would give away a mask on that column, or on one that it is made from; write the table again without that layout, or do without the mask (tag policies apply, which whoever manages the table can list with SHOW EFFECTIVE POLICIES)
SELECT * FROM tagged_first;
--> error at 1:1: levee: scan main.default.tagged_first: the table is closed: it is sorted by "card", so the order of its rows would give away a mask on that column, or on one that it is made from; write the table again without that layout, or do without the mask (tag policies apply, which whoever manages the table can list with SHOW EFFECTIVE POLICIES)
--@ as admin
CREATE OR REPLACE TABLE sorted_first AS SELECT 'z' AS card;

-- A reader changes the rows that a tag policy shows, and an earlier version shows no column that has since been dropped.
CREATE TABLE notes (id STRING, body STRING, draft STRING) TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
INSERT INTO notes VALUES ('1', 'SECRET', 'SECRET'), ('2', 'SECRET', 'SECRET');
--> num_affected_rows,num_inserted_rows
--> 2,2
SET TAG ON COLUMN notes.id public;
ALTER TABLE notes DROP COLUMN draft;
CREATE FUNCTION is_first(id STRING) RETURN id = '1';
CREATE POLICY closed ON TABLE notes COLUMN MASK redact TO etl FOR TABLES MATCH COLUMNS NOT hasTag('public') c ON COLUMN c;
CREATE POLICY first ON TABLE notes ROW FILTER is_first TO etl FOR TABLES MATCH COLUMNS hasTag('public') c USING COLUMNS (c);
--@ as etl
SELECT * FROM sorted_first;
--> card
--> ***
SELECT * FROM notes VERSION AS OF 1;
--> id,body,draft
--> 1,***,
UPDATE notes SET body = body || '!';
--> denied at 1:1: delta: update main.default.notes: permission denied to "etl": table main.default.notes has a row filter or a column mask, which rules out making "body" from the masked column "body", as that would lose or falsify what is hidden; leave it out, or give it another value
DELETE FROM notes WHERE body = 'SECRET';
--> num_affected_rows
--> 0
DELETE FROM notes;
--> num_affected_rows
--> 1
--@ as admin
SELECT * FROM notes;
--> id,body
--> 2,SECRET
