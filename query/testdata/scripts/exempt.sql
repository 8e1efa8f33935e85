-- Whoever the policies hide nothing from has the whole table, and cannot spoil it for others.
CREATE USER etl;
CREATE USER ann;
GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY ON CATALOG main TO `account users`;
CREATE TABLE access AS SELECT 'ann' AS login, 'EU' AS region;
CREATE TABLE sales (id int, region string, pay decimal(8,2)) TBLPROPERTIES (delta.columnMapping.mode = 'name');
INSERT INTO sales VALUES (1, 'EU', 10), (2, 'US', 20), (3, 'US', 30);
--> num_affected_rows,num_inserted_rows
--> 3,3
CREATE FUNCTION is_job() RETURN current_user() = 'etl';
CREATE FUNCTION in_region(r string) RETURN EXISTS (SELECT 1 FROM access WHERE login = current_user() AND region = r) OR is_job();
CREATE FUNCTION no_pay(pay decimal(8,2)) RETURN if(is_job(), pay, 0);
ALTER TABLE sales SET ROW FILTER in_region ON (region);
ALTER TABLE sales ALTER COLUMN pay SET MASK no_pay;
CREATE VIEW by_etl AS SELECT id, pay FROM sales;
ALTER VIEW by_etl OWNER TO etl;
--@ as etl
DELETE FROM sales WHERE pay = 30;
--> num_affected_rows
--> 1
ALTER TABLE sales RENAME COLUMN region TO area;
ALTER TABLE sales DROP COLUMN area;
--> denied at 1:13: delta: alter main.default.sales: catalog: permission denied to "etl": table main.default.sales has a row filter or a column mask, and this DROP COLUMNS would take away the column "area", which a policy needs; whoever manages the table must change that policy, or the column's tags, first
ALTER TABLE sales CLUSTER BY (pay);
--> denied at 1:13: delta: alter main.default.sales: catalog: permission denied to "etl": table main.default.sales has a row filter or a column mask, and this CLUSTER BY would close the table: it is clustered by "pay", so the order of its rows would give away a mask on that column, or on one that it is made from; write the table again without that layout, or do without the mask
RESTORE sales TO VERSION AS OF 1;
--> table_size_after_restore,num_of_files_after_restore,num_removed_files,num_restored_files,removed_files_size,restored_files_size
--> 666,1,1,1,652,666
SELECT * FROM by_etl ORDER BY id;
--> id,pay
--> 1,10.00
--> 2,20.00
--> 3,30.00

-- Through a view it goes by the reader.
--@ as ann
SELECT * FROM by_etl;
--> id,pay
--> 1,0.00

-- A mapping that has every row exempts nobody.
--@ as admin
INSERT INTO access VALUES ('ann', 'US');
--> num_affected_rows,num_inserted_rows
--> 1,1
ALTER TABLE sales ALTER COLUMN pay DROP MASK;
--@ as ann
RESTORE sales TO VERSION AS OF 2;
--> denied at 1:9: permission denied to "ann": table main.default.sales has a row filter or a column mask, which rules out RESTORE; a principal from whom they hide nothing may do it

-- A writer that a tag policy does not bind is held to it too.
--@ as admin
ALTER TABLE sales DROP ROW FILTER;
ALTER TABLE sales ALTER COLUMN region SET TAGS ('geo');
CREATE POLICY by_region ON SCHEMA default ROW FILTER in_region TO ann FOR TABLES MATCH COLUMNS hasTag('geo') AS r USING COLUMNS (r);
DELETE FROM access WHERE region = 'US';
--> num_affected_rows
--> 1
--@ as etl
ALTER TABLE sales DROP COLUMN region;
--> denied at 1:13: delta: alter main.default.sales: catalog: permission denied to "etl": table main.default.sales has a row filter or a column mask, and this DROP COLUMNS would take away the column "region", which a policy needs; whoever manages the table must change that policy, or the column's tags, first
ALTER TABLE sales RENAME COLUMN region TO area;
--@ as ann
SELECT id, region FROM sales VERSION AS OF 1;
--> id,region
--> 1,EU
SELECT * FROM sales VERSION AS OF 0;
--> id,region,pay
