-- Aggregates at their edges: no rows, one row, constants, nested values.
SELECT skewness(x), kurtosis(x), corr(x, i), covar_pop(x, i), covar_samp(x, i), regr_slope(f, i), regr_intercept(f, i), regr_avgx(f, i), regr_avgy(f, i) FROM nums
--> _ double | _ double | _ double | _ double | _ double | _ double | _ double | _ double | _ double
--> 1.15470053838 | -0.666666666667 | 0.172345497128 | 3750000005 | 5000000006.67 | 0.0556930691963 | -0.190346534226 | 0.5 | -0.162499999627
SELECT id, skewness(x), kurtosis(x), covar_samp(x, i), regr_slope(x, i), regr_intercept(x, i), stddev(x), var_pop(x) FROM nums GROUP BY id
--> id int | _ double | _ double | _ double | _ double | _ double | _ double | _ double
--> 1 | NULL | NULL | NULL | NULL | NULL | NULL | 0
--> 2 | NULL | NULL | NULL | NULL | NULL | NULL | 0
--> 3 | NULL | NULL | NULL | NULL | NULL | NULL | 0
--> 4 | NULL | NULL | NULL | NULL | NULL | NULL | 0
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL
SELECT skewness(i), kurtosis(i), corr(i, b) FROM nums WHERE id < 3
--> _ double | _ double | _ double
--> 0 | -2 | 1
SELECT corr(i, 1) FROM nums
--> error DIVIDE_BY_ZERO
SELECT corr(i, b) FROM nums WHERE id = 1
--> _ double
--> NULL
SELECT corr(i, b), skewness(i), median(i), mode(i), collect_set(i), listagg(string(i)), approx_count_distinct(i), avg(d), max_by(i, b) FROM nums WHERE id > 9
--> _ double | _ double | _ double | _ int | _ array<int> | _ string | _ bigint | _ decimal(14,6) | _ int
--> NULL | NULL | NULL | NULL | [] | NULL | 0 | NULL | NULL
SELECT percentile(d, array(0.1, 0.5, 1)), approx_percentile(i, 0.5), percentile_approx(d, array(0, 0.26, 0.75)), median(b), percentile(DISTINCT id % 2, 0.5) FROM nums
--> _ array<double> | _ int | _ array<decimal(10,2)> | _ double | _ double
--> [-1.785, 0.625, 99999999.99] | 0 | [-2.55, 0.00, 1.25] | 1.5 | 0.5
SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY i DESC), percentile_disc(0.5) WITHIN GROUP (ORDER BY i), percentile_disc(0.5) WITHIN GROUP (ORDER BY i DESC), percentile_disc(0.3) WITHIN GROUP (ORDER BY i) FROM nums
--> _ double | _ double | _ double | _ double
--> 2.5 | 0 | 2 | 0
SELECT percentile(i, 2) FROM nums
--> error DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE
SELECT mode(name), listagg(name, ', ') WITHIN GROUP (ORDER BY hired DESC, id) FROM staff
--> _ string | _ string
--> "clerk" | "clerk, driver, clerk, Analyst, chief, émigré"
SELECT count(DISTINCT name, dept), count(dept, boss), try_sum(id), try_avg(pay) FROM staff
--> _ bigint | _ bigint | _ bigint | _ decimal(12,6)
--> 5 | 4 | 21 | 464.250000
SELECT min(a), max(a), min(st), max(st), max_by(id, st), min_by(id, a), min_by(st.x, -id + 2 * (id % 2)) FROM nests
--> _ array<int> | _ array<int> | _ struct<x:int,y:string> | _ struct<x:int,y:string> | _ int | _ int | _ int
--> [] | [3, 1, 2] | (NULL, "none") | (1, "one") | 1 | 3 | NULL
SELECT id, a < array(1, 0), st > named_struct('x', 0, 'y', ''), rank() OVER (ORDER BY st), rank() OVER (ORDER BY a DESC) FROM nests
--> id int | _ boolean | _ boolean | _ int | _ int
--> 1 | false | true | 4 | 1
--> 2 | true | false | 2 | 2
--> 3 | true | true | 3 | 3
--> 4 | NULL | NULL | 1 | 4
SELECT bit_and(i), bit_or(t), bit_xor(b), avg(w), avg(DISTINCT d), sum(w), sum(f), avg(t), sum(NULL), count(NULL), max(NULL) FROM nums
--> _ int | _ tinyint | _ bigint | _ decimal(38,14) | _ decimal(14,6) | _ decimal(38,10) | _ double | _ double | _ double | _ bigint | _ void
--> 0 | -3 | -3999999991 | -3086419725308641.04166666665000 | 24999999.672500 | -12345678901234564.1666666666 | -0.64999999851 | 24.5 | NULL | 0 | NULL
SELECT id, avg(d) OVER (ORDER BY id ROWS 1 PRECEDING), collect_list(i) OVER (ORDER BY id DESC), sum(i) OVER (ORDER BY d RANGE BETWEEN 2 PRECEDING AND 1.25 FOLLOWING), lag(i, -1, 9) OVER (ORDER BY id), count(*) OVER (ORDER BY x DESC RANGE 3 PRECEDING) FROM nums
--> id int | _ decimal(14,6) | _ array<int> | _ bigint | _ int | _ bigint
--> 1 | 1.250000 | [2, 0, -7, 7] | 7 | -7 | 1
--> 2 | -0.650000 | [2, 0, -7] | -7 | 0 | 3
--> 3 | -1.275000 | [2, 0] | 7 | 2 | 2
--> 4 | 49999999.995000 | [2] | 2 | NULL | 1
--> 5 | 99999999.990000 | [] | NULL | 9 | 1
SELECT id, count(*) OVER (ORDER BY d RANGE 30 PRECEDING), count(*) OVER (ORDER BY ts RANGE BETWEEN INTERVAL 2 MONTHS PRECEDING AND INTERVAL 1 MONTH FOLLOWING), count(*) OVER (ORDER BY ts RANGE INTERVAL 40 DAYS PRECEDING) FROM times
--> id int | _ bigint | _ bigint | _ bigint
--> 1 | 1 | 1 | 1
--> 2 | 2 | 2 | 2
--> 3 | 1 | 1 | 1
--> 4 | 1 | 1 | 1
--> 5 | 1 | 1 | 1
SELECT sum(bigint(ts - timestamp(d))), bigint(max(d - DATE '2020-01-01')), max(ts) + sum(ts - timestamp(d)) FROM times
--> _ bigint | _ bigint | _ timestamp
--> 1045797 | 1520 | 2024-03-22 04:59:58.499999
SELECT d * d * d, d * w, w * w, w + d, w - 1, d * 2, (d + 1) * b, -w, w % d, d * 0.000000001 * 0.000000001 FROM nums WHERE id IN (1, 4, 5)
--> _ decimal(32,6) | _ decimal(38,6) | _ decimal(38,6) | _ decimal(38,9) | _ decimal(38,9) | _ decimal(12,2) | _ decimal(32,2) | _ decimal(38,10) | _ decimal(18,10) | _ decimal(30,20)
--> 1.953125 | 0.000000 | 0.000000 | 1.250000000 | -1.000000000 | 2.50 | 22.50 | -0.0000000001 | 0.0000000001 | 0.00000000000000000125
--> 999999999700000000029999.999999 | 333333333.296667 | 11.111111 | 100000003.323333333 | 2.333333333 | 199999999.98 | 300000002.97 | -3.3333333333 | 3.3333333333 | 0.00000000009999999999
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
SELECT -t, t * t FROM nums WHERE id = 4
--> error BINARY_ARITHMETIC_OVERFLOW
SELECT -i FROM edges
--> error ARITHMETIC_OVERFLOW
