levee sql "CREATE TABLE customers (id int, name string); CREATE TABLE latest AS SELECT 1 AS id, 'Ann' AS name"
