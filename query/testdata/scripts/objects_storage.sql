-- Storage credentials and external locations.
--@ nocgo
CREATE STORAGE CREDENTIAL `quay-key` $CREDENTIAL COMMENT 'For the quay';
CREATE STORAGE CREDENTIAL IF NOT EXISTS `quay-key` TYPE LOCAL;
CREATE EXTERNAL LOCATION quay URL '$FILES/quay' WITH (STORAGE CREDENTIAL `quay-key`) COMMENT 'Manifests';
CREATE EXTERNAL LOCATION archive URL '$FILES/archive' WITH (CREDENTIAL `quay-key`) READ ONLY;
CREATE EXTERNAL LOCATION inside URL '$FILES/quay/north' WITH (STORAGE CREDENTIAL `quay-key`);
--> in use at 1:26: catalog: $FILES/quay/north overlaps the storage of external location quay
SHOW STORAGE CREDENTIALS;
--> name,comment
--> quay-key,For the quay
SHOW EXTERNAL LOCATIONS;
--> name,url,comment
--> archive,$FILES/archive,
--> quay,$FILES/quay,Manifests
SHOW EXTERNAL LOCATIONS LIKE 'q*';
--> name,url,comment
--> quay,$FILES/quay,Manifests
DESCRIBE EXTERNAL LOCATION archive;
--> name,url,credential_name,owner,created_by,created_at,comment,read_only
--> archive,$FILES/archive,quay-key,admin,admin,<now>,,true
--@ hide type credential
DESCRIBE STORAGE CREDENTIAL `quay-key`;
--> name,owner,created_at,created_by,comment,read_only
--> quay-key,admin,<now>,admin,For the quay,false

-- Wherever a secret is put, no error repeats it.
CREATE STORAGE CREDENTIAL c TYPE AWS OPTIONS ('region' = 'eu-west-1' x 'S3cr3t');
--> invalid at 1:70: expected ")"
CREATE STORAGE CREDENTIAL c TYPE AWS OPTIONS (secret_access_key = S3cr3t);
--> invalid at 1:67: expected a string in quotes
CREATE STORAGE CREDENTIAL c TYPE AWS OPTIONS ('S3cr3t' = 'secret_access_key');
--> invalid at 1:47: expected the name of an option
CREATE STORAGE CREDENTIAL c TYPE AWS OPTIONS (region 'a', REGION 'S3cr3t');
--> invalid at 1:59: this option is given twice
CREATE STORAGE CREDENTIAL c TYPE AWS 'S3cr3t';
--> invalid at 1:38: expected the end of the statement
CREATE STORAGE CREDENTIAL c TYPE 'S3cr3t';
--> invalid at 1:34: expected AWS, AZURE or LOCAL
CREATE STORAGE CREDENTIAL c TYPE LOCAL OPTIONS ('key' = 'S3cr3t');
--> invalid at 1:27: catalog: credentials: a LOCAL credential takes no option but root
CREATE EXTERNAL LOCATION l URL '$FILES/l' WITH (CREDENTIAL 'S3cr3t');
--> invalid at 1:60: expected the name of a storage credential (SQL takes no secrets)
CREATE EXTERNAL LOCATION l URL '$FILES/l' WITH (CREDENTIAL (AWS_SECRET_KEY = 'S3cr3t'));
--> invalid at 1:60: expected the name of a storage credential (SQL takes no secrets)
CREATE EXTERNAL LOCATION l URL 's3://key:S3cr3t@bucket/l' WITH (CREDENTIAL `quay-key`);
--> invalid at 1:26: catalog: storage: location "s3://key:***@bucket/l": a location may not hold a password
CREATE EXTERNAL LOCATION l URL 'abfss://c@a.dfs.core.windows.net/l?sig=S3cr3t' WITH (CREDENTIAL `quay-key`);
--> invalid at 1:26: catalog: storage: location "abfss://c@a.dfs.core.windows.net/l?***": a location may not hold a SAS or another signature; give that as a credential
ALTER STORAGE CREDENTIAL `quay-key` 'S3cr3t';
--> invalid at 1:37: expected RENAME TO, OWNER TO, RETAIN DROPPED, SET TAGS, UNSET TAGS, READ ONLY or READ WRITE
SELECT count(*) FROM system.access.audit WHERE concat_ws(' ', object_name, detail, error_message) ILIKE '%S3cr3t%';
--> count(1)
--> 0

CREATE CATALOG harbor MANAGED LOCATION '$FILES/archive/managed';
--> denied at 1:16: catalog: permission denied to "admin": the storage is read-only, by a setting of its external location
ALTER EXTERNAL LOCATION archive SET READ WRITE;
CREATE CATALOG harbor MANAGED LOCATION '$FILES/archive/managed';
DESCRIBE CATALOG EXTENDED harbor;
--> info_name,info_value
--> Catalog Name,harbor
--> Comment,""
--> Owner,admin
--> Catalog Type,Regular
--> Created By,admin
--> Created At,<now>
--> Updated By,admin
--> Updated At,<now>
--> Storage Root,$FILES/archive/managed
ALTER EXTERNAL LOCATION archive RENAME TO vault;
ALTER EXTERNAL LOCATION vault SET URL '$FILES/other';
--> invalid at 1:35: where an object's storage lies and how it is reached cannot be changed: drop it, and create it again
ALTER STORAGE CREDENTIAL `quay-key` RENAME TO master_key;
COMMENT ON EXTERNAL LOCATION vault IS 'Old papers';
DESCRIBE EXTERNAL LOCATION vault;
--> name,url,credential_name,owner,created_by,created_at,comment,read_only
--> vault,$FILES/archive,master_key,admin,admin,<now>,Old papers,false

DROP STORAGE CREDENTIAL master_key;
--> in use at 1:25: catalog: storage credential master_key is in use by an external location; drop that first, or use FORCE
DROP EXTERNAL LOCATION vault;
--> in use at 1:24: catalog: external location vault is in use by a catalog; drop that first, or use FORCE
DROP EXTERNAL LOCATION IF EXISTS vault force;
DROP EXTERNAL LOCATION quay;
DROP STORAGE CREDENTIAL master_key;
SHOW EXTERNAL LOCATIONS;
--> name,url,comment
