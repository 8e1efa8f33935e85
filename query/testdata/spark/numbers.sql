-- Arithmetic and its types
select id, t + 1Y, t + i, i + b, i + d, i + f, b + f, d + f, d + x, f + f from nums
--> id int | _ tinyint | _ int | _ bigint | _ decimal(13,2) | _ double | _ double | _ double | _ double | _ float
--> 1 | 2 | 8 | 17 | 8.25 | 8.5 | 11.5 | 2.75 | 3.75 | 3
--> 2 | -2 | -10 | -4000000007 | -9.55 | -6.89999999851 | -3999999999.9 | -2.44999999851 | -3.05 | 0.20000000298
--> 3 | 1 | 0 | 0 | 0.00 | 0 | 0 | 0 | 0 | 0
--> 4 | 101 | 102 | 5 | 100000001.99 | -0.25 | 0.75 | 99999997.74 | 10100000000 | -4.5
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
select id, i / 2, b / 4, t / 3Y, f / 2, x / 4 from nums
--> id int | _ double | _ double | _ double | _ double | _ double
--> 1 | 3.5 | 2.5 | 0.333333333333 | 0.75 | 0.625
--> 2 | -3.5 | -1000000000 | -1 | 0.0500000007451 | -0.125
--> 3 | 0 | 0 | 0 | 0 | 0
--> 4 | 1 | 0.75 | 33.3333333333 | -1.125 | 2500000000
--> 5 | NULL | NULL | NULL | NULL | NULL
select id, i div 2, b div -3, d div 2, t div 2Y from nums
--> id int | _ bigint | _ bigint | _ bigint | _ bigint
--> 1 | 3 | -3 | 0 | 0
--> 2 | -3 | 1333333333 | -1 | -1
--> 3 | 0 | 0 | 0 | 0
--> 4 | 1 | -1 | 49999999 | 50
--> 5 | NULL | NULL | NULL | NULL
select id, i % 3, i % -3, b % 7, d % 2, x % 2, pmod(i, 3), pmod(i, -3), mod(i, 4) from nums
--> id int | _ int | _ int | _ bigint | _ decimal(3,2) | _ double | _ int | _ int | _ int
--> 1 | 1 | 1 | 3 | 1.25 | 0.5 | 1 | 1 | 3
--> 2 | -1 | -1 | -3 | -0.55 | -0.5 | 2 | -1 | -3
--> 3 | 0 | 0 | 0 | 0.00 | 0 | 0 | 0 | 0
--> 4 | 2 | 2 | 3 | 1.99 | 0 | 2 | 2 | 2
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
select id, d + d, d - 1, d * d, d * 2, d * 1.5, -d from nums
--> id int | _ decimal(11,2) | _ decimal(11,2) | _ decimal(21,4) | _ decimal(12,2) | _ decimal(13,3) | _ decimal(10,2)
--> 1 | 2.50 | 0.25 | 1.5625 | 2.50 | 1.875 | -1.25
--> 2 | -5.10 | -3.55 | 6.5025 | -5.10 | -3.825 | 2.55
--> 3 | 0.00 | -1.00 | 0.0000 | 0.00 | 0.000 | 0.00
--> 4 | 199999999.98 | 99999998.99 | 9999999998000000.0001 | 199999999.98 | 149999999.985 | -99999999.99
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL
select id, d / 3, d / 0.7, d / 7L from nums
--> id int | _ decimal(14,6) | _ decimal(15,6) | _ decimal(14,6)
--> 1 | 0.416667 | 1.785714 | 0.178571
--> 2 | -0.850000 | -3.642857 | -0.364286
--> 3 | 0.000000 | 0.000000 | 0.000000
--> 4 | 33333333.330000 | 142857142.842857 | 14285714.284286
--> 5 | NULL | NULL | NULL
select id, i / d, 1 / d from nums where d <> 0
--> id int | _ decimal(23,11) | _ decimal(14,11)
--> 1 | 5.60000000000 | 0.80000000000
--> 2 | 2.74509803922 | -0.39215686275
--> 4 | 0.00000002000 | 0.00000001000
select id, w + w, w * 2, w * d, w + d from nums
--> id int | _ decimal(38,9) | _ decimal(38,8) | _ decimal(38,6) | _ decimal(38,9)
--> 1 | 0.000000000 | 0.00000000 | 0.000000 | 1.250000000
--> 2 | -24691357802469135.000000000 | -24691357802469135.00000000 | 31481481198148147.125000 | -12345678901234570.050000000
--> 3 | 0.000000000 | 0.00000000 | 0.000000 | 0.000000000
--> 4 | 6.666666667 | 6.66666667 | 333333333.296667 | 100000003.323333333
--> 5 | NULL | NULL | NULL | NULL
select id, w / 3, w / d from nums where d <> 0
--> id int | _ decimal(38,10) | _ decimal(38,8)
--> 1 | 0.0000000000 | 0.00000000
--> 2 | -4115226300411522.5000000000 | 4841442706366497.05882353
--> 4 | 1.1111111111 | 0.00000003
select id, w * w from nums where id <> 2
--> id int | _ decimal(38,6)
--> 1 | 0.000000
--> 3 | 0.000000
--> 4 | 11.111111
--> 5 | NULL
select w * w from nums
--> error NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION
select id, d * d * d from nums
--> id int | _ decimal(32,6)
--> 1 | 1.953125
--> 2 | -16.581375
--> 3 | 0.000000
--> 4 | 999999999700000000029999.999999
--> 5 | NULL
select id, d * (1 - d) * (1 + d) from nums
--> id int | _ decimal(34,6)
--> 1 | -0.703125
--> 2 | 14.031375
--> 3 | 0.000000
--> 4 | -999999999699999900030000.009999
--> 5 | NULL
select id, d % 0.3, w % 2 from nums
--> id int | _ decimal(2,2) | _ decimal(11,10)
--> 1 | 0.05 | 0.0000000001
--> 2 | -0.15 | -1.5000000000
--> 3 | 0.00 | 0.0000000000
--> 4 | 0.09 | 1.3333333333
--> 5 | NULL | NULL
select 1, 1L, 1Y, 1S, 1.0, 1e0, 1F, 1D, 1BD, 0.05, 2147483648, 9223372036854775808, -2147483648, .5, 100.
--> 1 int | 1 bigint | 1 tinyint | 1 smallint | _ decimal(2,1) | _ double | _ float | _ double | 1 decimal(1,0) | _ decimal(2,2) | 2147483648 bigint | 9223372036854775808 decimal(19,0) | _ int | _ decimal(1,1) | 100 decimal(3,0)
--> 1 | 1 | 1 | 1 | 1.0 | 1 | 1 | 1 | 1 | 0.05 | 2147483648 | 9223372036854775808 | -2147483648 | 0.5 | 100
select 7 / 2, 7 div 2, 1.0 / 3, 2 / 3.00, 1e0 / 3, 10 % 3.5
--> _ double | _ bigint | _ decimal(7,6) | _ decimal(9,6) | _ double | _ decimal(2,1)
--> 3.5 | 3 | 0.333333 | 0.666667 | 0.333333333333 | 3.0
select id, i & 3, i | 8, i ^ 1, ~i, b & i from nums
--> id int | _ int | _ int | _ int | _ int | _ bigint
--> 1 | 3 | 15 | 6 | -8 | 2
--> 2 | 1 | -7 | -8 | 6 | -4000000000
--> 3 | 0 | 8 | 1 | -1 | 0
--> 4 | 2 | 10 | 3 | -3 | 2
--> 5 | NULL | NULL | NULL | NULL | NULL
select id, shiftleft(i, 2), shiftright(i, 1), bit_count(b) from nums
--> id int | _ int | _ int | _ int
--> 1 | 28 | 3 | 2
--> 2 | -28 | -4 | 41
--> 3 | 0 | 0 | 0
--> 4 | 8 | 1 | 2
--> 5 | NULL | NULL | NULL
select id, -i, +i, - -t, abs(i), abs(d), abs(x), sign(i), sign(d), signum(x) from nums
--> id int | _ int | _ int | _ tinyint | _ int | _ decimal(10,2) | _ double | _ double | _ double | _ double
--> 1 | -7 | 7 | 1 | 7 | 1.25 | 2.5 | 1 | 1 | 1
--> 2 | 7 | -7 | -3 | 7 | 2.55 | 0.5 | -1 | -1 | -1
--> 3 | 0 | 0 | 0 | 0 | 0.00 | 0 | 0 | 0 | 0
--> 4 | -2 | 2 | 100 | 2 | 99999999.99 | 10000000000 | 1 | 1 | 1
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
select id, i + null, null * d, null / i, null + null from nums
--> id int | _ int | _ decimal(21,4) | _ double | _ double
--> 1 | NULL | NULL | NULL | NULL
--> 2 | NULL | NULL | NULL | NULL
--> 3 | NULL | NULL | NULL | NULL
--> 4 | NULL | NULL | NULL | NULL
--> 5 | NULL | NULL | NULL | NULL
select 2 + 3 * 4 - 1, -2 * -3, 10 - 2 - 3, 1 + 2 = 3, 2 * 3 % 4, 1 | 2 & 4
--> _ int | _ int | _ int | _ boolean | _ int | _ int
--> 13 | 6 | 5 | true | 2 | 1

-- Overflow and zero
select i + 1 from edges
--> error ARITHMETIC_OVERFLOW
select i - 1 from edges
--> error ARITHMETIC_OVERFLOW
select b * 2 from edges
--> error ARITHMETIC_OVERFLOW
select -i from edges
--> error ARITHMETIC_OVERFLOW
select abs(b) from edges
--> error ARITHMETIC_OVERFLOW
select t + t from nums
--> error BINARY_ARITHMETIC_OVERFLOW
select b div -1 from edges
--> error ARITHMETIC_OVERFLOW
select id, i % -1, b % -1 from edges
--> id int | _ int | _ bigint
--> 1 | 0 | 0
--> 2 | 0 | 0
--> 3 | 0 | 0
--> 4 | 0 | 0
--> 5 | 0 | 0
--> 6 | NULL | NULL
--> 7 | 0 | 0
select id, i + 1L, i * 2.0, b + 1.0 from edges
--> id int | _ bigint | _ decimal(13,1) | _ decimal(22,1)
--> 1 | 2147483648 | 4294967294.0 | 9223372036854775808.0
--> 2 | -2147483647 | -4294967296.0 | -9223372036854775807.0
--> 3 | 2 | 2.0 | 9007199254740994.0
--> 4 | 0 | -2.0 | 2.0
--> 5 | 2 | 2.0 | 0.0
--> 6 | NULL | NULL | NULL
--> 7 | 1 | 0.0 | 1.0
select 1 / i from nums
--> error DIVIDE_BY_ZERO
select 1 / x from nums
--> error DIVIDE_BY_ZERO
select 1 / d from nums
--> error DIVIDE_BY_ZERO
select 1 % i from nums
--> error DIVIDE_BY_ZERO
select 1 div i from nums
--> error DIVIDE_BY_ZERO
select 1.5D % x from nums
--> error DIVIDE_BY_ZERO
select id, null / i, cast(null as int) / i from nums
--> id int | _ double | _ double
--> 1 | NULL | NULL
--> 2 | NULL | NULL
--> 3 | NULL | NULL
--> 4 | NULL | NULL
--> 5 | NULL | NULL
select id, case when i <> 0 then 14 / i end, if(i = 0, null, 14 div i), 14 / nullif(i, 0) from nums
--> id int | _ double | _ bigint | _ double
--> 1 | 2 | 2 | 2
--> 2 | -2 | -2 | -2
--> 3 | NULL | NULL | NULL
--> 4 | 7 | 7 | 7
--> 5 | NULL | NULL | NULL
select id from nums where i <> 0 and 14 / i > 1
--> id int
--> 1
--> 4
select id from nums where i = 0 or 14 / i > 1
--> id int
--> 1
--> 3
--> 4
select id, coalesce(i, 1 div (id - 1)) from nums
--> id int | _ bigint
--> 1 | 7
--> 2 | -7
--> 3 | 0
--> 4 | 2
--> 5 | 0
select id, try_divide(1, i), try_divide(d, d) from nums
--> id int | _ double | _ decimal(23,13)
--> 1 | 0.142857142857 | 1.0000000000000
--> 2 | -0.142857142857 | 1.0000000000000
--> 3 | NULL | NULL
--> 4 | 0.5 | 1.0000000000000
--> 5 | NULL | NULL
select id, try_add(i, 1), try_subtract(b, 1), try_multiply(i, 2) from edges
--> id int | _ int | _ bigint | _ int
--> 1 | NULL | 9223372036854775806 | NULL
--> 2 | -2147483647 | NULL | NULL
--> 3 | 2 | 9007199254740992 | 2
--> 4 | 0 | 0 | -2
--> 5 | 2 | -2 | 2
--> 6 | NULL | NULL | NULL
--> 7 | 1 | -1 | 0
select id, 1 / 0 from nums where id > 9
--> id int | _ double
select id from edges where i + 1 > 5
--> error ARITHMETIC_OVERFLOW

-- Rounding
select id, round(x), round(d), round(d, 1), round(i, -1), round(f, 1), round(w, 3) from nums
--> id int | _ double | _ decimal(9,0) | _ decimal(10,1) | _ int | _ float | _ decimal(32,3)
--> 1 | 3 | 1 | 1.3 | 10 | 1.5 | 0.000
--> 2 | -1 | -3 | -2.6 | -10 | 0.10000000149 | -12345678901234567.500
--> 3 | 0 | 0 | 0.0 | 0 | 0 | 0.000
--> 4 | 10000000000 | 100000000 | 100000000.0 | 0 | -2.29999995232 | 3.333
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL
select id, bround(x), bround(d, 1), round(d, -1), round(d, 5) from nums
--> id int | _ double | _ decimal(10,1) | _ decimal(9,0) | _ decimal(11,2)
--> 1 | 2 | 1.2 | 0 | 1.25
--> 2 | 0 | -2.6 | 0 | -2.55
--> 3 | 0 | 0.0 | 0 | 0.00
--> 4 | 10000000000 | 100000000.0 | 100000000 | 99999999.99
--> 5 | NULL | NULL | NULL | NULL
select id, floor(x), ceil(x), floor(d), ceil(d), floor(i), ceiling(f) from nums
--> id int | _ bigint | _ bigint | _ decimal(9,0) | _ decimal(9,0) | _ bigint | _ bigint
--> 1 | 2 | 3 | 1 | 2 | 7 | 2
--> 2 | -1 | 0 | -3 | -2 | -7 | 1
--> 3 | 0 | 0 | 0 | 0 | 0 | 0
--> 4 | 10000000000 | 10000000000 | 99999999 | 100000000 | 2 | -2
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL
select id, floor(d, 1), ceil(d, -1) from nums
--> id int | _ decimal(10,1) | _ decimal(9,0)
--> 1 | 1.2 | 10
--> 2 | -2.6 | 0
--> 3 | 0.0 | 0
--> 4 | 99999999.9 | 100000000
--> 5 | NULL | NULL
select round(c, 2) from values (1.005D), (2.675D), (-1.005D), (1e300) t(c)
--> _ double
--> -1.01
--> 1.01
--> 1e+300
--> 2.68
select id, round(x), floor(x), ceil(x) from edges
--> id int | _ double | _ bigint | _ bigint
--> 1 | NaN | 0 | 0
--> 2 | +Inf | 9223372036854775807 | 9223372036854775807
--> 3 | -Inf | -9223372036854775808 | -9223372036854775808
--> 4 | 0 | 0 | 0
--> 5 | 0 | 0 | 0
--> 6 | NULL | NULL | NULL
--> 7 | NaN | 0 | 0
select round(i, -1) from edges
--> error ARITHMETIC_OVERFLOW

-- Functions
select id, sqrt(i), ln(i), log10(x), log2(i), log(2, i), exp(t), cbrt(i) from nums
--> id int | _ double | _ double | _ double | _ double | _ double | _ double | _ double
--> 1 | 2.64575131106 | 1.94591014906 | 0.397940008672 | 2.80735492206 | 2.80735492206 | 2.71828182846 | 1.91293118277
--> 2 | NaN | NULL | NULL | NULL | NULL | 0.0497870683679 | -1.91293118277
--> 3 | 0 | NULL | NULL | NULL | NULL | 1 | 0
--> 4 | 1.41421356237 | 0.69314718056 | 10 | 1 | 1 | 2.68811714182e+43 | 1.25992104989
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL
select id, pow(i, 2), power(2, i), pow(x, 0.5), pow(i, -1) from nums
--> id int | _ double | _ double | _ double | _ double
--> 1 | 49 | 128 | 1.58113883008 | 0.142857142857
--> 2 | 49 | 0.0078125 | NaN | -0.142857142857
--> 3 | 0 | 1 | 0 | +Inf
--> 4 | 4 | 4 | 100000 | 0.5
--> 5 | NULL | NULL | NULL | NULL
select id, sin(i), cos(i), tan(i), atan(i), acos(i), atan2(i, 2), degrees(i), radians(i) from nums
--> id int | _ double | _ double | _ double | _ double | _ double | _ double | _ double | _ double
--> 1 | 0.656986598719 | 0.753902254343 | 0.871447982724 | 1.42889927219 | NaN | 1.29249666779 | 401.070456592 | 0.12217304764
--> 2 | -0.656986598719 | 0.753902254343 | -0.871447982724 | -1.42889927219 | NaN | -1.29249666779 | -401.070456592 | -0.12217304764
--> 3 | 0 | 1 | 0 | 0 | 1.57079632679 | 0 | 0 | 0
--> 4 | 0.909297426826 | -0.416146836547 | -2.18503986326 | 1.10714871779 | NaN | 0.785398163397 | 114.591559026 | 0.0349065850399
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
select id, greatest(i, t, 1), least(i, b), greatest(d, i), least(x, d), greatest(null, i) from nums
--> id int | _ int | _ bigint | _ decimal(12,2) | _ double | _ int
--> 1 | 7 | 7 | 7.00 | 1.25 | 7
--> 2 | 1 | -4000000000 | -2.55 | -2.55 | -7
--> 3 | 1 | 0 | 0.00 | 0 | 0
--> 4 | 100 | 2 | 99999999.99 | 99999999.99 | 2
--> 5 | 1 | NULL | NULL | NULL | NULL
select id, sqrt(x), exp(x), ln(x), sign(x), abs(x), sin(x) from edges
--> id int | _ double | _ double | _ double | _ double | _ double | _ double
--> 1 | NaN | NaN | NaN | NaN | NaN | NaN
--> 2 | +Inf | +Inf | +Inf | 1 | +Inf | NaN
--> 3 | NaN | 0 | NULL | -1 | +Inf | NaN
--> 4 | -0 | 1 | NULL | -0 | 0 | -0
--> 5 | 0 | 1 | NULL | 0 | 0 | 0
--> 6 | NULL | NULL | NULL | NULL | NULL | NULL
--> 7 | NaN | NaN | NaN | NaN | NaN | NaN
select id, x * 1e308, x / 1e-308 from nums
--> id int | _ double | _ double
--> 1 | +Inf | +Inf
--> 2 | -5e+307 | -5e+307
--> 3 | 0 | 0
--> 4 | +Inf | +Inf
--> 5 | NULL | NULL

-- NaN, zeros and precision
select id, x = x, x > 1e308, x = 0, x < 0, x = double('NaN'), isnan(x), x <=> null from edges
--> id int | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean
--> 1 | true | true | false | false | true | true | false
--> 2 | true | true | false | false | false | false | false
--> 3 | true | false | false | true | false | false | false
--> 4 | true | false | true | false | false | false | false
--> 5 | true | false | true | false | false | false | false
--> 6 | NULL | NULL | NULL | NULL | NULL | false | true
--> 7 | true | true | false | false | true | true | false
select id, nanvl(x, 1), greatest(x, 0), least(x, 1), x + 1, x * 0, -x from edges
--> id int | _ double | _ double | _ double | _ double | _ double | _ double
--> 1 | 1 | NaN | 1 | NaN | NaN | NaN
--> 2 | +Inf | +Inf | 1 | +Inf | NaN | -Inf
--> 3 | -Inf | 0 | -Inf | -Inf | NaN | +Inf
--> 4 | -0 | -0 | -0 | 1 | -0 | 0
--> 5 | 0 | 0 | 0 | 1 | 0 | -0
--> 6 | NULL | 0 | 1 | NULL | NULL | NULL
--> 7 | 1 | NaN | 1 | NaN | NaN | NaN
select id from edges order by x, id
--> id int
--> 6
--> 3
--> 4
--> 5
--> 2
--> 1
--> 7
select id from edges order by x desc, id
--> id int
--> 1
--> 7
--> 2
--> 4
--> 5
--> 3
--> 6
select id from edges where x > 0
--> id int
--> 1
--> 2
--> 7
select id from edges where x in (0, double('NaN'))
--> id int
--> 1
--> 4
--> 5
--> 7
select x, count(*) from edges group by x
--> x double | _ bigint
--> +Inf | 1
--> -Inf | 1
--> 0 | 2
--> NULL | 1
--> NaN | 2
select distinct x from edges
--> x double
--> +Inf
--> -Inf
--> 0
--> NULL
--> NaN
select l.id, r.id from edges l join edges r on l.x = r.x where l.id < r.id
--> id int | id int
--> 1 | 7
--> 4 | 5
select max(x), min(x), sum(x), avg(x), count(distinct x) from edges
--> _ double | _ double | _ double | _ double | _ bigint
--> NaN | -Inf | NaN | NaN | 4
select id, f = 0.1, f = 0.1F, f = 0.1D, f > d, x = 2.5, d = 1.25D, d = 1.250 from nums
--> id int | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean
--> 1 | false | false | false | true | true | true | true
--> 2 | false | true | false | true | false | false | false
--> 3 | false | false | false | false | false | false | false
--> 4 | false | false | false | false | false | false | false
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL
select id, b = 9007199254740992D, b = 9007199254740992, b > 1.5, i = 2147483647F from edges
--> id int | _ boolean | _ boolean | _ boolean | _ boolean
--> 1 | false | false | true | false
--> 2 | false | false | false | false
--> 3 | true | false | true | false
--> 4 | false | false | false | false
--> 5 | false | false | false | false
--> 6 | NULL | NULL | NULL | NULL
--> 7 | false | false | false | false
select id from nums where d > 1.249 and d < 1.251
--> id int
--> 1
select id from nums where t < 1000 and i <> 2.5
--> id int
--> 1
--> 2
--> 3
--> 4
select id, w = d, w > b, w < 1e-9 from nums
--> id int | _ boolean | _ boolean | _ boolean
--> 1 | false | false | true
--> 2 | false | false | true
--> 3 | true | false | true
--> 4 | false | true | false
--> 5 | NULL | NULL | NULL
