mkdir -p landing/stock
printf 'sku,name,shop\n1,rope,north\n' >landing/stock/a.csv
levee sql "CREATE TABLE deliveries AS SELECT 1 AS sku, 'cord' AS name, 'north' AS shop"
