--@ nocgo
CREATE TABLE staff (id BIGINT GENERATED ALWAYS AS IDENTITY, ssn STRING, CONSTRAINT short CHECK (length(ssn) < 4)) CLUSTER BY (id)
TBLPROPERTIES ('delta.enableDeletionVectors' = true, team = 'hr');
INSERT INTO staff (ssn) VALUES ('111'), ('222');
DELETE FROM staff WHERE ssn = '222';
CREATE USER ann;
GRANT USE CATALOG, USE SCHEMA, CREATE TABLE ON CATALOG main TO ann;
--@ hide source_table_size copied_files_size
CREATE TABLE deep CLONE staff VERSION AS OF 1 TBLPROPERTIES (team = 'audit') COMMENT 'before the delete';
--@ hide source_table_size
CREATE TABLE light SHALLOW CLONE staff;
CREATE TABLE IF NOT EXISTS light DEEP CLONE deep;
CREATE TABLE light DEEP CLONE deep;
INSERT INTO deep (ssn) VALUES ('333');
INSERT INTO deep (ssn) VALUES ('4444');
SELECT * FROM deep ORDER BY id;
SHOW TBLPROPERTIES deep (team);
GRANT SELECT ON light TO ann;
--@ as ann
SELECT * FROM light;
CREATE TABLE mine CLONE staff;
--@ as admin
-- A mask that the source gets later closes the clone, until that has it too.
CREATE FUNCTION stars(s STRING) RETURN '***';
ALTER TABLE staff ALTER COLUMN ssn SET MASK stars;
--@ as ann
SELECT max(ssn) FROM light;
--@ as admin
--@ hide source_table_size
CREATE OR REPLACE TABLE light SHALLOW CLONE staff;
--@ as ann
SELECT * FROM light;
--@ as admin
DROP TABLE staff;
DROP TABLE staff FORCE;
SELECT id FROM light;
-- At a location and by path.
CREATE STORAGE CREDENTIAL store $CREDENTIAL;
CREATE EXTERNAL LOCATION files URL '$FILES' WITH (STORAGE CREDENTIAL store);
--@ hide source_table_size copied_files_size
CREATE TABLE outside DEEP CLONE deep LOCATION '$FILES/outside';
--@ hide source_table_size
CREATE TABLE delta.`$FILES/bare` SHALLOW CLONE delta.`$FILES/outside`;
SELECT * FROM delta.`$FILES/bare` ORDER BY id;
CREATE TABLE bad SHALLOW CLONE delta.`$FILES/bare`;
CREATE TABLE delta.`$FILES/bad` SHALLOW CLONE deep;
CREATE TABLE bad CLONE deep VERSION AS OF 9;
CREATE TABLE bad CLONE deep TIMESTAMP AS OF '2001-01-01';
CREATE TABLE bad CLONE deep TBLPROPERTIES ('delta.columnMapping.mode' = 'id');
CREATE TABLE bad CLONE nothing;
CREATE OR REPLACE TABLE deep CLONE deep;
