-- Catalogs, schemas, storage and principals: everything here runs without a query.
--@ nocgo
CREATE CATALOG harbor COMMENT 'Ships and their cargo';
create catalog if not exists HARBOR comment 'not this one';
CREATE CATALOG harbor;
--> exists at 1:16: catalog: catalog harbor already exists
CREATE CATALOG `river-port` RETAIN DROPPED FOR 2 WEEKS;
CREATE CATALOG river-port;
--> invalid at 1:16: a name with a hyphen needs backticks
CREATE CATALOG `a.b`;
--> invalid at 1:16: "a.b" cannot be part of a name: it is empty, or has a dot or a slash
CREATE CATALOG System;
--> invalid at 1:16: catalog system has a reserved name: what is built in cannot be changed, and needs no grant
CREATE CATALOG twice COMMENT 'a' COMMENT 'b';
--> invalid at 1:34: COMMENT is given twice
CREATE OR REPLACE CATALOG harbor;
--> invalid at 1:8: only a table, a view, a function or a policy can be replaced
CREATE VOLUME harbor.docks.scans;
--> invalid at 1:8: expected CATALOG, SCHEMA, TABLE, VIEW, FUNCTION, POLICY, EXTERNAL LOCATION, STORAGE CREDENTIAL, USER, SERVICE PRINCIPAL or GROUP, not "VOLUME"
SHOW CATALOGS;
--> catalog
--> harbor
--> main
--> river-port
--> system
SHOW CATALOGS LIKE 'HAR*|ma|main';
--> catalog
--> harbor
--> main
SHOW CATALOGS '(';
--> invalid at 1:15: the pattern is not valid: error parsing regexp: missing closing ): `(?i)(`
DESCRIBE CATALOG harbor;
--> info_name,info_value
--> Catalog Name,harbor
--> Comment,Ships and their cargo
--> Owner,admin
--> Catalog Type,Regular
DESC CATALOG EXTENDED harbor;
--> info_name,info_value
--> Catalog Name,harbor
--> Comment,Ships and their cargo
--> Owner,admin
--> Catalog Type,Regular
--> Created By,admin
--> Created At,<now>
--> Updated By,admin
--> Updated At,<now>
DESCRIBE CATALOG system;
--> info_name,info_value
--> Catalog Name,system
--> Comment,""
--> Owner,System user
--> Catalog Type,System

CREATE SCHEMA harbor.docks COMMENT 'At the quay';
CREATE DATABASE IF NOT EXISTS harbor.Customs;
CREATE SCHEMA harbor.information_schema;
--> invalid at 1:15: schema harbor.information_schema has a reserved name: what is built in cannot be changed, and needs no grant
CREATE SCHEMA harbor.yard LOCATION '$FILES/yard';
--> invalid at 1:27: a catalog or schema takes MANAGED LOCATION, not LOCATION
CREATE SCHEMA harbor.yard MANAGED LOCATION '';
--> invalid at 1:44: the path is empty
CREATE SCHEMA nowhere.docks;
--> not found at 1:15: catalog: catalog nowhere does not exist
SHOW SCHEMAS IN harbor;
--> databaseName
--> customs
--> docks
--> information_schema
SHOW DATABASES FROM harbor LIKE 'd*';
--> databaseName
--> docks
SHOW SCHEMAS IN system;
--> databaseName
--> access
--> information_schema

-- USE changes how names are completed, unless it fails.
USE CATALOG harbor;
SHOW CURRENT SCHEMA;
--> catalog,namespace
--> harbor,default
USE docks;
USE SCHEMA missing;
--> not found at 1:12: catalog: schema harbor.missing does not exist
USE CATALOG missing;
--> not found at 1:13: catalog: catalog missing does not exist
SHOW CURRENT SCHEMA;
--> catalog,namespace
--> harbor,docks
DESCRIBE SCHEMA docks;
--> database_description_item,database_description_value
--> Catalog Name,harbor
--> Namespace Name,docks
--> Comment,At the quay
--> Location,""
--> Owner,admin
USE system.access;
SHOW TABLES;
--> database,tableName,isTemporary
--> access,audit,false
--> access,column_lineage,false
--> access,table_lineage,false
USE system.billing;
--> not found at 1:5: schema system.billing does not exist
SET CATALOG 'main';
USE DATABASE harbor.customs;
SHOW CURRENT SCHEMA;
--> catalog,namespace
--> harbor,customs
USE main.default;

-- A new name is completed from the old one, not from the current catalog.
ALTER SCHEMA harbor.customs RENAME TO border;
ALTER SCHEMA harbor.border RENAME TO information_schema;
--> invalid at 1:14: catalog: the name information_schema is reserved: no schema can have it
ALTER SCHEMA harbor.border RENAME TO main.border;
--> invalid at 1:14: catalog: schema harbor.border cannot move to another catalog
ALTER CATALOG `river-port` RENAME TO system;
--> invalid at 1:15: catalog: the name system is reserved: no catalog can have it
ALTER CATALOG `river-port` RENAME TO river;
ALTER CATALOG river SET DBPROPERTIES ('a' = 'b');
--> invalid at 1:25: expected RENAME TO, OWNER TO, RETAIN DROPPED, SET TAGS, UNSET TAGS, READ ONLY or READ WRITE, not "DBPROPERTIES"
ALTER CATALOG river SET RETAIN DROPPED TO 1.5 DAYS;
--> invalid at 1:43: expected a whole number up to 10000, not "1.5"
COMMENT ON SCHEMA harbor.border IS 'Papers, please';
DESCRIBE DATABASE harbor.border;
--> database_description_item,database_description_value
--> Catalog Name,harbor
--> Namespace Name,border
--> Comment,"Papers, please"
--> Location,""
--> Owner,admin
COMMENT ON CATALOG harbor IS NULL;
DESCRIBE CATALOG harbor;
--> info_name,info_value
--> Catalog Name,harbor
--> Comment,""
--> Owner,admin
--> Catalog Type,Regular
COMMENT ON CATALOG system IS 'mine';
--> invalid at 1:20: catalog system has a reserved name: what is built in cannot be changed, and needs no grant

-- Principals.
CREATE USER `pilot@example.com`;
CREATE USER pilot@example.com;
--> invalid at 1:13: a name with a space, a dot, a hyphen or an @ needs backticks
CREATE USER IF NOT EXISTS `PILOT@example.com`;
CREATE USER clerk PASSWORD 'open-sesame';
--> invalid at 1:19: a principal has no password: SQL takes no secrets
CREATE SERVICE PRINCIPAL etl;
CREATE GROUP crew WITH USER `pilot@example.com`, etl;
CREATE GROUP staff;
CREATE GROUP IF NOT EXISTS etl;
--> invalid at 1:28: "etl" is a service principal
CREATE GROUP half WITH USER etl, nobody;
--> not found at 1:34: catalog: the principal "nobody" does not exist
CREATE GROUP half WITH USER etl GROUP `account users`;
--> invalid at 1:39: catalog: "account users" cannot be put in a group; grant to it instead
ALTER GROUP staff ADD GROUP crew;
ALTER GROUP crew ADD GROUP staff;
--> invalid at 1:28: catalog: "crew" is in "staff" already, so that would make a cycle
ALTER GROUP staff ADD USER crew;
--> invalid at 1:28: "crew" is a group
SHOW USERS;
--> name
--> admin
--> pilot@example.com
SHOW SERVICE PRINCIPALS;
--> name
--> etl
SHOW GROUPS;
--> name
--> account users
--> admins
--> crew
--> staff
SHOW GROUPS LIKE 'a*';
--> name
--> account users
--> admins
SHOW GROUPS WITH USER `pilot@example.com`;
--> name,directGroup
--> account users,true
--> crew,true
--> staff,false
DESCRIBE GROUP crew;
--> member,kind
--> etl,SERVICE PRINCIPAL
--> pilot@example.com,USER
ALTER METASTORE SET RETAIN AUDIT TO 90 DAYS;
ALTER METASTORE RETAIN AUDIT TO 0 DAYS;
--> invalid at 1:30: the audit log is kept for at least an hour, or FOREVER
ALTER METASTORE SET RETAIN AUDIT FOREVER;
SELECT detail FROM system.access.audit WHERE action_name = 'SET AUDIT RETENTION' ORDER BY detail;
--> detail
--> 0s
--> 2160h0m0s
--@ as etl
ALTER METASTORE SET RETAIN AUDIT TO 1 HOUR;
--> denied at 1:1: catalog: permission denied to "etl": only the metastore's owner may set the audit log's retention
SHOW USERS;
--> name
SHOW GROUPS;
--> name
--> account users
--> crew
--> staff
SHOW GROUPS WITH SERVICE PRINCIPAL etl;
--> name,directGroup
--> account users,true
--> crew,
--> staff,
SHOW GROUPS WITH USER admin;
--> denied at 1:23: catalog: permission denied to "etl": only the metastore's owner may see another principal's groups
DESCRIBE GROUP crew;
--> denied at 1:16: catalog: permission denied to "etl": only the metastore's owner may see a group's members
CREATE USER stowaway;
--> denied at 1:13: catalog: permission denied to "etl": only the metastore's owner may manage principals
ALTER GROUP admins ADD USER etl;
--> denied at 1:29: catalog: permission denied to "etl": only the metastore's owner may manage principals
--@ as admin
ALTER GROUP crew DROP USER `pilot@example.com`;
DESCRIBE GROUP crew;
--> member,kind
--> etl,SERVICE PRINCIPAL
ALTER CATALOG river OWNER TO crew;
DROP GROUP crew;
--> in use at 1:12: catalog: "crew" owns catalog river; give that another owner first
ALTER CATALOG river SET OWNER TO `account users`;
DROP USER crew;
--> invalid at 1:11: catalog: "crew" is a group
DROP GROUP crew;
DROP GROUP IF EXISTS crew;
DROP SERVICE PRINCIPAL etl;
DROP USER admin;
--> invalid at 1:11: catalog: "admin" is built in, and cannot be dropped

DROP CATALOG harbor;
--> in use at 1:14: catalog: catalog harbor is not empty; drop what it holds, or use CASCADE
DROP SCHEMA harbor.border RESTRICT;
DROP SCHEMA IF EXISTS harbor.border;
DROP SCHEMA harbor.information_schema;
--> invalid at 1:13: schema harbor.information_schema has a reserved name: what is built in cannot be changed, and needs no grant
DROP CATALOG harbor CASCADE;
DROP CATALOG harbor;
--> not found at 1:14: catalog: catalog harbor does not exist
DROP CATALOG IF EXISTS harbor CASCADE;
SHOW CATALOGS;
--> catalog
--> main
--> river
--> system
