levee sql "CREATE SCHEMA shared; CREATE SCHEMA hr; CREATE TABLE hr.staff (login string, site string, pay int); CREATE TABLE payments (card string)"
