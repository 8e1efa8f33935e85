CREATE TABLE rides (id INT NOT NULL, line STRING, fare DECIMAL(5,2));
INSERT INTO rides VALUES (1, 'red', 2.5), (2, 'red', 3), (3, 'blue', 1.25);
--> num_affected_rows,num_inserted_rows
--> 3,3

-- The rows are in version 0.
CREATE TABLE takings PARTITIONED BY (line) COMMENT 'By line' AS SELECT line, sum(fare) AS total FROM rides GROUP BY line;
SELECT * FROM takings VERSION AS OF 0 ORDER BY line;
--> line,total
--> blue,1.25
--> red,5.50
--@ hide timestamp operationMetrics
DESCRIBE HISTORY takings;
--> version,userId,userName,operation,operationParameters,job,notebook,clusterId,readVersion,isolationLevel,isBlindAppend,userMetadata,engineInfo
--> 0,,admin,CREATE TABLE AS SELECT,"{""description"":""By line"",""partitionBy"":""[\""line\""]"",""properties"":""{}""}",,,,0,Serializable,true,,Levee
CREATE TABLE IF NOT EXISTS takings AS SELECT 1 / 0 AS never;

-- A table may be replaced from itself.
CREATE OR REPLACE TABLE takings AS SELECT upper(line) AS line, total * 2 AS doubled FROM takings;
SELECT * FROM takings ORDER BY line;
--> line,doubled
--> BLUE,2.50
--> RED,11.00
CREATE OR REPLACE TABLE takings AS SELECT CAST(line AS INT) AS n FROM rides WHERE id = 1;
--> error at 1:43: cannot cast "red" to int
SELECT count(*) FROM takings;
--> count(1)
--> 2

-- A query that fails leaves no table.
CREATE TABLE bad AS SELECT id / (id - 3) AS ratio FROM rides;
--> error at 1:31: division by zero
CREATE TABLE bad AS SELECT id, line AS ID FROM rides;
--> invalid at 1:21: a table cannot hold the query's result: columns "id" and "ID" have the same name, ignoring case
CREATE TABLE bad PARTITIONED BY (day) AS SELECT * FROM rides;
--> invalid at 1:34: there is no column day
CREATE STORAGE CREDENTIAL files $CREDENTIAL;
CREATE EXTERNAL LOCATION files URL '$FILES' WITH (STORAGE CREDENTIAL files);
CREATE TABLE bad USING CSV LOCATION '$FILES/bad' AS SELECT id / (id - 3) AS ratio FROM rides;
--> error at 1:63: division by zero
CREATE TABLE bad LOCATION '$FILES/bad' AS SELECT id / (id - 3) AS ratio FROM rides;
--> error at 1:53: division by zero
CREATE TABLE bad LOCATION '$FILES/bad' WITH ROW FILTER missing ON (id) AS SELECT * FROM rides;
--> not found at 1:1: catalog: function main.default.missing does not exist
SELECT * FROM delta.`$FILES/bad`;
--> error at 1:15: delta: open $FILES/bad: $FILES/bad: not a Delta table
SHOW TABLES;
--> database,tableName,isTemporary
--> default,rides,false
--> default,takings,false

CREATE TABLE empty AS SELECT * FROM rides WHERE false;
SHOW CREATE TABLE empty;
--> createtab_stmt
--> "CREATE TABLE main.default.empty (
-->   id INT,
-->   line STRING,
-->   fare DECIMAL(5,2))
--> USING delta"
CREATE TABLE export USING CSV OPTIONS (header true) LOCATION '$FILES/export' AS SELECT id, line FROM rides;
SELECT * FROM export ORDER BY id;
--> id,line
--> 1,red
--> 2,red
--> 3,blue
CREATE TABLE delta.`$FILES/copy` (SELECT id FROM rides);
CREATE TABLE again LOCATION '$FILES/copy' AS SELECT 1 AS id;
--> error at 1:1: catalog: delta: create main.default.again: a Delta table exists there already
SELECT sum(id) FROM delta.`$FILES/copy`;
--> sum(id)
--> 6

-- Lineage has the columns in each expression, and not those that only filter or join.
CREATE TABLE lines (name STRING, surcharge DECIMAL(5,2));
INSERT INTO lines (surcharge, name) SELECT DISTINCT 0.5, line FROM rides WHERE id > 0;
--> num_affected_rows,num_inserted_rows
--> 2,2
CREATE TABLE bills (ride INT, due DECIMAL(6,2), note STRING);
MERGE INTO bills b USING (SELECT id, fare + surcharge AS due FROM rides JOIN lines ON line = name) s ON b.ride = s.id
WHEN NOT MATCHED THEN INSERT (ride, due) VALUES (s.id, s.due);
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 3,0,0,3
UPDATE bills SET note = concat(ride, (SELECT max(name) FROM lines)) WHERE due > 3;
--> num_affected_rows
--> 1
MERGE INTO empty USING rides ON empty.id = rides.id WHEN NOT MATCHED THEN INSERT *;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 3,0,0,3
SELECT DISTINCT target_table_name, target_column_name, source_table_name, source_column_name FROM system.access.column_lineage
WHERE target_table_name IN ('lines', 'bills', 'empty', 'export') ORDER BY ALL;
--> target_table_name,target_column_name,source_table_name,source_column_name
--> bills,due,lines,surcharge
--> bills,due,rides,fare
--> bills,note,bills,ride
--> bills,note,lines,name
--> bills,ride,rides,id
--> empty,fare,rides,fare
--> empty,id,rides,id
--> empty,line,rides,line
--> export,id,rides,id
--> export,line,rides,line
--> lines,name,rides,line

-- A field's NOT NULL does not pass into a table that is made from a query.
CREATE TABLE strict_fields (id INT, s STRUCT<a: INT NOT NULL>);
CREATE TABLE joined_fields AS SELECT s FROM range(1) r LEFT JOIN strict_fields f ON r.id = f.id;
SELECT s IS NULL AS absent FROM joined_fields;
--> absent
--> true

CREATE TABLE tuned (id INT) TBLPROPERTIES ('delta.autoOptimize.optimizeWrite' = 'True');
CREATE TABLE tuned_alike LIKE tuned;
SHOW TBLPROPERTIES tuned_alike ('delta.autoOptimize.optimizeWrite');
--> key,value
--> delta.autoOptimize.optimizeWrite,true
