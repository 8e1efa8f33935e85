select count(*), count(1), count(dept), count(null), count(distinct dept), count(dept, boss), count(distinct name, pay) from staff
--> _ bigint | _ bigint | _ bigint | _ bigint | _ bigint | _ bigint | _ bigint
--> 6 | 6 | 5 | 0 | 3 | 4 | 5
select sum(t), sum(i), sum(b), sum(d), sum(w), sum(f), sum(x) from nums
--> _ bigint | _ bigint | _ bigint | _ decimal(20,2) | _ decimal(38,10) | _ double | _ double
--> 98 | 2 | -3999999987 | 99999998.69 | -12345678901234564.1666666666 | -0.64999999851 | 10000000002
select avg(t), avg(i), avg(b), avg(d), avg(w), avg(f), mean(x) from nums
--> _ double | _ double | _ double | _ decimal(14,6) | _ decimal(38,14) | _ double | _ double
--> 24.5 | 0.5 | -999999996.75 | 24999999.672500 | -3086419725308641.04166666665000 | -0.162499999627 | 2500000000.5
select min(t), max(b), min(d), max(f), min(w) from nums
--> _ tinyint | _ bigint | _ decimal(10,2) | _ float | _ decimal(38,10)
--> -3 | 10 | -2.55 | 1.5 | -12345678901234567.5000000000
select count(*), sum(pay), avg(pay), min(name), max(hired), collect_list(id), collect_set(id), count_if(active), bool_and(active) from staff where id > 99
--> _ bigint | _ decimal(18,2) | _ decimal(12,6) | _ string | _ date | _ array<int> | _ array<int> | _ bigint | _ boolean
--> 0 | NULL | NULL | NULL | NULL | [] | [] | 0 | NULL
select dept, count(*) from staff where id > 99 group by dept
--> dept int | _ bigint
select sum(b) from edges where b > 0
--> error ARITHMETIC_OVERFLOW
select sum(i), avg(i), avg(b) from edges where i > 0
--> _ bigint | _ double | _ double
--> 2147483649 | 715827883 | 3.07745974537e+18
select try_sum(b) from edges where b > 0
--> _ bigint
--> NULL
select sum(c) from values (99999999999999999999999999999999999999), (1) t(c)
--> error ARITHMETIC_OVERFLOW
select avg(c) from values (0.01), (0.01), (0.02), (0.00), (0.00), (0.00) t(c)
--> _ decimal(6,6)
--> 0.006667
select sum(null), avg(null), max(null), min(null) from staff
--> _ double | _ double | _ void | _ void
--> NULL | NULL | NULL | NULL
select sum(distinct pay), avg(distinct pay), sum(distinct dept), avg(distinct dept) from staff
--> _ decimal(18,2) | _ decimal(12,6) | _ bigint | _ double
--> 1820.75 | 455.187500 | 70 | 23.3333333333
select sum(active) from staff
--> error DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE
select sum(name) from staff
--> error CAST_INVALID_INPUT
select dept, sum(pay), avg(pay), sum(pay) / count(*), sum(pay) * 2, round(avg(pay), 1), sum(pay * id) from staff group by dept
--> dept int | _ decimal(18,2) | _ decimal(12,6) | _ decimal(38,22) | _ decimal(20,2) | _ decimal(8,1) | _ decimal(29,2)
--> 10 | 1400.50 | 700.250000 | 700.2500000000000000000000 | 2801.00 | 700.3 | 1901.00
--> 20 | 500.50 | 500.500000 | 250.2500000000000000000000 | 1001.00 | 500.5 | 1501.50
--> 40 | 300.00 | 300.000000 | 300.0000000000000000000000 | 600.00 | 300.0 | 1800.00
--> NULL | 120.25 | 120.250000 | 120.2500000000000000000000 | 240.50 | 120.3 | 601.25
select count(*) filter (where active), sum(pay) filter (where dept = 20), count(distinct name) filter (where id > 2), avg(pay) filter (where false) from staff
--> _ bigint | _ decimal(18,2) | _ bigint | _ decimal(12,6)
--> 3 | 500.50 | 3 | NULL
select dept, count_if(active), bool_and(active), bool_or(active), every(active), any(active), some(active), max(active) from staff group by dept
--> dept int | _ bigint | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean
--> 10 | 2 | true | true | true | true | true | true
--> 20 | 0 | false | false | false | false | false | false
--> 40 | 0 | false | false | false | false | false | false
--> NULL | 1 | true | true | true | true | true | true
select dept, stddev(pay), stddev_pop(pay), variance(id), var_pop(id), var_samp(pay) from staff group by dept
--> dept int | _ double | _ double | _ double | _ double | _ double
--> 10 | 282.489159084 | 199.75 | 0.5 | 0.25 | 79800.125
--> 20 | NULL | 0 | 0.5 | 0.25 | NULL
--> 40 | NULL | 0 | NULL | 0 | NULL
--> NULL | NULL | 0 | NULL | 0 | NULL
select corr(id, pay), covar_pop(id, pay), covar_samp(id, dept) from staff
--> _ double | _ double | _ double
--> -0.866417901037 | -417.7 | 22.5
select dept, corr(id, boss), covar_samp(id, boss) from staff where id > 4 group by dept
--> dept int | _ double | _ double
--> 40 | NULL | NULL
--> NULL | NULL | NULL
select skewness(id * id), kurtosis(id * id) from staff
--> _ double | _ double
--> 0.50545339891 | -1.08920955517
select median(id), median(pay), percentile(id, 0.25), percentile(pay, 0.9) from staff
--> _ double | _ double | _ double | _ double
--> 3.5 | 500.5 | 2.25 | 740.2
select percentile(id, array(0.1, 0.5)) from staff
--> _ array<double>
--> [1.5, 3.5]
select percentile_cont(0.3) within group (order by id), percentile_disc(0.5) within group (order by id), percentile_cont(0.3) within group (order by id desc) from staff
--> _ double | _ double | _ double
--> 2.5 | 3 | 4.5
select percentile_approx(id, 0.5), approx_count_distinct(dept) from staff
--> _ int | _ bigint
--> 3 | 3
select mode(name), mode(pay) from staff
--> _ string | _ decimal(8,2)
--> "clerk" | 500.50
select max_by(name, id), min_by(name, pay), max_by(pay, hired), min_by(boss, id), max_by(dept, -pay) from staff
--> _ string | _ string | _ decimal(8,2) | _ int | _ int
--> "clerk" | "émigré" | 300.00 | NULL | NULL
select dept, sort_array(collect_list(pay)), sort_array(collect_set(boss)), size(array_agg(boss)) from staff group by dept
--> dept int | _ array<decimal(8,2)> | _ array<int> | _ int
--> 10 | [500.50, 900.00] | [1] | 1
--> 20 | [500.50] | [1, 3] | 2
--> 40 | [300.00] | [2] | 1
--> NULL | [120.25] | [3] | 1
select id, first(pay), last(pay), any_value(dept), first(pay, true), first_value(pay) ignore nulls from staff group by id
--> id int | _ decimal(8,2) | _ decimal(8,2) | _ int | _ decimal(8,2) | _ decimal(8,2)
--> 1 | 900.00 | 900.00 | 10 | 900.00 | 900.00
--> 2 | 500.50 | 500.50 | 10 | 500.50 | 500.50
--> 3 | 500.50 | 500.50 | 20 | 500.50 | 500.50
--> 4 | NULL | NULL | 20 | NULL | NULL
--> 5 | 120.25 | 120.25 | NULL | 120.25 | 120.25
--> 6 | 300.00 | 300.00 | 40 | 300.00 | 300.00
select listagg(name, ',') within group (order by id desc), string_agg(name) within group (order by name) from staff
--> _ string | _ string
--> "clerk,émigré,driver,clerk,Analyst,chief" | "Analystchiefclerkclerkdriverémigré"
select bit_and(id), bit_or(id), bit_xor(id) from staff
--> _ int | _ int | _ int
--> 0 | 7 | 7

-- Grouping
select dept as d, count(*) from staff group by d
--> d int | _ bigint
--> 10 | 2
--> 20 | 2
--> 40 | 1
--> NULL | 1
select dept + 1 as d, count(*) as n from staff group by 1 order by 2 desc, 1
--> d int | n bigint
--> 11 | 2
--> 21 | 2
--> NULL | 1
--> 41 | 1
select dept % 20 as dept, count(*) from staff group by dept
--> dept int | _ bigint
--> 0 | 1
--> 0 | 2
--> 10 | 2
--> NULL | 1
select upper(name) as n, count(*) from staff group by upper(NAME)
--> n string | _ bigint
--> "ANALYST" | 1
--> "CHIEF" | 1
--> "CLERK" | 2
--> "DRIVER" | 1
--> "ÉMIGRÉ" | 1
select dept + 1 + 1, (dept + 1) * count(*) from staff group by dept + 1
--> _ int | _ bigint
--> 12 | 22
--> 22 | 42
--> 42 | 41
--> NULL | NULL
select s.dept, count(*) from staff s group by dept
--> dept int | _ bigint
--> 10 | 2
--> 20 | 2
--> 40 | 1
--> NULL | 1
select dept, active, count(*) from staff group by all
--> dept int | active boolean | _ bigint
--> 10 | true | 2
--> 20 | NULL | 1
--> 20 | false | 1
--> 40 | false | 1
--> NULL | true | 1
select dept + 1 as k, 'c' as c, sum(pay) + 1 from staff group by all
--> k int | c string | _ decimal(19,2)
--> 11 | "c" | 1401.50
--> 21 | "c" | 501.50
--> 41 | "c" | 301.00
--> NULL | "c" | 121.25
select count(*) from staff group by all
--> _ bigint
--> 6
select dept + count(*) from staff group by all
--> error UNRESOLVED_ALL_IN_GROUP_BY
select count(*) from staff group by dept
--> _ bigint
--> 1
--> 1
--> 2
--> 2
select 1 as one from staff group by 'k'
--> one int
--> 1
select 5 as five, count(*) from staff group by five
--> five int | _ bigint
--> 5 | 6
select 1 as one, count(*) from staff where false group by 1
--> one int | _ bigint
select case when pay > 400 then 'high' else 'low' end as band, count(*) from staff group by band
--> band string | _ bigint
--> "high" | 3
--> "low" | 3
select substr(name, 1, 1), count(*) from staff group by substr(name, 1, 1)
--> _ string | _ bigint
--> "A" | 1
--> "c" | 3
--> "d" | 1
--> "é" | 1
select dept, dept, count(*) from staff group by dept, dept, 1
--> dept int | dept int | _ bigint
--> 10 | 10 | 2
--> 20 | 20 | 2
--> 40 | 40 | 1
--> NULL | NULL | 1
select * from depts group by 1, 2, 3
--> error STAR_GROUP_BY_POS
select name, count(*) from staff group by dept
--> error MISSING_AGGREGATION
select name, count(*) from staff
--> error MISSING_GROUP_BY
select dept, count(*) from staff group by 3
--> error GROUP_BY_POS_OUT_OF_RANGE
select dept, count(*) from staff group by 2
--> error GROUP_BY_POS_AGGREGATE
select dept, count(*) as n from staff group by n
--> error GROUP_BY_AGGREGATE
select sum(count(*)) from staff
--> error NESTED_AGGREGATE_FUNCTION
select id from staff where count(*) > 1
--> error INVALID_WHERE_CONDITION
select dept from staff group by dept + 1
--> error MISSING_AGGREGATION
select dept, sum(pay) as total from staff group by dept having total > 400
--> dept int | total decimal(18,2)
--> 10 | 1400.50
--> 20 | 500.50
select dept from staff group by dept having count(*) > 1 and max(pay) > 600
--> dept int
--> 10
select dept, max(pay) as pay from staff group by dept having pay > 400
--> dept int | pay decimal(8,2)
--> 10 | 900.00
--> 20 | 500.50
select dept, sum(pay) as pay from staff group by dept having sum(pay) > 1000
--> dept int | pay decimal(18,2)
--> 10 | 1400.50
select dept + 10 as dept from staff group by dept having dept > 20
--> dept int
--> 50
select count(*) from staff having count(*) > 9
--> _ bigint
select 1 as one from staff having true
--> one int
--> 1
select dept from staff group by dept having name = 'clerk'
--> error UNRESOLVED_COLUMN.WITH_SUGGESTION
select id from staff having id > 1
--> error MISSING_GROUP_BY
select dept from staff group by dept order by sum(pay) desc, dept
--> dept int
--> 10
--> 20
--> 40
--> NULL
select dept, count(*) as n from staff group by dept order by n + max(id), dept
--> dept int | n bigint
--> 10 | 2
--> NULL | 1
--> 20 | 2
--> 40 | 1
select dept from staff group by dept order by name
--> error UNRESOLVED_COLUMN.WITH_SUGGESTION
select distinct count(*) from staff group by dept
--> _ bigint
--> 1
--> 2

-- Grouping sets
select dept, active, count(*) from staff group by rollup(dept, active)
--> dept int | active boolean | _ bigint
--> 10 | NULL | 2
--> 10 | true | 2
--> 20 | NULL | 1
--> 20 | NULL | 2
--> 20 | false | 1
--> 40 | NULL | 1
--> 40 | false | 1
--> NULL | NULL | 1
--> NULL | NULL | 6
--> NULL | true | 1
select dept, active, sum(pay), grouping(dept), grouping(active), grouping_id() from staff group by cube(dept, active)
--> dept int | active boolean | _ decimal(18,2) | _ tinyint | _ tinyint | _ bigint
--> 10 | NULL | 1400.50 | 0 | 1 | 1
--> 10 | true | 1400.50 | 0 | 0 | 0
--> 20 | NULL | 500.50 | 0 | 1 | 1
--> 20 | NULL | NULL | 0 | 0 | 0
--> 20 | false | 500.50 | 0 | 0 | 0
--> 40 | NULL | 300.00 | 0 | 1 | 1
--> 40 | false | 300.00 | 0 | 0 | 0
--> NULL | NULL | 120.25 | 0 | 1 | 1
--> NULL | NULL | 2321.25 | 1 | 1 | 3
--> NULL | NULL | NULL | 1 | 0 | 2
--> NULL | false | 800.50 | 1 | 0 | 2
--> NULL | true | 120.25 | 0 | 0 | 0
--> NULL | true | 1520.75 | 1 | 0 | 2
select dept, name, count(*) from staff group by grouping sets ((dept), (name), ())
--> dept int | name string | _ bigint
--> 10 | NULL | 2
--> 20 | NULL | 2
--> 40 | NULL | 1
--> NULL | "Analyst" | 1
--> NULL | "chief" | 1
--> NULL | "clerk" | 2
--> NULL | "driver" | 1
--> NULL | "émigré" | 1
--> NULL | NULL | 1
--> NULL | NULL | 6
select dept, count(*) from staff group by grouping sets (dept, dept)
--> dept int | _ bigint
--> 10 | 2
--> 10 | 2
--> 20 | 2
--> 20 | 2
--> 40 | 1
--> 40 | 1
--> NULL | 1
--> NULL | 1
select dept, active, count(*) from staff group by dept, active with rollup
--> dept int | active boolean | _ bigint
--> 10 | NULL | 2
--> 10 | true | 2
--> 20 | NULL | 1
--> 20 | NULL | 2
--> 20 | false | 1
--> 40 | NULL | 1
--> 40 | false | 1
--> NULL | NULL | 1
--> NULL | NULL | 6
--> NULL | true | 1
select dept, count(*) from staff group by dept with cube
--> dept int | _ bigint
--> 10 | 2
--> 20 | 2
--> 40 | 1
--> NULL | 1
--> NULL | 6
select dept, active, count(*), grouping_id(dept, active) from staff group by dept, rollup(active)
--> dept int | active boolean | _ bigint | _ bigint
--> 10 | NULL | 2 | 1
--> 10 | true | 2 | 0
--> 20 | NULL | 1 | 0
--> 20 | NULL | 2 | 1
--> 20 | false | 1 | 0
--> 40 | NULL | 1 | 1
--> 40 | false | 1 | 0
--> NULL | NULL | 1 | 1
--> NULL | true | 1 | 0
select dept, name, active, count(*) from staff where id < 4 group by rollup((dept, name), active)
--> dept int | name string | active boolean | _ bigint
--> 10 | "Analyst" | NULL | 1
--> 10 | "Analyst" | true | 1
--> 10 | "chief" | NULL | 1
--> 10 | "chief" | true | 1
--> 20 | "clerk" | NULL | 1
--> 20 | "clerk" | false | 1
--> NULL | NULL | NULL | 3
select dept, sum(dept), coalesce(dept, -1) from staff group by rollup(dept)
--> dept int | _ bigint | _ int
--> 10 | 20 | 10
--> 20 | 40 | 20
--> 40 | 40 | 40
--> NULL | 100 | -1
--> NULL | NULL | -1
select dept + 1 as k, count(*) from staff group by rollup(k) having grouping(k) = 0
--> error GROUPING_COLUMN_MISMATCH
select dept, count(*) from staff group by rollup(1) order by grouping(dept), dept
--> dept int | _ bigint
--> NULL | 1
--> 10 | 2
--> 20 | 2
--> 40 | 1
--> NULL | 6
select dept, count(*) from staff where false group by rollup(dept)
--> dept int | _ bigint
select dept, active, grouping_id() from staff where id = 1 group by rollup(active), dept
--> dept int | active boolean | _ bigint
--> 10 | NULL | 2
--> 10 | true | 0
select grouping(dept) from staff group by dept
--> error UNSUPPORTED_GROUPING_EXPRESSION
