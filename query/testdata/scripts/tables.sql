--@ nocgo
-- Every kind of column, with the clauses in an order of their own.
CREATE TABLE parcels (
  id BIGINT GENERATED ALWAYS AS IDENTITY (START WITH 100 INCREMENT BY 10),
  code VARCHAR(4) NOT NULL COMMENT "the label's code",
  sent TIMESTAMP,
  day DATE GENERATED ALWAYS AS (CAST(sent AS DATE)),
  state STRING DEFAULT 'new',
  grams INT CHECK (grams > 0),
  dest STRUCT<city: STRING NOT NULL COMMENT 'in English', zips: ARRAY<INT>>,
  CONSTRAINT known CHECK (state IN ('new', 'sent'))
) TBLPROPERTIES (team = 'post', 'delta.appendOnly' false) COMMENT 'In transit' PARTITIONED BY (day) USING delta;
SHOW CREATE TABLE parcels;
--> createtab_stmt
--> "CREATE TABLE main.default.parcels (
-->   id BIGINT GENERATED ALWAYS AS IDENTITY (START WITH 100 INCREMENT BY 10),
-->   code VARCHAR(4) NOT NULL COMMENT 'the label\'s code',
-->   sent TIMESTAMP,
-->   day DATE GENERATED ALWAYS AS (CAST(sent AS DATE)),
-->   state STRING DEFAULT 'new',
-->   grams INT,
-->   dest STRUCT<city STRING NOT NULL COMMENT 'in English', zips ARRAY<INT>>,
-->   CONSTRAINT check_1 CHECK (grams > 0),
-->   CONSTRAINT known CHECK (state IN ('new', 'sent')))
--> USING delta
--> PARTITIONED BY (day)
--> COMMENT 'In transit'
--> TBLPROPERTIES (
-->   'delta.appendOnly' = 'false',
-->   'team' = 'post')"
SHOW TBLPROPERTIES parcels;
--> key,value
--> delta.appendOnly,false
--> delta.constraints.check_1,grams > 0
--> delta.constraints.known,"state IN ('new', 'sent')"
--> delta.feature.allowColumnDefaults,supported
--> delta.feature.appendOnly,supported
--> delta.feature.checkConstraints,supported
--> delta.feature.generatedColumns,supported
--> delta.feature.identityColumns,supported
--> delta.feature.invariants,supported
--> delta.minReaderVersion,1
--> delta.minWriterVersion,7
--> team,post
SHOW TBLPROPERTIES parcels ('DELTA.APPENDONLY');
--> key,value
--> delta.appendOnly,false
SHOW TBLPROPERTIES parcels (nothing);
--> key,value
--> nothing,
INSERT INTO parcels (code, sent, grams, dest) VALUES ('a', '2024-03-01 10:00:00', 5, struct('Oslo', NULL)), ('b', '2024-03-02 23:59:59', 7, struct('Rome', NULL));
--> num_affected_rows,num_inserted_rows
--> 2,2
SELECT id, code, day, state FROM parcels ORDER BY id;
--> id,code,day,state
--> 100,a,2024-03-01,new
--> 110,b,2024-03-02,new
INSERT INTO parcels (code, grams) VALUES ('longer', 1);
--> error at 1:1: delta: append to main.default.parcels: row 1: column "code" is varchar(4), too short for a row with code = "longer"
INSERT INTO parcels (code, grams, dest) VALUES ('c', 0, struct('Oslo', NULL));
--> error at 1:1: delta: append to main.default.parcels: row 1: the CHECK constraint check_1 (grams > 0) is not true for a row with grams = 0
INSERT INTO parcels (grams) VALUES (1);
--> error at 1:1: delta: append to main.default.parcels: row 1: column "code" is NOT NULL, but a row has no value for it
--@ hide location sizeInBytes
DESCRIBE DETAIL parcels;
--> format,id,name,description,createdAt,lastModified,partitionColumns,clusteringColumns,numFiles,properties,minReaderVersion,minWriterVersion,tableFeatures
--> delta,<id>,main.default.parcels,In transit,<now>,<now>,"[""day""]",[],2,"{""delta.appendOnly"":""false"",""delta.constraints.check_1"":""grams > 0"",""delta.constraints.known"":""state IN ('new', 'sent')"",""team"":""post""}",1,7,"[""allowColumnDefaults"",""appendOnly"",""checkConstraints"",""generatedColumns"",""identityColumns"",""invariants""]"

CREATE TABLE parcels (id INT);
--> exists at 1:1: catalog: table main.default.parcels already exists
CREATE TABLE IF NOT EXISTS parcels (id INT);
CREATE TABLE returns LIKE parcels COMMENT 'Sent back';
SHOW CREATE TABLE returns;
--> createtab_stmt
--> "CREATE TABLE main.default.returns (
-->   id BIGINT GENERATED ALWAYS AS IDENTITY (START WITH 100 INCREMENT BY 10),
-->   code VARCHAR(4) NOT NULL COMMENT 'the label\'s code',
-->   sent TIMESTAMP,
-->   day DATE GENERATED ALWAYS AS (CAST(sent AS DATE)),
-->   state STRING DEFAULT 'new',
-->   grams INT,
-->   dest STRUCT<city STRING NOT NULL COMMENT 'in English', zips ARRAY<INT>>,
-->   CONSTRAINT check_1 CHECK (grams > 0),
-->   CONSTRAINT known CHECK (state IN ('new', 'sent')))
--> USING delta
--> PARTITIONED BY (day)
--> COMMENT 'Sent back'
--> TBLPROPERTIES (
-->   'delta.appendOnly' = 'false',
-->   'team' = 'post')"

-- A partition column with a type comes last.
CREATE TABLE scans (parcel BIGINT PRIMARY KEY, `values` INT, check BOOLEAN) PARTITIONED BY (depot STRING);
--> notice: PRIMARY KEY (parcel) is recorded, and not enforced
SHOW CREATE TABLE scans;
--> createtab_stmt
--> "CREATE TABLE main.default.scans (
-->   parcel BIGINT NOT NULL,
-->   `values` INT,
-->   check BOOLEAN,
-->   depot STRING)
--> USING delta
--> PARTITIONED BY (depot)
--> TBLPROPERTIES (
-->   'levee.keys.pk_1' = 'PRIMARY KEY (parcel)')"
CREATE TABLE clustered (a INT, b STRUCT<c: INT>) CLUSTER BY (a, b.c);
SHOW CREATE TABLE clustered;
--> createtab_stmt
--> "CREATE TABLE main.default.clustered (
-->   a INT,
-->   b STRUCT<c INT>)
--> USING delta
--> CLUSTER BY (a, b.c)"

-- Faults are shown where they stand, and leave no table.
CREATE TABLE bad (a INT,
                  A STRING);
--> invalid at 2:19: there are two columns called A
CREATE TABLE bad (a INT, b INT GENERATED ALWAYS AS (a + missing));
--> error at 1:57: catalog: delta: create main.default.bad: the generated column b (a + missing): unknown column missing; the columns are a, b
CREATE TABLE bad (a INT DEFAULT 1 + nothing(2));
--> error at 1:37: catalog: delta: create main.default.bad: the default of column a (1 + nothing(2)): unknown function nothing; did you mean string?
CREATE TABLE bad (a INT, CONSTRAINT c CHECK (a > 0 AND b > 0));
--> error at 1:56: catalog: delta: create main.default.bad: the CHECK constraint c (a > 0 AND b > 0): unknown column b; the columns are a
CREATE TABLE bad (a INT DEFAULT (SELECT 1));
--> invalid at 1:34: a table's definition cannot hold a subquery
CREATE TABLE bad (a INTEGR);
--> invalid at 1:21: expected a type such as string, bigint, double, decimal(10,2), boolean, date or timestamp, not "INTEGR"
CREATE TABLE bad (a INT) PARTITIONED BY (b);
--> invalid at 1:42: there is no column b
CREATE TABLE bad (a INT) COMMENT 'x' COMMENT 'y';
--> invalid at 1:38: COMMENT is given twice
CREATE TABLE bad (a INT) OPTIONS (header 'true');
--> invalid at 1:35: a Delta table has no option "header"; name a format with USING, or use TBLPROPERTIES
CREATE TABLE bad (a INT) USING CSV;
--> invalid at 1:1: catalog: a managed table is always Delta; give a "csv" table a location
CREATE TABLE bad (a INT) TBLPROPERTIES ('delta.appendOnly' = 'maybe');
--> error at 1:1: catalog: delta: create main.default.bad: property delta.appendOnly = "maybe": it must be one of true, false
CREATE TABLE bad (a INT) AS SELECT 1;
--> invalid at 1:26: the query gives the table its columns, so it takes no list of them, no types in PARTITIONED BY and no LIKE
CREATE EXTERNAL TABLE bad (a INT);
--> invalid at 1:23: an EXTERNAL table needs a LOCATION
CREATE OR REPLACE TABLE IF NOT EXISTS bad (a INT);
--> invalid at 1:25: IF NOT EXISTS and REPLACE contradict each other
CREATE TABLE bad SHALLOW CLONE parcels PARTITIONED BY (day);
--> invalid at 1:40: expected the end of the statement, not "PARTITIONED"
REPLACE TABLE bad (a INT);
--> not found at 1:15: catalog: table main.default.bad does not exist
DESCRIBE DETAIL bad;
--> not found at 1:17: catalog: table main.default.bad does not exist

-- A table that is replaced keeps its history and its grants.
CREATE USER clerk;
GRANT USE CATALOG ON CATALOG main TO clerk;
GRANT USE SCHEMA, CREATE TABLE ON SCHEMA main.default TO clerk;
GRANT SELECT, MODIFY ON TABLE parcels TO clerk;
CREATE OR REPLACE TABLE parcels (code STRING);
--@ as clerk
--@ hide timestamp operationParameters operationMetrics
DESCRIBE HISTORY parcels;
--> version,userId,userName,operation,job,notebook,clusterId,readVersion,isolationLevel,isBlindAppend,userMetadata,engineInfo
--> 2,,admin,CREATE OR REPLACE TABLE,,,,1,Serializable,false,,Levee
--> 1,,admin,WRITE,,,,0,Serializable,true,,Levee
--> 0,,admin,CREATE TABLE,,,,,Serializable,,,Levee
SELECT count(*) FROM parcels VERSION AS OF 1;
--> count(1)
--> 2
CREATE OR REPLACE TABLE parcels (mine INT);
--> denied at 1:1: catalog: permission denied: "clerk" lacks MANAGE on table main.default.parcels
--@ as admin

-- External tables, and tables that have only a path.
CREATE STORAGE CREDENTIAL files $CREDENTIAL;
CREATE EXTERNAL TABLE keyed (a INT) LOCATION '$FILES/keyed' WITH (CREDENTIAL files);
CREATE EXTERNAL LOCATION files URL '$FILES' WITH (STORAGE CREDENTIAL files);
CREATE TABLE depots (id INT, town STRING) USING CSV OPTIONS (path "$FILES/depots.csv", delimiter ";", header "true");
SELECT * FROM depots;
--> id,town
--> 1,Linz
--> 2,Ulm
SHOW CREATE TABLE depots;
--> createtab_stmt
--> "CREATE TABLE main.default.depots (
-->   id INT,
-->   town STRING)
--> USING csv
--> OPTIONS (
-->   'delimiter' = ';',
-->   'header' = 'true')
--> LOCATION '$FILES/depots.csv'"
ALTER TABLE depots ALTER COLUMN town COMMENT 'Where it is';
DESCRIBE depots;
--> col_name,data_type,comment
--> id,int,
--> town,string,Where it is
INSERT INTO depots VALUES (3, 'Bern');
--> denied at 1:1: catalog: permission denied to "admin": table main.default.depots is a single file, and is read-only
UPDATE depots SET town = 'Graz' WHERE id = 1;
--> unsupported at 1:8: main.default.depots is a csv table, and UPDATE needs Delta
DELETE FROM depots WHERE id = 1;
--> unsupported at 1:13: main.default.depots is a csv table, and DELETE needs Delta
CREATE OR REPLACE TABLE depots (id INT);
--> invalid at 1:1: main.default.depots is a csv table, and only a Delta table can be replaced; drop it first
CREATE TABLE events USING JSON LOCATION '$FILES/events';
SELECT * FROM events;
--> kind,n
--> scan,2
CREATE TABLE notes (text STRING) USING PARQUET LOCATION '$FILES/notes';
INSERT INTO notes VALUES ('fragile');
--> num_affected_rows,num_inserted_rows
--> 1,1
SELECT * FROM notes;
--> text
--> fragile
CREATE TABLE delta.`$FILES/ledger` (n INT) TBLPROPERTIES ('delta.appendOnly' = 'true');
CREATE TABLE delta.`$FILES/ledger` (n INT);
--> error at 1:1: delta: create $FILES/ledger: a Delta table exists there already
CREATE TABLE IF NOT EXISTS delta.`$FILES/ledger` (other INT);
INSERT INTO delta.`$FILES/ledger` VALUES (1);
--> num_affected_rows,num_inserted_rows
--> 1,1
CREATE TABLE ledger (n STRING) LOCATION '$FILES/ledger';
--> invalid at 1:1: catalog: the Delta log has the columns (n int), and the definition has (n string)
CREATE TABLE ledger (n INT CHECK (n > 0)) LOCATION '$FILES/ledger';
--> invalid at 1:1: catalog: the Delta log lacks the constraint check_1 (n > 0); add it once the table is registered
CREATE TABLE ledger USING DELTA LOCATION '$FILES/ledger';
SELECT * FROM ledger;
--> n
--> 1
DELETE FROM DELTA.`$FILES/ledger` WHERE n = 1;
--> error at 1:1: delta: delete from $FILES/ledger: the table is append-only (delta.appendOnly is true)
CREATE TABLE misspelt LOCATION '$FILES/legder';
--> notice: the location held no Delta table, so main.default.misspelt has no columns yet
INSERT INTO misspelt VALUES (1);
--> invalid at 1:13: main.default.misspelt has no columns yet; add some, or load it with COPY_OPTIONS ('mergeSchema' = 'true')
CREATE OR REPLACE TABLE misspelt (n INT) LOCATION '$FILES/elsewhere';
--> invalid at 1:1: main.default.misspelt lies elsewhere, and keeps its location when it is replaced; drop it first
CREATE OR REPLACE TABLE delta.`$FILES/loose` (n INT);
CREATE OR REPLACE TABLE delta.`$FILES/loose` (m STRING);
SHOW CREATE TABLE delta.`$FILES/loose`;
--> createtab_stmt
--> "CREATE TABLE delta.`$FILES/loose` (
-->   m STRING)
--> USING delta"
CREATE TABLE bad (a INT) LOCATION '$FILES/bad' WITH (CREDENTIAL (AWS_SECRET_KEY = 'hunter2'));
--> invalid at 1:65: a statement cannot hold secrets or keys: name a storage credential, as WITH (CREDENTIAL name)
-- depots.csv --
id;town
1;Linz
2;Ulm
-- events/a.json --
{"kind": "scan", "n": 2}
