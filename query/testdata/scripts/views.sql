-- Stored views: whose rights they have, and what their names mean.
--@ nocgo
CREATE USER steward;
CREATE USER publisher;
CREATE USER analyst;
CREATE GROUP payroll;
CREATE SCHEMA hr;
CREATE SCHEMA shared;
GRANT USE CATALOG ON CATALOG main TO `account users`;
GRANT USE SCHEMA, CREATE TABLE ON SCHEMA shared TO `account users`;
GRANT USE SCHEMA, SELECT ON SCHEMA hr TO steward;
CREATE TABLE hr.staff (login string, site string, pay int);
INSERT INTO hr.staff VALUES ('analyst', 'north', 100), ('steward', 'north', 200), ('chief', 'south', 900);
--> num_affected_rows,num_inserted_rows
--> 3,3

--@ as steward
USE hr;
CREATE VIEW shared.pay (login COMMENT 'who', site, pay) COMMENT 'Pay, for those it concerns' AS
  SELECT login, site, CASE WHEN login = current_user() OR is_account_group_member('payroll') THEN pay END
  FROM staff WHERE site = 'north' OR is_member('payroll') OR is_member('no such group');
DESCRIBE shared.pay;
--> col_name,data_type,comment
--> login,string,who
--> site,string,
--> pay,int,
GRANT SELECT ON VIEW shared.pay TO analyst;
GRANT SELECT ON VIEW shared.pay TO publisher;

-- The reader needs nothing on the table, and is who current_user() describes.
--@ as analyst
SELECT * FROM shared.pay ORDER BY login;
--> login,site,pay
--> analyst,north,100
--> steward,north,
SELECT count(*), max(p.pay) FROM main.shared.pay p;
--> count(1),max(pay)
--> 2,100
SELECT login FROM shared.pay WHERE pay IS NULL LIMIT 1;
--> login
--> steward
SELECT * FROM hr.staff;
--> denied at 1:15: catalog: permission denied: "analyst" lacks USE SCHEMA on schema main.hr, or that does not exist
SELECT * FROM shared.pay VERSION AS OF 0;
--> unsupported at 1:15: levee: main.shared.pay is a view, and has no versions: unsupported operation
--@ as admin
ALTER GROUP payroll ADD USER analyst;
--@ as analyst
SELECT * FROM shared.pay ORDER BY login;
--> login,site,pay
--> analyst,north,100
--> chief,south,900
--> steward,north,200
--@ as admin
ALTER GROUP payroll DROP USER analyst;

-- Neither the reader's schema nor its temporary views change what a name means.
--@ as analyst
USE shared;
CREATE TEMPORARY VIEW staff AS SELECT 'forged' AS login, 'north' AS site, 1 AS pay;
WITH staff AS (SELECT 'forged' AS login) SELECT login FROM pay ORDER BY 1;
--> login
--> analyst
--> steward
CREATE VIEW stolen AS SELECT * FROM hr.staff;
--> denied at 1:37: catalog: permission denied: "analyst" lacks USE SCHEMA on schema main.hr, or that does not exist

-- Each view of a chain has its own owner's rights, as they are at each read.
--@ as publisher
CREATE VIEW shared.sites AS SELECT site, count(*) AS heads, sum(pay) AS pay FROM shared.pay GROUP BY site;
GRANT SELECT ON VIEW shared.sites TO analyst;
--@ as steward
REVOKE SELECT ON VIEW shared.pay FROM analyst;
--@ as analyst
SELECT * FROM sites;
--> site,heads,pay
--> north,2,100
SELECT * FROM pay;
--> denied at 1:15: catalog: permission denied: "analyst" lacks SELECT on table main.shared.pay
--@ as admin
REVOKE SELECT ON SCHEMA hr FROM steward;
--@ as analyst
SELECT * FROM sites;
--> denied at 1:15: in view main.shared.sites: something that it reads: permission denied
--@ as admin
GRANT SELECT ON SCHEMA hr TO steward;

-- Only the owner puts a query under the owner's rights.
--@ as analyst
CREATE OR REPLACE VIEW sites AS SELECT 1 AS one;
--> denied at 1:24: catalog: permission denied: "analyst" lacks MANAGE on view main.shared.sites
ALTER VIEW sites AS SELECT 1 AS one;
--> denied at 1:12: catalog: permission denied: "analyst" lacks MANAGE on view main.shared.sites
ALTER VIEW sites OWNER TO analyst;
--> denied at 1:12: catalog: permission denied: "analyst" lacks MANAGE on view main.shared.sites
DROP VIEW sites;
--> denied at 1:11: catalog: permission denied: "analyst" lacks MANAGE on view main.shared.sites
--@ as publisher
ALTER VIEW shared.sites OWNER TO steward;
--> denied at 1:12: catalog: permission denied to "publisher": only the metastore's owner may give view main.shared.sites to "steward"

-- Replacing keeps the grants.
ALTER VIEW shared.sites AS SELECT DISTINCT site FROM shared.pay;
CREATE VIEW IF NOT EXISTS shared.sites AS SELECT 1 AS one;
CREATE VIEW shared.sites AS SELECT 1 AS one;
--> exists at 1:13: catalog: table main.shared.sites already exists
ALTER VIEW shared.sites RENAME TO shared.places;
--@ as analyst
SELECT * FROM places;
--> site
--> north

-- What cannot be a view.
--@ as admin
GRANT SELECT ON SCHEMA shared TO admin;
CREATE OR REPLACE VIEW shared.pay AS SELECT site FROM shared.places;
--> invalid at 1:24: view main.shared.pay would read itself
CREATE VIEW v (a) AS SELECT 1, 2;
--> invalid at 1:13: the view lists 1 columns, and its query has 2
CREATE VIEW v AS SELECT 1 AS a, 2 AS A;
--> invalid at 1:13: column 2 of the view, "A", needs a name of its own
CREATE VIEW v AS SELECT * FROM missing;
--> not found at 1:32: catalog: table main.default.missing does not exist
CREATE VIEW v AS SELECT ? AS a;
--> invalid at 1:25: there is no argument for this ?
CREATE VIEW v AS SELECT * FROM table_changes('hr.staff', 0);
--> invalid at 1:1: a stored view cannot read table_changes
CREATE OR REPLACE VIEW IF NOT EXISTS v AS SELECT 1;
--> invalid at 1:24: OR REPLACE and IF NOT EXISTS contradict each other
CREATE MATERIALIZED VIEW v AS SELECT 1;
--> invalid at 1:8: there are no global or materialized views, and no temporary functions
CREATE OR REPLACE VIEW hr.staff AS SELECT 1 AS one;
--> exists at 1:24: catalog: table main.hr.staff already exists
ALTER VIEW v AS SELECT 1 AS one;
--> not found at 1:12: catalog: view main.default.v does not exist
DROP VIEW hr.staff;
--> invalid at 1:11: catalog: table main.hr.staff is not a view
DROP VIEW v;
--> not found at 1:11: catalog: view main.default.v does not exist
DROP VIEW IF EXISTS v;
INSERT INTO shared.places VALUES ('east');
--> invalid at 1:13: main.shared.places is a view, and this statement needs a table
