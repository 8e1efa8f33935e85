select id, year(d), quarter(d), month(d), day(d), dayofmonth(ts), dayofweek(d), weekday(d), dayofyear(d), weekofyear(d) from times
--> id int | _ int | _ int | _ int | _ int | _ int | _ int | _ int | _ int | _ int
--> 1 | 2024 | 1 | 1 | 31 | 31 | 4 | 2 | 31 | 5
--> 2 | 2024 | 1 | 2 | 29 | 10 | 5 | 3 | 60 | 9
--> 3 | 1969 | 4 | 12 | 31 | 31 | 4 | 2 | 365 | 1
--> 4 | 2021 | 1 | 1 | 3 | 3 | 1 | 6 | 3 | 53
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
select id, hour(ts), minute(ts), second(ts), hour(d), year(s), hour(ntz) from times
--> id int | _ int | _ int | _ int | _ int | _ int | _ int
--> 1 | 23 | 59 | 59 | 0 | 2024 | 23
--> 2 | 2 | 30 | 0 | 0 | 2024 | 2
--> 3 | 23 | 59 | 58 | 0 | 1969 | 23
--> 4 | 0 | 0 | 0 | 0 | 2021 | 0
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL
select id, extract(year from d), extract(dow from d), extract(week from d), extract(second from ts), extract(yearofweek from d), date_part('doy', ts) from times
--> id int | _ int | _ int | _ int | _ decimal(8,6) | _ int | _ int
--> 1 | 2024 | 4 | 5 | 59.999999 | 2024 | 31
--> 2 | 2024 | 5 | 9 | 0.000000 | 2024 | 70
--> 3 | 1969 | 4 | 1 | 58.500000 | 1970 | 365
--> 4 | 2021 | 1 | 53 | 0.000000 | 2020 | 3
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL
select id, d + 1, d - 1, 1 + d, date_add(d, 30), date_sub(d, id), dateadd(d, 1), date_add(ts, 1), date_add(s, -1) from times
--> id int | _ date | _ date | _ date | _ date | _ date | _ date | _ date | _ date
--> 1 | 2024-02-01 | 2024-01-30 | 2024-02-01 | 2024-03-01 | 2024-01-30 | 2024-02-01 | 2024-02-01 | 2024-01-30
--> 2 | 2024-03-01 | 2024-02-28 | 2024-03-01 | 2024-03-30 | 2024-02-27 | 2024-03-01 | 2024-03-11 | 2024-02-28
--> 3 | 1970-01-01 | 1969-12-30 | 1970-01-01 | 1970-01-30 | 1969-12-28 | 1970-01-01 | 1970-01-01 | 1969-12-30
--> 4 | 2021-01-04 | 2021-01-02 | 2021-01-04 | 2021-02-02 | 2020-12-30 | 2021-01-04 | 2021-01-04 | 2021-01-02
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
select d + 1L from times
--> error DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE
select ts + 1 from times
--> error DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES
select id, datediff(d, '2024-01-01'), datediff(ts, d), date_diff(d, ts) from times
--> id int | _ int | _ int | _ int
--> 1 | 30 | 0 | 0
--> 2 | 59 | 10 | -10
--> 3 | -19724 | 0 | 0
--> 4 | -1093 | 0 | 0
--> 5 | NULL | NULL | NULL
select id, add_months(d, 1), add_months(d, -12), last_day(d), last_day(ts) from times
--> id int | _ date | _ date | _ date | _ date
--> 1 | 2024-02-29 | 2023-01-31 | 2024-01-31 | 2024-01-31
--> 2 | 2024-03-29 | 2023-02-28 | 2024-02-29 | 2024-03-31
--> 3 | 1970-01-31 | 1968-12-31 | 1969-12-31 | 1969-12-31
--> 4 | 2021-02-03 | 2020-01-03 | 2021-01-31 | 2021-01-31
--> 5 | NULL | NULL | NULL | NULL
select id, months_between(d, date '2023-11-30'), months_between(ts, d) from times
--> id int | _ double | _ double
--> 1 | 2 | 0
--> 2 | 3 | 0.39045699
--> 3 | -647 | 0
--> 4 | -34.87096774 | 0
--> 5 | NULL | NULL
select id, next_day(d, 'Mon') from times
--> id int | _ date
--> 1 | 2024-02-05
--> 2 | 2024-03-04
--> 3 | 1970-01-05
--> 4 | 2021-01-04
--> 5 | NULL
select id, d + interval 1 month, d - interval 1 year, d + interval 2 days, d + interval 1 hour, d + interval '1' week from times
--> id int | _ date | _ date | _ date | _ timestamp | _ date
--> 1 | 2024-02-29 | 2023-01-31 | 2024-02-02 | 2024-01-31 01:00:00 | 2024-02-07
--> 2 | 2024-03-29 | 2023-02-28 | 2024-03-02 | 2024-02-29 01:00:00 | 2024-03-07
--> 3 | 1970-01-31 | 1968-12-31 | 1970-01-02 | 1969-12-31 01:00:00 | 1970-01-07
--> 4 | 2021-02-03 | 2020-01-03 | 2021-01-05 | 2021-01-03 01:00:00 | 2021-01-10
--> 5 | NULL | NULL | NULL | NULL | NULL
select id, ts + interval 1 month, ts - interval 90 minutes, ntz + interval '1 02:03:04' day to second, ts + interval 1 day * id from times
--> id int | _ timestamp | _ timestamp | _ timestamp_ntz | _ timestamp
--> 1 | 2024-02-29 23:59:59.999999 | 2024-01-31 22:29:59.999999 | 2024-02-02 02:03:03.999999 | 2024-02-01 23:59:59.999999
--> 2 | 2024-04-10 02:30:00 | 2024-03-10 01:00:00 | 2024-03-11 04:33:04 | 2024-03-12 02:30:00
--> 3 | 1970-01-31 23:59:58.5 | 1969-12-31 22:29:58.5 | 1970-01-02 02:03:02.5 | 1970-01-03 23:59:58.5
--> 4 | 2021-02-03 00:00:00 | 2021-01-02 22:30:00 | 2021-01-04 02:03:04 | 2021-01-07 00:00:00
--> 5 | NULL | NULL | NULL | NULL
select id, cast(d - date '2024-01-01' as int), ts - d > interval 1 hour, cast(ts - timestamp '2024-01-01' as bigint) from times
--> id int | _ int | _ boolean | _ bigint
--> 1 | 30 | true | 2678399
--> 2 | 59 | true | 5970600
--> 3 | -19724 | true | -1704067201
--> 4 | -1093 | false | -94435200
--> 5 | NULL | NULL | NULL
select id, timestampadd(hour, 5, ts), timestampadd(month, 1, ts), dateadd(day, 1, d) from times
--> id int | _ timestamp | _ timestamp | _ timestamp
--> 1 | 2024-02-01 04:59:59.999999 | 2024-02-29 23:59:59.999999 | 2024-02-01 00:00:00
--> 2 | 2024-03-10 07:30:00 | 2024-04-10 02:30:00 | 2024-03-01 00:00:00
--> 3 | 1970-01-01 04:59:58.5 | 1970-01-31 23:59:58.5 | 1970-01-01 00:00:00
--> 4 | 2021-01-03 05:00:00 | 2021-02-03 00:00:00 | 2021-01-04 00:00:00
--> 5 | NULL | NULL | NULL
select id, timestampdiff(day, ts, timestamp '2024-03-01'), timestampdiff(month, d, timestamp '2024-02-29'), datediff(hour, d, ts) from times
--> id int | _ bigint | _ bigint | _ bigint
--> 1 | 29 | 0 | 23
--> 2 | -9 | 0 | 242
--> 3 | 19783 | 649 | 23
--> 4 | 1153 | 37 | 0
--> 5 | NULL | NULL | NULL
select id, trunc(d, 'month'), trunc(d, 'YEAR'), trunc(d, 'week'), trunc(d, 'quarter'), trunc(d, 'day') from times
--> id int | _ date | _ date | _ date | _ date | _ date
--> 1 | 2024-01-01 | 2024-01-01 | 2024-01-29 | 2024-01-01 | NULL
--> 2 | 2024-02-01 | 2024-01-01 | 2024-02-26 | 2024-01-01 | NULL
--> 3 | 1969-12-01 | 1969-01-01 | 1969-12-29 | 1969-10-01 | NULL
--> 4 | 2021-01-01 | 2021-01-01 | 2020-12-28 | 2021-01-01 | NULL
--> 5 | NULL | NULL | NULL | NULL | NULL
select id, date_trunc('hour', ts), date_trunc('MM', d), date_trunc('week', ts), date_trunc('second', ts), date_trunc('day', ntz), date_trunc('eon', ts) from times
--> id int | _ timestamp | _ timestamp | _ timestamp | _ timestamp | _ timestamp | _ timestamp
--> 1 | 2024-01-31 23:00:00 | 2024-01-01 00:00:00 | 2024-01-29 00:00:00 | 2024-01-31 23:59:59 | 2024-01-31 00:00:00 | NULL
--> 2 | 2024-03-10 02:00:00 | 2024-02-01 00:00:00 | 2024-03-04 00:00:00 | 2024-03-10 02:30:00 | 2024-03-10 00:00:00 | NULL
--> 3 | 1969-12-31 23:00:00 | 1969-12-01 00:00:00 | 1969-12-29 00:00:00 | 1969-12-31 23:59:58 | 1969-12-31 00:00:00 | NULL
--> 4 | 2021-01-03 00:00:00 | 2021-01-01 00:00:00 | 2020-12-28 00:00:00 | 2021-01-03 00:00:00 | 2021-01-03 00:00:00 | NULL
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL
select id, date_format(ts, 'yyyy-MM-dd HH:mm:ss.SSS'), date_format(d, 'E, d MMM yy'), date_format(ts, "EEEE MMMM 'at' h a"), date_format(d, 'D Q') from times
--> id int | _ string | _ string | _ string | _ string
--> 1 | "2024-01-31 23:59:59.999" | "Wed, 31 Jan 24" | "Wednesday January at 11 PM" | "31 1"
--> 2 | "2024-03-10 02:30:00.000" | "Thu, 29 Feb 24" | "Sunday March at 2 AM" | "60 1"
--> 3 | "1969-12-31 23:59:58.500" | "Wed, 31 Dec 69" | "Wednesday December at 11 PM" | "365 4"
--> 4 | "2021-01-03 00:00:00.000" | "Sun, 3 Jan 21" | "Sunday January at 12 AM" | "3 1"
--> 5 | NULL | NULL | NULL | NULL
select date_format(d, 'YYYY-ww') from times
--> error INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION
select id, to_date(s), to_date(ts), to_date(s, 'yyyy-MM-dd'), to_timestamp(s), date(ts), timestamp(s) from times
--> id int | _ date | _ date | _ date | _ timestamp | ts date | s timestamp
--> 1 | 2024-01-31 | 2024-01-31 | 2024-01-31 | 2024-01-31 00:00:00 | 2024-01-31 | 2024-01-31 00:00:00
--> 2 | 2024-02-29 | 2024-03-10 | 2024-02-29 | 2024-02-29 00:00:00 | 2024-03-10 | 2024-02-29 00:00:00
--> 3 | 1969-12-31 | 1969-12-31 | 1969-12-31 | 1969-12-31 00:00:00 | 1969-12-31 | 1969-12-31 00:00:00
--> 4 | 2021-01-03 | 2021-01-03 | 2021-01-03 | 2021-01-03 00:00:00 | 2021-01-03 | 2021-01-03 00:00:00
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL
select to_date(c, 'd/M/yyyy'), to_timestamp(c || ' 07:05 PM', 'd/M/yyyy hh:mm a') from values ('1/2/2024'), ('29/02/2024'), (null) t(c)
--> _ date | _ timestamp
--> 2024-02-01 | 2024-02-01 19:05:00
--> 2024-02-29 | 2024-02-29 19:05:00
--> NULL | NULL
select to_date(s, 'dd/MM/yyyy') from times
--> error CANNOT_PARSE_TIMESTAMP
select id, try_to_timestamp(s), try_to_timestamp(s, 'yyyy') from messy where id in (3, 4, 13)
--> id int | _ timestamp | _ timestamp
--> 13 | 2024-01-01 00:00:00 | 2024-01-01 00:00:00
--> 3 | NULL | NULL
--> 4 | NULL | NULL
select id, unix_timestamp(ts), unix_timestamp(d), unix_timestamp(s, 'yyyy-MM-dd'), unix_date(d), unix_millis(ts), unix_micros(ts), unix_seconds(ts) from times
--> id int | _ bigint | _ bigint | _ bigint | _ int | _ bigint | _ bigint | _ bigint
--> 1 | 1706745599 | 1706659200 | 1706659200 | 19753 | 1706745599999 | 1706745599999999 | 1706745599
--> 2 | 1710037800 | 1709164800 | 1709164800 | 19782 | 1710037800000 | 1710037800000000 | 1710037800
--> 3 | -1 | -86400 | -86400 | -1 | -1500 | -1500000 | -2
--> 4 | 1609632000 | 1609632000 | 1609632000 | 18630 | 1609632000000 | 1609632000000000 | 1609632000
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL
select id, from_unixtime(i), from_unixtime(b, 'yyyy'), timestamp_seconds(i), timestamp_millis(b), date_from_unix_date(i) from nums
--> id int | _ string | _ string | _ timestamp | _ timestamp | _ date
--> 1 | "1970-01-01 00:00:07" | "1970" | 1970-01-01 00:00:07 | 1970-01-01 00:00:00.01 | 1970-01-08
--> 2 | "1969-12-31 23:59:53" | "1843" | 1969-12-31 23:59:53 | 1969-11-15 16:53:20 | 1969-12-25
--> 3 | "1970-01-01 00:00:00" | "1970" | 1970-01-01 00:00:00 | 1970-01-01 00:00:00 | 1970-01-01
--> 4 | "1970-01-01 00:00:02" | "1970" | 1970-01-01 00:00:02 | 1970-01-01 00:00:00.003 | 1970-01-03
--> 5 | NULL | NULL | NULL | NULL | NULL
select id, from_utc_timestamp(ts, 'America/New_York'), to_utc_timestamp(ts, 'America/New_York'), from_utc_timestamp(ts, '+05:30') from times
--> id int | _ timestamp | _ timestamp | _ timestamp
--> 1 | 2024-01-31 18:59:59.999999 | 2024-02-01 04:59:59.999999 | 2024-02-01 05:29:59.999999
--> 2 | 2024-03-09 21:30:00 | 2024-03-10 07:30:00 | 2024-03-10 08:00:00
--> 3 | 1969-12-31 18:59:58.5 | 1970-01-01 04:59:58.5 | 1970-01-01 05:29:58.5
--> 4 | 2021-01-02 19:00:00 | 2021-01-03 05:00:00 | 2021-01-03 05:30:00
--> 5 | NULL | NULL | NULL
select id, make_date(2024, id, 29) from times
--> id int | _ date
--> 1 | 2024-01-29
--> 2 | 2024-02-29
--> 3 | 2024-03-29
--> 4 | 2024-04-29
--> 5 | 2024-05-29
select make_date(2023, id, 29) from times
--> error DATETIME_FIELD_OUT_OF_BOUNDS
select id, make_timestamp(2024, id, 1, 2, 3, 4.5) from times
--> id int | _ timestamp
--> 1 | 2024-01-01 02:03:04.5
--> 2 | 2024-02-01 02:03:04.5
--> 3 | 2024-03-01 02:03:04.5
--> 4 | 2024-04-01 02:03:04.5
--> 5 | 2024-05-01 02:03:04.5
select date '2024-01-31' as a, timestamp '2024-01-31 10:00:00+02:00' as b, timestamp_ntz '2024-01-31T10:00' as c, date '0001-01-01' as d, date '9999-12-31' as e
--> a date | b timestamp | c timestamp_ntz | d date | e date
--> 2024-01-31 | 2024-01-31 08:00:00 | 2024-01-31 10:00:00 | 0001-01-01 | 9999-12-31
select date '2023-02-29'
--> error INVALID_TYPED_LITERAL
select current_timestamp() = now() as a, current_date() = to_date(current_timestamp) as b, current_date > date '2024-01-01' as c, typeof(current_timestamp()) as d
--> a boolean | b boolean | c boolean | d string
--> true | true | true | "timestamp"
select count(distinct current_timestamp()) from staff
--> _ bigint
--> 1
select min(d), max(ts), max(ntz), count(distinct year(d)) from times
--> _ date | _ timestamp | _ timestamp_ntz | _ bigint
--> 1969-12-31 | 2024-03-10 02:30:00 | 2024-03-10 02:30:00 | 3
select id from times where ts between date '2021-01-03' and date '2024-01-31'
--> id int
--> 4
select id from times where year(d) = 2024 and d + interval 1 day < date '2024-03-01'
--> id int
--> 1
select id from times where d in ('2024-01-31', date '2021-01-03')
--> id int
--> 1
--> 4
select date_trunc('year', hired) as y, count(*) from staff group by y order by y
--> y timestamp | _ bigint
--> NULL | 1
--> 2019-01-01 00:00:00 | 1
--> 2020-01-01 00:00:00 | 2
--> 2022-01-01 00:00:00 | 1
--> 2023-01-01 00:00:00 | 1
select id, greatest(d, date '2022-01-01'), least(d, ts) from times
--> id int | _ date | _ timestamp
--> 1 | 2024-01-31 | 2024-01-31 00:00:00
--> 2 | 2024-02-29 | 2024-02-29 00:00:00
--> 3 | 2022-01-01 | 1969-12-31 00:00:00
--> 4 | 2022-01-01 | 2021-01-03 00:00:00
--> 5 | 2022-01-01 | NULL
select sum(d) from times
--> error DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE
select id, dayname(d), monthname(d) from times
--> id int | _ string | _ string
--> 1 | "Wed" | "Jan"
--> 2 | "Thu" | "Feb"
--> 3 | "Wed" | "Dec"
--> 4 | "Sun" | "Jan"
--> 5 | NULL | NULL
--@ refused
select id, ts - d from times where id = 2
--> id int | _ interval day to second
--> 2 | 10 days, 2:30:00
