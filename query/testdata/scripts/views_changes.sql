-- Views over tables that change.
CREATE USER analyst;
GRANT USE CATALOG, USE SCHEMA ON CATALOG main TO analyst;
CREATE TABLE parts (id int, name string, cost int) TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
CREATE TABLE bins (part int, bin string);
INSERT INTO parts VALUES (1, 'bolt', 5), (2, 'nut', 3);
--> num_affected_rows,num_inserted_rows
--> 2,2
INSERT INTO bins VALUES (1, 'a'), (1, 'a');
--> num_affected_rows,num_inserted_rows
--> 2,2
CREATE VIEW everything AS SELECT * FROM parts;
CREATE VIEW names AS SELECT name FROM (SELECT * FROM parts);
CREATE VIEW stocked AS SELECT name, bin FROM parts JOIN (SELECT DISTINCT * FROM bins) ON id = part;
CREATE VIEW cheap AS SELECT name FROM parts WHERE cost IS NULL OR cost < 4;
CREATE VIEW original AS SELECT * FROM parts VERSION AS OF 1;
GRANT SELECT ON VIEW cheap TO analyst;

-- A new column joins no star, and makes no name ambiguous.
ALTER TABLE parts ADD COLUMN supplier string FIRST;
ALTER TABLE bins ADD COLUMN name string;
INSERT INTO bins VALUES (1, 'a', 'top');
--> num_affected_rows,num_inserted_rows
--> 1,1
SELECT * FROM everything ORDER BY id;
--> id,name,cost
--> 1,bolt,5
--> 2,nut,3
SELECT * FROM stocked;
--> name,bin
--> bolt,a

-- A column that has gone breaks the views that read it, and no others.
ALTER TABLE parts DROP COLUMN cost;
SELECT id FROM everything;
--> invalid at 1:16: in view main.default.everything: main.default.parts no longer has the column cost
SELECT * FROM names ORDER BY name;
--> name
--> bolt
--> nut
SELECT * FROM original ORDER BY id;
--> id,name,cost
--> 1,bolt,5
--> 2,nut,3
--@ as analyst
SELECT * FROM cheap;
--> invalid at 1:15: in view main.default.cheap: its query no longer fits what it reads; its owner must replace it

-- A view keeps its types.
--@ as admin
CREATE OR REPLACE TABLE parts AS SELECT 7L AS id, 'washer' AS name, 2.0 AS cost;
SELECT *, typeof(id) AS type FROM everything;
--> id,name,cost,type
--> 7,washer,2,int
CREATE OR REPLACE TABLE parts AS SELECT array(7) AS id, 'washer' AS name, 2 AS cost;
SELECT * FROM everything;
--> error at 1:15: in view main.default.everything: column `id`: array<int> cannot be stored as int without a CAST

-- It finds its tables by name.
DROP TABLE parts;
SELECT * FROM cheap;
--> not found at 1:15: catalog: view main.default.cheap reads with the rights of its owner: table main.default.parts does not exist
--@ as analyst
SELECT * FROM cheap;
--> denied at 1:15: catalog: permission denied to "analyst": view main.default.cheap reads with the rights of its owner, and something that it needs is missing or out of their reach; ask "admin"
--@ as admin
UNDROP TABLE parts;
--@ as analyst
SELECT * FROM cheap;
--> name
--> washer

-- Renames can close a cycle.
--@ as admin
CREATE VIEW a AS SELECT 1 AS x;
CREATE VIEW b AS SELECT x FROM a;
DROP VIEW a;
ALTER VIEW b RENAME TO a;
SELECT * FROM a;
--> invalid at 1:15: catalog: view main.default.a reads with the rights of its owner: view main.default.a reads itself
