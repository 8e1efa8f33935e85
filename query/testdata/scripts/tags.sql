CREATE USER ana;
CREATE USER steward;
CREATE CATALOG shop;
CREATE SCHEMA shop.sales;
USE shop.sales;
CREATE TABLE customers (id INT, email STRING, address STRUCT<city: STRING>);
CREATE VIEW emails AS SELECT email FROM customers;
GRANT USE CATALOG, USE SCHEMA ON CATALOG shop TO `account users`;
GRANT SELECT, MODIFY ON TABLE customers TO ana;
GRANT APPLY TAG ON CATALOG shop TO steward;

ALTER CATALOG shop SET TAGS ('cost centre' = '42', 'gold');
ALTER SCHEMA sales SET TAGS ('team' = 'it\'s <b>ours</b>');
ALTER TABLE customers SET TAGS ('kind' = 'dimension', 'old' = 'x');
ALTER TABLE customers UNSET TAGS ('OLD', 'never set');
ALTER VIEW emails SET TAGS ('kind' = 'report');
ALTER TABLE customers ALTER COLUMN Email SET TAGS ('pii' = 'email');
SET TAG ON COLUMN customers.address pii = `postal address`;
SET TAG ON COLUMN shop.sales.customers.id `key`;
SET TAG ON CATALOG shop GOLD = yes;
UNSET TAG ON COLUMN customers.id `key`;
SELECT * FROM information_schema.catalog_tags;
--> catalog_name,tag_name,tag_value
--> shop,GOLD,yes
--> shop,cost centre,42
SELECT * FROM information_schema.schema_tags;
--> catalog_name,schema_name,tag_name,tag_value
--> shop,sales,team,it's <b>ours</b>
SELECT * FROM information_schema.table_tags;
--> catalog_name,schema_name,table_name,tag_name,tag_value
--> shop,sales,customers,kind,dimension
--> shop,sales,emails,kind,report
SELECT * FROM system.information_schema.column_tags WHERE catalog_name = 'shop';
--> catalog_name,schema_name,table_name,column_name,tag_name,tag_value,is_inherited
--> shop,sales,customers,address,pii,postal address,NO
--> shop,sales,customers,email,pii,email,NO
SELECT * FROM information_schema.table_tags WHERE table_name = 'emails';
--> catalog_name,schema_name,table_name,tag_name,tag_value
--> shop,sales,emails,kind,report

-- What is no tag, or takes none.
ALTER TABLE customers SET TAGS ('a' = '1', 'a' = '2');
--> invalid at 1:44: the tag "a" is given twice
ALTER TABLE customers SET TAGS ('a' = '1', 'A' = '2');
--> invalid at 1:13: catalog: the tag "a" is given twice; keys ignore case
ALTER TABLE customers SET TAGS ('');
--> invalid at 1:13: catalog: "" is not a tag's key: it has 1 to 255 printable characters, and no space at either end
ALTER TABLE customers SET TAGS ('a' = 'line\nbreak');
--> invalid at 1:13: catalog: the value of the tag "a" must have at most 1000 printable characters, and no space at either end
ALTER TABLE customers SET TAGS ('a' = 1);
--> invalid at 1:39: expected the tag's value, as a string, not "1"
ALTER TABLE customers SET TAGS ();
--> invalid at 1:33: expected a tag's key, such as 'pii', not ")"
ALTER TABLE customers UNSET TAGS ('a' = 'b');
--> invalid at 1:39: expected ")", not "="
ALTER TABLE customers ALTER COLUMN mail SET TAGS ('pii');
--> not found at 1:13: catalog: the column "mail" of table shop.sales.customers does not exist
ALTER TABLE customers ALTER COLUMN mail UNSET TAGS ('pii');
--> not found at 1:13: catalog: the column "mail" of table shop.sales.customers does not exist
ALTER TABLE customers ALTER COLUMN address.city SET TAGS ('pii');
--> invalid at 1:13: only a top-level column can have tags
SET TAG ON COLUMN emails.email pii;
--> invalid at 1:19: catalog: the columns of view shop.sales.emails take no tags, as no policy applies to a view; tag those of the tables that it reads
SET TAG ON COLUMN email pii;
--> invalid at 1:19: name the column with its table, as in orders.amount
SET TAG ON METASTORE a;
--> invalid at 1:22: catalog: the metastore takes no tags; catalogs, schemas, tables, views and columns do
SET TAG ON VIEW customers a;
--> invalid at 1:17: catalog: table shop.sales.customers is not a view
ALTER TABLE delta.`/some/path` SET TAGS ('a');
--> invalid at 1:13: this takes the name of a table in the metastore, not a path

-- MODIFY neither sets a tag nor takes one off, and others see the tags of what they see.
--@ as ana
USE shop.sales;
ALTER TABLE customers SET TAGS ('mine');
--> denied at 1:13: catalog: permission denied: "ana" lacks APPLY TAG on table shop.sales.customers
ALTER TABLE customers ALTER COLUMN email UNSET TAGS ('pii');
--> denied at 1:13: catalog: permission denied: "ana" lacks MANAGE on table shop.sales.customers
SET TAG ON COLUMN customers.email pii = none;
--> denied at 1:19: catalog: permission denied: "ana" lacks APPLY TAG on table shop.sales.customers
SELECT table_name, tag_name FROM information_schema.table_tags;
--> table_name,tag_name
--> customers,kind

-- APPLY TAG adds what no policy goes by.
--@ as admin
CREATE FUNCTION nobody() RETURN false;
CREATE POLICY embargo ON TABLE customers ROW FILTER nobody TO ana FOR TABLES WHEN NOT hasTag('released');
--@ as steward
USE shop.sales;
SET TAG ON COLUMN customers.id source = crm;
SET TAG ON COLUMN customers.email pii = EMAIL;
SET TAG ON COLUMN customers.email pii = none;
--> denied at 1:19: catalog: permission denied to "steward": it takes MANAGE on table shop.sales.customers to change the value of the tag "pii"; ask its owner
UNSET TAG ON TABLE customers kind;
--> denied at 1:20: catalog: permission denied: "steward" lacks MANAGE on table shop.sales.customers
SET TAG ON TABLE customers released;
--> denied at 1:18: catalog: permission denied to "steward": a policy goes by the tag "released", so it takes MANAGE on table shop.sales.customers to set it; ask its owner
SET TAG ON CATALOG shop released;
--> denied at 1:20: catalog: permission denied to "steward": a policy goes by the tag "released", so it takes MANAGE on catalog shop to set it; ask its owner
SET TAG ON CATALOG shop reviewed;

--@ as admin
SELECT principal, action_name, object_name, allowed, detail FROM system.access.audit
WHERE action_name LIKE '%SET TAGS' AND (principal <> 'admin' OR error_message IS NULL AND action_name = 'UNSET TAGS');
--> principal,action_name,object_name,allowed,detail
--> steward,SET TAGS,shop,true,"""reviewed"""
--> steward,SET TAGS,shop,false,"""released"""
--> steward,SET TAGS,shop.sales.customers,false,"""released"""
--> steward,UNSET TAGS,shop.sales.customers,false,"""kind"""
--> steward,SET TAGS,shop.sales.customers,false,"column ""email"": ""pii""=""none""; was ""pii""=""EMAIL"""
--> steward,SET TAGS,shop.sales.customers,true,"column ""email"": ""pii""=""EMAIL""; was ""pii""=""email"""
--> steward,SET TAGS,shop.sales.customers,true,"column ""id"": ""source""=""crm"""
--> ana,SET TAGS,shop.sales.customers,false,"column ""email"": ""pii""=""none"""
--> ana,UNSET TAGS,shop.sales.customers,false,"column ""email"": ""pii"""
--> ana,SET TAGS,shop.sales.customers,false,"""mine"""
--> admin,UNSET TAGS,shop.sales.customers,true,"column ""id"": ""key""; was ""key"""
--> admin,UNSET TAGS,shop.sales.customers,true,"""OLD"", ""never set""; was ""old""=""x"""
