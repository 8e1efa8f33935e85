--@ nocgo
CREATE STORAGE CREDENTIAL files $CREDENTIAL;
CREATE EXTERNAL LOCATION files URL '$FILES' WITH (STORAGE CREDENTIAL files);
CREATE TABLE laps (car INT, seconds INT, race STRING) PARTITIONED BY (race) LOCATION '$FILES/laps';
INSERT INTO laps VALUES (1, 90, 'a'), (1, 80, 'b');
--> num_affected_rows,num_inserted_rows
--> 2,2
INSERT INTO laps VALUES (2, 91, 'a'), (2, 81, 'b');
--> num_affected_rows,num_inserted_rows
--> 2,2
--@ hide metrics
OPTIMIZE laps WHERE race = 'a';
--> path
--> $FILES/laps
--@ hide createdAt lastModified sizeInBytes
DESCRIBE DETAIL laps;
--> format,id,name,description,location,partitionColumns,clusteringColumns,numFiles,properties,minReaderVersion,minWriterVersion,tableFeatures
--> delta,<id>,main.default.laps,,$FILES/laps,"[""race""]",[],3,{},1,2,"[""appendOnly"",""invariants""]"
--@ hide metrics
OPTIMIZE '$FILES/laps' ZORDER BY (car, seconds);
--> path
--> $FILES/laps
OPTIMIZE laps;
--> path,metrics
--> $FILES/laps,"{""numFilesAdded"":0,""numFilesRemoved"":0,""numBytesAdded"":0,""numBytesRemoved"":0,""partitionsOptimized"":0,""numDeletionVectorsRemoved"":0}"
OPTIMIZE laps WHERE car = 1;
--> error at 1:1: delta: optimize main.default.laps: the predicate uses "car", which is not a partition column
OPTIMIZE laps WHERE lap = 1;
--> error at 1:21: delta: optimize main.default.laps: predicate: unknown column lap; the columns are car, seconds, race
OPTIMIZE laps ZORDER BY race;
--> error at 1:1: delta: optimize main.default.laps: cannot Z-order by the partition column "race"

DELETE FROM laps WHERE race = 'a';
--> num_affected_rows
--> 2
--@ hide table_size_after_restore removed_files_size restored_files_size
RESTORE TABLE laps TO VERSION AS OF 1;
--> num_of_files_after_restore,num_removed_files,num_restored_files
--> 2,1,2
SELECT * FROM laps ORDER BY race;
--> car,seconds,race
--> 1,90,a
--> 1,80,b
RESTORE laps TO VERSION AS OF 99;
--> error at 1:1: delta: restore main.default.laps: version 99 does not exist: the table has versions 0 to 6
RESTORE laps TO TIMESTAMP AS OF '2001-01-01';
--> error at 1:1: delta: restore main.default.laps: 2001-01-01T00:00:00Z is before the earliest version that is left, 0, of <now>
--@ hide table_size_after_restore
RESTORE laps TIMESTAMP AS OF current_timestamp();
--> num_of_files_after_restore,num_removed_files,num_restored_files,removed_files_size,restored_files_size
--> 2,0,0,0,0
RESTORE laps;
--> invalid at 1:13: expected TO VERSION AS OF or TO TIMESTAMP AS OF, but the text ends
--@ hide operationMetrics
DESC HISTORY delta.`$FILES/laps` LIMIT 3;
--> version,timestamp,userId,userName,operation,operationParameters,job,notebook,clusterId,readVersion,isolationLevel,isBlindAppend,userMetadata,engineInfo
--> 6,<now>,,admin,RESTORE,"{""version"":""1""}",,,,5,Serializable,false,,Levee
--> 5,<now>,,admin,DELETE,"{""predicate"":""[\""race = 'a'\""]""}",,,,4,Serializable,false,,Levee
--> 4,<now>,,admin,OPTIMIZE,"{""predicate"":""[]"",""zOrderBy"":""[\""car\"",\""seconds\""]""}",,,,3,SnapshotIsolation,false,,Levee
DESCRIBE HISTORY laps LIMIT 0;
--> version,timestamp,userId,userName,operation,operationParameters,job,notebook,clusterId,readVersion,isolationLevel,isBlindAppend,operationMetrics,userMetadata,engineInfo

VACUUM laps DRY RUN;
--> path
VACUUM laps RETAIN 0 HOURS;
--> error at 1:1: delta: vacuum main.default.laps: the retention is shorter than the table's: 0s against 168h0m0s, so running reads and writes could lose their files; if no write runs for that long, lower the property delta.deletedFileRetentionDuration
VACUUM laps RETAIN -1 HOURS;
--> invalid at 1:20: expected a number of hours, not "-"
ALTER TABLE laps SET TBLPROPERTIES ('delta.deletedFileRetentionDuration' = 'interval 0 hours');
VACUUM laps RETAIN 0 HOURS;
--> path
--> $FILES/laps
SELECT count(*) FROM laps;
--> count(1)
--> 2

CREATE TABLE stops (n INT) LOCATION '$FILES/stops' TBLPROPERTIES ('delta.deletedFileRetentionDuration' = 'interval 0 hours');
INSERT INTO stops VALUES (1);
--> num_affected_rows,num_inserted_rows
--> 1,1
TRUNCATE stops;
ALTER TABLE stops SET TBLPROPERTIES (state = 'empty');
VACUUM stops DRY RUN;
--> path
--> $FILES/stops/part-00000-<id>.snappy.parquet
VACUUM stops;
--> path
--> $FILES/stops
VACUUM stops DRY RUN;
--> path

CREATE TABLE times (car INT) USING PARQUET LOCATION '$FILES/times/race=7';
INSERT INTO times VALUES (3);
--> num_affected_rows,num_inserted_rows
--> 1,1
OPTIMIZE times;
--> unsupported at 1:10: main.default.times is a parquet table, and OPTIMIZE needs Delta
DESCRIBE HISTORY times;
--> unsupported at 1:18: main.default.times is a parquet table, and a history needs Delta
--@ hide createdAt
DESCRIBE DETAIL times;
--> format,id,name,description,location,lastModified,partitionColumns,clusteringColumns,numFiles,sizeInBytes,properties,minReaderVersion,minWriterVersion,tableFeatures
--> parquet,,main.default.times,,$FILES/times/race=7,,,,,,{},,,
CONVERT TO DELTA times;
--> unsupported at 1:18: main.default.times is a parquet table, which keeps its format; drop it, convert parquet.`path`, and create it again
DROP TABLE times;
CONVERT TO DELTA parquet.`$FILES/times` PARTITIONED BY (race INT);
CONVERT TO DELTA parquet.`$FILES/times`;
--> notice: it is a Delta table already
CONVERT TO DELTA csv.`$FILES/times`;
--> unsupported at 1:18: only Parquet can be converted; load csv with COPY INTO
SHOW PARTITIONS delta.`$FILES/times`;
--> race
--> 7
SELECT * FROM delta.`$FILES/times`;
--> car,race
--> 3,7

-- A table may be called history.
CREATE TABLE history (n INT);
DESCRIBE history;
--> col_name,data_type,comment
--> n,int,
SHOW PARTITIONS history;
--> invalid at 1:17: main.default.history is not partitioned
