--@ nocgo
CREATE TABLE seats (seat INT, guest STRING, paid INT DEFAULT 0);
CREATE TABLE changes (seat BIGINT, guest STRING, paid INT, action STRING);
INSERT INTO seats VALUES (1, 'a', 5), (2, 'b', 5), (3, 'c', 5), (4, 'd', 0);
--> num_affected_rows,num_inserted_rows
--> 4,4
INSERT INTO changes VALUES (1, 'A', 7, 'move'), (2, NULL, NULL, 'cancel'), (5, 'e', 9, 'book'), (6, 'f', 9, 'hold');
--> num_affected_rows,num_inserted_rows
--> 4,4
MERGE INTO seats AS t USING changes s ON t.seat = s.seat
WHEN MATCHED AND action = 'cancel' THEN DELETE
WHEN MATCHED THEN UPDATE SET t.guest = s.guest, paid = t.paid + s.paid
WHEN NOT MATCHED AND action = 'book' THEN INSERT *
WHEN NOT MATCHED BY TARGET THEN INSERT (seat, guest, paid) VALUES (seat, concat(guest, '?'), DEFAULT)
WHEN NOT MATCHED BY SOURCE AND paid = 0 THEN DELETE
WHEN NOT MATCHED BY SOURCE THEN UPDATE SET guest = current_user();
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 6,2,2,2
SELECT * FROM seats ORDER BY seat;
--> seat,guest,paid
--> 1,A,12
--> 3,admin,5
--> 5,e,9
--> 6,f?,0

MERGE INTO seats USING changes ON seats.seat = changes.seat WHEN MATCHED THEN UPDATE SET * EXCEPT (guest)
WHEN NOT MATCHED THEN INSERT VALUES (seat, 'back', 1);
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 4,3,0,1
SELECT * FROM seats ORDER BY seat;
--> seat,guest,paid
--> 1,A,7
--> 2,back,1
--> 3,admin,5
--> 5,e,9
--> 6,f?,9

-- An earlier version of the target is a source like any other.
MERGE INTO seats USING seats VERSION AS OF 1 old ON seats.seat = old.seat WHEN MATCHED THEN UPDATE SET *;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 3,3,0,0
MERGE WITH SCHEMA EVOLUTION INTO seats t USING changes s ON t.seat = s.seat WHEN MATCHED THEN UPDATE SET action = s.action;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 4,4,0,0
SELECT * FROM seats ORDER BY seat;
--> seat,guest,paid,action
--> 1,a,5,move
--> 2,b,5,cancel
--> 3,c,5,
--> 5,e,9,book
--> 6,f?,9,hold

-- Tables whose names end alike.
CREATE SCHEMA late;
CREATE TABLE late.seats (seat INT, guest STRING);
INSERT INTO late.seats VALUES (3, 'x'), (3, 'y');
--> num_affected_rows,num_inserted_rows
--> 2,2
MERGE INTO seats USING late.seats ON seats.seat = late.seats.seat WHEN MATCHED THEN DELETE;
--> error at 1:38: delta: merge into main.default.seats: unknown column seats.seat; the columns are the target.seat, the target.guest, the target.paid, the target.action, the source.seat
MERGE INTO seats USING late.seats ON default.seats.seat = late.seats.seat WHEN MATCHED THEN UPDATE SET guest = late.seats.guest;
--> error at 1:1: delta: merge into main.default.seats: several source rows would change one target row, where seat = 3; remove the duplicates from the source, or narrow the conditions
MERGE INTO seats USING late.seats ON default.seats.seat = late.seats.seat WHEN MATCHED THEN DELETE;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 1,0,1,0
MERGE INTO seats USING seats ON true WHEN MATCHED THEN DELETE;
--> invalid at 1:24: the target and the source have the same name; give one an alias

MERGE INTO seats t USING changes s ON seat = 1 WHEN MATCHED THEN DELETE;
--> invalid at 1:39: the column seat is ambiguous; put its table's name or alias before it
MERGE INTO seats t USING changes s ON t.seat = s.seat
WHEN NOT MATCHED THEN INSERT (seat) VALUES (t.seat);
--> error at 2:45: delta: merge into main.default.seats: clause 1: in "t.seat", which sees only the columns of s: unknown column t.seat; the columns are s.seat
MERGE INTO seats t USING changes s ON t.seat = s.seat WHEN MATCHED THEN UPDATE SET row = 1;
--> invalid at 1:84: main.default.seats has no column row; it has seat, guest, paid, action
MERGE INTO seats t USING changes s ON t.seat = s.seat WHEN MATCHED THEN DELETE
WHEN MATCHED AND s.paid > 0 THEN UPDATE SET *;
--> invalid at 2:1: this clause can never apply: an earlier one of its kind has no condition
MERGE INTO seats t USING changes s ON t.seat = s.seat WHEN MATCHED AND s.paid IN (SELECT 1) THEN DELETE;
--> unsupported at 1:79: a subquery is not supported here
MERGE INTO seats t USING changes s ON t.seat = s.seat WHEN NOT MATCHED THEN INSERT (seat, guest) VALUES (1);
--> invalid at 1:98: the number of values is 1, but that of the columns is 2
MERGE INTO seats t USING missing s ON t.seat = s.seat WHEN MATCHED THEN DELETE;
--> not found at 1:26: catalog: table main.default.missing does not exist
MERGE INTO seats t USING changes s ON t.seat = s.seat;
--> invalid at 1:54: expected "WHEN", but the text ends
