-- What a query can read, and what it needs for that.
CREATE USER analyst;
GRANT USE CATALOG, USE SCHEMA ON CATALOG main TO analyst;
CREATE STORAGE CREDENTIAL store $CREDENTIAL;
CREATE EXTERNAL LOCATION files URL '$FILES' WITH (STORAGE CREDENTIAL store);
CREATE TABLE trips (id int, fare int) TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true');
INSERT INTO trips VALUES (1, 10), (2, 20);
--> num_affected_rows,num_inserted_rows
--> 2,2
UPDATE trips SET fare = 25 WHERE id = 2;
--> num_affected_rows
--> 1
CREATE TABLE locked (id int);
CREATE TABLE delta.`$FILES/stops` AS SELECT 1 AS id, 'quay' AS stop;
GRANT SELECT ON TABLE trips TO analyst;

SELECT main.default.trips.id, default.trips.fare, trips.fare AS again FROM trips ORDER BY 1;
--> id,fare,again
--> 1,10,10
--> 2,25,25
SELECT count(*) FROM trips;
--> count(1)
--> 2
SELECT * FROM trips WHERE id > 5;
--> id,fare
SELECT id, old.fare AS was, new.fare FROM trips VERSION AS OF 1 old JOIN trips new USING (id) ORDER BY id;
--> id,was,fare
--> 1,10,10
--> 2,20,25
SELECT count(*) FROM trips@v0;
--> count(1)
--> 0
SELECT * FROM trips VERSION AS OF 9;
--> error at 1:15: delta: read main.default.trips: version 9 does not exist: the table has versions 0 to 2
SELECT * FROM trips VERSION AS OF 'one';
--> invalid at 1:15: "one" is not a version: versions are whole numbers from 0
SELECT * FROM trips TIMESTAMP AS OF '2001-01-01';
--> error at 1:15: delta: read main.default.trips: 2001-01-01T00:00:00Z is before the earliest version that is left, 0, of <now>
SELECT id, fare, _change_type, _commit_version FROM table_changes('trips', 2) ORDER BY fare;
--> id,fare,_change_type,_commit_version
--> 2,20,update_preimage,2
--> 2,25,update_postimage,2
SELECT count(*) FROM table_changes('main.default.trips', 0, 1) WHERE _change_type = 'insert';
--> count(1)
--> 2
SELECT count(*) FROM table_changes('trips', '2001-01-01');
--> count(1)
--> 4
SELECT count(*) FROM table_changes('trips', '2001-01-01', '2002-01-01');
--> invalid at 1:22: the table has no commit as early as the end of the changes
SELECT * FROM table_changes('trips; DROP TABLE trips', 0);
--> invalid at 1:15: "trips; DROP TABLE trips" is not the name of a table
SELECT stop, fare FROM delta.`$FILES/stops` JOIN trips USING (id);
--> stop,fare
--> quay,10
SELECT * FROM csv.`$FILES/in/a.csv`;
--> _c0,_c1
--> 7,harbour
SELECT zone + 1 AS next FROM json.`$FILES/in/b.json`;
--> next
--> 4
SELECT table_name FROM information_schema.tables WHERE table_schema = 'default' ORDER BY 1;
--> table_name
--> locked
--> trips
DESCRIBE QUERY SELECT id, fare / 2 AS half FROM trips;
--> col_name,data_type,comment
--> id,int,
--> half,double,

-- Views of those, and of any type.
CREATE VIEW stops AS SELECT * FROM delta.`$FILES/stops`;
CREATE VIEW known AS SELECT table_name FROM information_schema.tables WHERE table_schema = 'default';
CREATE VIEW odd AS SELECT NULL AS nothing, named_struct('a b', array(1.5), 'm', map('k', NULL)) AS `x.y`, 1 + 1;
GRANT SELECT ON VIEW stops TO analyst;
GRANT SELECT ON VIEW known TO analyst;
SELECT * FROM odd;
--> nothing,x.y,(1 + 1)
--> ,"{""a b"":[1.5],""m"":{""k"":null}}",2
--@ as analyst
SELECT * FROM stops;
--> id,stop
--> 1,quay
SELECT * FROM known ORDER BY 1;
--> table_name
--> known
--> stops
--> trips
--@ as admin

-- A name is never a path, nor several names.
SELECT * FROM `main.default.trips`;
--> invalid at 1:15: "main.default.trips" cannot be part of a name: it is empty, or has a dot or a slash
SELECT * FROM `$FILES/stops`;
--> invalid at 1:15: "$FILES/stops" cannot be part of a name: it is empty, or has a dot or a slash
SELECT * FROM a.b.c.d;
--> invalid at 1:15: the name a.b.c.d has too many parts: the most is 3
SELECT * FROM missing;
--> not found at 1:15: catalog: table main.default.missing does not exist

-- Every table that is named is authorized, scanned or not.
--@ as analyst
SELECT * FROM locked WHERE false;
--> denied at 1:15: catalog: permission denied: "analyst" lacks SELECT on table main.default.locked, or that does not exist
SELECT * FROM locked LIMIT 0;
--> denied at 1:15: catalog: permission denied: "analyst" lacks SELECT on table main.default.locked, or that does not exist
WITH unused AS (SELECT * FROM locked) SELECT 1;
--> denied at 1:31: catalog: permission denied: "analyst" lacks SELECT on table main.default.locked, or that does not exist
SELECT id FROM trips WHERE true OR EXISTS (SELECT 1 FROM locked);
--> denied at 1:58: catalog: permission denied: "analyst" lacks SELECT on table main.default.locked, or that does not exist
SELECT if(false, (SELECT max(id) FROM locked), 0);
--> denied at 1:39: catalog: permission denied: "analyst" lacks SELECT on table main.default.locked, or that does not exist
SELECT id FROM (SELECT id, (SELECT max(id) FROM locked) AS dropped FROM trips);
--> denied at 1:49: catalog: permission denied: "analyst" lacks SELECT on table main.default.locked, or that does not exist
DESCRIBE QUERY SELECT * FROM locked;
--> denied at 1:30: catalog: permission denied: "analyst" lacks SELECT on table main.default.locked, or that does not exist
SELECT * FROM table_changes('locked', 0);
--> denied at 1:15: catalog: permission denied: "analyst" lacks SELECT on table main.default.locked, or that does not exist
SELECT * FROM delta.`$FILES/stops` WHERE false;
--> denied at 1:15: catalog: permission denied to "analyst": it lacks READ FILES on an external location that covers $FILES/stops
SELECT * FROM csv.`$FILES/in/a.csv` LIMIT 0;
--> denied at 1:15: catalog: permission denied to "analyst": it lacks READ FILES on an external location that covers $FILES/in/a.csv
SELECT * FROM read_csv('$FILES/in/a.csv');
--> invalid at 1:15: there is no table function `read_csv`
-- in/a.csv --
7,harbour
-- in/b.json --
{"zone": 3}
