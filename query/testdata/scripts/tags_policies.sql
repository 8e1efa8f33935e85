CREATE USER ana;
CREATE USER hugo;
CREATE GROUP support WITH USER ana;
CREATE GROUP staff WITH GROUP support;
CREATE GROUP privacy WITH USER admin;
CREATE SCHEMA sales;
CREATE SCHEMA other;
GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY, CREATE TABLE ON CATALOG main TO `account users`;
CREATE FUNCTION redact(s STRING) RETURN '***';
CREATE FUNCTION keep_last(s STRING, n INT) RETURN '…' || right(s, n);
CREATE FUNCTION in_region(region STRING, wanted STRING) RETURN region = wanted;
CREATE TABLE sales.customers (id INT, email STRING, phone STRING, region STRING) TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
INSERT INTO sales.customers VALUES (1, 'a@x.org', '555-0101', 'eu'), (2, 'b@x.org', '555-0102', 'us');
--> num_affected_rows,num_inserted_rows
--> 2,2
CREATE VIEW contacts AS SELECT email, phone FROM sales.customers;
SET TAG ON COLUMN sales.customers.email pii = email;
SET TAG ON COLUMN sales.customers.phone pii = phone;
SET TAG ON COLUMN sales.customers.region region;
SET TAG ON SCHEMA sales regional;

CREATE POLICY hide ON CATALOG main COMMENT 'Personal data' COLUMN MASK redact TO `account users` EXCEPT privacy
FOR TABLES MATCH COLUMNS hasTag('pii') AND NOT hasTagValue('pii', 'phone') AS col ON COLUMN col;
CREATE POLICY phones ON SCHEMA sales COLUMN MASK keep_last TO staff, hugo
FOR TABLES MATCH COLUMNS has_tag_value('pii', 'phone') p ON COLUMN p USING COLUMNS (2);
CREATE POLICY europe ON CATALOG main ROW FILTER in_region TO staff
FOR TABLES WHEN hasTag('regional') OR (hasTag('eu') AND NOT hasTag('world')) MATCH COLUMNS hasTag('region') AS r USING COLUMNS (r, 'eu');
SHOW POLICIES ON SCHEMA sales;
--> Policy Name,Policy Type,Catalog,Schema,Table,Comment
--> phones,COLUMN_MASK,main,sales,,
SHOW EFFECTIVE POLICIES ON TABLE sales.customers;
--> Policy Name,Policy Type,Catalog,Schema,Table,Comment
--> phones,COLUMN_MASK,main,sales,,
--> europe,ROW_FILTER,main,,,
--> hide,COLUMN_MASK,main,,,Personal data
DESCRIBE POLICY Europe ON CATALOG main;
--> info_name,info_value
--> Name,europe
--> On Securable Type,CATALOG
--> On Securable,main
--> Policy Type,ROW_FILTER
--> Function Name,main.default.in_region
--> To Principals,staff
--> When Condition,hasTag('regional') OR (hasTag('eu') AND NOT hasTag('world'))
--> Match Columns,hasTag('region') AS r
--> Using Columns,"r, 'eu'"
--> Created By,admin
--> Created At,<now>
--> Updated By,admin
--> Updated At,<now>
DESCRIBE TABLE EXTENDED sales.customers;
--> col_name,data_type,comment
--> id,int,
--> email,string,
--> phone,string,
--> region,string,
--> "","",""
--> # Detailed Table Information,"",""
--> Catalog,main,""
--> Database,sales,""
--> Table,customers,""
--> Created Time,<now>,""
--> Created By,admin,""
--> Type,MANAGED,""
--> Location,$ROOT/lake/<id>/tables/<id>,""
--> Provider,delta,""
--> Owner,admin,""
--> Table Properties,"[delta.columnMapping.maxColumnId=4, delta.columnMapping.mode=name]",""
--> "","",""
--> # Column Tags,"",""
--> email,'pii' = 'email',""
--> phone,'pii' = 'phone',""
--> region,'region',""
--> "","",""
--> # Tag Policies,"",""
--> Mask on phone,"main.default.keep_last, by policy phones on schema main.sales",""
--> Row Filter,"main.default.in_region ON (region), by policy europe on catalog main",""
--> Mask on email,"main.default.redact, by policy hide on catalog main",""
SELECT * FROM sales.customers ORDER BY id;
--> id,email,phone,region
--> 1,a@x.org,555-0101,eu
--> 2,b@x.org,555-0102,us
--@ as ana
SELECT * FROM sales.customers ORDER BY id;
--> id,email,phone,region
--> 1,***,…01,eu
SELECT * FROM contacts;
--> email,phone
--> ***,…01
SELECT count(*) AS n FROM sales.customers WHERE email LIKE 'a%' OR id = 2;
--> n
--> 0
SHOW POLICIES ON TABLE sales.customers;
--> denied at 1:24: catalog: permission denied: "ana" lacks MANAGE on table main.sales.customers
--@ as hugo
SELECT * FROM sales.customers ORDER BY id;
--> id,email,phone,region
--> 1,***,…01,eu
--> 2,***,…02,us
DESCRIBE TABLE EXTENDED sales.customers;
--> col_name,data_type,comment
--> id,int,
--> email,string,
--> phone,string,
--> region,string,
--> "","",""
--> # Detailed Table Information,"",""
--> Catalog,main,""
--> Database,sales,""
--> Table,customers,""
--> Created Time,<now>,""
--> Created By,admin,""
--> Type,MANAGED,""
--> Location,$ROOT/lake/<id>/tables/<id>,""
--> Provider,delta,""
--> Owner,admin,""
--> Table Properties,"[delta.columnMapping.maxColumnId=4, delta.columnMapping.mode=name]",""
--> "","",""
--> # Column Tags,"",""
--> email,'pii' = 'email',""
--> phone,'pii' = 'phone',""
--> region,'region',""
--> "","",""
--> # Tag Policies,"",""
--> Mask on phone,(a function that is hidden or dropped),""
--> Mask on email,(a function that is hidden or dropped),""

-- Policies that make no sense.
--@ as admin
CREATE POLICY hide ON CATALOG main COLUMN MASK redact TO ana FOR TABLES MATCH COLUMNS hasTag('a') c ON COLUMN c;
--> exists at 1:31: catalog: policy hide on catalog main already exists
CREATE POLICY IF NOT EXISTS hide ON CATALOG main COLUMN MASK redact TO ana FOR TABLES MATCH COLUMNS hasTag('a') c ON COLUMN c;
CREATE POLICY p ON CATALOG main COLUMN MASK redact TO nobody FOR TABLES MATCH COLUMNS hasTag('a') c ON COLUMN c;
--> not found at 1:28: catalog: the principal "nobody" does not exist
CREATE POLICY p ON CATALOG main COLUMN MASK redact TO ana FOR TABLES MATCH COLUMNS hasTag('a') c ON COLUMN email;
--> invalid at 1:28: catalog: "email" is not an alias of MATCH COLUMNS; a policy finds its columns by their tags
CREATE POLICY p ON CATALOG main COLUMN MASK redact TO ana FOR TABLES MATCH COLUMNS hasTag('a') c, hasTag('b') C ON COLUMN c;
--> invalid at 1:28: catalog: the alias "C" is given twice, or is not 1 to 255 printable characters
CREATE POLICY p ON CATALOG main COLUMN MASK redact TO ana FOR TABLES MATCH COLUMNS hasTag('a') c;
--> invalid at 1:97: expected "ON", but the text ends
CREATE POLICY p ON CATALOG main COLUMN MASK redact TO ana FOR TABLES MATCH COLUMNS email = 'a' c ON COLUMN c;
--> invalid at 1:84: expected hasTag('key'), hasTagValue('key', 'value') or NOT, not "email"
CREATE POLICY p ON CATALOG main COLUMN MASK keep_last TO ana FOR TABLES MATCH COLUMNS hasTag('a') c ON COLUMN c;
--> invalid at 1:28: catalog: function main.default.keep_last takes 2 arguments, and the policy gives it 1
CREATE POLICY p ON CATALOG main COLUMN MASK keep_last TO ana FOR TABLES MATCH COLUMNS hasTag('a') c ON COLUMN c USING COLUMNS (true);
--> invalid at 1:28: catalog: function main.default.keep_last does not take those constants; check their types against its parameters
CREATE POLICY p ON CATALOG main ROW FILTER redact TO ana FOR TABLES USING COLUMNS ('a');
--> invalid at 1:28: catalog: a row filter returns a boolean, and function main.default.redact returns string
CREATE POLICY p ON CATALOG main ROW FILTER in_region TO ana FOR TABLES MATCH COLUMNS hasTag('a') c ON COLUMN c;
--> invalid at 1:100: a row filter has no ON COLUMN; give it its columns with USING COLUMNS
CREATE POLICY p ON TABLE contacts ROW FILTER in_region TO ana FOR TABLES USING COLUMNS ('a', 'b');
--> invalid at 1:26: catalog: view main.default.contacts can have no policy; those of the tables that it reads bind its readers
DROP POLICY p ON CATALOG main;
--> not found at 1:26: catalog: policy p on catalog main does not exist
DROP POLICY IF EXISTS p ON CATALOG main;
DESCRIBE POLICY hide ON SCHEMA sales;
--> not found at 1:32: policy hide on schema main.sales does not exist

-- The same function with other constants is another mask.
CREATE POLICY more ON TABLE sales.customers COLUMN MASK keep_last TO hugo FOR TABLES MATCH COLUMNS hasTagValue('pii', 'phone') p ON COLUMN p USING COLUMNS (2);
--@ as hugo
SELECT phone FROM sales.customers WHERE id = 1;
--> phone
--> …01
--@ as admin
CREATE OR REPLACE POLICY more ON TABLE sales.customers COLUMN MASK keep_last TO hugo FOR TABLES MATCH COLUMNS hasTagValue('pii', 'phone') p ON COLUMN p USING COLUMNS (4);
--@ as hugo
SELECT id FROM sales.customers;
--> error at 1:1: levee: scan main.sales.customers: the table is closed: two different masks apply to column "phone" for this reader; whoever manages them must drop one, narrow it, or change the tags (tag policies apply, which whoever manages the table can list with SHOW EFFECTIVE POLICIES)
--@ as ana
SELECT id FROM sales.customers;
--> id
--> 1
--@ as admin
DROP POLICY more ON TABLE sales.customers;

-- Dropping a group would set its members free. A new principal is not the one that had its name.
DROP GROUP staff;
--> in use at 1:12: catalog: policy europe on catalog main binds the members of "staff", and would cease to; replace or drop the policy first, or take the group out of the one that it names
DROP GROUP support;
--> in use at 1:12: catalog: policy europe on catalog main binds the members of "support", and would cease to; replace or drop the policy first, or take the group out of the one that it names
CREATE GROUP auditors WITH USER hugo;
CREATE OR REPLACE POLICY hide ON CATALOG main COLUMN MASK redact TO `account users` EXCEPT privacy, auditors
FOR TABLES MATCH COLUMNS hasTagValue('pii', 'email') AS col ON COLUMN col;
--@ as hugo
SELECT email FROM sales.customers WHERE id = 1;
--> email
--> a@x.org
--@ as admin
DROP GROUP auditors;
CREATE GROUP auditors WITH USER hugo;
--@ as hugo
SELECT email FROM sales.customers WHERE id = 1;
--> email
--> ***

-- Neither the table's owner nor the function's gets around a policy above.
--@ as admin
ALTER TABLE sales.customers OWNER TO ana;
ALTER FUNCTION redact OWNER TO ana;
GRANT CREATE FUNCTION ON SCHEMA default TO ana;
--@ as ana
DROP POLICY hide ON CATALOG main;
--> denied at 1:29: catalog: permission denied: "ana" lacks MANAGE on catalog main
CREATE OR REPLACE FUNCTION redact(s STRING) RETURN s;
--> denied at 1:28: catalog: permission denied to "ana": a row filter or mask of catalog main calls function main.default.redact, so it takes MANAGE on that catalog to replace the function; ask its owner or the metastore's
DROP FUNCTION redact;
--> denied at 1:15: catalog: permission denied to "ana": a row filter or mask of catalog main calls function main.default.redact, so it takes MANAGE on that catalog to drop the function; ask its owner or the metastore's
ALTER TABLE sales.customers RENAME TO other.customers;
--> denied at 1:13: catalog: permission denied to "ana": the move would take table main.sales.customers out from under a policy, so it takes MANAGE on schema main.sales; ask its owner
--@ as admin
DROP POLICY phones ON SCHEMA sales;
ALTER SCHEMA other OWNER TO ana;
--@ as ana
SET TAG ON SCHEMA other regional;
ALTER TABLE sales.customers RENAME TO other.customers;
--> denied at 1:13: catalog: permission denied to "ana": the move would take table main.sales.customers out from under a policy, so it takes MANAGE on schema main.sales; ask its owner
DROP TABLE sales.customers;
UNDROP TABLE sales.customers;
SELECT * FROM sales.customers;
--> id,email,phone,region
--> 1,***,555-0101,eu

-- A table that outlives its schema brings that one's policies back as its own.
--@ as admin
CREATE FUNCTION sales.blank(s STRING) RETURN '-';
CREATE OR REPLACE POLICY phones ON SCHEMA sales COLUMN MASK sales.blank TO staff FOR TABLES MATCH COLUMNS hasTagValue('pii', 'phone') p ON COLUMN p;
DROP SCHEMA sales CASCADE;
CREATE SCHEMA sales;
--@ as ana
UNDROP TABLE sales.customers;
--> denied at 1:14: catalog: permission denied to "ana": table main.sales.customers was under a policy through the dropped schema main.sales, so only a manager of that, or the metastore's owner, can bring it back
--@ as admin
UNDROP TABLE sales.customers;
SHOW POLICIES ON TABLE sales.customers;
--> Policy Name,Policy Type,Catalog,Schema,Table,Comment
--> europe,ROW_FILTER,main,sales,customers,
--> phones,COLUMN_MASK,main,sales,customers,
SHOW USER FUNCTIONS IN sales;
--> function
--> main.sales.blank
--@ as ana
SELECT * FROM sales.customers;
--> id,email,phone,region
--> 1,***,-,eu
