--@ nocgo
CREATE TABLE staff (id BIGINT GENERATED ALWAYS AS IDENTITY, ssn STRING, CONSTRAINT short CHECK (length(ssn) < 4)) CLUSTER BY (id)
TBLPROPERTIES ('delta.enableDeletionVectors' = true, team = 'hr');
INSERT INTO staff (ssn) VALUES ('111'), ('222');
--> num_affected_rows,num_inserted_rows
--> 2,2
DELETE FROM staff WHERE ssn = '222';
--> num_affected_rows
--> 1
CREATE USER ann;
GRANT USE CATALOG, USE SCHEMA, CREATE TABLE ON CATALOG main TO ann;
--@ hide source_table_size copied_files_size
CREATE TABLE deep CLONE staff VERSION AS OF 1 TBLPROPERTIES (team = 'audit') COMMENT 'before the delete';
--> source_num_of_files,num_removed_files,num_copied_files,removed_files_size
--> 1,0,1,0
--@ hide source_table_size
CREATE TABLE light SHALLOW CLONE staff;
--> source_num_of_files,num_removed_files,num_copied_files,removed_files_size,copied_files_size
--> 1,0,0,0,0
CREATE TABLE IF NOT EXISTS light DEEP CLONE deep;
CREATE TABLE light DEEP CLONE deep;
--> exists at 1:14: catalog: table main.default.light already exists
INSERT INTO deep (ssn) VALUES ('333');
--> num_affected_rows,num_inserted_rows
--> 1,1
INSERT INTO deep (ssn) VALUES ('4444');
--> error at 1:1: delta: append to main.default.deep: row 1: the CHECK constraint short (length(ssn) < 4) is not true for a row with ssn = "4444"
SELECT * FROM deep ORDER BY id;
--> id,ssn
--> 1,111
--> 2,222
--> 3,333
SHOW TBLPROPERTIES deep (team);
--> key,value
--> team,audit
GRANT SELECT ON light TO ann;
--@ as ann
SELECT * FROM light;
--> id,ssn
--> 1,111
CREATE TABLE mine CLONE staff;
--> denied at 1:25: catalog: permission denied: "ann" lacks SELECT on table main.default.staff
--@ as admin
-- A mask that the source gets later closes the clone, until it is cloned again.
CREATE FUNCTION stars(s STRING) RETURN '***';
ALTER TABLE staff ALTER COLUMN ssn SET MASK stars;
--@ as ann
SELECT max(ssn) FROM light;
--> denied at 1:22: catalog: permission denied to "ann": table main.default.light is a shallow clone, and its source has since been given a row filter or a column mask that binds this principal; clone the source again, with CREATE OR REPLACE
--@ as admin
--@ hide source_table_size
CREATE OR REPLACE TABLE light SHALLOW CLONE staff;
--> source_num_of_files,num_removed_files,num_copied_files,removed_files_size,copied_files_size
--> 0,0,0,0,0
--@ as ann
SELECT * FROM light;
--> id,ssn
--> 1,***
--@ as admin
DROP TABLE staff;
--> in use at 1:12: catalog: the shallow clone main.default.light reads the files of table main.default.staff; drop the clone first, or leave it unreadable with DROP TABLE … FORCE
DROP TABLE staff FORCE;
SELECT id FROM light;
--> error at 1:1: levee: main.default.light: this shallow clone needs a file that a VACUUM, ERASE or DROP of its source has deleted; clone the source again (the table has a row filter or a column mask, so the details are withheld)
-- At a location and by path.
CREATE STORAGE CREDENTIAL store $CREDENTIAL;
CREATE EXTERNAL LOCATION files URL '$FILES' WITH (STORAGE CREDENTIAL store);
--@ hide source_table_size copied_files_size
CREATE TABLE outside DEEP CLONE deep LOCATION '$FILES/outside';
--> source_num_of_files,num_removed_files,num_copied_files,removed_files_size
--> 2,0,2,0
--@ hide source_table_size
CREATE TABLE delta.`$FILES/bare` SHALLOW CLONE delta.`$FILES/outside`;
--> source_num_of_files,num_removed_files,num_copied_files,removed_files_size,copied_files_size
--> 2,0,0,0,0
SELECT * FROM delta.`$FILES/bare` ORDER BY id;
--> id,ssn
--> 1,111
--> 2,222
--> 3,333
CREATE TABLE bad SHALLOW CLONE delta.`$FILES/bare`;
--> invalid at 1:1: a shallow clone with a name reads its source by that one's name; register $FILES/bare as a table, or make a deep clone
CREATE TABLE delta.`$FILES/bad` SHALLOW CLONE deep;
--> invalid at 1:1: catalog: no path reaches the files of table main.default.deep, so a shallow clone of it needs a name
CREATE TABLE bad CLONE deep VERSION AS OF 9;
--> error at 1:1: delta: read main.default.deep: version 9 does not exist: the table has versions 0 to 1
CREATE TABLE bad CLONE deep TIMESTAMP AS OF '2001-01-01';
--> error at 1:1: delta: read main.default.deep: 2001-01-01T00:00:00Z is before the earliest version that is left, 0, of <now>
CREATE TABLE bad CLONE deep TBLPROPERTIES ('delta.columnMapping.mode' = 'id');
--> invalid at 1:1: a clone of main.default.deep: column mapping cannot change from none to id, as the data files would not match
CREATE TABLE bad CLONE nothing;
--> not found at 1:24: catalog: table main.default.nothing does not exist
CREATE OR REPLACE TABLE deep CLONE deep;
--> invalid at 1:1: catalog: a table cannot be its own clone; to go back to an earlier version, use RESTORE
