levee sql "CREATE TABLE trips (dock int, rider string, fare double, model string, began timestamp)"
