-- A dropped table outlives its schema, and comes back with its mask.
CREATE SCHEMA hr;
CREATE FUNCTION hr.stars(s STRING) RETURN '***';
CREATE TABLE hr.staff (ssn STRING MASK hr.stars);
INSERT INTO hr.staff VALUES ('555-55-5555');
--> num_affected_rows,num_inserted_rows
--> 1,1
DROP SCHEMA hr CASCADE;
--@ hide purgeAt
SHOW TABLES DROPPED IN hr;
--> catalogName,schemaName,tableName,tableId,tableType,deletedAt,createdAt,updatedAt,createdBy,owner,comment
--> main,hr,staff,<id>,MANAGED,<now>,<now>,<now>,admin,admin,
UNDROP TABLE hr.staff;
--> not found at 1:14: catalog: schema main.hr does not exist; create it again, and table main.hr.staff can be brought back into it
CREATE SCHEMA hr;
UNDROP TABLE hr.staff;
SELECT ssn, hr.stars('x') AS again FROM hr.staff;
--> ssn,again
--> ***,***
