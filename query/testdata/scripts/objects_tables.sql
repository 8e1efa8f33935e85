-- Listing, describing and dropping what a schema holds.
CREATE CATALOG harbor;
CREATE SCHEMA harbor.docks;
USE harbor.docks;
CREATE STORAGE CREDENTIAL key $CREDENTIAL;
CREATE EXTERNAL LOCATION files URL '$FILES' WITH (STORAGE CREDENTIAL key);
CREATE TABLE calls (ship varchar(20) NOT NULL COMMENT 'As painted', berth struct<quay: string, number: int>, tons decimal(9,2) DEFAULT 0, day date)
  PARTITIONED BY (day) COMMENT 'Port calls' TBLPROPERTIES ('team' = 'pilots', 'delta.feature.allowColumnDefaults' = 'supported');
CREATE TABLE flags (code string, country string) USING CSV OPTIONS (path '$FILES/flags.csv', header 'true');
CREATE TABLE delta.`$FILES/tides` (height double);
CREATE VIEW heavy AS SELECT ship, tons FROM calls WHERE tons > 1000;
CREATE TEMPORARY VIEW scratch AS SELECT 1 AS one;
CREATE FUNCTION initial(name string COMMENT 'Any name', keep int) RETURNS string COMMENT 'Shortens' RETURN left(name, keep);

SHOW TABLES;
--> database,tableName,isTemporary
--> docks,calls,false
--> docks,flags,false
--> docks,heavy,false
--> "",scratch,true
SHOW TABLES IN harbor.docks LIKE 'c*|flags';
--> database,tableName,isTemporary
--> docks,calls,false
--> docks,flags,false
SHOW TABLES IN harbor.missing;
--> not found at 1:16: catalog: schema harbor.missing does not exist
SHOW VIEWS;
--> namespace,viewName,isTemporary
--> docks,heavy,false
--> "",scratch,true
SHOW COLUMNS IN calls;
--> col_name
--> ship
--> berth
--> tons
--> day
SHOW COLUMNS FROM flags IN harbor.docks;
--> col_name
--> code
--> country
SHOW USER FUNCTIONS;
--> function
--> harbor.docks.initial
SHOW FUNCTIONS LIKE 'init*';
--> function
--> harbor.docks.initial
--> initcap
SHOW SYSTEM FUNCTIONS upper;
--> function
--> upper
DESCRIBE FUNCTION EXTENDED initial;
--> function_desc
--> Function:    harbor.docks.initial
--> Type:        SCALAR
--> Input:       name string 'Any name'
--> "             keep int"
--> Returns:     string
--> Comment:     Shortens
--> Owner:       admin
--> Create Time: <now>
--> "Body:        left(name, keep)"
DESCRIBE FUNCTION upper;
--> function_desc
--> Function: upper
--> Type:     BUILT-IN
DESCRIBE FUNCTION missing;
--> not found at 1:19: catalog: function harbor.docks.missing does not exist

DESCRIBE calls;
--> col_name,data_type,comment
--> ship,varchar(20),As painted
--> berth,"struct<quay:string,number:int>",
--> tons,"decimal(9,2)",
--> day,date,
--> # Partition Information,"",""
--> # col_name,data_type,comment
--> day,date,
DESCRIBE TABLE calls berth.quay;
--> info_name,info_value
--> col_name,quay
--> data_type,string
--> comment,
DESCRIBE TABLE calls draught;
--> not found at 1:22: the column draught does not exist
DESCRIBE TABLE EXTENDED flags;
--> col_name,data_type,comment
--> code,string,
--> country,string,
--> "","",""
--> # Detailed Table Information,"",""
--> Catalog,harbor,""
--> Database,docks,""
--> Table,flags,""
--> Created Time,<now>,""
--> Created By,admin,""
--> Type,EXTERNAL,""
--> Location,$FILES/flags.csv,""
--> Provider,csv,""
--> Storage Properties,[header=true],""
--> Owner,admin,""
DESCRIBE EXTENDED heavy;
--> col_name,data_type,comment
--> ship,string,
--> tons,"decimal(9,2)",
--> "","",""
--> # Detailed Table Information,"",""
--> Catalog,harbor,""
--> Database,docks,""
--> Table,heavy,""
--> Created Time,<now>,""
--> Created By,admin,""
--> Type,VIEW,""
--> View Text,"SELECT ship, tons FROM calls WHERE tons > 1000",""
--> Owner,admin,""
DESCRIBE EXTENDED scratch;
--> col_name,data_type,comment
--> one,int,
--> "","",""
--> # Detailed Table Information,"",""
--> Table,scratch,""
--> Type,TEMPORARY VIEW,""
--> View Text,SELECT 1 AS one,""
DESCRIBE information_schema.catalog_privileges;
--> col_name,data_type,comment
--> grantor,string,
--> grantee,string,
--> catalog_name,string,
--> privilege_type,string,
--> is_grantable,string,
--> inherited_from,string,

-- A keyword with no name after it is a name.
CREATE TABLE catalog (extended int);
DESCRIBE catalog;
--> col_name,data_type,comment
--> extended,int,
DROP TABLE catalog;

COMMENT ON TABLE calls IS 'Arrivals';
COMMENT ON COLUMN calls.tons IS 'Gross';
COMMENT ON COLUMN harbor.docks.calls.ship IS NULL;
COMMENT ON COLUMN flags.CODE IS 'Two letters';
COMMENT ON COLUMN heavy.ship IS 'A big one';
COMMENT ON COLUMN heavy.crew IS 'None';
--> not found at 1:19: catalog: the column "crew" of view harbor.docks.heavy does not exist
COMMENT ON COLUMN ship IS 'Whose?';
--> invalid at 1:19: name the column with its table, as in orders.amount
COMMENT ON TABLE delta.`$FILES/tides` IS 'Twice a day';
COMMENT ON COLUMN delta.`$FILES/tides`.height IS 'Metres';
COMMENT ON TABLE scratch IS 'Brief';
--> invalid at 1:18: scratch is a temporary view, which is not in the metastore
DESCRIBE flags;
--> col_name,data_type,comment
--> code,string,Two letters
--> country,string,
DESCRIBE heavy;
--> col_name,data_type,comment
--> ship,string,A big one
--> tons,"decimal(9,2)",
DESCRIBE EXTENDED delta.`$FILES/tides`;
--> col_name,data_type,comment
--> height,double,Metres
--> "","",""
--> # Detailed Table Information,"",""
--> Location,$FILES/tides,""
--> Provider,delta,""
--> Comment,Twice a day,""
CREATE FUNCTION stars(name string) RETURNS string RETURN '***';
CREATE FUNCTION recent(day date) RETURNS boolean RETURN day > DATE '2020-01-01';
ALTER TABLE calls ALTER COLUMN ship SET MASK stars;
ALTER TABLE calls SET ROW FILTER recent ON (day);
COMMENT ON COLUMN calls.day IS 'Of arrival';
DROP FUNCTION stars;
DESCRIBE EXTENDED calls;
--> col_name,data_type,comment
--> ship,varchar(20),
--> berth,"struct<quay:string,number:int>",
--> tons,"decimal(9,2)",Gross
--> day,date,Of arrival
--> # Partition Information,"",""
--> # col_name,data_type,comment
--> day,date,Of arrival
--> "","",""
--> # Detailed Table Information,"",""
--> Catalog,harbor,""
--> Database,docks,""
--> Table,calls,""
--> Created Time,<now>,""
--> Created By,admin,""
--> Type,MANAGED,""
--> Comment,Arrivals,""
--> Location,$ROOT/lake/<id>/tables/<id>,""
--> Provider,delta,""
--> Row Filter,harbor.docks.recent ON (day),""
--> Owner,admin,""
--> Table Properties,[team=pilots],""
--> "","",""
--> # Column Default Values,"",""
--> tons,0,""
--> "","",""
--> # Column Masks,"",""
--> ship,(a function that is hidden or dropped),""

DROP TABLE heavy;
--> invalid at 1:12: view harbor.docks.heavy is not a table; use DROP VIEW
DROP TABLE scratch;
--> invalid at 1:12: scratch is a temporary view, which is not in the metastore
DROP TABLE delta.`$FILES/tides`;
--> invalid at 1:12: this takes the name of a table in the metastore, not a path
DROP TABLE flags PURGE;
--> invalid at 1:18: a table is purged when its recovery period ends; for at once, first give its schema RETAIN DROPPED TO 0 DAYS
DROP TABLE flags;
DROP TABLE flags;
--> not found at 1:12: catalog: table harbor.docks.flags does not exist
DROP TABLE IF EXISTS flags;
--@ hide purgeAt
SHOW TABLES DROPPED IN docks LIKE 'f*' LIMIT 1;
--> catalogName,schemaName,tableName,tableId,tableType,deletedAt,createdAt,updatedAt,createdBy,owner,comment
--> harbor,docks,flags,<id>,EXTERNAL,<now>,<now>,<now>,admin,admin,
UNDROP TABLE flags;
SELECT * FROM flags;
--> code,country
--> NO,Norway
UNDROP TABLE flags;
--> exists at 1:14: catalog: table harbor.docks.flags already exists
UNDROP TABLE WITH ID 'no-such-id';
--> not found at 1:22: catalog: a dropped table with the id "no-such-id" that "admin" may manage does not exist
PURGE DROPPED TABLES;
--> num_purged_tables
--> 0
ALTER SCHEMA docks RETAIN DROPPED TO 0 DAYS;
DROP TABLE calls;
UNDROP TABLE calls;
--> not found at 1:14: catalog: a dropped table harbor.docks.calls that "admin" may manage, within its recovery period, does not exist
-- flags.csv --
code,country
NO,Norway
