CREATE USER ana;
CREATE USER etl;
CREATE GROUP privacy WITH USER admin, etl;
GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY, CREATE TABLE ON CATALOG main TO `account users`;
CREATE FUNCTION redact(s STRING) RETURN '***';
CREATE POLICY hide ON CATALOG main COLUMN MASK redact TO `account users` EXCEPT privacy
FOR TABLES MATCH COLUMNS hasTag('pii') AS col ON COLUMN col;
CREATE TABLE customers (id INT, email STRING);
INSERT INTO customers VALUES (1, 'a@x.org');
--> num_affected_rows,num_inserted_rows
--> 1,1
SET TAG ON COLUMN customers.email pii = email;
CREATE VIEW contacts AS SELECT email AS contact FROM customers;

-- A copy of a masked table is masked for the same readers.
--@ as etl
CREATE TABLE copy AS SELECT id, upper(email) AS address FROM customers;
CREATE TABLE computed (address STRING, domain STRING GENERATED ALWAYS AS (substring_index(address, '@', -1)));
INSERT INTO computed (address) SELECT contact FROM contacts;
--> num_affected_rows,num_inserted_rows
--> 1,1
SELECT * FROM copy;
--> id,address
--> 1,A@X.ORG
--@ as ana
SELECT * FROM copy;
--> id,address
--> 1,***
SELECT * FROM computed;
--> address,domain
--> ***,***

-- A writer who saw only masked values passes no tag on.
CREATE TABLE anas AS SELECT id, email, contact FROM customers, contacts;
--@ sort
SELECT table_name, column_name, tag_name, tag_value, is_inherited FROM information_schema.column_tags;
--> table_name,column_name,tag_name,tag_value,is_inherited
--> computed,address,pii,email,YES
--> copy,address,pii,email,YES
--> customers,email,pii,email,NO

-- A mask that does not fit closes its column, until the manager clears the tag.
--@ as etl
CREATE TABLE counts AS SELECT id, count(email) AS emails FROM customers GROUP BY id;
CREATE TABLE parts PARTITIONED BY (email) AS SELECT * FROM customers;
--@ as ana
SELECT id FROM counts;
--> id
--> 1
SELECT * FROM counts;
--> error at 1:1: levee: scan main.default.counts: the mask of column "emails": line 1, column 1: cannot cast "***" to bigint, so that column is closed, and the others can be read (tag policies apply, which whoever manages the table can list with SHOW EFFECTIVE POLICIES; the columns ["emails"] inherited tags with their data, and where one holds nothing of that kind, whoever manages the table clears the tag with ALTER TABLE … ALTER COLUMN … UNSET TAGS)
SELECT id FROM counts WHERE emails = 1;
--> error at 1:1: levee: scan main.default.counts: the mask of column "emails": line 1, column 1: cannot cast "***" to bigint, so that column is closed, and the others can be read (tag policies apply, which whoever manages the table can list with SHOW EFFECTIVE POLICIES; the columns ["emails"] inherited tags with their data, and where one holds nothing of that kind, whoever manages the table clears the tag with ALTER TABLE … ALTER COLUMN … UNSET TAGS)
SELECT id FROM parts;
--> error at 1:1: levee: scan main.default.parts: the table is closed: it is partitioned by "email", so the order of its rows would give away a mask on that column, or on one that it is made from; write the table again without that layout, or do without the mask (tag policies apply, which whoever manages the table can list with SHOW EFFECTIVE POLICIES; the columns ["email"] inherited tags with their data, and where one holds nothing of that kind, whoever manages the table clears the tag with ALTER TABLE … ALTER COLUMN … UNSET TAGS)
ALTER TABLE counts ALTER COLUMN emails UNSET TAGS ('pii');
--> denied at 1:13: catalog: permission denied: "ana" lacks MANAGE on table main.default.counts
--@ as etl
ALTER TABLE counts ALTER COLUMN emails UNSET TAGS ('pii');
--@ as ana
SELECT * FROM counts;
--> id,emails
--> 1,1
--@ as admin
SELECT principal, action_name, allowed, detail FROM system.access.audit WHERE object_name = 'main.default.counts' AND action_name LIKE '%TAGS';
--> principal,action_name,allowed,detail
--> etl,UNSET TAGS,true,"column ""emails"": ""pii""; was ""pii""=""email"" (inherited)"
--> ana,UNSET TAGS,false,"column ""emails"": ""pii"""
--> etl,INHERIT TAGS,true,"column ""emails"": ""pii""=""email"" (inherited)"

-- A table that is replaced from itself keeps the values masked under their new name.
CREATE OR REPLACE TABLE copy AS SELECT address AS moved, id FROM copy;
--@ as ana
SELECT * FROM copy;
--> moved,id
--> ***,1

-- A tag that binds the writer from then on does not stop the statement.
--@ as admin
CREATE SCHEMA strict;
CREATE POLICY hide_secrets ON SCHEMA strict COLUMN MASK redact TO `account users` FOR TABLES MATCH COLUMNS hasTag('secret') AS col ON COLUMN col;
CREATE TABLE secrets AS SELECT 1 AS id, 'x' AS word;
SET TAG ON COLUMN secrets.word secret;
CREATE TABLE strict.merged AS SELECT 1 AS id;
MERGE WITH SCHEMA EVOLUTION INTO strict.merged m USING secrets s ON m.id = s.id WHEN MATCHED THEN UPDATE SET *;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 1,1,0,0
CREATE TABLE strict.replaced AS SELECT 1 AS word;
CREATE OR REPLACE TABLE strict.replaced AS SELECT * FROM secrets;
CREATE TABLE strict.updated AS SELECT 1 AS id, '' AS word;
UPDATE strict.updated SET word = (SELECT max(word) FROM secrets);
--> num_affected_rows
--> 1
SELECT * FROM strict.merged, strict.replaced, strict.updated;
--> id,word,id,word,id,word
--> 1,***,1,***,1,***
CREATE TABLE strict.parts AS SELECT 1 AS id;
CREATE OR REPLACE TABLE strict.parts PARTITIONED BY (word) AS SELECT * FROM secrets;
--> denied at 1:1: delta: replace main.strict.parts: catalog: permission denied to "admin": table main.strict.parts has a row filter or a column mask, and this CREATE OR REPLACE TABLE AS SELECT would close the table: it is partitioned by "word", so the order of its rows would give away a mask on that column, or on one that it is made from; write the table again without that layout, or do without the mask

-- A writer cannot put a weaker mask on a column that another mask covers.
--@ as admin
CREATE FUNCTION as_is(s STRING) RETURN s;
CREATE POLICY weak ON CATALOG main COLUMN MASK as_is TO ana FOR TABLES MATCH COLUMNS hasTag('open') AS col ON COLUMN col;
CREATE TABLE words AS SELECT 'x' AS word;
SET TAG ON COLUMN words.word open;
--@ as ana
INSERT INTO computed SELECT 'x', word FROM words;
--> num_affected_rows,num_inserted_rows
--> 1,1
SELECT * FROM computed;
--> address,domain
--> ***,***
--> ***,***

-- Paths lead to and from the tables that have them.
--@ as admin
CREATE STORAGE CREDENTIAL files $CREDENTIAL;
CREATE EXTERNAL LOCATION files URL '$FILES' WITH (STORAGE CREDENTIAL files);
CREATE TABLE outside (id INT, email STRING) LOCATION '$FILES/outside';
INSERT INTO delta.`$FILES/outside` SELECT * FROM customers;
--> num_affected_rows,num_inserted_rows
--> 1,1
CREATE TABLE by_path AS SELECT * FROM delta.`$FILES/outside`;
CREATE TABLE feed (id INT, email STRING) USING CSV OPTIONS (header 'true') LOCATION '$FILES/feed';
SET TAG ON COLUMN feed.email pii;
CREATE TABLE folder USING PARQUET LOCATION '$FILES/folder' AS SELECT * FROM customers;
CREATE TABLE of_files AS SELECT * FROM parquet.`$FILES/folder`;
CREATE TABLE loaded (n STRING, mail STRING);
COPY INTO loaded FROM (SELECT id AS n, email AS mail FROM '$FILES/feed') FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true');
--> num_affected_rows,num_inserted_rows,num_skipped_corrupt_files
--> 1,1,0
--@ as ana
SELECT * FROM outside;
--> id,email
--> 1,***
SELECT * FROM by_path;
--> id,email
--> 1,***
SELECT * FROM of_files;
--> id,email
--> 1,***
SELECT * FROM loaded;
--> n,mail
--> 2,***
-- feed/a.csv --
id,email
2,b@x.org
