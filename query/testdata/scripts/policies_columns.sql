CREATE USER ana;
CREATE GROUP payroll WITH USER admin;
GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY, EXECUTE, CREATE TABLE ON CATALOG main TO `account users`;
CREATE FUNCTION stars(s STRING) RETURN if(is_member('payroll'), s, '***');

-- A generated column is computed from what the reader sees.
CREATE TABLE staff (id INT, ssn STRING, digits STRING GENERATED ALWAYS AS (replace(ssn, '-', '')),
  area INT GENERATED ALWAYS AS (CAST(left(ssn, 3) AS INT)), twice INT GENERATED ALWAYS AS (id * 2));
INSERT INTO staff (id, ssn) VALUES (1, '111-22-3333'), (2, '444-55-6666');
--> num_affected_rows,num_inserted_rows
--> 2,2
CREATE FUNCTION first_only(s STRING, id INT) RETURN if(is_member('payroll') OR id = 1, s, '***');
ALTER TABLE staff ALTER COLUMN ssn SET MASK first_only USING COLUMNS (id);
SELECT * FROM staff ORDER BY id;
--> id,ssn,digits,area,twice
--> 1,111-22-3333,111223333,111,2
--> 2,444-55-6666,444556666,444,4
--@ as ana
SELECT * FROM staff ORDER BY id;
--> id,ssn,digits,area,twice
--> 1,111-22-3333,111223333,111,2
--> 2,***,***,,4
SELECT count(*) FROM staff WHERE area = 444 OR digits LIKE '4%';
--> count(1)
--> 0
-- It stays covered when it is stored as a plain column.
--@ as admin
CREATE OR REPLACE TABLE staff AS SELECT * FROM staff;
--@ as ana
SELECT digits, area, twice FROM staff WHERE id = 2;
--> digits,area,twice
--> ,,4
ALTER TABLE staff UNSET TBLPROPERTIES ('levee.derived.digits');
--> denied at 1:1: catalog: permission denied: "ana" lacks MANAGE on table main.default.staff

-- A replacement does not move masked values into the open unless it says so.
--@ as admin
CREATE TABLE moved (ssn STRING MASK stars, note STRING, _rescued_data STRING);
INSERT INTO moved VALUES ('111-22-3333', 'new', 'raw');
--> num_affected_rows,num_inserted_rows
--> 1,1
CREATE OR REPLACE TABLE moved AS SELECT note AS ssn, ssn AS note FROM moved;
--> invalid at 1:1: column "note" is made from "ssn", which a mask covers, and would be shown to every reader of main.default.moved; in TBLPROPERTIES set "levee.derived.note" to "ssn" to hide it from the same readers, or to "" to show it
CREATE OR REPLACE TABLE moved AS WITH m AS (SELECT ssn, upper(_rescued_data) AS rest FROM moved) SELECT * FROM m;
--> invalid at 1:1: column "rest" is made from "_rescued_data", which a mask covers, and would be shown to every reader of main.default.moved; in TBLPROPERTIES set "levee.derived.rest" to "ssn" to hide it from the same readers, or to "" to show it
CREATE OR REPLACE TABLE moved TBLPROPERTIES ("levee.derived.old" = "ssn", "levee.derived.known" = "")
  AS SELECT replace(ssn, '-', '') AS ssn, ssn AS old, ssn IS NOT NULL AS known, note AS remark FROM moved;
CREATE OR REPLACE TABLE moved AS SELECT * FROM moved;
--@ as ana
SELECT * FROM moved;
--> ssn,old,known,remark
--> ***,,true,new

-- A mask covers the text that a load keeps of other columns, whenever the mask comes.
--@ as admin
CREATE STORAGE CREDENTIAL disk $CREDENTIAL;
CREATE EXTERNAL LOCATION files URL '$FILES' WITH (STORAGE CREDENTIAL disk);
CREATE TABLE delta.`$FILES/pay` (id INT, name STRING, rest STRING, bad STRING) TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
COPY INTO delta.`$FILES/pay` FROM '$FILES/in/pay.json' FILEFORMAT = JSON
  FORMAT_OPTIONS ('mode' = 'PERMISSIVE', 'rescuedDataColumn' = 'rest', 'columnNameOfCorruptRecord' = 'bad');
--> num_affected_rows,num_inserted_rows,num_skipped_corrupt_files
--> 2,2,0
CREATE TABLE pay LOCATION '$FILES/pay';
ALTER TABLE pay RENAME COLUMN rest TO extra;
CREATE OR REPLACE TABLE pay AS SELECT * FROM pay;
ALTER TABLE pay ALTER COLUMN name SET MASK stars;
SELECT count(extra), count(bad) FROM pay;
--> count(extra),count(bad)
--> 1,1
CREATE TABLE visits (id INT, illness STRING MASK stars, path STRING, file STRING, kept STRING);
COPY INTO visits FROM (SELECT id, dx AS illness, _metadata.file_path AS path, _metadata.file_name AS file, upper(r) AS kept FROM '$FILES/visits')
  FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true', 'rescuedDataColumn' = 'r');
--> num_affected_rows,num_inserted_rows,num_skipped_corrupt_files
--> 1,1,0
SELECT count(path) FROM visits;
--> count(path)
--> 1
--@ as ana
SELECT count(extra), count(bad) FROM pay;
--> count(extra),count(bad)
--> 0,0
SELECT * FROM visits;
--> id,illness,path,file,kept
--> 1,***,,a.csv,

-- No mask goes with a layout that gives it away.
--@ as admin
CREATE TABLE a (dx STRING MASK stars, id INT) PARTITIONED BY (dx);
--> invalid at 1:1: main.default.a cannot have both its masks and its layout: it is partitioned by "dx", so the order of its rows would give away a mask on that column, or on one that it is made from; write the table again without that layout, or do without the mask
CREATE TABLE a (dx STRING, id INT, initial STRING GENERATED ALWAYS AS (left(dx, 1))) PARTITIONED BY (initial);
ALTER TABLE a ALTER COLUMN dx SET MASK stars;
--> invalid at 1:1: catalog: table main.default.a cannot have the mask: it is partitioned by "initial", so the order of its rows would give away a mask on that column, or on one that it is made from; write the table again without that layout, or do without the mask
CREATE OR REPLACE TABLE a (dx STRING, id INT) CLUSTER BY (id, dx);
ALTER TABLE a ALTER COLUMN dx SET MASK stars;
--> invalid at 1:1: catalog: table main.default.a cannot have the mask: it is clustered by "dx", so the order of its rows would give away a mask on that column, or on one that it is made from; write the table again without that layout, or do without the mask
CREATE OR REPLACE TABLE a (dx STRING, id INT) TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
INSERT INTO a VALUES ('flu', 1), ('cold', 2);
--> num_affected_rows,num_inserted_rows
--> 2,2
--@ hide path metrics
OPTIMIZE a ZORDER BY (dx);
-->
-->
ALTER TABLE a RENAME COLUMN dx TO illness;
ALTER TABLE a ALTER COLUMN illness SET MASK stars;
--> invalid at 1:1: catalog: table main.default.a cannot have the mask: it is sorted by "illness", so the order of its rows would give away a mask on that column, or on one that it is made from; write the table again without that layout, or do without the mask
CREATE OR REPLACE TABLE a AS SELECT * FROM a ORDER BY id;
ALTER TABLE a ALTER COLUMN illness SET MASK stars;
CREATE OR REPLACE TABLE a PARTITIONED BY (illness) AS SELECT * FROM a;
--> invalid at 1:1: main.default.a cannot have both its masks and its layout: it is partitioned by "illness", so the order of its rows would give away a mask on that column, or on one that it is made from; write the table again without that layout, or do without the mask
CREATE TABLE folders (id INT, dx STRING MASK stars) USING CSV OPTIONS (header true) LOCATION '$FILES/visits';
--> invalid at 1:1: catalog: table main.default.folders cannot have the mask: it is kept in folders by "dx", so the order of its rows would give away a mask on that column, or on one that it is made from; write the table again without that layout, or do without the mask
CREATE TABLE folders (id INT, dx STRING MASK stars) USING CSV OPTIONS (header true) LOCATION '$FILES/late';
--@ put later/a.csv late/dx=flu/a.csv
--@ as ana
SELECT id FROM folders;
--> error at 1:1: levee: scan main.default.folders: the table is closed: it is kept in folders by "dx", so the order of its rows would give away a mask on that column, or on one that it is made from; write the table again without that layout, or do without the mask
-- in/pay.json --
{"id": 1, "name": "Ann", "alias": "Annie"}
{"id": 2, "name": "Bob",}x
-- visits/dx=flu/a.csv --
id
1
-- later/a.csv --
id
1
