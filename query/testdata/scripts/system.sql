-- information_schema and system.access show each principal what it may see.
CREATE USER analyst;
CREATE STORAGE CREDENTIAL key $CREDENTIAL;
CREATE EXTERNAL LOCATION files URL '$FILES' WITH (STORAGE CREDENTIAL key);
CREATE CATALOG harbor COMMENT 'Ships';
CREATE SCHEMA harbor.docks;
CREATE SCHEMA harbor.customs;
USE harbor.docks;
CREATE TABLE calls (Ship varchar(20) NOT NULL COMMENT 'As painted', tons decimal(9,2), crew bigint, ports array<string>, day date) PARTITIONED BY (day);
CREATE TABLE tides (height double) LOCATION '$FILES/tides';
CREATE TABLE customs.fines (ship string, amount int);
CREATE VIEW heavy AS SELECT ship FROM calls WHERE tons > 1000;
CREATE FUNCTION small(amount int) RETURNS boolean RETURN amount < 100;
CREATE FUNCTION blur(name string, amount int) RETURNS string RETURN if(amount > 50, '?', name);
ALTER TABLE customs.fines SET ROW FILTER small ON (amount);
ALTER TABLE customs.fines ALTER COLUMN ship SET MASK blur USING COLUMNS (amount);
GRANT USE CATALOG ON CATALOG harbor TO analyst;
GRANT USE SCHEMA, EXECUTE ON SCHEMA docks TO analyst;
GRANT SELECT ON calls TO analyst;
GRANT MODIFY ON CATALOG harbor TO admins;
GRANT CREATE CATALOG ON METASTORE TO analyst;
GRANT READ FILES ON EXTERNAL LOCATION files TO analyst;
GRANT CREATE EXTERNAL LOCATION ON STORAGE CREDENTIAL key TO admins;

SHOW TABLES IN system.information_schema;
--> database,tableName,isTemporary
--> information_schema,catalog_privileges,false
--> information_schema,catalog_tags,false
--> information_schema,catalogs,false
--> information_schema,column_masks,false
--> information_schema,column_tags,false
--> information_schema,columns,false
--> information_schema,external_location_privileges,false
--> information_schema,external_locations,false
--> information_schema,information_schema_catalog_name,false
--> information_schema,metastore_privileges,false
--> information_schema,metastores,false
--> information_schema,parameters,false
--> information_schema,routine_privileges,false
--> information_schema,routines,false
--> information_schema,row_filters,false
--> information_schema,schema_privileges,false
--> information_schema,schema_tags,false
--> information_schema,schemata,false
--> information_schema,storage_credential_privileges,false
--> information_schema,storage_credentials,false
--> information_schema,table_privileges,false
--> information_schema,table_tags,false
--> information_schema,tables,false
--> information_schema,views,false
SELECT * FROM system.information_schema.catalogs ORDER BY 1;
--> catalog_name,catalog_owner,comment,created,created_by,last_altered,last_altered_by
--> harbor,admin,Ships,<now>,admin,<now>,admin
--> main,admins,,<now>,admins,<now>,admins
SELECT catalog_name FROM harbor.INFORMATION_SCHEMA.CATALOGS;
--> catalog_name
--> harbor
SELECT * FROM information_schema.information_schema_catalog_name;
--> catalog_name
--> harbor
SELECT metastore_owner FROM system.information_schema.metastores;
--> metastore_owner
--> admins
SELECT catalog_name, schema_name, schema_owner FROM system.information_schema.schemata ORDER BY 1, 2;
--> catalog_name,schema_name,schema_owner
--> harbor,customs,admin
--> harbor,docks,admin
--> main,default,admins
SELECT table_schema, table_name, table_type, is_insertable_into, data_source_format, storage_path IS NULL AS nowhere FROM information_schema.tables ORDER BY 1, 2;
--> table_schema,table_name,table_type,is_insertable_into,data_source_format,nowhere
--> customs,fines,MANAGED,YES,DELTA,false
--> docks,calls,MANAGED,YES,DELTA,false
--> docks,heavy,VIEW,NO,UNKNOWN_DATA_SOURCE_FORMAT,true
--> docks,tides,EXTERNAL,YES,DELTA,false
SELECT * FROM information_schema.columns WHERE table_name = 'calls' ORDER BY ordinal_position;
--> table_catalog,table_schema,table_name,column_name,ordinal_position,column_default,is_nullable,full_data_type,data_type,character_maximum_length,numeric_precision,numeric_precision_radix,numeric_scale,is_identity,is_generated,generation_expression,partition_index,comment
--> harbor,docks,calls,Ship,0,,NO,varchar(20),STRING,20,,,,NO,NO,,,As painted
--> harbor,docks,calls,tons,1,,YES,"decimal(9,2)",DECIMAL,,9,10,2,NO,NO,,,
--> harbor,docks,calls,crew,2,,YES,bigint,LONG,,64,2,0,NO,NO,,,
--> harbor,docks,calls,ports,3,,YES,array<string>,ARRAY,,,,,NO,NO,,,
--> harbor,docks,calls,day,4,,YES,date,DATE,,,,,NO,NO,,0,
SELECT * FROM information_schema.views;
--> table_catalog,table_schema,table_name,view_definition,check_option,is_updatable,is_insertable_into,sql_path,is_materialized
--> harbor,docks,heavy,SELECT ship FROM calls WHERE tons > 1000,NONE,NO,NO,,NO
SELECT routine_name, data_type, routine_definition FROM information_schema.routines ORDER BY 1;
--> routine_name,data_type,routine_definition
--> blur,STRING,"if(amount > 50, '?', name)"
--> small,BOOLEAN,amount < 100
SELECT specific_name, ordinal_position, parameter_name, full_data_type FROM information_schema.parameters ORDER BY 1, 2;
--> specific_name,ordinal_position,parameter_name,full_data_type
--> blur,0,name,string
--> blur,1,amount,int
--> small,0,amount,int
SELECT * FROM information_schema.row_filters;
--> table_catalog,table_schema,table_name,filter_name,target_columns
--> harbor,customs,fines,harbor.docks.small,amount
SELECT * FROM information_schema.column_masks;
--> table_catalog,table_schema,table_name,column_name,mask_name,using_columns
--> harbor,customs,fines,ship,harbor.docks.blur,amount
SELECT * FROM system.information_schema.external_locations;
--> external_location_name,url,storage_credential_name,external_location_owner,read_only,comment,created,created_by,last_altered,last_altered_by
--> files,$FILES,key,admin,NO,,<now>,admin,<now>,admin
SELECT storage_credential_name, storage_credential_owner, read_only FROM system.information_schema.storage_credentials;
--> storage_credential_name,storage_credential_owner,read_only
--> key,admin,NO
SELECT * FROM system.information_schema.metastore_privileges;
--> grantor,grantee,metastore_id,privilege_type,is_grantable,inherited_from
--> admin,analyst,<id>,CREATE_CATALOG,NO,NONE
SELECT * FROM information_schema.catalog_privileges ORDER BY grantee;
--> grantor,grantee,catalog_name,privilege_type,is_grantable,inherited_from
--> admin,admins,harbor,MODIFY,NO,NONE
--> admin,analyst,harbor,USE_CATALOG,NO,NONE
SELECT * FROM information_schema.schema_privileges ORDER BY schema_name, grantee, privilege_type;
--> grantor,grantee,catalog_name,schema_name,privilege_type,is_grantable,inherited_from
--> admin,admins,harbor,customs,MODIFY,NO,CATALOG
--> admin,admins,harbor,docks,MODIFY,NO,CATALOG
--> admin,analyst,harbor,docks,EXECUTE,NO,NONE
--> admin,analyst,harbor,docks,USE_SCHEMA,NO,NONE
SELECT * FROM information_schema.table_privileges WHERE table_name = 'calls' ORDER BY grantee;
--> grantor,grantee,table_catalog,table_schema,table_name,privilege_type,is_grantable,inherited_from
--> admin,admins,harbor,docks,calls,MODIFY,NO,CATALOG
--> admin,analyst,harbor,docks,calls,SELECT,NO,NONE
SELECT * FROM information_schema.routine_privileges WHERE routine_name = 'blur';
--> grantor,grantee,specific_catalog,specific_schema,specific_name,routine_catalog,routine_schema,routine_name,privilege_type,is_grantable,inherited_from
--> admin,analyst,harbor,docks,blur,harbor,docks,blur,EXECUTE,NO,SCHEMA
SELECT * FROM system.information_schema.external_location_privileges;
--> grantor,grantee,external_location_name,privilege_type,is_grantable,inherited_from
--> admin,analyst,files,READ_FILES,NO,NONE
SELECT * FROM system.information_schema.storage_credential_privileges;
--> grantor,grantee,storage_credential_name,privilege_type,is_grantable,inherited_from
--> admin,admins,key,CREATE_EXTERNAL_LOCATION,NO,NONE

--@ as analyst
SELECT table_name, count(*) AS columns FROM system.information_schema.columns GROUP BY 1;
--> table_name,columns
--> calls,5
SELECT schema_name FROM system.information_schema.schemata;
--> schema_name
--> docks
SELECT grantee, table_name, privilege_type FROM system.information_schema.table_privileges;
--> grantee,table_name,privilege_type
--> analyst,calls,SELECT
SELECT count(*) FROM system.information_schema.column_masks;
--> count(1)
--> 0
SELECT external_location_name, storage_credential_name FROM system.information_schema.external_locations;
--> external_location_name,storage_credential_name
--> files,
SELECT count(*) FROM system.information_schema.storage_credentials;
--> count(1)
--> 0
SELECT * FROM main.information_schema.tables;
--> denied at 1:15: catalog: permission denied: "analyst" lacks USE CATALOG on catalog main
DROP TABLE harbor.docks.calls;
--> denied at 1:12: catalog: permission denied: "analyst" lacks MANAGE on table harbor.docks.calls
SELECT DISTINCT principal FROM system.access.audit;
--> principal
--> analyst
SELECT action_name, object_type, object_name, error_message FROM system.access.audit WHERE action_name = 'DROP' AND NOT allowed;
--> action_name,object_type,object_name,error_message
--> DROP,TABLE,harbor.docks.calls,"permission denied: ""analyst"" lacks MANAGE on table harbor.docks.calls"

--@ as admin
SELECT * FROM system.information_schema.nothing;
--> not found at 1:15: table system.information_schema.nothing does not exist; its schema has catalog_privileges, catalog_tags, catalogs, column_masks, column_tags, columns, external_location_privileges, external_locations, information_schema_catalog_name, metastore_privileges, metastores, parameters, routine_privileges, routines, row_filters, schema_privileges, schema_tags, schemata, storage_credential_privileges, storage_credentials, table_privileges, table_tags, tables, views
SELECT * FROM system.information_schema.tables VERSION AS OF 1;
--> unsupported at 1:15: system.information_schema.tables is not a Delta table, so it has no versions
DELETE FROM system.access.audit;
--> invalid at 1:13: system.access.audit has a reserved name: what is built in can only be queried and described

-- A view lends its owner's grants, but not its owner's sight.
CREATE VIEW seen AS SELECT table_name AS name FROM information_schema.tables UNION SELECT principal FROM system.access.audit;
GRANT SELECT ON seen TO analyst;
--@ as analyst
SELECT * FROM harbor.docks.seen ORDER BY 1;
--> name
--> analyst
--> calls
--> seen
--@ as admin
DROP VIEW seen;

-- Lineage hides the end that the reader may not see.
CREATE TABLE customs.loads AS SELECT ship, tons * crew AS effort FROM calls;
SELECT entity_type, source_table_full_name, target_table_schema, target_table_name, target_type, created_by, event_time, statement_text
  FROM system.access.table_lineage WHERE target_table_name = 'loads';
--> entity_type,source_table_full_name,target_table_schema,target_table_name,target_type,created_by,event_time,statement_text
--> QUERY,harbor.docks.calls,customs,loads,TABLE,admin,<now>,"CREATE TABLE customs.loads AS SELECT ship, tons * crew AS effort FROM calls"
SELECT source_column_name, target_column_name FROM system.access.column_lineage WHERE target_table_name = 'loads' ORDER BY 2, 1;
--> source_column_name,target_column_name
--> crew,effort
--> tons,effort
--> Ship,ship
--@ as analyst
SELECT DISTINCT source_table_name, target_type, target_table_full_name, statement_text FROM system.access.table_lineage WHERE target_type IS NOT NULL;
--> source_table_name,target_type,target_table_full_name,statement_text
--> calls,HIDDEN,,

-- A damaged table fails the list of columns, until it is left out.
--@ put later/garbage.json tides/_delta_log/00000000000000000001.json
--@ as admin
SELECT DISTINCT table_name FROM information_schema.columns ORDER BY 1;
--> error at 1:1: the columns of table harbor.docks.tides cannot be read; to leave it out, add WHERE table_name <> 'tides': delta: open harbor.docks.tides: the transaction log is damaged: _delta_log/00000000000000000001.json: line 1: unexpected end of JSON input
SELECT DISTINCT table_name FROM information_schema.columns WHERE table_name <> 'tides' ORDER BY 1;
--> table_name
--> calls
--> fines
--> heavy
--> loads
SELECT column_name FROM information_schema.columns WHERE table_name LIKE 'hea%';
--> column_name
--> ship
-- later/garbage.json --
{"metaData": 
