CREATE CATALOG IF NOT EXISTS shop;
USE CATALOG shop;
CREATE SCHEMA IF NOT EXISTS bronze;
CREATE SCHEMA IF NOT EXISTS silver;
CREATE SCHEMA IF NOT EXISTS gold;

-- Bronze: the files as they came, each loaded once.
CREATE TABLE IF NOT EXISTS bronze.orders (id string, placed string, email string, country string, amount string);
COPY INTO bronze.orders FROM 'examples/lake/landing' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true');

-- Silver: typed, with the latest row of each order.
CREATE TABLE IF NOT EXISTS silver.orders (id bigint NOT NULL, placed timestamp, email string, country string, amount decimal(9,2));
MERGE INTO silver.orders AS known
USING (
  SELECT id::bigint AS id, placed::timestamp AS placed, email, upper(country) AS country, amount::decimal(9,2) AS amount
  FROM bronze.orders
  WHERE try_cast(amount AS decimal(9,2)) IS NOT NULL
  QUALIFY row_number() OVER (PARTITION BY id ORDER BY placed DESC) = 1
) AS arrived ON known.id = arrived.id
WHEN MATCHED AND arrived.placed > known.placed THEN UPDATE SET *
WHEN NOT MATCHED THEN INSERT *;

-- Gold: what analysts may read. Only admins see addresses.
CREATE OR REPLACE VIEW gold.customers AS
SELECT CASE WHEN is_member('admins') THEN email ELSE '***' END AS customer, country, count(*) AS orders, sum(amount) AS spent
FROM silver.orders GROUP BY email, country;

CREATE USER IF NOT EXISTS analyst;
GRANT USE CATALOG ON CATALOG shop TO analyst;
GRANT USE SCHEMA, SELECT ON SCHEMA gold TO analyst;
