-- Whoever the policies hide nothing from has the whole table, and cannot spoil it for others.
CREATE USER etl;
CREATE USER ann;
GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY ON CATALOG main TO `account users`;
CREATE TABLE access AS SELECT 'ann' AS login, 'EU' AS region;
CREATE TABLE sales (id int, region string, pay decimal(8,2)) TBLPROPERTIES (delta.columnMapping.mode = 'name');
INSERT INTO sales VALUES (1, 'EU', 10), (2, 'US', 20), (3, 'US', 30);
CREATE FUNCTION is_job() RETURN current_user() = 'etl';
CREATE FUNCTION in_region(r string) RETURN EXISTS (SELECT 1 FROM access WHERE login = current_user() AND region = r) OR is_job();
CREATE FUNCTION no_pay(pay decimal(8,2)) RETURN if(is_job(), pay, 0);
ALTER TABLE sales SET ROW FILTER in_region ON (region);
ALTER TABLE sales ALTER COLUMN pay SET MASK no_pay;
CREATE VIEW by_etl AS SELECT id, pay FROM sales;
ALTER VIEW by_etl OWNER TO etl;
--@ as etl
DELETE FROM sales WHERE pay = 30;
ALTER TABLE sales RENAME COLUMN region TO area;
ALTER TABLE sales DROP COLUMN area;
ALTER TABLE sales CLUSTER BY (pay);
RESTORE sales TO VERSION AS OF 1;
SELECT * FROM by_etl ORDER BY id;

-- Through a view it goes by the reader.
--@ as ann
SELECT * FROM by_etl;

-- A mapping that has every row exempts nobody.
--@ as admin
INSERT INTO access VALUES ('ann', 'US');
ALTER TABLE sales ALTER COLUMN pay DROP MASK;
--@ as ann
RESTORE sales TO VERSION AS OF 2;

-- A writer that a tag policy does not bind is held to it too.
--@ as admin
ALTER TABLE sales DROP ROW FILTER;
ALTER TABLE sales ALTER COLUMN region SET TAGS ('geo');
CREATE POLICY by_region ON SCHEMA default ROW FILTER in_region TO ann FOR TABLES MATCH COLUMNS hasTag('geo') AS r USING COLUMNS (r);
DELETE FROM access WHERE region = 'US';
--@ as etl
ALTER TABLE sales DROP COLUMN region;
ALTER TABLE sales RENAME COLUMN region TO area;
--@ as ann
SELECT id, region FROM sales VERSION AS OF 1;
SELECT * FROM sales VERSION AS OF 0;
