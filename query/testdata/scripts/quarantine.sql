--@ nocgo
CREATE STORAGE CREDENTIAL files $CREDENTIAL;
CREATE EXTERNAL LOCATION files URL '$FILES' WITH (STORAGE CREDENTIAL files);
CREATE TABLE orders;
COPY INTO orders FROM '$FILES/mon.csv' FILEFORMAT = CSV FORMAT_OPTIONS (header true, inferSchema true) COPY_OPTIONS (mergeSchema true);
--> num_affected_rows,num_inserted_rows,num_skipped_corrupt_files
--> 1,1,0
ALTER TABLE orders ADD CONSTRAINT positive CHECK (total > 0);
COPY INTO orders FROM '$FILES/tue.csv' FILEFORMAT = CSV FORMAT_OPTIONS (header true) COPY_OPTIONS (quarantine = 'a b');
--> invalid at 1:100: the option quarantine is a table's name, or delta.`path`
COPY INTO orders FROM '$FILES/tue.csv' FILEFORMAT = CSV FORMAT_OPTIONS (header true) COPY_OPTIONS (widen = true, quarantine = 'rejected');
--> num_affected_rows,num_inserted_rows,num_skipped_corrupt_files
--> 1,1,0
--> notice: the column total widens from bigint to double
--> notice: bad rows for main.default.rejected: 1
SELECT line, column_name, value, record, target FROM rejected;
--> line,column_name,value,record,target
--> 3,total,-1.0,"3,-1",main.default.orders
-- mon.csv --
id,total
1,10
-- tue.csv --
id,total
2,7.5
3,-1
