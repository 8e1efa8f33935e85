CREATE TABLE people (id INT, email STRING, city STRING) PARTITIONED BY (city) TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true');
INSERT INTO people VALUES (1, 'ann@a', 'oslo'), (2, 'bob@b', 'oslo'), (3, 'cy@c', 'rome'), (4, 'di@d', 'rome'), (5, 'ed@e', 'rome');
--> num_affected_rows,num_inserted_rows
--> 5,5
CREATE VIEW contacts AS SELECT email FROM people;
CREATE TABLE mailing AS SELECT * FROM contacts;
CREATE TABLE requests AS SELECT * FROM VALUES (3, 'cy@c'), (4, NULL) AS r(id, email);

-- Nothing matches, so the history stays.
--@ hide erasure_id num_deleted_bytes
ERASE FROM people WHERE email = 'nobody';
--> num_erased_rows,num_deleted_files,num_erased_versions,earliest_version,num_files_left,num_files_outside,num_files_loaded,upstream,downstream,num_hidden,resumed
--> 0,0,0,0,0,0,0,[],"[""main.default.mailing""]",0,false
SELECT count(*) FROM people VERSION AS OF 1;
--> count(1)
--> 5
--@ hide erasure_id num_deleted_bytes
ERASE FROM people AS p WHERE p.email = 'ann@a';
--> num_erased_rows,num_deleted_files,num_erased_versions,earliest_version,num_files_left,num_files_outside,num_files_loaded,upstream,downstream,num_hidden,resumed
--> 1,1,3,3,0,0,0,[],"[""main.default.mailing""]",0,false
SELECT count(*) FROM people VERSION AS OF 1;
--> error at 1:22: delta: read main.default.people: version 1 was given up by an erasure: the table has versions 3 to 4
RESTORE people TO VERSION AS OF 1;
--> error at 1:1: delta: restore main.default.people: version 1 was given up by an erasure: the table has versions 3 to 4

--@ hide erasure_id num_deleted_bytes
ERASE FROM people WHERE email IN (SELECT email FROM requests) OR id IN (SELECT id FROM requests WHERE id > 3) OR id IN (SELECT id FROM requests WHERE false);
--> num_erased_rows,num_deleted_files,num_erased_versions,earliest_version,num_files_left,num_files_outside,num_files_loaded,upstream,downstream,num_hidden,resumed
--> 2,1,3,6,0,0,0,[],"[""main.default.mailing""]",0,false
SELECT * FROM people ORDER BY id;
--> id,email,city
--> 2,bob@b,oslo
--> 5,ed@e,rome

ERASE FROM people;
--> invalid at 1:18: expected WHERE, but the text ends
ERASE FROM people VERSION AS OF 3 WHERE true;
--> invalid at 1:12: this statement works on a table's latest version, and takes no other
ERASE FROM contacts WHERE true;
--> invalid at 1:12: main.default.contacts is a view, and this statement needs a table
ERASE FROM people WHERE colour = 1;
--> error at 1:25: delta: erase from main.default.people: predicate: unknown column colour; the columns are id, email, city
ERASE FROM people WHERE CAST(email AS INT) = 1;
--> error at 1:1: delta: erase from main.default.people: the predicate fails on a row, which is not quoted; guard it with try_cast or the like
ERASE FROM people WHERE id IN (SELECT email FROM requests);
--> error at 1:1: delta: erase from main.default.people: predicate: it does not fit the table's columns or the subquery's type; try it in a SELECT, whose error may quote a value
ERASE FROM people WHERE id IN (SELECT * FROM requests);
--> invalid at 1:28: the subquery has 2 columns, and IN needs one
ERASE FROM people WHERE id IN (SELECT 1.5);
--> unsupported at 1:28: the subquery of an ERASE must give strings or integers; cast both sides to STRING
ERASE FROM people WHERE EXISTS (SELECT 1 FROM requests r WHERE r.id = people.id);
--> unsupported at 1:25: a subquery is not supported here; ERASE tests earlier files too, so it takes an expression over one row, and IN (SELECT …) of other tables
ALTER TABLE people SET TBLPROPERTIES ('delta.appendOnly' = 'true');
ERASE FROM people WHERE id = 2;
--> error at 1:1: delta: erase from main.default.people: the table is append-only (delta.appendOnly is true); set that property to false for the erasure

CREATE USER ann;
GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY ON CATALOG main TO ann;
--@ as ann
ERASE FROM mailing WHERE true;
--> denied at 1:1: delta: erase from main.default.mailing: catalog: permission denied: "ann" lacks MANAGE on table main.default.mailing
