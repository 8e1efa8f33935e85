select id, cast(d as int), cast(x as bigint), cast(f as int), cast(w as bigint) from nums
--> id int | d int | x bigint | f int | w bigint
--> 1 | 1 | 2 | 1 | 0
--> 2 | -2 | 0 | 0 | -12345678901234567
--> 3 | 0 | 0 | 0 | 0
--> 4 | 99999999 | 10000000000 | -2 | 3
--> 5 | NULL | NULL | NULL | NULL
select cast(x as int) from nums
--> error CAST_OVERFLOW
select cast(b as int) from nums
--> error CAST_OVERFLOW
select cast(x as bigint) from edges
--> error CAST_OVERFLOW
select id, try_cast(x as int), try_cast(b as int), try_cast(i as tinyint), try_cast(x as decimal(5,1)) from edges
--> id int | x int | b int | i tinyint | x decimal(5,1)
--> 1 | NULL | NULL | NULL | NULL
--> 2 | NULL | NULL | NULL | NULL
--> 3 | NULL | NULL | 1 | NULL
--> 4 | 0 | 1 | -1 | 0.0
--> 5 | 0 | -1 | 1 | 0.0
--> 6 | NULL | NULL | NULL | NULL
--> 7 | NULL | 0 | 0 | NULL
select id, try_cast(d as decimal(3,1)), try_cast(x as decimal(4,0)), cast(d as decimal(12,0)), cast(i as decimal) from nums
--> id int | d decimal(3,1) | x decimal(4,0) | d decimal(12,0) | i decimal(10,0)
--> 1 | 1.3 | 3 | 1 | 7
--> 2 | -2.6 | -1 | -3 | -7
--> 3 | 0.0 | 0 | 0 | 0
--> 4 | NULL | NULL | 100000000 | 2
--> 5 | NULL | NULL | NULL | NULL
select cast(d as decimal(5,2)) from nums
--> error NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION
select id, cast(f as decimal(20,10)), cast(f as double), cast(w as double), cast(d as float), cast(b as float) from nums
--> id int | f decimal(20,10) | f double | w double | d float | b float
--> 1 | 1.5000000000 | 1.5 | 1e-10 | 1.25 | 10
--> 2 | 0.1000000015 | 0.10000000149 | -1.23456789012e+16 | -2.54999995232 | -4000000000
--> 3 | 0.0000000000 | 0 | 0 | 0 | 0
--> 4 | -2.2500000000 | -2.25 | 3.3333333333 | 100000000 | 3
--> 5 | NULL | NULL | NULL | NULL | NULL
select id, cast(i as string), cast(d as string), cast(w as string), cast(f as string), cast(x as string) from nums
--> id int | i string | d string | w string | f string | x string
--> 1 | "7" | "1.25" | "0.0000000001" | "1.5" | "2.5"
--> 2 | "-7" | "-2.55" | "-12345678901234567.5000000000" | "0.1" | "-0.5"
--> 3 | "0" | "0.00" | "0.0000000000" | "0.0" | "0.0"
--> 4 | "2" | "99999999.99" | "3.3333333333" | "-2.25" | "1.0E10"
--> 5 | NULL | NULL | NULL | NULL | NULL
select id, cast(x as string), string(b) from edges
--> id int | x string | b string
--> 1 | "NaN" | "9223372036854775807"
--> 2 | "Infinity" | "-9223372036854775808"
--> 3 | "-Infinity" | "9007199254740993"
--> 4 | "-0.0" | "1"
--> 5 | "0.0" | "-1"
--> 6 | NULL | NULL
--> 7 | "NaN" | "0"
select cast(c as string) from values (1e7), (1234567e0), (1e-3), (1e-4), (1e100), (100e0) t(c)
--> c string
--> "0.001"
--> "1.0E-4"
--> "1.0E100"
--> "1.0E7"
--> "100.0"
--> "1234567.0"
select id, cast(i as boolean), cast(d as boolean), cast(x as boolean) from nums
--> id int | i boolean | d boolean | x boolean
--> 1 | true | true | true
--> 2 | true | true | true
--> 3 | false | false | false
--> 4 | true | true | true
--> 5 | NULL | NULL | NULL
select id, cast(active as int), cast(active as string), cast(active as double), active::decimal(3,1) from staff
--> id int | active int | active string | active double | active decimal(3,1)
--> 1 | 1 | "true" | 1 | 1.0
--> 2 | 1 | "true" | 1 | 1.0
--> 3 | 0 | "false" | 0 | 0.0
--> 4 | NULL | NULL | NULL | NULL
--> 5 | 1 | "true" | 1 | 1.0
--> 6 | 0 | "false" | 0 | 0.0
select id, cast(n as int), n::bigint, cast(n as double), cast(n as decimal(5,1)), int(n) from texts
--> id int | n int | n bigint | n double | n decimal(5,1) | n int
--> 1 | 12 | 12 | 12 | 12.0 | 12
--> 2 | 7 | 7 | 7 | 7.0 | 7
--> 3 | -3 | -3 | -3 | -3.0 | -3
--> 4 | 10 | 10 | 10 | 10.0 | 10
--> 5 | 5 | 5 | 5 | 5.0 | 5
--> 6 | NULL | NULL | NULL | NULL | NULL
--> 7 | 0 | 0 | 0 | 0.0 | 0
select id, try_cast(s as int), try_cast(s as double), try_cast(s as decimal(6,1)), try_cast(s as boolean) from messy
--> id int | s int | s double | s decimal(6,1) | s boolean
--> 1 | NULL | 1.5 | 1.5 | NULL
--> 10 | NULL | NULL | NULL | NULL
--> 11 | NULL | NULL | NULL | NULL
--> 12 | NULL | NULL | NULL | NULL
--> 13 | 2024 | 2024 | 2024.0 | NULL
--> 14 | NULL | NULL | NULL | true
--> 15 | NULL | 1 | NULL | NULL
--> 16 | NULL | +Inf | NULL | NULL
--> 2 | NULL | 100 | 100.0 | NULL
--> 3 | NULL | NULL | NULL | NULL
--> 4 | NULL | NULL | NULL | NULL
--> 5 | 42 | 42 | 42.0 | NULL
--> 6 | NULL | NULL | NULL | NULL
--> 7 | NULL | NULL | NULL | NULL
--> 8 | NULL | NULL | NULL | true
--> 9 | NULL | NaN | NULL | NULL
select id, try_cast(s as date), try_cast(s as timestamp), try_cast(s as timestamp_ntz) from messy
--> id int | s date | s timestamp | s timestamp_ntz
--> 1 | NULL | NULL | NULL
--> 10 | 2024-02-09 | 2024-02-09 00:00:00 | 2024-02-09 00:00:00
--> 11 | NULL | NULL | NULL
--> 12 | 2024-01-31 | 2024-01-31 21:00:00 | 2024-01-31 23:00:00
--> 13 | 2024-01-01 | 2024-01-01 00:00:00 | 2024-01-01 00:00:00
--> 14 | NULL | NULL | NULL
--> 15 | NULL | NULL | NULL
--> 16 | NULL | NULL | NULL
--> 2 | NULL | NULL | NULL
--> 3 | NULL | NULL | NULL
--> 4 | NULL | NULL | NULL
--> 5 | NULL | NULL | NULL
--> 6 | NULL | NULL | NULL
--> 7 | NULL | NULL | NULL
--> 8 | NULL | NULL | NULL
--> 9 | NULL | NULL | NULL
select cast(s as int) from messy where id = 1
--> error CAST_INVALID_INPUT
select cast(s as int) from messy where id = 4
--> error CAST_INVALID_INPUT
select cast(s as double) from messy where id = 3
--> error CAST_INVALID_INPUT
select cast(s as date) from messy where id = 11
--> error CAST_INVALID_INPUT
select cast(s as boolean) from messy where id = 3
--> error CAST_INVALID_INPUT
select id, cast(s as int) from messy where id = 5
--> id int | s int
--> 5 | 42
select id, cast(d as string), cast(ts as string), cast(ntz as string), cast(ts as date), cast(d as timestamp), cast(ts as timestamp_ntz) from times
--> id int | d string | ts string | ntz string | ts date | d timestamp | ts timestamp_ntz
--> 1 | "2024-01-31" | "2024-01-31 23:59:59.999999" | "2024-01-31 23:59:59.999999" | 2024-01-31 | 2024-01-31 00:00:00 | 2024-01-31 23:59:59.999999
--> 2 | "2024-02-29" | "2024-03-10 02:30:00" | "2024-03-10 02:30:00" | 2024-03-10 | 2024-02-29 00:00:00 | 2024-03-10 02:30:00
--> 3 | "1969-12-31" | "1969-12-31 23:59:58.5" | "1969-12-31 23:59:58.5" | 1969-12-31 | 1969-12-31 00:00:00 | 1969-12-31 23:59:58.5
--> 4 | "2021-01-03" | "2021-01-03 00:00:00" | "2021-01-03 00:00:00" | 2021-01-03 | 2021-01-03 00:00:00 | 2021-01-03 00:00:00
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL
select id, cast(ts as bigint), cast(ts as double) from times
--> id int | ts bigint | ts double
--> 1 | 1706745599 | 1706745600
--> 2 | 1710037800 | 1710037800
--> 3 | -2 | -1.5
--> 4 | 1609632000 | 1609632000
--> 5 | NULL | NULL
select id, cast(i as timestamp), cast(d as timestamp) from nums
--> id int | i timestamp | d timestamp
--> 1 | 1970-01-01 00:00:07 | 1970-01-01 00:00:01.25
--> 2 | 1969-12-31 23:59:53 | 1969-12-31 23:59:57.45
--> 3 | 1970-01-01 00:00:00 | 1970-01-01 00:00:00
--> 4 | 1970-01-01 00:00:02 | 1973-03-03 09:46:39.99
--> 5 | NULL | NULL
select cast(d as int) from times
--> error DATATYPE_MISMATCH.CAST_WITH_FUNC_SUGGESTION
select cast(i as date) from nums
--> error DATATYPE_MISMATCH.CAST_WITH_FUNC_SUGGESTION
select id, cast(s as binary), cast(cast(s as binary) as string), length(cast(s as binary)) from texts
--> id int | s binary | _ string | _ int
--> 1 | x'48656c6c6f20576f726c64' | "Hello World" | 11
--> 2 | x'' | "" | 0
--> 3 | x'73747261c39f6520c389e697a5e69cacf09f9880' | "straße É日本😀" | 20
--> 4 | x'2020612c622c2c6320' | "  a,b,,c " | 9
--> 5 | x'3530255f6f66665c' | "50%_off\\" | 8
--> 6 | NULL | NULL | NULL
--> 7 | x'74776f0a6c696e6573' | "two\nlines" | 9
select id, cast(s as varchar(3)), cast(s as char(20)) from texts where id = 1
--> id int | s string | s string
--> 1 | "Hello World" | "Hello World"
select id, cast(a as array<string>), cast(a as array<double>), cast(st as struct<p: bigint, q: string>), cast(m as map<string, string>) from nests
--> id int | a array<string> | a array<double> | st struct<p:bigint,q:string> | m map<string,string>
--> 1 | ["3", "1", "2"] | [3, 1, 2] | (1, "one") | {"a": "1", "b": "2"}
--> 2 | ["1", NULL, "1"] | [1, NULL, 1] | (NULL, "none") | {"a": NULL}
--> 3 | [] | [] | (1, NULL) | {}
--> 4 | NULL | NULL | NULL | NULL
select id, cast(a as string), cast(st as string), cast(m as string) from nests
--> id int | a string | st string | m string
--> 1 | "[3, 1, 2]" | "{1, one}" | "{a -> 1, b -> 2}"
--> 2 | "[1, null, 1]" | "{null, none}" | "{a -> null}"
--> 3 | "[]" | "{1, null}" | "{}"
--> 4 | NULL | NULL | NULL
select cast(a as int) from nests
--> error DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION
select cast(null as int), cast(null as string), null, cast(null as array<int>) as a, typeof(null)
--> _ int | _ string | NULL void | a array<int> | _ string
--> NULL | NULL | NULL | NULL | "void"
select typeof(t), typeof(d / i), typeof(f * 2), typeof(array(d, i)) from nums where id = 1
--> _ string | _ string | _ string | _ string
--> "tinyint" | "decimal(21,13)" | "double" | "array<decimal(12,2)>"

-- Implicit conversions
select id, n + 1, n * 1.5, n / 2, -n, n - 1D from texts
--> id int | _ bigint | _ double | _ double | _ double | _ double
--> 1 | 13 | 18 | 6 | -12 | 11
--> 2 | 8 | 10.5 | 3.5 | -7 | 6
--> 3 | -2 | -4.5 | -1.5 | 3 | -4
--> 4 | 11 | 15 | 5 | -10 | 9
--> 5 | 6 | 7.5 | 2.5 | -5 | 4
--> 6 | NULL | NULL | NULL | NULL | NULL
--> 7 | 1 | 0 | 0 | -0 | -1
select n + n from texts
--> error DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE
select id, n = 12, n > 6, n < 7.5, n > '6', n in (7, 10), n between 1 and 10 from texts
--> id int | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean
--> 1 | true | true | false | false | false | false
--> 2 | false | true | true | false | true | true
--> 3 | false | false | true | false | false | false
--> 4 | false | true | false | false | true | true
--> 5 | false | false | true | false | false | true
--> 6 | NULL | NULL | NULL | NULL | NULL | NULL
--> 7 | false | false | true | false | false | false
select id from texts where n = 10
--> id int
--> 4
select id from messy where s = 42
--> error CAST_INVALID_INPUT
select s + 1 from messy where id = 1
--> error CAST_INVALID_INPUT
select id from nums where i = '7' or d = '-2.55' or x = '1e10'
--> id int
--> 1
--> 2
--> 4
select id from nums where i = '7.0'
--> error CAST_INVALID_INPUT
select id from nums where i in ('7', '2')
--> id int
--> 1
--> 4
select id from times where d = '2024-01-31' or ts > '2024-03-10'
--> id int
--> 1
--> 2
select id from times where d >= '2024-2-1'
--> id int
--> 2
select id from times where d = '2024-01-31 10:00:00'
--> id int
--> 1
select id, d = s, d < ts, d = ntz, ts = ntz, ts >= s from times
--> id int | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean
--> 1 | true | true | false | true | true
--> 2 | true | true | false | true | true
--> 3 | true | true | false | true | true
--> 4 | true | false | true | true | true
--> 5 | NULL | NULL | NULL | NULL | NULL
select id from times where d = 'soon'
--> error CAST_INVALID_INPUT
select id from staff where active = 'true'
--> id int
--> 1
--> 2
--> 5
select id from staff where active = 1
--> error DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES
select id from staff where dept
--> error DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN
select id from staff where 'true'
--> error DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN
select hired + pay from staff
--> error DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE
select id, concat(id, ':', pay, ':', hired, ':', active), id || name, length(pay), upper(active), substr(hired, 1, 4) from staff
--> id int | _ string | _ string | _ int | _ string | _ string
--> 1 | "1:900.00:2019-03-01:true" | "1chief" | 6 | "TRUE" | "2019"
--> 2 | "2:500.50:2020-07-15:true" | "2Analyst" | 6 | "TRUE" | "2020"
--> 3 | "3:500.50:2020-07-16:false" | "3clerk" | 6 | "FALSE" | "2020"
--> 4 | NULL | "4driver" | NULL | NULL | "2022"
--> 5 | NULL | "5émigré" | 6 | "TRUE" | NULL
--> 6 | "6:300.00:2023-12-31:false" | "6clerk" | 6 | "FALSE" | "2023"
select id, coalesce(i, d), coalesce(t, b), coalesce(f, i), coalesce(d, x), nvl(w, d), ifnull(i, 0.5) from nums
--> id int | _ decimal(12,2) | _ bigint | _ double | _ double | _ decimal(38,10) | _ decimal(11,1)
--> 1 | 7.00 | 1 | 1.5 | 1.25 | 0.0000000001 | 7.0
--> 2 | -7.00 | -3 | 0.10000000149 | -2.55 | -12345678901234567.5000000000 | -7.0
--> 3 | 0.00 | 0 | 0 | 0 | 0.0000000000 | 0.0
--> 4 | 2.00 | 100 | -2.25 | 99999999.99 | 3.3333333333 | 2.0
--> 5 | NULL | NULL | NULL | NULL | NULL | 0.5
select id, coalesce(n, 0), if(id > 2, n, 1.5), case when id = 1 then 1 else n end from texts
--> id int | _ bigint | _ double | _ bigint
--> 1 | 12 | 1.5 | 1
--> 2 | 7 | 1.5 | 7
--> 3 | -3 | -3 | -3
--> 4 | 10 | 10 | 10
--> 5 | 5 | 5 | 5
--> 6 | 0 | NULL | NULL
--> 7 | 0 | 0 | 0
select coalesce(dept, 'none') from staff
--> error CAST_INVALID_INPUT
select id, coalesce(d, ts), coalesce(d, '2000-01-01'), coalesce(ntz, ts), coalesce(d, ntz) from times
--> id int | _ timestamp | _ date | _ timestamp | _ timestamp_ntz
--> 1 | 2024-01-31 00:00:00 | 2024-01-31 | 2024-01-31 23:59:59.999999 | 2024-01-31 00:00:00
--> 2 | 2024-02-29 00:00:00 | 2024-02-29 | 2024-03-10 02:30:00 | 2024-02-29 00:00:00
--> 3 | 1969-12-31 00:00:00 | 1969-12-31 | 1969-12-31 23:59:58.5 | 1969-12-31 00:00:00
--> 4 | 2021-01-03 00:00:00 | 2021-01-03 | 2021-01-03 00:00:00 | 2021-01-03 00:00:00
--> 5 | NULL | 2000-01-01 | NULL | NULL
select coalesce(hired, 1) from staff
--> error DATATYPE_MISMATCH.DATA_DIFF_TYPES
select if(active, 1, false) from staff
--> error DATATYPE_MISMATCH.DATA_DIFF_TYPES
select greatest(name, id) from staff
--> error DATATYPE_MISMATCH.DATA_DIFF_TYPES
select id, abs(n), round(n), sqrt(n), floor(n) from texts
--> id int | _ double | _ double | _ double | _ bigint
--> 1 | 12 | 12 | 3.46410161514 | 12
--> 2 | 7 | 7 | 2.64575131106 | 7
--> 3 | 3 | -3 | NaN | -3
--> 4 | 10 | 10 | 3.16227766017 | 10
--> 5 | 5 | 5 | 2.2360679775 | 5
--> 6 | NULL | NULL | NULL | NULL
--> 7 | 0 | 0 | 0 | 0
select sum(n), avg(n), max(n), min(n) from texts
--> _ double | _ double | _ string | _ string
--> 31 | 5.16666666667 | "12" | " 7 "

-- Three-valued logic
select id, active and null, active or null, not active, active is true, active is not false, active is unknown from staff
--> id int | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean
--> 1 | NULL | true | false | true | true | false
--> 2 | NULL | true | false | true | true | false
--> 3 | false | NULL | true | false | false | false
--> 4 | NULL | NULL | NULL | false | true | true
--> 5 | NULL | true | false | true | true | false
--> 6 | false | NULL | true | false | false | false
select id, dept in (10, null), dept not in (10, null), dept not in (10, 20), dept between 10 and null from staff
--> id int | _ boolean | _ boolean | _ boolean | _ boolean
--> 1 | true | false | false | NULL
--> 2 | true | false | false | NULL
--> 3 | NULL | NULL | false | NULL
--> 4 | NULL | NULL | false | NULL
--> 5 | NULL | NULL | NULL | NULL
--> 6 | NULL | NULL | true | NULL
select id, dept <=> null, dept is distinct from 10, dept is not distinct from boss, dept != 10, dept == 10 from staff
--> id int | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean
--> 1 | false | false | false | false | true
--> 2 | false | false | false | false | true
--> 3 | false | true | false | true | false
--> 4 | false | true | false | true | false
--> 5 | true | true | false | NULL | NULL
--> 6 | false | true | false | true | false
select id from staff where not (dept = 10 or active)
--> id int
--> 3
--> 6
select id from staff where dept not in (10, null)
--> id int
select id from staff where (dept > 10) is null
--> id int
--> 5
select id from staff where null
--> error DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN
select id, case dept when 10 then 'a' when null then 'n' else 'z' end, case when active then 1 when not active then 2.5 end from staff
--> id int | _ string | _ decimal(11,1)
--> 1 | "a" | 1.0
--> 2 | "a" | 1.0
--> 3 | "z" | 2.5
--> 4 | "z" | NULL
--> 5 | "z" | 1.0
--> 6 | "z" | 2.5
select id, nullif(dept, 10), nullif(pay, 500.5), nullif(dept, 10.0), nvl2(dept, name, 'x'), isnull(pay), isnotnull(pay), equal_null(dept, null) from staff
--> id int | _ int | _ decimal(8,2) | _ int | _ string | _ boolean | _ boolean | _ boolean
--> 1 | NULL | 900.00 | NULL | "chief" | false | true | false
--> 2 | NULL | NULL | NULL | "Analyst" | false | true | false
--> 3 | 20 | NULL | 20 | "clerk" | false | true | false
--> 4 | 20 | NULL | 20 | "driver" | true | false | false
--> 5 | NULL | 120.25 | NULL | "x" | false | true | true
--> 6 | 40 | 300.00 | 40 | "clerk" | false | true | false
select id, decode(dept, 10, 'a', null, 'n', 'z') from staff
--> id int | _ string
--> 1 | "a"
--> 2 | "a"
--> 3 | "z"
--> 4 | "z"
--> 5 | "n"
--> 6 | "z"
select id, active > false, active = (dept = 10) from staff
--> id int | _ boolean | _ boolean
--> 1 | true | true
--> 2 | true | true
--> 3 | false | true
--> 4 | NULL | NULL
--> 5 | true | NULL
--> 6 | false | true
select id from staff where (dept, boss) in ((10, 1), (20, 3))
--> id int
--> 2
--> 4
select id, (dept, boss) = (10, 1), (dept, id) < (20, 4) from staff
--> id int | _ boolean | _ boolean
--> 1 | false | true
--> 2 | true | true
--> 3 | false | true
--> 4 | false | false
--> 5 | false | true
--> 6 | false | false
