-- SQL functions.
--@ nocgo
CREATE USER author;
CREATE USER analyst;
GRANT USE CATALOG, USE SCHEMA ON CATALOG main TO `account users`;
GRANT CREATE FUNCTION, CREATE TABLE ON SCHEMA default TO author;

--@ as author
CREATE FUNCTION gross(net decimal(9,2) COMMENT 'before tax', rate int) RETURNS decimal(9,2)
  LANGUAGE SQL DETERMINISTIC COMMENT 'With tax' RETURN net * (100 + rate) / 100;
CREATE FUNCTION greeting() RETURN 'hello ' || current_user();
SELECT gross(10, 20) AS a, default.gross(NULL, 1) AS b, MAIN.default.GROSS(n, 5) AS c FROM VALUES (1.00) t(n);
--> a,b,c
--> 12.00,,1.05
CREATE VIEW greeted AS SELECT greeting() AS text;
GRANT SELECT ON VIEW greeted TO analyst;

-- A call takes EXECUTE: the caller's, or in a view its owner's.
--@ as analyst
SELECT greeting();
--> denied at 1:8: catalog: permission denied: "analyst" lacks EXECUTE on function main.default.greeting, or that does not exist
SELECT * FROM greeted;
--> text
--> hello analyst
CREATE FUNCTION mine() RETURN 1;
--> denied at 1:17: catalog: permission denied: "analyst" lacks CREATE FUNCTION on schema main.default
--@ as author
GRANT EXECUTE ON FUNCTION greeting TO analyst;
CREATE OR REPLACE FUNCTION greeting() RETURN 'goodbye ' || current_user();
CREATE FUNCTION IF NOT EXISTS greeting() RETURN 'unchanged';
--@ as analyst
SELECT greeting() AS text UNION ALL SELECT * FROM greeted;
--> text
--> goodbye analyst
--> goodbye analyst

-- A built-in function comes first.
--@ as author
CREATE FUNCTION upper(s string) RETURN 'mine';
--> notice: upper is also a built-in function, so call this one with its schema
SELECT upper('a') AS a, default.upper('a') AS b;
--> a,b
--> A,mine

-- A body sees its parameters alone, and fails at the call.
CREATE FUNCTION ratio(a int, b string) RETURN a
  div
    CAST(b AS int);
SELECT ratio(b, a) AS r FROM VALUES ('2', 8) t(a, b);
--> r
--> 4
SELECT a, ratio(b, a) FROM VALUES ('two', 8), ('1', 1) t(a, b);
--> invalid at 1:11: cannot cast "two" to int

-- What cannot be a function, or a call.
CREATE FUNCTION greeting() RETURN 'again';
--> exists at 1:17: catalog: function main.default.greeting already exists
CREATE FUNCTION f(x int)
  RETURN x +
    y;
--> invalid at 3:5: in the body: unknown column y; the columns are x
CREATE FUNCTION f(x int, X int) RETURN 1;
--> invalid at 1:17: catalog: function main.default.f: columns "x" and "X" have the same name, ignoring case
CREATE FUNCTION f(x int) RETURNS date RETURN x;
--> invalid at 1:46: in the body: int cannot be stored as date without a CAST
CREATE FUNCTION f(x int) RETURN sum(x);
--> invalid at 1:33: in the body: unknown function sum; did you mean sha?
CREATE FUNCTION f() RETURN greting();
--> invalid at 1:28: in the body: unknown function greting
CREATE FUNCTION f() RETURN SELECT 1, 2;
--> invalid at 1:28: in the body: a subquery in a function must give as many columns as there are values to compare or return, which is 1
CREATE FUNCTION f() RETURNS TABLE (x int) RETURN SELECT 1;
--> invalid at 1:29: a function returns one value; store a query as a view
CREATE FUNCTION f() RETURNS int LANGUAGE PYTHON AS 'return 1';
--> invalid at 1:42: expected SQL, not "PYTHON"
CREATE TEMPORARY FUNCTION f() RETURN 1;
--> invalid at 1:8: there are no global or materialized views, and no temporary functions
SELECT gross(1);
--> invalid at 1:8: main.default.gross takes 2 arguments, not 1
SELECT grss(1, 2);
--> invalid at 1:8: unknown function grss
DROP FUNCTION greeting;
SELECT * FROM greeted;
--> not found at 1:15: catalog: view main.default.greeted reads with the rights of its owner: function main.default.greeting does not exist
