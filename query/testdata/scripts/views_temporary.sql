-- Temporary views belong to one connection, and have no rights of their own.
CREATE USER analyst;
GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG main TO analyst;
CREATE TABLE readings (probe string, level int);
INSERT INTO readings VALUES ('a', 1), ('a', 5), ('b', 9);
--> num_affected_rows,num_inserted_rows
--> 3,3
CREATE SCHEMA other;

--@ as analyst
CREATE TEMP VIEW Peaks (`the probe`, peak) AS SELECT probe, max(level) FROM readings GROUP BY probe -- a comment
;
CREATE TEMPORARY VIEW high AS SELECT * FROM peaks WHERE peak > 2;
USE other;
SELECT peaks.* FROM PEAKS WHERE `the probe` = 'a' LIMIT 1;
--> the probe,peak
--> a,5
SELECT count(*) FROM high a, high b;
--> count(1)
--> 4

-- A later temporary view does not capture a name; a replaced one is followed.
CREATE TEMPORARY VIEW readings AS SELECT 'z' AS probe, 0 AS level;
SELECT * FROM high ORDER BY peak;
--> the probe,peak
--> a,5
--> b,9
CREATE OR REPLACE TEMPORARY VIEW peaks AS SELECT 3 AS peak, 'new' AS extra, 'c' AS `the probe`;
SELECT * FROM high;
--> the probe,peak
--> c,3
CREATE OR REPLACE TEMPORARY VIEW peaks AS SELECT * FROM high;
--> invalid at 1:34: view peaks would read itself
CREATE TEMPORARY VIEW peaks AS SELECT 1;
--> exists at 1:23: temporary view peaks already exists
CREATE TEMPORARY VIEW other.peaks AS SELECT 1;
--> invalid at 1:23: a temporary view is in no schema, so its name has one part
SELECT * FROM peaks VERSION AS OF 1;
--> unsupported at 1:15: peaks is not a Delta table, so it has no versions
ALTER VIEW peaks RENAME TO summits;
SELECT * FROM high;
--> not found at 1:15: in temporary view high: temporary view peaks does not exist
SELECT peak FROM summits;
--> peak
--> 3
DROP VIEW summits;
SELECT * FROM summits;
--> not found at 1:15: catalog: table main.other.summits does not exist

-- Its errors are the reader's own, so they are shown.
CREATE TEMPORARY VIEW numbers AS SELECT CAST(probe AS int) AS n FROM default.readings WHERE level = 9;
SELECT * FROM numbers;
--> error at 1:1: in temporary view numbers: cannot cast "b" to int

--@ as admin
SELECT * FROM numbers;
--> not found at 1:15: catalog: table main.default.numbers does not exist
CREATE TEMPORARY VIEW mine AS SELECT 1 AS one;
CREATE VIEW lasting AS SELECT * FROM mine;
--> invalid at 1:38: a stored view cannot read a temporary view
REVOKE SELECT ON CATALOG main FROM analyst;
--@ as analyst
SELECT * FROM numbers;
--> denied at 1:15: in temporary view numbers: catalog: permission denied: "analyst" lacks SELECT on table main.default.readings, or that does not exist
