select id, row_number() over (order by pay, id), rank() over (order by pay), dense_rank() over (order by pay desc) from staff
--> id int | _ int | _ int | _ int
--> 1 | 6 | 6 | 1
--> 2 | 4 | 4 | 2
--> 3 | 5 | 4 | 2
--> 4 | 1 | 1 | 5
--> 5 | 2 | 2 | 4
--> 6 | 3 | 3 | 3
select id, percent_rank() over (order by pay), cume_dist() over (order by pay), ntile(4) over (order by id) from staff
--> id int | _ double | _ double | _ int
--> 1 | 1 | 1 | 1
--> 2 | 0.6 | 0.833333333333 | 1
--> 3 | 0.6 | 0.833333333333 | 2
--> 4 | 0 | 0.166666666667 | 2
--> 5 | 0.2 | 0.333333333333 | 3
--> 6 | 0.4 | 0.5 | 4
select id, rank() over (partition by dept order by pay desc nulls first), rank() over (order by dept nulls last) from staff
--> id int | _ int | _ int
--> 1 | 1 | 1
--> 2 | 2 | 1
--> 3 | 2 | 3
--> 4 | 1 | 3
--> 5 | 1 | 6
--> 6 | 1 | 5
select id, sum(pay) over (order by pay), count(*) over (order by dept), sum(id) over (order by dept desc) from staff
--> id int | _ decimal(18,2) | _ bigint | _ bigint
--> 1 | 2321.25 | 3 | 16
--> 2 | 1421.25 | 3 | 16
--> 3 | 1421.25 | 5 | 13
--> 4 | NULL | 5 | 13
--> 5 | 120.25 | 1 | 21
--> 6 | 420.25 | 6 | 6
select id, sum(pay) over (), avg(pay) over (partition by dept), count(pay) over (partition by active), max(name) over (partition by dept) from staff
--> id int | _ decimal(18,2) | _ decimal(12,6) | _ bigint | _ string
--> 1 | 2321.25 | 700.250000 | 3 | "chief"
--> 2 | 2321.25 | 700.250000 | 3 | "chief"
--> 3 | 2321.25 | 500.500000 | 2 | "driver"
--> 4 | 2321.25 | 500.500000 | 0 | "driver"
--> 5 | 2321.25 | 120.250000 | 3 | "émigré"
--> 6 | 2321.25 | 300.000000 | 2 | "clerk"
select id, sum(id) over (order by id rows between 1 preceding and 1 following), avg(id) over (order by id rows 2 preceding), min(pay) over (order by id rows between current row and unbounded following) from staff
--> id int | _ bigint | _ double | _ decimal(8,2)
--> 1 | 3 | 1 | 120.25
--> 2 | 6 | 1.5 | 120.25
--> 3 | 9 | 2 | 120.25
--> 4 | 12 | 3 | 120.25
--> 5 | 15 | 4 | 120.25
--> 6 | 11 | 5 | 300.00
select id, sum(id) over (order by id rows between 2 following and 3 following), count(*) over (order by id rows between 3 preceding and 2 preceding) from staff
--> id int | _ bigint | _ bigint
--> 1 | 7 | 0
--> 2 | 9 | 0
--> 3 | 11 | 1
--> 4 | 6 | 2
--> 5 | NULL | 2
--> 6 | NULL | 2
select id, sum(id) over (order by dept range between 10 preceding and current row), count(*) over (order by dept desc range between current row and 10 following) from staff
--> id int | _ bigint | _ bigint
--> 1 | 3 | 2
--> 2 | 3 | 2
--> 3 | 10 | 4
--> 4 | 10 | 4
--> 5 | 5 | 1
--> 6 | 6 | 1
select id, count(*) over (order by pay range between 200.5 preceding and 0 following) from staff
--> id int | _ bigint
--> 1 | 1
--> 2 | 3
--> 3 | 3
--> 4 | 1
--> 5 | 1
--> 6 | 2
select id, count(*) over (order by hired range between interval 1 day preceding and current row), count(*) over (order by hired range between 1 preceding and 1 following) from staff
--> id int | _ bigint | _ bigint
--> 1 | 1 | 1
--> 2 | 1 | 2
--> 3 | 2 | 2
--> 4 | 1 | 1
--> 5 | 1 | 1
--> 6 | 1 | 1
select id, count(*) over (order by ts range between interval 40 days preceding and current row) from times
--> id int | _ bigint
--> 1 | 1
--> 2 | 2
--> 3 | 1
--> 4 | 1
--> 5 | 1
select id, lag(pay) over (order by id), lead(name, 2) over (order by id), lag(pay, 1, 0) over (order by id), lead(id, -1, id) over (order by id), lag(id, 0) over (order by id) from staff
--> id int | _ decimal(8,2) | _ string | _ decimal(8,2) | _ int | _ int
--> 1 | NULL | "clerk" | 0.00 | 1 | 1
--> 2 | 900.00 | "driver" | 900.00 | 1 | 2
--> 3 | 500.50 | "émigré" | 500.50 | 2 | 3
--> 4 | 500.50 | "clerk" | 500.50 | 3 | 4
--> 5 | NULL | NULL | NULL | 4 | 5
--> 6 | 120.25 | NULL | 120.25 | 5 | 6
select id, lag(pay) ignore nulls over (order by id), lead(dept) ignore nulls over (order by id) from staff
--> id int | _ decimal(8,2) | _ int
--> 1 | NULL | 10
--> 2 | 900.00 | 20
--> 3 | 500.50 | 20
--> 4 | 500.50 | 40
--> 5 | 500.50 | 40
--> 6 | 120.25 | NULL
select id, first_value(pay) over (order by id), last_value(pay) over (order by id), last(pay, true) over (order by id), first(boss) ignore nulls over (order by id) from staff
--> id int | _ decimal(8,2) | _ decimal(8,2) | _ decimal(8,2) | _ int
--> 1 | 900.00 | 900.00 | 900.00 | NULL
--> 2 | 900.00 | 500.50 | 500.50 | 1
--> 3 | 900.00 | 500.50 | 500.50 | 1
--> 4 | 900.00 | NULL | 500.50 | 1
--> 5 | 900.00 | 120.25 | 120.25 | 1
--> 6 | 900.00 | 300.00 | 300.00 | 1
select id, last_value(dept) over (order by dept), nth_value(name, 2) over (order by id), nth_value(boss, 2) ignore nulls over (order by id rows between unbounded preceding and unbounded following) from staff
--> id int | _ int | _ string | _ int
--> 1 | 10 | NULL | 1
--> 2 | 10 | "Analyst" | 1
--> 3 | 20 | "Analyst" | 1
--> 4 | 20 | "Analyst" | 1
--> 5 | NULL | "Analyst" | 1
--> 6 | 40 | "Analyst" | 1
select id, collect_list(dept) over (order by id rows 1 preceding), stddev(id) over (order by id), count_if(active) over (order by id) from staff
--> id int | _ array<int> | _ double | _ bigint
--> 1 | [10] | NULL | 1
--> 2 | [10, 10] | 0.707106781187 | 2
--> 3 | [10, 20] | 1 | 2
--> 4 | [20, 20] | 1.29099444874 | 2
--> 5 | [20] | 1.58113883008 | 3
--> 6 | [40] | 1.87082869339 | 3
select id, sum(pay) over w, rank() over w from staff window w as (partition by dept order by id)
--> id int | _ decimal(18,2) | _ int
--> 1 | 900.00 | 1
--> 2 | 1400.50 | 2
--> 3 | 500.50 | 1
--> 4 | 500.50 | 2
--> 5 | 120.25 | 1
--> 6 | 300.00 | 1
select id, row_number() over a, row_number() over b from staff window a as (order by id), b as (order by id desc)
--> id int | _ int | _ int
--> 1 | 1 | 6
--> 2 | 2 | 5
--> 3 | 3 | 4
--> 4 | 4 | 3
--> 5 | 5 | 2
--> 6 | 6 | 1
select dept, sum(pay), rank() over (order by sum(pay) desc), sum(sum(pay)) over (), sum(count(*)) over (order by dept) from staff group by dept
--> dept int | _ decimal(18,2) | _ int | _ decimal(28,2) | _ bigint
--> 10 | 1400.50 | 1 | 2321.25 | 3
--> 20 | 500.50 | 2 | 2321.25 | 5
--> 40 | 300.00 | 3 | 2321.25 | 6
--> NULL | 120.25 | 4 | 2321.25 | 1
select dept, count(*) over () from staff group by dept having count(*) > 1
--> dept int | _ bigint
--> 10 | 2
--> 20 | 2
select id, pay / sum(pay) over (partition by dept), id - row_number() over (order by id desc) from staff
--> id int | _ decimal(29,21) | _ int
--> 1 | 0.642627632988218493395 | -5
--> 2 | 0.357372367011781506605 | -3
--> 3 | 1.000000000000000000000 | -1
--> 4 | NULL | 1
--> 5 | 1.000000000000000000000 | 3
--> 6 | 1.000000000000000000000 | 5
select id, count(*) over () from staff where active order by id limit 2
--> id int | _ bigint
--> 1 | 3
--> 2 | 3
select id from staff order by row_number() over (order by name desc, id)
--> error UNSUPPORTED_EXPR_FOR_OPERATOR
select distinct dept, count(*) over (partition by dept) from staff
--> dept int | _ bigint
--> 10 | 2
--> 20 | 2
--> 40 | 1
--> NULL | 1
select * from (select id, dept, row_number() over (partition by dept order by id desc) as rn from staff) where rn = 1 and id < 4
--> id int | dept int | rn int
--> 2 | 10 | 1
select * from (select id, count(*) over () as n from staff) where id = 2
--> id int | n bigint
--> 2 | 6
select id, rank() over (order by x), count(*) over (partition by x) from edges
--> id int | _ int | _ bigint
--> 1 | 6 | 2
--> 2 | 5 | 1
--> 3 | 2 | 1
--> 4 | 3 | 2
--> 5 | 3 | 2
--> 6 | 1 | 1
--> 7 | 6 | 2
select id, sum(id) over (partition by 1 order by 1) from staff
--> id int | _ bigint
--> 1 | 21
--> 2 | 21
--> 3 | 21
--> 4 | 21
--> 5 | 21
--> 6 | 21
select id, pay * 2 as twice, rank() over (order by twice) from staff
--> error UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_WINDOW
select sum(b) over (order by id) from edges where b > 0
--> error ARITHMETIC_OVERFLOW
select row_number() over () from staff
--> error _LEGACY_ERROR_TEMP_1037
select rank() over (order by id rows 1 preceding) from staff
--> error _LEGACY_ERROR_TEMP_1036
select lag(id) over () from staff
--> error _LEGACY_ERROR_TEMP_1037
select row_number() from staff
--> error WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE
select upper(name) over () from staff
--> error UNSUPPORTED_EXPR_FOR_WINDOW
select id from staff where rank() over (order by id) = 1
--> error _LEGACY_ERROR_TEMP_1034
select dept from staff group by dept having rank() over (order by dept) = 1
--> error _LEGACY_ERROR_TEMP_1034
select count(distinct dept) over () from staff
--> error DISTINCT_WINDOW_FUNCTION_UNSUPPORTED
select sum(id) over (order by id, dept range 1 preceding) from staff
--> error DATATYPE_MISMATCH.RANGE_FRAME_MULTI_ORDER
select sum(id) over (order by name range 1 preceding) from staff
--> error DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE
select sum(id) over (order by id rows between 1 following and 1 preceding) from staff
--> error DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON
select sum(id) over (order by id rows id preceding) from staff
--> error _LEGACY_ERROR_TEMP_0064
select sum(id) over nowhere from staff
--> error MISSING_WINDOW_SPECIFICATION
select sum(rank() over (order by id)) from staff
--> error _LEGACY_ERROR_TEMP_1031
select ntile(0) over (order by id) from staff
--> error DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE
--@ spark select id from (select id, row_number() over (partition by dept order by pay desc, id) as n from staff) where n = 1
select id from staff qualify row_number() over (partition by dept order by pay desc, id) = 1
--> id int
--> 1
--> 3
--> 5
--> 6
--@ spark select * from (select id, rank() over (order by pay) as r from staff where id > 1) where r > 2 order by id limit 2
select id, rank() over (order by pay) as r from staff where id > 1 qualify r > 2 order by id limit 2
--> id int | r int
--> 2 | 4
--> 3 | 4
--@ spark select dept from (select dept, rank() over (order by count(*) desc) as r from staff group by dept) where r = 1
select dept from staff group by dept qualify rank() over (order by count(*) desc) = 1
--> dept int
--> 10
--> 20
