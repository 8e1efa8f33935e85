-- Who may do and see what, as GRANT and REVOKE change it.
CREATE USER analyst;
CREATE USER steward;
CREATE USER visitor;
CREATE GROUP readers WITH USER analyst;
CREATE CATALOG harbor;
CREATE SCHEMA harbor.docks;
CREATE TABLE harbor.docks.calls (ship string) TBLPROPERTIES ('team' = 'pilots');
CREATE TABLE harbor.docks.fines (amount int);
INSERT INTO harbor.docks.calls VALUES ('Petrel');
--> num_affected_rows,num_inserted_rows
--> 1,1

-- A refusal is the same whether a hidden object exists or not.
--@ as analyst
SHOW CATALOGS;
--> catalog
--> system
SHOW FUNCTIONS LIKE 'upper';
--> function
--> upper
USE CATALOG harbor;
--> denied at 1:13: catalog: permission denied: "analyst" lacks USE CATALOG on catalog harbor, or that does not exist
USE CATALOG nothing;
--> denied at 1:13: catalog: permission denied: "analyst" lacks USE CATALOG on catalog nothing, or that does not exist
SHOW TABLES IN harbor.information_schema;
--> denied at 1:16: catalog: permission denied: "analyst" lacks USE CATALOG on catalog harbor, or that does not exist
DROP TABLE IF EXISTS harbor.docks.calls;
--> denied at 1:22: catalog: permission denied: "analyst" lacks USE CATALOG on catalog harbor, or that does not exist
--@ as admin
GRANT SELECT ON harbor.docks.calls TO readers;
--@ as analyst
SELECT * FROM harbor.docks.calls;
--> denied at 1:15: catalog: permission denied: "analyst" lacks USE CATALOG on catalog harbor, or that does not exist
--@ as admin
GRANT USAGE ON CATALOG harbor TO readers;
grant use_schema on database harbor.docks to `READERS`;
--@ as analyst
SELECT * FROM harbor.docks.calls;
--> ship
--> Petrel
SHOW TABLES IN harbor.docks;
--> database,tableName,isTemporary
--> docks,calls,false
DESCRIBE harbor.docks.fines;
--> denied at 1:10: catalog: permission denied: "analyst" lacks SELECT on table harbor.docks.fines, or that does not exist
DESCRIBE harbor.docks.nothing;
--> denied at 1:10: catalog: permission denied: "analyst" lacks SELECT on table harbor.docks.nothing, or that does not exist
COMMENT ON TABLE harbor.docks.calls IS 'Mine';
--> denied at 1:18: catalog: permission denied: "analyst" lacks MANAGE on table harbor.docks.calls
GRANT SELECT ON TABLE harbor.docks.calls TO visitor;
--> denied at 1:23: catalog: permission denied: "analyst" lacks MANAGE on table harbor.docks.calls
PURGE DROPPED TABLES;
--> denied at 1:1: catalog: permission denied to "analyst": only the metastore's owner may purge dropped tables

--@ as admin
GRANT SELECT, MODIFY ON SCHEMA harbor.docks TO steward;
GRANT CREATE CATALOG, CREATE EXTERNAL LOCATION ON METASTORE TO steward;
USE harbor.docks;
GRANT USE CATALOG, USE SCHEMA ON CATALOG TO steward;
GRANT ALL PRIVILEGES ON TABLE calls TO steward;
SHOW GRANTS ON calls;
--> Principal,ActionType,ObjectType,ObjectKey
--> readers,SELECT,TABLE,harbor.docks.calls
--> steward,ALL PRIVILEGES,TABLE,harbor.docks.calls
--> steward,MODIFY,SCHEMA,harbor.docks
--> steward,SELECT,SCHEMA,harbor.docks
SHOW GRANT steward ON SCHEMA docks;
--> Principal,ActionType,ObjectType,ObjectKey
--> steward,MODIFY,SCHEMA,harbor.docks
--> steward,SELECT,SCHEMA,harbor.docks
--> steward,USE SCHEMA,CATALOG,harbor
SHOW GRANTS ON METASTORE;
--> Principal,ActionType,ObjectType,ObjectKey
--> steward,CREATE CATALOG,METASTORE,
--> steward,CREATE EXTERNAL LOCATION,METASTORE,
SHOW GRANTS visitor ON calls;
--> Principal,ActionType,ObjectType,ObjectKey
SHOW GRANTS visitr ON calls;
--> not found at 1:23: catalog: the principal "visitr" does not exist
--@ as analyst
SHOW GRANTS ON TABLE harbor.docks.calls;
--> Principal,ActionType,ObjectType,ObjectKey
--> readers,SELECT,TABLE,harbor.docks.calls

-- A REVOKE says what the principal keeps from above.
--@ as admin
REVOKE SELECT ON TABLE calls FROM steward;
--> invalid at 1:24: catalog: "steward" holds SELECT through ALL PRIVILEGES on table harbor.docks.calls; revoke that, and grant what should stay
REVOKE ALL PRIVILEGES ON TABLE calls FROM steward;
--> notice: "steward" still holds MODIFY on schema harbor.docks
--> notice: "steward" still holds SELECT on schema harbor.docks
REVOKE SELECT ON TABLE calls FROM readers;
--@ as analyst
SELECT * FROM harbor.docks.calls;
--> denied at 1:15: catalog: permission denied: "analyst" lacks SELECT on table harbor.docks.calls, or that does not exist

-- BROWSE shows the columns, but neither rows nor properties.
--@ as admin
GRANT BROWSE ON CATALOG harbor TO `account users`;
--@ as visitor
DESCRIBE EXTENDED harbor.docks.calls;
--> col_name,data_type,comment
--> ship,string,
--> "","",""
--> # Detailed Table Information,"",""
--> Catalog,harbor,""
--> Database,docks,""
--> Table,calls,""
--> Created Time,<now>,""
--> Created By,admin,""
--> Type,MANAGED,""
--> Location,$ROOT/lake/<id>/tables/<id>,""
--> Provider,delta,""
--> Owner,admin,""
SELECT * FROM harbor.docks.calls;
--> denied at 1:15: catalog: permission denied: "visitor" lacks USE CATALOG on catalog harbor

-- Who manages a table without MODIFY changes its comment in the metastore alone.
--@ as admin
ALTER TABLE fines OWNER TO steward;
COMMENT ON TABLE fines IS 'For speeding';
--> notice: the comment is set in the metastore, but not in the table's log: catalog: permission denied: "admin" lacks SELECT on table harbor.docks.fines

-- A GRANT with a mistake grants nothing.
GRANT SELECT, EXECUTE ON TABLE calls TO visitor;
--> invalid at 1:32: catalog: "EXECUTE" is not a privilege of a table; those are ALL PRIVILEGES, MANAGE, SELECT, MODIFY, APPLY TAG
SHOW GRANTS visitor ON calls;
--> Principal,ActionType,ObjectType,ObjectKey
GRANT SELECT ON calls TO nobody;
--> not found at 1:17: catalog: the principal "nobody" does not exist
GRANT SELECT ON calls TO account users;
--> invalid at 1:26: a name with a space, a dot, a hyphen or an @ needs backticks
GRANT SELECT (ship) ON calls TO visitor;
--> invalid at 1:14: a privilege is on a whole table: use a view or a mask to limit its columns
GRANT SELECT ON calls TO visitor WITH GRANT OPTION;
--> invalid at 1:34: there is no grant option: MANAGE lets a principal grant
GRANT SELECT ON ANY FILE TO visitor;
--> invalid at 1:17: there is no ANY FILE: grant READ FILES or WRITE FILES on an external location
GRANT SELECT ON VIEW calls TO visitor;
--> invalid at 1:22: catalog: table harbor.docks.calls is not a view
GRANT SELECT ON delta.`$FILES/t` TO visitor;
--> invalid at 1:17: this takes the name of a table in the metastore, not a path
GRANT SELECT ON system.access.audit TO visitor;
--> invalid at 1:17: table system.access.audit has a reserved name: what is built in cannot be changed, and needs no grant
GRANT ON calls TO visitor;
--> invalid at 1:7: expected a privilege, not "ON"
DENY SELECT ON calls TO visitor;
--> invalid at 1:1: there is no DENY: nothing is allowed until it is granted, and REVOKE takes a grant back
