CREATE TABLE books (id INT, title STRING, shelf STRING, loans BIGINT);
CREATE TABLE loans (book INT, days INT);
INSERT INTO loans VALUES (1, 3), (1, 30), (2, 5), (NULL, 1);
--> num_affected_rows,num_inserted_rows
--> 4,4
INSERT INTO books SELECT id, concat('t', id), CASE WHEN id < 3 THEN 'a' END, NULL FROM range(1, 6);
--> num_affected_rows,num_inserted_rows
--> 5,5
INSERT INTO books BY NAME SELECT 'twin' AS TITLE, 5 AS id;
--> num_affected_rows,num_inserted_rows
--> 1,1
INSERT INTO books (id, title) WITH last AS (SELECT max(id) AS id FROM books) SELECT id + 1, 6.50 FROM last;
--> num_affected_rows,num_inserted_rows
--> 1,1
INSERT INTO books (id, loans) VALUES (NULL, (SELECT count(*) FROM loans));
--> num_affected_rows,num_inserted_rows
--> 1,1
INSERT INTO books (id) SELECT title FROM books;
--> error at 1:24: cannot cast "t1" to int
INSERT INTO books (id) SELECT id * 1000000000L FROM books WHERE id = 3;
--> error at 1:24: cannot cast "3000000000" to int: out of range
INSERT INTO books BY NAME SELECT 1 AS isbn;
--> invalid at 1:27: main.default.books has no column isbn; it has id, title, shelf, loans
INSERT INTO books SELECT 1;
--> invalid at 1:19: the number of values in a row is 1, but that of the columns is 4: id, title, shelf, loans
INSERT INTO books (id) VALUES (count(*));
--> invalid at 1:32: column id: count is not about one row, so here it belongs in a subquery

-- Subqueries, correlated or not, with SQL's rules for NULL.
UPDATE books b SET loans = (SELECT count(*) FROM loans l WHERE l.book = b.id), title = upper(title) WHERE shelf = 'a';
--> num_affected_rows
--> 2
UPDATE books SET shelf = 'long' WHERE EXISTS (SELECT 1 FROM loans WHERE book = books.id AND days > 10 * loans);
--> num_affected_rows
--> 1
DELETE FROM books WHERE id NOT IN (SELECT book FROM loans);
--> num_affected_rows
--> 0
UPDATE books SET shelf = 'new' WHERE id IS NULL OR id = (SELECT max(id) FROM books);
--> num_affected_rows
--> 2
SELECT * FROM books ORDER BY id, title;
--> id,title,shelf,loans
--> ,,new,4
--> 1,T1,long,2
--> 2,T2,a,1
--> 3,t3,,
--> 4,t4,,
--> 5,t5,,
--> 5,twin,,
--> 6,6.50,new,
DELETE FROM books WHERE id NOT IN (SELECT book FROM loans WHERE book IS NOT NULL) AND shelf IS NULL;
--> num_affected_rows
--> 4
DELETE FROM books WHERE NOT EXISTS (SELECT * FROM loans);
--> num_affected_rows
--> 0
UPDATE books SET loans = (SELECT sum(days) FROM loans);
--> num_affected_rows
--> 4
UPDATE books SET loans = (SELECT days FROM loans);
--> error at 1:1: a subquery that is used as a value gives more than one row
DELETE FROM books WHERE id IN (SELECT isbn FROM loans);
--> invalid at 1:39: there is no column `isbn`; the columns are `book`, `days`
DELETE FROM books WHERE rand() < (SELECT 0.5);
--> unsupported at 1:25: rand differs from row to row by chance, so UPDATE and DELETE cannot use it
UPDATE books SET title = nothing(title);
--> invalid at 1:26: unknown function nothing; did you mean string?
SELECT * FROM books ORDER BY id;
--> id,title,shelf,loans
--> ,,new,39
--> 1,T1,long,39
--> 2,T2,a,39
--> 6,6.50,new,39

-- Any relation is a source of MERGE.
CREATE VIEW busy AS SELECT book AS id, sum(days) AS loans FROM loans GROUP BY book;
MERGE INTO books USING busy ON books.id = busy.id WHEN MATCHED THEN UPDATE SET loans = busy.loans;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 2,2,0,0
CREATE TEMPORARY VIEW gifts AS SELECT 7 AS id;
MERGE INTO books USING gifts ON books.id = gifts.id WHEN NOT MATCHED THEN INSERT (id) VALUES (gifts.id);
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 1,0,0,1
MERGE INTO books b USING (VALUES (7, 'gift')) AS v(n, t) ON b.id = n WHEN MATCHED THEN UPDATE SET title = t;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 1,1,0,0
MERGE INTO books USING (SELECT min(id) AS first FROM books) ON id = first WHEN MATCHED THEN UPDATE SET shelf = 'first';
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 1,1,0,0
INSERT OVERWRITE books SELECT * FROM books WHERE id IS NOT NULL;
--> num_affected_rows,num_inserted_rows
--> 4,4
SELECT * FROM books ORDER BY id;
--> id,title,shelf,loans
--> 1,T1,first,33
--> 2,T2,a,5
--> 6,6.50,new,39
--> 7,gift,,
INSERT INTO gifts VALUES (1);
--> invalid at 1:13: gifts is a temporary view, not a table

-- BY NAME reaches into structs; without it, fields go by position, unless their names say otherwise.
CREATE TABLE spots (at STRUCT<x: INT, y: INT>);
INSERT INTO spots BY NAME SELECT named_struct('y', 1, 'x', 2) AS at;
--> num_affected_rows,num_inserted_rows
--> 1,1
INSERT INTO spots SELECT named_struct('y', 1, 'x', 2);
--> invalid at 1:19: struct<y:int,x:int> has its fields in another order than struct<x:int,y:int>; insert BY NAME, or CAST it to go by position
INSERT INTO spots VALUES (named_struct('y', 1, 'x', 2)), (NULL);
--> invalid at 1:27: column at: struct<y:int,x:int> has its fields in another order than struct<x:int,y:int>; insert BY NAME, or CAST it to go by position
INSERT INTO spots SELECT struct(3 AS a, 4 AS b);
--> num_affected_rows,num_inserted_rows
--> 1,1
INSERT INTO spots SELECT CAST(named_struct('y', 5, 'x', 6) AS STRUCT<x: INT, y: INT>);
--> num_affected_rows,num_inserted_rows
--> 1,1
SELECT at.x, at.y FROM spots ORDER BY 1;
--> x,y
--> 2,1
--> 3,4
--> 5,6

-- A struct may have any name.
CREATE TABLE odd (id INT, target STRUCT<id: INT>, _0 INT);
INSERT INTO odd VALUES (1, struct(10), 0), (2, struct(20), 0);
--> num_affected_rows,num_inserted_rows
--> 2,2
UPDATE odd SET _0 = target.id WHERE id IN (SELECT book FROM loans WHERE days = 5);
--> num_affected_rows
--> 1

-- WITH may come first.
WITH n (id) AS (VALUES (3), (4)), m AS (SELECT id + 1 AS id FROM n) INSERT INTO odd (id) SELECT * FROM m;
--> num_affected_rows,num_inserted_rows
--> 2,2
WITH loans AS (SELECT 4 AS id, 44 AS _0) MERGE INTO odd USING loans ON odd.id = loans.id WHEN MATCHED THEN UPDATE SET _0 = loans._0;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 1,1,0,0
WITH gone AS (SELECT 1 AS id) DELETE FROM odd WHERE id IN (SELECT id FROM gone);
--> num_affected_rows
--> 1
WITH odd AS (SELECT 5 AS id) UPDATE odd SET _0 = (SELECT 0);
--> invalid at 1:37: WITH defines odd, and only a table can be changed
WITH update AS (SELECT id, _0 FROM odd) SELECT * FROM update ORDER BY id;
--> id,_0
--> 2,20
--> 4,44
--> 5,
