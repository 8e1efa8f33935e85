-- History has the calls of functions, and not their bodies.
CREATE FUNCTION salted(s STRING) RETURN concat('PEPPER', s);
CREATE TABLE mail (address STRING, kind STRING) PARTITIONED BY (kind);
INSERT INTO mail VALUES ('a', 'k'), ('b', 'k'), ('c', 'k');
--> num_affected_rows,num_inserted_rows
--> 3,3
UPDATE mail SET address = 'd' WHERE salted(address) LIKE '%a' AND is_member('admins');
--> num_affected_rows
--> 1
DELETE FROM mail WHERE salted(address) LIKE '%b';
--> num_affected_rows
--> 1
MERGE INTO mail t USING (SELECT 'c' AS address) s ON salted(t.address) = salted(s.address)
  WHEN MATCHED AND salted(t.kind) LIKE '%k' THEN DELETE;
--> num_affected_rows,num_updated_rows,num_deleted_rows,num_inserted_rows
--> 1,0,1,0
INSERT INTO mail REPLACE WHERE salted(kind) LIKE '%z' VALUES ('e', 'z');
--> num_affected_rows,num_inserted_rows
--> 1,1
INSERT INTO mail VALUES ('f', 'z') /* a remark */;
--> num_affected_rows,num_inserted_rows
--> 1,1
--@ hide metrics
OPTIMIZE mail WHERE salted(kind) LIKE '%z';
--> path
--> $ROOT/lake/<id>/tables/<id>
DELETE FROM mail WHERE CAST(address AS STRING) = 'f';
--> num_affected_rows
--> 1
--@ hide timestamp userId userName job notebook clusterId readVersion isolationLevel isBlindAppend operationMetrics userMetadata engineInfo
DESCRIBE HISTORY mail;
--> version,operation,operationParameters
--> 8,DELETE,"{""predicate"":""[\""CAST(address AS string) = 'f'\""]""}"
--> 7,OPTIMIZE,"{""predicate"":""[\""salted(kind) LIKE '%z'\""]"",""zOrderBy"":""[]""}"
--> 6,WRITE,"{""mode"":""Append"",""partitionBy"":""[\""kind\""]""}"
--> 5,WRITE,"{""mode"":""Overwrite"",""partitionBy"":""[\""kind\""]"",""predicate"":""[\""salted(kind) LIKE '%z'\""]""}"
--> 4,MERGE,"{""matchedPredicates"":""[{\""actionType\"":\""delete\"",\""predicate\"":\""salted(t.kind) LIKE '%k'\""}]"",""notMatchedBySourcePredicates"":""[]"",""notMatchedPredicates"":""[]"",""predicate"":""[\""salted(t.address) = salted(s.address)\""]""}"
--> 3,DELETE,"{""predicate"":""[\""salted(address) LIKE '%b'\""]""}"
--> 2,UPDATE,"{""predicate"":""[\""salted(address) LIKE '%a' AND is_member('admins')\""]""}"
--> 1,WRITE,"{""mode"":""Append"",""partitionBy"":""[\""kind\""]""}"
--> 0,CREATE TABLE,"{""description"":"""",""partitionBy"":""[\""kind\""]"",""properties"":""{}""}"

-- Lineage has no literals.
SELECT statement_text FROM system.access.table_lineage WHERE statement_text LIKE 'INSERT%' ORDER BY 1;
--> statement_text
--> "INSERT INTO mail REPLACE WHERE salted(kind) LIKE ? VALUES (?, ?)"
--> "INSERT INTO mail VALUES (?, ?)"
--> "INSERT INTO mail VALUES (?, ?), (?, ?), (?, ?)"
