--@ nocgo
CREATE TABLE trees (id INT, kind STRING, site STRUCT<park: STRING>);
INSERT INTO trees VALUES (1, 'oak', struct('north')), (2, NULL, NULL);
--> num_affected_rows,num_inserted_rows
--> 2,2
ALTER TABLE trees ADD COLUMNS (tag STRING COMMENT 'on the trunk' FIRST, height INT AFTER id, site.row INT);
ALTER TABLE trees ADD COLUMN girth INT, KIND STRING;
--> invalid at 1:41: main.default.trees has a column KIND already
ALTER TABLE trees ADD COLUMN girth INT NOT NULL;
--> error at 1:1: delta: alter main.default.trees: column "girth" is null in the rows that exist, so it cannot be added with NOT NULL, DEFAULT, GENERATED or an invariant
ALTER TABLE trees ALTER COLUMN tag AFTER kind;
ALTER TABLE trees ALTER COLUMN kind SET NOT NULL;
--> error at 1:1: delta: alter main.default.trees: column "kind" is NOT NULL, but a row has no value for it
ALTER TABLE trees ALTER id SET NOT NULL;
ALTER TABLE trees CHANGE COLUMN site.park COMMENT 'its name';
ALTER TABLE trees ALTER COLUMN height SET DEFAULT 2 * none;
--> error at 1:55: delta: alter main.default.trees: the default of column height (2 * none): unknown column none; text goes in single quotes
ALTER TABLE trees ALTER COLUMN height SET DEFAULT 2 * 3;
INSERT INTO trees (id) VALUES (3);
--> num_affected_rows,num_inserted_rows
--> 1,1
SELECT * FROM trees ORDER BY id;
--> id,height,kind,tag,site
--> 1,,oak,,"{""park"":""north"",""row"":null}"
--> 2,,,,
--> 3,6,,,

ALTER TABLE trees RENAME COLUMN kind TO species;
--> error at 1:1: delta: alter main.default.trees: to rename or drop a column, first set the property delta.columnMapping.mode = name
ALTER TABLE trees ALTER COLUMN height TYPE BIGINT;
--> error at 1:1: delta: alter main.default.trees: to widen column height, first set the property delta.enableTypeWidening = true
ALTER TABLE trees SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name', delta.enableTypeWidening = true, keeper = 'parks');
ALTER TABLE trees RENAME COLUMN kind TO `tree species`;
ALTER TABLE trees ALTER COLUMN height TYPE BIGINT;
ALTER TABLE trees ALTER COLUMN height DROP DEFAULT;
ALTER TABLE trees DROP COLUMNS IF EXISTS (tag, site.row, nothing);
ALTER TABLE trees DROP COLUMN nothing;
--> error at 1:1: delta: alter main.default.trees: there is no column nothing; there are id, height, tree species, site
ALTER TABLE trees UNSET TBLPROPERTIES ('keeper', 'nothing');
--> invalid at 1:50: main.default.trees has no property "nothing"
ALTER TABLE trees UNSET TBLPROPERTIES IF EXISTS ('keeper', 'nothing');

ALTER TABLE trees ADD CONSTRAINT small CHECK (id < 3);
--> error at 1:1: delta: alter main.default.trees: the CHECK constraint small (id < 3) is not true for a row with id = 3
ALTER TABLE trees ADD CONSTRAINT small CHECK (id < 10 OR width > 1);
--> error at 1:58: delta: alter main.default.trees: the CHECK constraint small (id < 10 OR width > 1): unknown column width; the columns are id, height, `tree species`, site
ALTER TABLE trees ADD CONSTRAINT small CHECK (id < 10);
ALTER TABLE trees ADD CONSTRAINT Small CHECK (id < 20);
--> invalid at 1:23: there is a constraint small already
ALTER TABLE trees ADD PRIMARY KEY (height);
--> invalid at 1:36: the column height must be NOT NULL to be in a PRIMARY KEY
ALTER TABLE trees ADD CONSTRAINT one PRIMARY KEY (id) RELY;
--> notice: PRIMARY KEY (id) is recorded, and not enforced
ALTER TABLE trees CLUSTER BY (id);
SHOW CREATE TABLE trees;
--> createtab_stmt
--> "CREATE TABLE main.default.trees (
-->   id INT NOT NULL,
-->   height BIGINT,
-->   `tree species` STRING,
-->   site STRUCT<park STRING COMMENT 'its name'>,
-->   CONSTRAINT small CHECK (id < 10))
--> USING delta
--> CLUSTER BY (id)
--> TBLPROPERTIES (
-->   'delta.columnMapping.mode' = 'name',
-->   'delta.enableTypeWidening' = 'true',
-->   'levee.keys.one' = 'PRIMARY KEY (id)')"
INSERT INTO trees (id) VALUES (10);
--> error at 1:1: delta: append to main.default.trees: row 1: the CHECK constraint small (id < 10) is not true for a row with id = 10
ALTER TABLE trees DROP CONSTRAINT small;
ALTER TABLE trees DROP CONSTRAINT small;
--> invalid at 1:35: main.default.trees has no constraint small
ALTER TABLE trees DROP CONSTRAINT IF EXISTS small;
ALTER TABLE trees DROP PRIMARY KEY;
ALTER TABLE trees ALTER COLUMN id DROP NOT NULL;
ALTER TABLE trees CLUSTER BY NONE;
INSERT INTO trees (id) VALUES (10), (NULL);
--> num_affected_rows,num_inserted_rows
--> 2,2
SELECT * FROM trees ORDER BY id;
--> id,height,tree species,site
--> ,,,
--> 1,,oak,"{""park"":""north""}"
--> 2,,,
--> 3,6,,
--> 10,,,

-- A short new name stays in the table's schema, not the current one.
CREATE SCHEMA parks;
ALTER TABLE trees RENAME TO parks.trees;
ALTER TABLE parks.trees RENAME TO stock;
CREATE USER keeper;
ALTER TABLE parks.stock OWNER TO keeper;
SELECT table_schema, table_name, table_owner FROM information_schema.tables WHERE table_schema <> 'information_schema';
--> table_schema,table_name,table_owner
--> parks,stock,keeper
ALTER TABLE delta.`$FILES/t` RENAME TO t;
--> invalid at 1:13: this takes the name of a table in the metastore, not a path
ALTER TABLE parks.stock SET LOCATION '$FILES/t';
--> invalid at 1:25: SET LOCATION is not supported
ALTER TABLE parks.stock SHRINK;
--> invalid at 1:25: expected ADD, ALTER, DROP, RENAME, SET, UNSET, CLUSTER BY or OWNER TO, not "SHRINK"
