--@ nocgo
CREATE STORAGE CREDENTIAL files $CREDENTIAL;
CREATE TABLE readings (station STRING, mm DOUBLE, origin STRING DEFAULT 'unknown');
COPY INTO readings FROM '$FILES/rain' WITH (CREDENTIAL files) FILEFORMAT = CSV FILES = ('mon.csv') FORMAT_OPTIONS ('header' = 'true');
--> num_affected_rows,num_inserted_rows,num_skipped_corrupt_files
--> 1,1,0
COPY INTO readings FROM '$FILES/rain' WITH (CREDENTIAL missing) FILEFORMAT = CSV;
--> not found at 1:1: copy into main.default.readings: catalog: storage credential missing does not exist
CREATE EXTERNAL LOCATION files URL '$FILES' WITH (STORAGE CREDENTIAL files);

-- Each file is loaded once, unless that is forced.
COPY INTO readings FROM '$FILES/rain' FILEFORMAT = CSV PATTERN = '{mon,tue}.csv' VALIDATE 10 ROWS FORMAT_OPTIONS (header true, nullValue 'N/A');
--> station,mm,origin
--> south,,unknown
--> notice: nothing was loaded; rows that passed: 1
COPY INTO readings FROM '$FILES/rain' FILEFORMAT = CSV VALIDATE FORMAT_OPTIONS ('header' = 'true');
--> error at 1:1: the load would fail: $FILES/rain/tue.csv, line 2, column "mm": cannot read "N/A" as double: if this stands for a missing value, set nullValue
COPY INTO readings FROM '$FILES/rain' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true', 'nullValue' = 'N/A', 'mode' = 'failfast');
--> num_affected_rows,num_inserted_rows,num_skipped_corrupt_files
--> 1,1,0
COPY INTO readings FROM '$FILES/rain' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true', 'nullValue' = 'N/A');
--> num_affected_rows,num_inserted_rows,num_skipped_corrupt_files
--> 0,0,0
--@ put later/mon.csv rain/mon.csv
COPY INTO readings FROM '$FILES/rain' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true');
--> error at 1:1: copy into main.default.readings: $FILES/rain/mon.csv has changed since it was loaded; set onChanged (--on-changed) to skip to leave out changed files, to append to add all their rows beside the earlier ones, or to replace to swap them
COPY INTO readings FROM '$FILES/rain' FILEFORMAT = CSV COPY_OPTIONS (onChanged = 'merge');
--> invalid at 1:70: the option onChanged: use fail, skip, append or replace, not "merge"
COPY INTO readings FROM '$FILES/rain' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true') COPY_OPTIONS ('onChanged' = 'skip');
--> num_affected_rows,num_inserted_rows,num_skipped_corrupt_files
--> 0,0,0
--> notice: skipped $FILES/rain/mon.csv, which has changed since it was loaded
CREATE FUNCTION inches(mm DOUBLE) RETURNS DOUBLE RETURN mm / 25.4;
COPY INTO readings FROM (SELECT upper(station) station, inches(mm) AS mm, concat(current_user(), ':', _metadata.file_name) AS origin FROM '$FILES/rain/mon.csv')
FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true') COPY_OPTIONS ('force' = 'true');
--> num_affected_rows,num_inserted_rows,num_skipped_corrupt_files
--> 1,1,0
COPY INTO readings (mm, station) FROM '$FILES/bare.csv' FILEFORMAT = CSV;
--> num_affected_rows,num_inserted_rows,num_skipped_corrupt_files
--> 1,1,0
COPY INTO readings BY POSITION FROM (SELECT _c1, _c0, 'bare' FROM '$FILES/bare.csv') FILEFORMAT = CSV COPY_OPTIONS (force true);
--> num_affected_rows,num_inserted_rows,num_skipped_corrupt_files
--> 1,1,0
SELECT * FROM readings ORDER BY station, origin;
--> station,mm,origin
--> NORTH,2.0,admin:mon.csv
--> north,1.5,unknown
--> south,,unknown
--> west,4.0,bare
--> west,4.0,unknown
SELECT DISTINCT source_path, source_column_name, target_column_name FROM system.access.column_lineage WHERE target_column_name = 'mm' ORDER BY ALL;
--> source_path,source_column_name,target_column_name
--> $FILES/bare.csv,_c0,mm
--> $FILES/rain,mm,mm
--> $FILES/rain/mon.csv,mm,mm

-- A table without columns takes them from its first load.
CREATE TABLE winds;
COPY INTO winds FROM '$FILES/wind.json' FILEFORMAT = JSON;
--> error at 1:1: copy into main.default.winds: the table has no columns yet; to give it those of the source, set mergeSchema
COPY INTO winds FROM (SELECT *, 1 AS batch FROM '$FILES/wind.json') FILEFORMAT = JSON COPY_OPTIONS ('mergeSchema' = 'true');
--> num_affected_rows,num_inserted_rows,num_skipped_corrupt_files
--> 1,1,0
SELECT * FROM winds;
--> station,knots,batch
--> north,12,1
CREATE TABLE delta.`$FILES/winds` LIKE winds;
COPY INTO delta.`$FILES/winds` WITH (CREDENTIAL files) FROM '$FILES/wind.json' FILEFORMAT = 'json';
--> num_affected_rows,num_inserted_rows,num_skipped_corrupt_files
--> 1,1,0

-- Refusals. None repeats a secret.
COPY INTO redings FROM '$FILES/rain' FILEFORMAT = CSV;
--> not found at 1:11: catalog: table main.default.redings does not exist
COPY INTO readings FROM '$FILES/rain';
--> invalid at 1:38: expected FILEFORMAT = CSV, JSON, PARQUET, AVRO, ORC, TEXT or BINARYFILE, but the text ends
COPY INTO readings FROM '$FILES/rain' FILEFORMAT = XLS;
--> error at 1:1: the source format "xls" is not supported; use one of avro, binaryfile, csv, json, orc, parquet, text
COPY INTO readings FROM '$FILES/rain' FILEFORMAT = CSV FILES = ('mon.csv') PATTERN = '*';
--> invalid at 1:76: FILES and PATTERN cannot be combined
COPY INTO readings FROM '$FILES/rain' FILEFORMAT = CSV FORMAT_OPTIONS ('heder' = 'true');
--> error at 1:1: unknown option "heder"; the nearest is "header"
COPY INTO readings FROM '$FILES/rain' FILEFORMAT = CSV COPY_OPTIONS ('header' = 'true');
--> invalid at 1:70: COPY_OPTIONS are force, onChanged, movedFrom, mergeSchema, widen and quarantine, not "header"; those of the files go in FORMAT_OPTIONS
COPY INTO readings FROM (SELECT * FROM '$FILES/rain' WHERE mm > 1) FILEFORMAT = CSV;
--> invalid at 1:54: WHERE is not supported
COPY INTO readings FROM (SELECT * EXCEPT (mm) FROM '$FILES/rain') FILEFORMAT = CSV;
--> invalid at 1:33: EXCEPT is not supported
CREATE TABLE parts (n int, part string, file_name string);
COPY INTO parts FROM (SELECT posexplode(split(_c1, 'e')) AS (n, part), _metadata.file_name FROM '$FILES/bare.csv') FILEFORMAT = CSV;
--> num_affected_rows,num_inserted_rows,num_skipped_corrupt_files
--> 2,2,0
COPY INTO parts FROM (SELECT _metadata.* FROM '$FILES/bare.csv') FILEFORMAT = CSV COPY_OPTIONS (force true, mergeSchema true);
--> num_affected_rows,num_inserted_rows,num_skipped_corrupt_files
--> 1,1,0
SELECT n, part, file_name FROM parts ORDER BY n;
--> n,part,file_name
--> ,,bare.csv
--> 0,w,bare.csv
--> 1,st,bare.csv
COPY INTO readings FROM (SELECT sum(mm) AS mm FROM '$FILES/rain') FILEFORMAT = CSV;
--> unsupported at 1:33: the function sum is unknown, or can only be used in a query
COPY INTO readings FROM (SELECT station,
                                1 + depth AS mm FROM '$FILES/rain') FILEFORMAT = CSV FORMAT_OPTIONS (header true) COPY_OPTIONS (force true);
--> error at 2:37: copy into main.default.readings: the SELECT list: unknown column depth; the columns are station, mm, _metadata
COPY INTO readings FROM '$FILES/rain' WITH (CREDENTIAL (AWS_SECRET_KEY = 'hunter2')) FILEFORMAT = CSV;
--> invalid at 1:56: a statement cannot hold secrets or keys: name a storage credential, as WITH (CREDENTIAL name)
COPY INTO readings FROM '$FILES/rain' WITH (CREDENTIAL 'hunter2') FILEFORMAT = CSV;
--> invalid at 1:56: a statement cannot hold secrets or keys: name a storage credential, as WITH (CREDENTIAL name)
COPY INTO readings FROM '$FILES/rain' WITH (CREDENTIAL files ENCRYPTION (MASTER_KEY = 'hunter2')) FILEFORMAT = CSV;
--> invalid at 1:62: a statement cannot hold secrets or keys: name a storage credential, as WITH (CREDENTIAL name)
COPY INTO readings FROM '$FILES/rain' FILEFORMAT = CSV CREDENTIALS ('awsSecretKey' = 'hunter2');
--> invalid at 1:56: a statement cannot hold secrets or keys: name a storage credential, as WITH (CREDENTIAL name)
COPY INTO readings FROM '$FILES/rain' FILEFORMAT = CSV FORMAT_OPTIONS ('fs.s3a.secret.key' = 'hunter2');
--> error at 1:1: unknown option "fs.s3a.secret.key"; the nearest is "nulAsEmpty"
COPY INTO readings FROM 's3://key:hunter2@bucket/rain' FILEFORMAT = CSV;
--> error at 1:1: storage: location "s3://key:***@bucket/rain": a location may not hold a password
CREATE USER loader;
GRANT USE CATALOG ON CATALOG main TO loader;
GRANT USE SCHEMA, SELECT, MODIFY ON SCHEMA main.default TO loader;
--@ as loader
COPY INTO readings FROM '$FILES/rain' FILEFORMAT = CSV;
--> denied at 1:1: copy into main.default.readings: catalog: permission denied to "loader": it lacks READ FILES on an external location that covers $FILES/rain
-- rain/mon.csv --
station,mm
north,1.5
-- rain/tue.csv --
mm,station
N/A,south
-- later/mon.csv --
station,mm
north,50.8
-- bare.csv --
4,west
-- wind.json --
{"station": "north", "knots": 12}
