--@ nocgo
CREATE TABLE stock (sku INT NOT NULL, name STRING DEFAULT 'unnamed', price DECIMAL(6,2), seen DATE, shop STRING) PARTITIONED BY (shop);

-- Each value is stored as its column's type, if Spark would do that without a CAST.
INSERT INTO stock VALUES (1, 'bolt', 1.005, '2024-05-01', 'a'), (2.0, 42, 3, TIMESTAMP '2024-05-02 10:00:00', "b");
--> num_affected_rows,num_inserted_rows
--> 2,2
INSERT INTO TABLE stock (shop, SKU) VALUES ('a', 3);
--> num_affected_rows,num_inserted_rows
--> 1,1
INSERT INTO stock PARTITION (shop = 'c') VALUES (4, DEFAULT, DEFAULT, NULL), (5, 'it''s', -1, NULL);
--> num_affected_rows,num_inserted_rows
--> 2,2
INSERT INTO stock BY NAME VALUES ('b', 6) AS v(shop, sku);
--> num_affected_rows,num_inserted_rows
--> 1,1
SELECT * FROM stock ORDER BY sku;
--> sku,name,price,seen,shop
--> 1,bolt,1.01,2024-05-01,a
--> 2,42,3.00,2024-05-02,b
--> 3,unnamed,,,a
--> 4,unnamed,,,c
--> 5,it's,-1.00,,c
--> 6,unnamed,,,b
INSERT INTO stock VALUES (7, 'x', 1, NULL, 'a'),
                         (8, 'x', 12345, NULL, 'a');
--> error at 2:35: column price: cannot cast "12345" to decimal(6,2): out of range
INSERT INTO stock (sku) VALUES (true);
--> error at 1:33: column sku: boolean cannot be stored as int without a CAST
INSERT INTO stock (sku) VALUES (1 + 'one');
--> error at 1:37: column sku: cannot cast "one" to bigint
INSERT INTO stock (sku) VALUES (NULL);
--> error at 1:1: delta: append to main.default.stock: row 1: column "sku" is NOT NULL, but a row has no value for it
INSERT INTO stock VALUES (1, 'few');
--> invalid at 1:19: the number of values in a row is 2, but that of the columns is 5: sku, name, price, seen, shop
INSERT INTO stock (sku, colour) VALUES (1, 'red');
--> invalid at 1:25: main.default.stock has no column colour; it has sku, name, price, seen, shop
INSERT INTO stock (sku, Sku) VALUES (1, 2);
--> invalid at 1:25: the column sku is given a value twice
INSERT INTO stock PARTITION (shop = 'a') (sku, shop) VALUES (1, 'b');
--> invalid at 1:48: the column shop is given a value twice
INSERT INTO stock PARTITION (sku = 1) VALUES ('x', 1, NULL, 'a');
--> invalid at 1:30: main.default.stock is not partitioned by sku
INSERT INTO stock VERSION AS OF 1 VALUES (1);
--> invalid at 1:13: this statement works on a table's latest version, and takes no other

INSERT OVERWRITE stock PARTITION (shop = 'c') (sku) VALUES (9);
--> num_affected_rows,num_inserted_rows
--> 1,1
INSERT OVERWRITE stock PARTITION (shop = shop) (sku) VALUES (9);
--> error at 1:42: unknown column shop; text goes in single quotes
INSERT INTO stock REPLACE WHERE sku >= 6 VALUES (1, 'outside', 1, NULL, 'a');
--> error at 1:1: delta: overwrite main.default.stock: row 1: it lies outside what is replaced: sku >= 6 is not true for it
INSERT INTO stock REPLACE WHERE stock.sku = 6 VALUES (6, 'nut', 1, NULL, 'a');
--> num_affected_rows,num_inserted_rows
--> 1,1
SELECT sku, name, shop FROM stock ORDER BY sku;
--> sku,name,shop
--> 1,bolt,a
--> 2,42,b
--> 3,unnamed,a
--> 6,nut,a
--> 9,unnamed,c

-- Columns go by any ending of the table's name, or by its alias.
UPDATE stock SET price = main.default.stock.price * 2, stock.name = upper(name) WHERE default.stock.shop = 'a' AND price IS NOT NULL;
--> num_affected_rows
--> 2
UPDATE stock s SET s.name = DEFAULT WHERE s.sku = 2;
--> num_affected_rows
--> 1
UPDATE stock SET colour = 'red';
--> invalid at 1:18: main.default.stock has no column colour; it has sku, name, price, seen, shop
UPDATE stock SET name = 'x'
WHERE sku = 1 AND
      prize > 0;
--> error at 3:7: delta: update main.default.stock: predicate: unknown column prize; the columns are sku, name, price, seen, shop
UPDATE stock SET name = 'x', sku = sku +
                                   CAST(name AS INT) WHERE sku = 2;
--> error at 2:36: delta: update main.default.stock: column sku: cannot cast "unnamed" to int
UPDATE stock SET seen = price;
--> error at 1:25: delta: update main.default.stock: column seen: decimal(6,2) cannot be stored as date without a CAST
UPDATE stock SET sku = max(sku);
--> invalid at 1:24: max is not about one row, so here it belongs in a subquery
DELETE FROM stock AS s WHERE s.price IS NULL AND shop <> 'c';
--> num_affected_rows
--> 1
DELETE FROM stock WHERE price / (sku - 2) > 0;
--> error at 1:31: delta: delete from main.default.stock: division by zero
DELETE FROM stock WHERE name;
--> error at 1:25: delta: delete from main.default.stock: predicate: a condition must be boolean, but name is string
SELECT * FROM stock ORDER BY sku;
--> sku,name,price,seen,shop
--> 1,BOLT,2.02,2024-05-01,a
--> 2,unnamed,3.00,2024-05-02,b
--> 6,NUT,2.00,,a
--> 9,unnamed,,,c

-- The caller and users' functions.
CREATE FUNCTION gross(net DECIMAL(6,2), percent INT) RETURNS DECIMAL(6,2) RETURN net + net * percent / 100;
CREATE USER clerk;
GRANT USE CATALOG ON CATALOG main TO clerk;
GRANT USE SCHEMA, SELECT ON SCHEMA main.default TO clerk;
--@ as clerk
INSERT INTO stock (sku) VALUES (10);
--> denied at 1:1: catalog: permission denied: "clerk" lacks MODIFY on table main.default.stock
--@ as admin
GRANT MODIFY ON TABLE stock TO clerk;
--@ as clerk
INSERT INTO stock (sku, name, shop) VALUES (10, current_user(), current_schema());
--> num_affected_rows,num_inserted_rows
--> 1,1
UPDATE stock SET price = main.default.gross(price, 10);
--> denied at 1:26: catalog: permission denied: "clerk" lacks EXECUTE on function main.default.gross, or that does not exist
--@ as admin
GRANT EXECUTE ON FUNCTION gross TO clerk;
--@ as clerk
UPDATE stock SET price = gross(gross(price, 10), '100'), name = current_user WHERE sku = 1 AND is_member('Account Users') AND NOT is_member('admins');
--> num_affected_rows
--> 1
UPDATE stock SET price = gross(price, 999999) WHERE sku = 1;
--> error at 1:26: delta: update main.default.stock: column price: cannot cast "44404.395600" to decimal(6,2): out of range
UPDATE stock SET price = gross(price);
--> invalid at 1:26: main.default.gross takes 2 arguments, not 1
SELECT sku, name, price, shop FROM stock WHERE name = 'clerk' ORDER BY sku;
--> sku,name,price,shop
--> 1,clerk,4.44,a
--> 10,clerk,,default

TRUNCATE TABLE stock PARTITION (shop = 'a');
SHOW PARTITIONS stock;
--> shop
--> b
--> c
--> default
SHOW PARTITIONS stock PARTITION (shop = 'b');
--> shop
--> b
INSERT OVERWRITE TABLE stock VALUES (11, 'only', NULL, NULL, NULL);
--> num_affected_rows,num_inserted_rows
--> 1,1
DELETE FROM stock;
--> num_affected_rows
--> 1
TRUNCATE stock;

-- Computed columns, and fields.
--@ as admin
CREATE TABLE boxes (id BIGINT GENERATED BY DEFAULT AS IDENTITY, size STRUCT<w: INT, h: INT>, area INT GENERATED ALWAYS AS (size.w * size.h), tags MAP<STRING, ARRAY<DOUBLE>>);
INSERT INTO boxes VALUES (DEFAULT, (2, 3), DEFAULT, map('a', array(1, 2))), (DEFAULT, NULL, DEFAULT, NULL);
--> num_affected_rows,num_inserted_rows
--> 2,2
INSERT INTO boxes (id) VALUES (DEFAULT);
--> num_affected_rows,num_inserted_rows
--> 1,1
INSERT INTO boxes (id) VALUES (7), (DEFAULT);
--> unsupported at 1:37: the table computes id, so it must be DEFAULT in every row or in none
UPDATE boxes b SET b.size.w = size.w + 3 WHERE area = 6;
--> num_affected_rows
--> 1
SELECT * FROM boxes ORDER BY id;
--> id,size,area,tags
--> 1,"{""w"":5,""h"":3}",15,"{""a"":[1.0,2.0]}"
--> 2,,,
--> 3,,,
CREATE VIEW big AS SELECT * FROM boxes;
DELETE FROM big;
--> invalid at 1:13: main.default.big is a view, and this statement needs a table
