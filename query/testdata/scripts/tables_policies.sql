--@ nocgo
CREATE USER nurse;
GRANT USE CATALOG ON CATALOG main TO nurse;
GRANT USE SCHEMA, SELECT, MODIFY ON SCHEMA main.default TO nurse;
CREATE FUNCTION own_ward(ward STRING) RETURNS BOOLEAN RETURN ward = 'east' OR is_member('admins');
CREATE FUNCTION any_ward(ward STRING) RETURNS BOOLEAN RETURN true;
CREATE FUNCTION initial(name STRING) RETURNS STRING RETURN CASE WHEN is_member('admins') THEN name ELSE substr(name, 1, 1) END;

-- A policy that cannot be set leaves no table.
CREATE TABLE beds (ward STRING) WITH ROW FILTER missing ON (ward);
--> not found at 1:1: catalog: function main.default.missing does not exist
CREATE TABLE beds (ward STRING) WITH ROW FILTER own_ward ON (floor);
--> invalid at 1:1: catalog: function main.default.own_ward does not fit table main.default.beds: the row filter: column "floor": line 1, column 1: unknown column floor; the columns are ward
SHOW TABLES;
--> database,tableName,isTemporary
CREATE TABLE beds (patient STRING MASK initial, ward STRING) PARTITIONED BY (ward) WITH ROW FILTER own_ward ON (ward);
INSERT INTO beds VALUES ('Patient A', 'east'), ('Patient B', 'west');
--> num_affected_rows,num_inserted_rows
--> 2,2
SHOW CREATE TABLE beds;
--> createtab_stmt
--> "CREATE TABLE main.default.beds (
-->   patient STRING MASK main.default.initial,
-->   ward STRING)
--> USING delta
--> PARTITIONED BY (ward)
--> WITH ROW FILTER main.default.own_ward ON (ward)"

--@ as nurse
INSERT INTO beds VALUES ('Quiet one', 'east');
--> num_affected_rows,num_inserted_rows
--> 1,1
SELECT * FROM beds ORDER BY patient;
--> patient,ward
--> P,east
--> Q,east
SHOW PARTITIONS beds;
--> ward
--> east
SHOW CREATE TABLE beds;
--> createtab_stmt
--> "CREATE TABLE main.default.beds (
-->   patient STRING MASK <hidden>,
-->   ward STRING)
--> USING delta
--> PARTITIONED BY (ward)
--> WITH ROW FILTER <hidden> ON (ward)"
--@ hide location
DESCRIBE DETAIL beds;
--> format,id,name,description,createdAt,lastModified,partitionColumns,clusteringColumns,numFiles,sizeInBytes,properties,minReaderVersion,minWriterVersion,tableFeatures
--> delta,<id>,main.default.beds,,<now>,<now>,"[""ward""]",[],,,{},1,2,"[""appendOnly"",""invariants""]"
--@ hide timestamp
DESCRIBE HISTORY beds LIMIT 1;
--> version,userId,userName,operation,operationParameters,job,notebook,clusterId,readVersion,isolationLevel,isBlindAppend,operationMetrics,userMetadata,engineInfo
--> 2,,nurse,WRITE,,,,,,,,,,Levee
OPTIMIZE beds;
--> denied at 1:1: levee: OPTIMIZE of a partitioned table with a row filter: catalog: permission denied: "nurse" lacks MANAGE on table main.default.beds
--@ as admin
--@ hide path
OPTIMIZE beds;
--> metrics
--> "{""numFilesAdded"":1,""numFilesRemoved"":2,""numBytesAdded"":245,""numBytesRemoved"":464,""partitionsOptimized"":1,""numDeletionVectorsRemoved"":0}"
--@ as nurse
--@ hide path
VACUUM beds;
-->
-->
ALTER TABLE beds ADD COLUMN note STRING;
ALTER TABLE beds SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name');

-- Nothing may count, move or name what is hidden.
OPTIMIZE beds WHERE ward = 'west';
--> denied at 1:1: permission denied to "nurse": table main.default.beds has a row filter or a column mask, which rules out OPTIMIZE with WHERE or ZORDER BY; a principal from whom they hide nothing may do it
VACUUM beds DRY RUN;
--> denied at 1:1: permission denied to "nurse": table main.default.beds has a row filter or a column mask, which rules out a list of its files; a principal from whom they hide nothing may do it
RESTORE beds TO VERSION AS OF 1;
--> denied at 1:9: permission denied to "nurse": table main.default.beds has a row filter or a column mask, which rules out RESTORE; a principal from whom they hide nothing may do it
ALTER TABLE beds RENAME COLUMN patient TO shown;
--> denied at 1:13: permission denied to "nurse": table main.default.beds has a row filter or a column mask, which rules out renaming a column; a principal from whom they hide nothing may do it
ALTER TABLE beds ADD CONSTRAINT probe CHECK (patient < 'P');
--> denied at 1:13: permission denied to "nurse": table main.default.beds has a row filter or a column mask, which rules out a new constraint; a principal from whom they hide nothing may do it
ALTER TABLE beds DROP ROW FILTER;
--> denied at 1:1: catalog: permission denied: "nurse" lacks MANAGE on table main.default.beds
ALTER TABLE beds ADD COLUMN kin STRING MASK initial;
--> denied at 1:1: catalog: permission denied: "nurse" lacks MANAGE on table main.default.beds

-- Replacing keeps the policies, and is refused if that cannot be done.
--@ as admin
ALTER TABLE beds ADD COLUMN kin STRING MASK initial;
ALTER TABLE beds ADD COLUMN doctor STRING NOT NULL MASK initial;
--> error at 1:1: delta: alter main.default.beds: column "doctor" is null in the rows that exist, so it cannot be added with NOT NULL, DEFAULT, GENERATED or an invariant
CREATE OR REPLACE TABLE beds (name STRING, ward STRING, kin STRING);
--> invalid at 1:1: main.default.beds keeps its row filter and masks, which do not fit the new columns (the mask of column "patient": the table has no such column); drop the one in question first
CREATE OR REPLACE TABLE beds (patient STRING, ward STRING, kin STRING) WITH ROW FILTER any_ward ON (ward);
--> invalid at 1:1: main.default.beds has another row filter, which it keeps when it is replaced; change that first
CREATE OR REPLACE TABLE beds (patient STRING, ward STRING, kin STRING, age INT MASK own_ward);
--> invalid at 1:1: delta: replace main.default.beds: catalog: function main.default.own_ward does not fit table main.default.beds: the mask of column "age": line 1, column 15: boolean cannot be stored as int without a CAST
CREATE OR REPLACE TABLE beds (patient STRING, ward STRING, kin STRING, doctor STRING MASK initial);
INSERT INTO beds VALUES ('Patient C', 'east', 'Kin', 'Doctor'), ('Patient D', 'west', 'Kin', 'Doctor');
--> num_affected_rows,num_inserted_rows
--> 2,2
--@ as nurse
SELECT * FROM beds;
--> patient,ward,kin,doctor
--> P,east,K,D
SELECT * FROM beds VERSION AS OF 1;
--> unsupported at 1:15: levee: scan main.default.beds: its row filter and masks cannot be applied to version 1: its columns cannot be traced to the present ones; read a later version, or as a principal from whom they hide nothing
--@ as admin
ALTER TABLE beds DROP ROW FILTER;
ALTER TABLE beds ALTER COLUMN kin DROP MASK;
ALTER TABLE beds ALTER COLUMN ward SET MASK initial;
--@ as nurse
SELECT * FROM beds ORDER BY ward;
--> patient,ward,kin,doctor
--> P,e,Kin,D
--> P,w,Kin,D
--@ as admin
ALTER TABLE beds SET ROW FILTER own_ward ON (ward);
--@ as nurse
SELECT count(*) FROM beds;
--> count(1)
--> 1
