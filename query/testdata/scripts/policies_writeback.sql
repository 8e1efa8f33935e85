CREATE USER ana;
CREATE GROUP payroll WITH USER admin;
GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY, EXECUTE, CREATE TABLE ON CATALOG main TO `account users`;
CREATE FUNCTION stars(s STRING) RETURN if(is_member('payroll'), s, '***');
CREATE FUNCTION north(site STRING) RETURN is_member('payroll') OR site = 'north';
CREATE TABLE t (id INT, site STRING, ssn STRING MASK stars);
INSERT INTO t VALUES (1, 'north', '111'), (2, 'south', '222');
--> num_affected_rows,num_inserted_rows
--> 2,2
CREATE VIEW plain AS SELECT * FROM t;
GRANT MANAGE ON TABLE t TO ana;

-- What a mask or a filter has touched does not go back, by any way.
--@ as ana
CREATE OR REPLACE TABLE t AS SELECT * FROM t;
--> denied at 1:1: delta: replace main.default.t: permission denied to "ana": the rows come from main.default.t itself, through a row filter, a mask or a view that depends on its reader, so storing them there would lose or falsify what is hidden; leave out the masked columns and update the others, write the rows to another table, or read this one directly as a principal from whom nothing is hidden
INSERT INTO t WITH c AS (SELECT * FROM plain) SELECT id + 10, site, ssn FROM c;
--> denied at 1:1: delta: append to main.default.t: permission denied to "ana": the rows come from main.default.t itself, through a row filter, a mask or a view that depends on its reader, so storing them there would lose or falsify what is hidden; leave out the masked columns and update the others, write the rows to another table, or read this one directly as a principal from whom nothing is hidden
CREATE TEMPORARY VIEW mine AS SELECT * FROM t;
INSERT INTO t VALUES (3, 'north', (SELECT max(ssn) FROM mine));
--> denied at 1:1: delta: append to main.default.t: permission denied to "ana": table main.default.t has a row filter or a column mask, which rules out making "ssn" from the masked column "ssn", as that would lose or falsify what is hidden; leave it out, or give it another value
INSERT INTO t SELECT max(id) + 1, 'north', '333' FROM t;
--> num_affected_rows,num_inserted_rows
--> 1,1
ALTER TABLE t SET ROW FILTER north ON (site);
CREATE OR REPLACE TABLE t AS SELECT id, site, '' AS ssn FROM t WHERE site = 'south';
--> denied at 1:1: delta: replace main.default.t: permission denied to "ana": the rows come from main.default.t itself, through a row filter, a mask or a view that depends on its reader, so storing them there would lose or falsify what is hidden; leave out the masked columns and update the others, write the rows to another table, or read this one directly as a principal from whom nothing is hidden
CREATE TABLE other AS SELECT * FROM t;

-- One from whom nothing is hidden may rewrite the table.
--@ as admin
CREATE OR REPLACE TABLE t AS SELECT * FROM plain WHERE id < 3;
SELECT * FROM t ORDER BY id;
--> id,site,ssn
--> 1,north,111
--> 2,south,222

-- A view hides too, if it asks who reads it.
CREATE STORAGE CREDENTIAL disk $CREDENTIAL;
CREATE EXTERNAL LOCATION files URL '$FILES' WITH (STORAGE CREDENTIAL disk);
CREATE TABLE u LOCATION '$FILES/u' AS SELECT * FROM t;
CREATE VIEW masking AS SELECT id, site, stars(ssn) AS ssn FROM u;
CREATE VIEW sites AS SELECT 'north' AS site WHERE current_user() = 'ana';
CREATE VIEW filtering AS SELECT * FROM u WHERE site IN (SELECT site FROM sites);
CREATE VIEW tidy AS SELECT DISTINCT * FROM u;
--@ as ana
INSERT OVERWRITE u SELECT * FROM masking;
--> denied at 1:1: delta: overwrite main.default.u: permission denied to "ana": the rows come from main.default.u itself, through a row filter, a mask or a view that depends on its reader, so storing them there would lose or falsify what is hidden; leave out the masked columns and update the others, write the rows to another table, or read this one directly as a principal from whom nothing is hidden
INSERT INTO delta.`$FILES/u` REPLACE WHERE true SELECT * FROM filtering;
--> denied at 1:1: delta: overwrite $FILES/u: permission denied to "ana": the rows come from $FILES/u itself, through a row filter, a mask or a view that depends on its reader, so storing them there would lose or falsify what is hidden; leave out the masked columns and update the others, write the rows to another table, or read this one directly as a principal from whom nothing is hidden
MERGE INTO u USING masking m ON u.id = m.id WHEN MATCHED THEN UPDATE SET *;
--> denied at 1:1: delta: merge into main.default.u: permission denied to "ana": the rows come from main.default.u itself, through a row filter, a mask or a view that depends on its reader, so storing them there would lose or falsify what is hidden; leave out the masked columns and update the others, write the rows to another table, or read this one directly as a principal from whom nothing is hidden
UPDATE u SET ssn = (SELECT max(ssn) FROM masking);
--> denied at 1:1: delta: merge into main.default.u: permission denied to "ana": the rows come from main.default.u itself, through a row filter, a mask or a view that depends on its reader, so storing them there would lose or falsify what is hidden; leave out the masked columns and update the others, write the rows to another table, or read this one directly as a principal from whom nothing is hidden
INSERT OVERWRITE u SELECT * FROM tidy;
--> num_affected_rows,num_inserted_rows
--> 2,2
CREATE OR REPLACE TABLE delta.`$FILES/u` AS SELECT 1 AS z;
--> denied at 1:1: catalog: permission denied: "ana" lacks MANAGE on table main.default.u
SELECT * FROM u ORDER BY id;
--> id,site,ssn
--> 1,north,111
--> 2,south,222
