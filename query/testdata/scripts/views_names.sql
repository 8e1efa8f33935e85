CREATE USER ana;
CREATE GROUP payroll WITH USER admin;
GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY, EXECUTE, CREATE TABLE ON CATALOG main TO `account users`;
CREATE FUNCTION stars(s STRING) RETURN if(is_member('payroll'), s, '***');
CREATE USER etl;
CREATE USER bea;
GRANT CREATE SCHEMA ON CATALOG main TO ana;
CREATE SCHEMA acl;
--@ as etl
CREATE TABLE acl.allowed AS SELECT 'bea' AS login;
--@ as bea
CREATE VIEW v AS SELECT login FROM acl.allowed;

-- A table's owner may swap it, or make it again, under another's view.
--@ as etl
CREATE TABLE acl.next AS SELECT 'swapped' AS login;
ALTER TABLE acl.allowed RENAME TO acl.previous;
ALTER TABLE acl.next RENAME TO acl.allowed;
SELECT * FROM v;
--> login
--> swapped
DROP TABLE acl.allowed;
CREATE TABLE acl.allowed AS SELECT 'again' AS login;
SELECT * FROM v;
--> login
--> again

-- Nobody else may, even by giving the table away. Nor may one who used to own it.
DROP TABLE acl.allowed;
--@ as ana
CREATE TABLE acl.allowed AS SELECT 'ana' AS login;
ALTER TABLE acl.allowed OWNER TO bea;
SELECT * FROM v;
--> denied at 1:15: catalog: permission denied to "ana": view main.default.v reads with the rights of its owner, and something that it needs is missing or out of their reach; ask "bea"
--@ as bea
SELECT * FROM v;
--> denied at 1:15: catalog: view main.default.v reads with the rights of its owner: permission denied to "bea": table main.acl.allowed is not the one that the view was made with, and someone else gave it that name; replace the view to accept it
ALTER VIEW v AS SELECT login FROM acl.allowed;
SELECT * FROM v;
--> login
--> ana
ALTER TABLE acl.allowed OWNER TO etl;
--@ as admin
ALTER TABLE acl.allowed OWNER TO admin;
DROP TABLE acl.allowed;
--@ as etl
CREATE VIEW acl.allowed AS SELECT 'etl' AS login;
SELECT * FROM v;
--> denied at 1:15: catalog: permission denied to "etl": view main.default.v reads with the rights of its owner, and something that it needs is missing or out of their reach; ask "bea"

-- The same goes for the name of a schema.
--@ as admin
DROP VIEW acl.allowed;
UNDROP TABLE acl.allowed;
SELECT * FROM v;
--> login
--> ana
ALTER SCHEMA acl RENAME TO acl_old;
--@ as ana
CREATE SCHEMA mine;
--@ as admin
CREATE TABLE mine.allowed AS SELECT 'mine' AS login;
--@ as ana
ALTER SCHEMA mine RENAME TO acl;
SELECT * FROM v;
--> denied at 1:15: catalog: permission denied to "ana": view main.default.v reads with the rights of its owner, and something that it needs is missing or out of their reach; ask "bea"

-- A function changes only at the hands of one who may change all that calls it.
CREATE SCHEMA util;
CREATE FUNCTION util.hide(s STRING) RETURN '***';
--@ as bea
CREATE TABLE t (ssn STRING MASK util.hide);
CREATE VIEW w AS SELECT util.hide('secret') AS s;
--@ as ana
CREATE OR REPLACE FUNCTION util.hide(s STRING) COMMENT 'the same' RETURN '***';
CREATE OR REPLACE FUNCTION util.hide(s STRING) RETURN s;
--> denied at 1:28: catalog: permission denied to "ana": a row filter or mask of table main.default.t calls function main.util.hide, so it takes MANAGE on that table to replace the function; ask its owner or the metastore's
DROP SCHEMA util CASCADE;
--> denied at 1:13: catalog: permission denied to "ana": a row filter or mask of table main.default.t calls function main.util.hide, so it takes MANAGE on that table to drop the function; ask its owner or the metastore's
--@ as bea
GRANT MANAGE ON TABLE t TO ana;
--@ as ana
CREATE OR REPLACE FUNCTION util.hide(s STRING) RETURN s;
--> denied at 1:28: catalog: permission denied to "ana": view main.default.w calls function main.util.hide, so only who may change that view may replace the function; ask the view's owner or the metastore's
DROP FUNCTION util.hide;
--> denied at 1:15: catalog: permission denied to "ana": view main.default.w calls function main.util.hide, so only who may change that view may drop the function; ask the view's owner or the metastore's
--@ as admin
GRANT CREATE FUNCTION ON SCHEMA util TO admin;
CREATE OR REPLACE FUNCTION util.hide(s STRING) RETURN '###';
SELECT * FROM w;
--> s
--> ###
DROP FUNCTION util.hide;
--@ as ana
CREATE FUNCTION util.hide(s STRING) RETURN s;
SELECT * FROM w;
--> denied at 1:15: catalog: permission denied to "ana": view main.default.w reads with the rights of its owner, and something that it needs is missing or out of their reach; ask "bea"
