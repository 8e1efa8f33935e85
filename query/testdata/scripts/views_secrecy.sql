-- Nothing that a reader writes is tried on a hidden row or value.
CREATE USER analyst;
GRANT USE CATALOG, USE SCHEMA ON CATALOG main TO analyst;
CREATE TABLE accounts (id int, open boolean, code string, pin string, balance int);
INSERT INTO accounts VALUES (1, true, '10', 'PIN-1', 4), (2, false, 'HIDDEN', 'PIN-2', 0), (3, true, '30', 'PIN-3', 2);
--> num_affected_rows,num_inserted_rows
--> 3,3
CREATE VIEW visible AS SELECT id, code, CASE WHEN is_member('admins') THEN pin ELSE '0' END AS pin, balance
  FROM accounts WHERE concat(open, '') = 'true';
CREATE VIEW joined AS SELECT a.id, a.code, a.balance FROM accounts a JOIN accounts b ON a.id = b.id AND b.open;
CREATE VIEW fragile AS SELECT id FROM accounts WHERE CAST(code AS int) > 0;
CREATE VIEW above AS SELECT * FROM fragile;
GRANT SELECT ON VIEW visible TO analyst;
GRANT SELECT ON VIEW joined TO analyst;
GRANT SELECT ON VIEW above TO analyst;

--@ as analyst
SELECT id FROM visible WHERE CAST(code AS int) > 0 AND CAST(pin AS int) = 0 ORDER BY id;
--> id
--> 1
--> 3
SELECT id FROM visible WHERE 8 / balance > 2;
--> id
--> 3
SELECT id FROM joined WHERE CAST(code AS int) > 0 AND 8 div balance > 2;
--> id
--> 3
SELECT id FROM visible WHERE pin = 'PIN-1' OR code = 'HIDDEN';
--> id
SELECT v.id FROM visible v JOIN VALUES (10) t(n) ON CAST(v.code AS int) = n;
--> id
--> 1
SELECT id FROM joined WHERE CASE WHEN id = 2 THEN CAST(code AS int) ELSE 0 END = 1;
--> id
SELECT CAST(pin || 'x' AS int) FROM visible;
--> invalid at 1:8: cannot cast "0x" to int

-- A view that fails on a hidden row fails alike, whichever rows are asked for.
SELECT * FROM above;
--> error at 1:1: in view main.default.above: its query failed; the details are withheld, and its owner can run that query to see them
SELECT * FROM above WHERE id = 1;
--> error at 1:1: in view main.default.above: its query failed; the details are withheld, and its owner can run that query to see them
SELECT * FROM above WHERE id = 2;
--> error at 1:1: in view main.default.above: its query failed; the details are withheld, and its owner can run that query to see them

-- A view's reader sees a table's own filter and masks as they apply to the reader.
--@ as admin
CREATE FUNCTION is_open(open boolean) RETURN open OR is_member('admins');
CREATE FUNCTION last_digit(pin string) RETURN if(is_member('admins'), pin, right(pin, 1));
ALTER TABLE accounts SET ROW FILTER is_open ON (open);
ALTER TABLE accounts ALTER COLUMN pin SET MASK last_digit;
CREATE VIEW plain AS SELECT * FROM accounts;
GRANT SELECT ON VIEW plain TO analyst;
SELECT id, pin FROM plain ORDER BY id;
--> id,pin
--> 1,PIN-1
--> 2,PIN-2
--> 3,PIN-3
--@ as analyst
SELECT id, pin FROM plain WHERE CAST(code AS int) / balance > CAST(pin AS int) ORDER BY id;
--> id,pin
--> 1,1
--> 3,3
SELECT * FROM above ORDER BY id;
--> id
--> 1
--> 3
--@ as admin
GRANT SELECT ON TABLE accounts TO analyst;
--@ as analyst
SELECT id, pin FROM accounts WHERE CAST(code AS int) / balance > CAST(pin AS int) ORDER BY id;
--> id,pin
--> 1,1
--> 3,3
SELECT count(*) FROM accounts WHERE pin = 'PIN-1' OR id = 2;
--> count(1)
--> 0
SELECT * FROM accounts VERSION AS OF 1;
--> id,open,code,pin,balance
--> 1,true,10,1,4
--> 3,true,30,3,2
SELECT * FROM table_changes('accounts', 1);
--> error at 1:1: levee: scan main.default.accounts: version 1: its changes were not recorded, as the property delta.enableChangeDataFeed was not true

-- A field that is added to a struct, or moved in it, changes no view.
--@ as admin
CREATE TABLE cards (holder struct<shown: string, kept: string>, uses array<struct<shop: string>>, limits map<string, struct<most: int>>)
  TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
CREATE VIEW card_text AS SELECT to_json(holder) AS holder, to_json(uses) AS uses, to_json(limits) AS limits FROM cards;
CREATE VIEW card_holders AS SELECT holder FROM cards WHERE holder.shown IS NOT NULL;
CREATE VIEW card_names AS SELECT holder.shown FROM card_holders;
GRANT SELECT ON VIEW card_text TO analyst;
GRANT SELECT ON VIEW card_names TO analyst;
CREATE OR REPLACE TABLE cards AS SELECT named_struct('kept', 'k', 'pin', 'HIDDEN', 'shown', 's') AS holder,
  array(named_struct('pin', 'HIDDEN', 'shop', 'a'), NULL) AS uses, map('day', named_struct('most', 5, 'pin', 'HIDDEN')) AS limits;
--@ as analyst
SELECT * FROM card_text;
--> holder,uses,limits
--> "{""shown"":""s"",""kept"":""k""}","[{""shop"":""a""},null]","{""day"":{""most"":5}}"
SELECT * FROM card_names;
--> shown
--> s
--@ as admin
ALTER VIEW card_holders AS SELECT holder FROM cards;
--@ as analyst
SELECT * FROM card_names;
--> shown
--> s

-- An error tells nothing of a function that the view lends.
--@ as admin
CREATE FUNCTION salted(code string) RETURN concat(code, 'salt');
CREATE VIEW tokens AS SELECT salted(code) AS token FROM accounts;
GRANT SELECT ON VIEW tokens TO analyst;
CREATE OR REPLACE FUNCTION salted(hidden array<int>) RETURN 'salt';
--@ as analyst
SELECT * FROM tokens;
--> invalid at 1:15: in view main.default.tokens: its query no longer fits what it reads; its owner must replace it

-- Whoever takes the name of a view's function is not given its arguments.
--@ as admin
GRANT CREATE FUNCTION ON SCHEMA main.default TO analyst;
DROP FUNCTION salted;
--@ as analyst
CREATE FUNCTION salted(code string) RETURN code;
GRANT EXECUTE ON FUNCTION salted TO admin;
SELECT * FROM tokens;
--> denied at 1:15: catalog: permission denied to "analyst": view main.default.tokens reads with the rights of its owner, and something that it needs is missing or out of their reach; ask "admin"
--@ as admin
SELECT * FROM tokens;
--> denied at 1:15: catalog: view main.default.tokens reads with the rights of its owner: permission denied to "admin": function main.default.salted is not the one that the view was made with, and someone else gave it that name; replace the view to accept it
DROP FUNCTION salted;
CREATE FUNCTION salted(code string) RETURN length(code);
--@ as analyst
SELECT * FROM tokens;
--> token
--> 2
--> 2
