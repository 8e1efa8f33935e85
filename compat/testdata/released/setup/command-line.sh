cp examples/load/orders.csv .
