levee sql "CREATE CATALOG shop; CREATE USER analyst"
