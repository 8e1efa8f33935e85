-- Functions that read mapping tables, and that call functions.
--@ nocgo
CREATE USER ann;
CREATE USER bob;
CREATE GROUP europe;
ALTER GROUP europe ADD USER ann;
CREATE SCHEMA acl;
GRANT USE CATALOG ON CATALOG main TO `account users`;
GRANT USE SCHEMA, SELECT, MODIFY, CREATE TABLE ON SCHEMA default TO `account users`;
CREATE TABLE sales (id int, region string, ssn string);
INSERT INTO sales VALUES (1, 'EU', '111'), (2, 'US', '222'), (3, NULL, '333');
--> num_affected_rows,num_inserted_rows
--> 3,3

-- Names are completed as they were where the function was made.
USE SCHEMA acl;
CREATE TABLE valid_users (username string);
INSERT INTO valid_users VALUES ('ann');
--> num_affected_rows,num_inserted_rows
--> 1,1
CREATE TABLE map (user string, grp string, region string);
INSERT INTO map VALUES ('ann', 'europe', 'EU'), ('bob', 'SECRET', 'US');
--> num_affected_rows,num_inserted_rows
--> 2,2
CREATE FUNCTION default.listed() RETURN EXISTS (SELECT 1 FROM valid_users v WHERE v.username = current_user());
CREATE FUNCTION default.f(region string)
  RETURN is_account_group_member('admins') OR EXISTS (SELECT 1 FROM map m WHERE m.region = f.region AND is_account_group_member(m.grp));
CREATE FUNCTION default.mine(region string) RETURN region IN (SELECT region FROM map WHERE user = session_user());
CREATE FUNCTION default.shown(ssn string) RETURN SELECT IF(default.listed(), ssn, '***');
CREATE FUNCTION default.home(who string) RETURN SELECT region FROM map WHERE user = who;
CREATE FUNCTION default.broken(n int) RETURN n < (SELECT int(max(grp)) FROM map);
USE SCHEMA default;

ALTER TABLE sales SET ROW FILTER listed ON ();
--@ as ann
SELECT * FROM sales;
--> id,region,ssn
--> 1,EU,111
--> 2,US,222
--> 3,,333
--@ as bob
SELECT * FROM sales;
--> id,region,ssn
--@ as admin
ALTER TABLE sales SET ROW FILTER f ON (region);
SELECT id FROM sales;
--> id
--> 1
--> 2
--> 3
--@ as ann
SELECT * FROM sales;
--> id,region,ssn
--> 1,EU,111
SELECT * FROM acl.map;
--> denied at 1:15: catalog: permission denied: "ann" lacks USE SCHEMA on schema main.acl, or that does not exist
--@ as admin
ALTER TABLE sales SET ROW FILTER mine ON (region);
ALTER TABLE sales ALTER COLUMN ssn SET MASK shown;
--@ as bob
SELECT * FROM sales;
--> id,region,ssn
--> 2,US,***
--@ as admin
INSERT INTO acl.map VALUES ('bob', 'none', 'EU');
--> num_affected_rows,num_inserted_rows
--> 1,1
--@ as bob
SELECT * FROM sales;
--> id,region,ssn
--> 1,EU,***
--> 2,US,***
SELECT count(*) AS n FROM system.access.audit WHERE object_name LIKE '%acl%' OR through_function IS NOT NULL;
--> n
--> 0

-- A query or a change may call one, with EXECUTE alone.
--@ as admin
GRANT EXECUTE ON SCHEMA default TO `account users`;
--@ as ann
CREATE TABLE notes (region string, text string);
INSERT INTO notes VALUES ('EU', 'a'), ('EU', 'b'), ('US', 'c'), (NULL, 'd');
--> num_affected_rows,num_inserted_rows
--> 4,4
SELECT mine(region) AS mine, count(*) AS n FROM notes GROUP BY mine(region) ORDER BY 1;
--> mine,n
--> ,1
--> false,1
--> true,2
UPDATE notes SET text = home('ann') WHERE NOT mine(region);
--> num_affected_rows
--> 1
DELETE FROM notes WHERE f(region);
--> num_affected_rows
--> 2
--@ sort
SELECT * FROM notes;
--> region,text
--> ,d
--> US,EU
CREATE VIEW seen AS SELECT text FROM notes WHERE NOT mine(region);
SELECT * FROM seen;
--> text
--> EU
INSERT INTO notes SELECT text, text FROM seen;
--> denied at 1:1: delta: append to main.default.notes: permission denied to "ann": the rows come from main.default.notes itself, through a row filter, a mask or a view that depends on its reader, so storing them there would lose or falsify what is hidden; leave out the masked columns and update the others, write the rows to another table, or read this one directly as a principal from whom nothing is hidden

-- Only those who may read the mapping are told why a call fails.
SELECT broken(length(text)) FROM notes;
--> invalid at 1:8: the function failed (it runs with the rights of its owner, so the details are withheld)
SELECT home('bob');
--> invalid at 1:8: the function failed (it runs with the rights of its owner, so the details are withheld)
--@ as admin
SELECT broken(1);
--> invalid at 1:8: cannot cast "none" to int
SELECT home('bob');
--> invalid at 1:8: a subquery for one value has several rows; pick one with min or max
DROP TABLE acl.map;
SELECT mine('EU');
--> denied at 1:8: catalog: permission denied to "admin": function main.default.mine reads with the rights of its owner: table main.acl.map does not exist
SELECT * FROM sales;
--> denied at 1:1: levee: scan main.default.sales: the row filter: permission denied to "admin": function main.default.mine reads with the rights of its owner: table main.acl.map does not exist
--@ as ann
SELECT mine('EU');
--> denied at 1:8: catalog: permission denied to "ann": function main.default.mine reads with the rights of its owner, and something that it needs is missing or out of their reach; ask "admin"
SELECT * FROM sales;
--> denied at 1:1: levee: scan main.default.sales: the row filter: permission denied to "ann": its function needs something that is missing or out of its owner's reach, so the table is closed; ask whoever manages the table
--@ as admin
UNDROP TABLE acl.map;
--@ as ann
SELECT * FROM sales;
--> id,region,ssn
--> 1,EU,111

-- What a subquery in a function cannot be.
--@ as admin
CREATE FUNCTION g(region string) RETURN EXISTS (SELECT 1 FROM acl.map m WHERE m.region = region);
--> invalid at 1:90: in the body: region means the table's column here, and not the parameter; put the function's name or the table's before it
CREATE FUNCTION g(x string) RETURN EXISTS (SELECT 1 FROM acl.map WHERE regoin = x);
--> invalid at 1:72: in the body: regoin is neither a column of the subquery's table nor a parameter
CREATE FUNCTION g(x string) RETURN x IN (SELECT region FROM nowhere);
--> not found at 1:17: catalog: table main.default.nowhere does not exist
CREATE FUNCTION g(x string) RETURN x IN (SELECT text FROM seen);
--> invalid at 1:17: catalog: a function reads only tables, and not view main.default.seen; name the table behind it
CREATE FUNCTION g(x string) RETURN x IN (SELECT * FROM acl.map);
--> invalid at 1:42: in the body: a subquery in a function must name its columns, unless it follows EXISTS
CREATE FUNCTION g(x string) RETURN x IN (SELECT user, grp FROM acl.map);
--> invalid at 1:42: in the body: a subquery in a function must give as many columns as there are values to compare or return, which is 1
CREATE FUNCTION g(x string) RETURN x IN (SELECT region FROM acl.map JOIN acl.valid_users ON user = username);
--> invalid at 1:42: in the body: a subquery in a function reads one table; in place of a join, put a second subquery in its WHERE
CREATE FUNCTION g(x string) RETURN x IN (SELECT region FROM acl.map UNION SELECT 'EU');
--> invalid at 1:42: in the body: a subquery in a function is one SELECT; in place of UNION, write a subquery for each table, with OR between them
CREATE FUNCTION g(x string) RETURN x IN (SELECT region FROM acl.map GROUP BY region);
--> invalid at 1:42: in the body: a subquery in a function cannot have GROUP BY, HAVING or QUALIFY; store that result in a table, and read that
CREATE FUNCTION g(x string) RETURN x IN (SELECT region FROM acl.map LIMIT 1);
--> invalid at 1:42: in the body: a subquery in a function cannot have ORDER BY, LIMIT or OFFSET; pick a value with min or max
CREATE FUNCTION g(x string) RETURN x IN (SELECT region FROM acl.map VERSION AS OF 1);
--> invalid at 1:42: in the body: a subquery in a function reads the latest version of its table; leave out AS OF
CREATE FUNCTION g(x string) RETURN x IN (SELECT region FROM delta.`/data/map`);
--> invalid at 1:42: in the body: a subquery in a function cannot read a path; register it as a table
CREATE FUNCTION g(x string) RETURN EXISTS (SELECT count(*) FROM acl.map);
--> invalid at 1:51: in the body: count takes one argument, and stands only in the value of a subquery, as in (SELECT count(x) FROM t)
CREATE FUNCTION g(x string) RETURN SELECT region || max(user) FROM acl.map;
--> invalid at 1:36: in the body: a subquery with count, min or max can name its table's columns only inside those
CREATE FUNCTION g(x string) RETURN SELECT max(x) FROM acl.map;
--> invalid at 1:43: in the body: max in a function takes only the columns of its subquery's table
CREATE FUNCTION g(x string) RETURN WITH m AS (SELECT 1) SELECT * FROM m;
--> invalid at 1:36: in the body: a subquery in a function cannot have WITH; name the table itself
CREATE FUNCTION g(x array<int>) RETURN x IN (SELECT region FROM acl.map);
--> invalid at 1:42: in the body: IN cannot take array<int> and string
ALTER TABLE acl.map SET ROW FILTER mine ON (region);
--> invalid at 1:1: catalog: table main.acl.map leads to a cycle: no function may call itself, or read a table whose filter or mask calls it, even by way of others
