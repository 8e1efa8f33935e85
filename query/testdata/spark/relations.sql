-- Names
select ID, Name, STAFF.dept, `pay`, `Staff`.`Hired` from staff where Id = 1
--> ID int | Name string | dept int | pay decimal(8,2) | Hired date
--> 1 | "chief" | 10 | 900.00 | 2019-03-01
select title, TITLE, d.tItLe from depts D
--> title string | TITLE string | tItLe string
--> "Lab" | "Lab" | "Lab"
--> "Limbo" | "Limbo" | "Limbo"
--> "Office" | "Office" | "Office"
--> "Yard" | "Yard" | "Yard"
select * from (select title as Heading from depts) where HEADING = 'Lab'
--> Heading string
--> "Lab"
select id as `a b`, id as `x``y`, id `select`, id c0, id as `"`, id as `é`, id as `a.b` from staff where id = 1
--> _ int | _ int | select int | c0 int | _ int | é int | _ int
--> 1 | 1 | 1 | 1 | 1 | 1 | 1
select `a.b`, t.`a b`, `"; --` from (select 1 as `a.b`, 2 as `a b`, 3 as `"; --`) t
--> _ int | _ int | _ int
--> 1 | 2 | 3
select id as a, dept as a, id as A from staff where id = 1
--> a int | a int | A int
--> 1 | 10 | 1
select * from (select id as a, dept as a from staff where id = 1)
--> a int | a int
--> 1 | 10
select a from (select id as a, dept as A from staff)
--> error AMBIGUOUS_REFERENCE
select id from (select id, id from staff)
--> id int
--> 1
--> 2
--> 3
--> 4
--> 5
--> 6
select staff.id from staff s
--> error UNRESOLVED_COLUMN.WITH_SUGGESTION
select nope from staff
--> error UNRESOLVED_COLUMN.WITH_SUGGESTION
select * from nowhere
--> error TABLE_OR_VIEW_NOT_FOUND
select nope(id) from staff
--> error UNRESOLVED_ROUTINE
select staff from staff
--> error UNRESOLVED_COLUMN.WITH_SUGGESTION
select rowid from staff
--> error UNRESOLVED_COLUMN.WITH_SUGGESTION
select x.* from staff
--> error CANNOT_RESOLVE_STAR_EXPAND
--@ refused
select *
--> 
--> 
select id + 1 as a, a * 2 as b, b + a from staff
--> a int | b int | _ int
--> 2 | 4 | 6
--> 3 | 6 | 9
--> 4 | 8 | 12
--> 5 | 10 | 15
--> 6 | 12 | 18
--> 7 | 14 | 21
select id + 10 as id, id + 1 as next from staff
--> id int | next int
--> 11 | 2
--> 12 | 3
--> 13 | 4
--> 14 | 5
--> 15 | 6
--> 16 | 7
select a + 1 as b, id as a from staff
--> error UNRESOLVED_COLUMN.WITH_SUGGESTION
select id as a from staff where a = 1
--> error UNRESOLVED_COLUMN.WITH_SUGGESTION
select dept, sum(pay) as total, total * 2 from staff group by dept
--> dept int | total decimal(18,2) | _ decimal(20,2)
--> 10 | 1400.50 | 2801.00
--> 20 | 500.50 | 1001.00
--> 40 | 300.00 | 600.00
--> NULL | 120.25 | 240.50
select * except (pay, hired, active) from staff
--> id int | name string | dept int | boss int
--> 1 | "chief" | 10 | NULL
--> 2 | "Analyst" | 10 | 1
--> 3 | "clerk" | 20 | 1
--> 4 | "driver" | 20 | 3
--> 5 | "émigré" | NULL | 3
--> 6 | "clerk" | 40 | 2
select s.* except (id, name, pay, hired), d.* except (dept) from staff s join depts d on s.dept = d.dept
--> dept int | boss int | active boolean | Title string | city string
--> 10 | 1 | true | "Office" | "Oslo"
--> 10 | NULL | true | "Office" | "Oslo"
--> 20 | 1 | false | "Yard" | "Lima"
--> 20 | 3 | NULL | "Yard" | "Lima"
select * except (nope) from staff
--> error UNRESOLVED_COLUMN.WITH_SUGGESTION
select * except (st.x, a, ws, m, items) from nests
--> id int | st struct<y:string>
--> 1 | ("one")
--> 2 | ("none")
--> 3 | (NULL)
--> 4 | (NULL)
select *, dept + 1 as more, * from depts
--> dept int | Title string | city string | more int | dept int | Title string | city string
--> 10 | "Office" | "Oslo" | 11 | 10 | "Office" | "Oslo"
--> 20 | "Yard" | "Lima" | 21 | 20 | "Yard" | "Lima"
--> 30 | "Lab" | "Oslo" | 31 | 30 | "Lab" | "Oslo"
--> NULL | "Limbo" | NULL | NULL | NULL | "Limbo" | NULL
select k, t from depts as d(k, t, c)
--> k int | t string
--> 10 | "Office"
--> 20 | "Yard"
--> 30 | "Lab"
--> NULL | "Limbo"
select * from depts as d(k, t)
--> error ASSIGNMENT_ARITY_MISMATCH
select * from (select 1, 2) t(a, b)
--> a int | b int
--> 1 | 2
select st.x from nests st
--> x int
--> 1
--> 1
--> NULL
--> NULL
select date, timestamp, year, value, count, first, order from (select 1 date, 2 timestamp, 3 year, 4 value, 5 count, 6 first, 7 as order)
--> date int | timestamp int | year int | value int | count int | first int | order int
--> 1 | 2 | 3 | 4 | 5 | 6 | 7
select /*+ broadcast(d) */ id /* why /* not */ */ from staff where id = 1 -- the end
--> id int
--> 1

-- Order and limits
select id from staff order by dept, id
--> id int
--> 5
--> 1
--> 2
--> 3
--> 4
--> 6
select id from staff order by dept desc, id
--> id int
--> 6
--> 3
--> 4
--> 1
--> 2
--> 5
select id from staff order by dept nulls last, pay desc nulls first
--> id int
--> 1
--> 2
--> 4
--> 3
--> 6
--> 5
select name, id from staff order by 1 desc, 2
--> name string | id int
--> "émigré" | 5
--> "driver" | 4
--> "clerk" | 3
--> "clerk" | 6
--> "chief" | 1
--> "Analyst" | 2
select -id as id from staff order by id
--> id int
--> -6
--> -5
--> -4
--> -3
--> -2
--> -1
select -id as id from staff order by staff.id
--> id int
--> -1
--> -2
--> -3
--> -4
--> -5
--> -6
select -id as id from staff order by id + 0
--> id int
--> -6
--> -5
--> -4
--> -3
--> -2
--> -1
select id as dept, dept as id from staff order by dept desc
--> dept int | id int
--> 6 | 40
--> 5 | NULL
--> 4 | 20
--> 3 | 20
--> 2 | 10
--> 1 | 10
select name as n from staff order by length(n), hired
--> n string
--> "chief"
--> "clerk"
--> "clerk"
--> "émigré"
--> "driver"
--> "Analyst"
select id from staff order by active, 1 + 1, 'x', id desc
--> id int
--> 4
--> 6
--> 3
--> 5
--> 2
--> 1
select dept, name from staff order by all
--> dept int | name string
--> NULL | "émigré"
--> 10 | "Analyst"
--> 10 | "chief"
--> 20 | "clerk"
--> 20 | "driver"
--> 40 | "clerk"
select dept, name from staff order by all desc nulls first
--> dept int | name string
--> NULL | "émigré"
--> 40 | "clerk"
--> 20 | "driver"
--> 20 | "clerk"
--> 10 | "chief"
--> 10 | "Analyst"
select id from staff order by 2
--> error ORDER_BY_POS_OUT_OF_RANGE
select id from staff order by 0
--> error ORDER_BY_POS_OUT_OF_RANGE
select id as a, dept as a from staff order by a
--> error UNRESOLVED_COLUMN.WITH_SUGGESTION
select distinct dept from staff order by dept desc
--> dept int
--> 40
--> 20
--> 10
--> NULL
select distinct dept + 1 from staff order by dept + 1
--> error UNRESOLVED_COLUMN.WITH_SUGGESTION
select distinct name from staff order by id
--> error UNRESOLVED_COLUMN.WITH_SUGGESTION
select distinct name, pay is null from staff
--> name string | _ boolean
--> "Analyst" | false
--> "chief" | false
--> "clerk" | false
--> "driver" | true
--> "émigré" | false
select all dept from staff
--> dept int
--> 10
--> 10
--> 20
--> 20
--> 40
--> NULL
select id from staff order by id limit 2 offset 3
--> id int
--> 4
--> 5
select id from staff order by id offset 4
--> id int
--> 5
--> 6
select id from staff order by id limit all
--> id int
--> 1
--> 2
--> 3
--> 4
--> 5
--> 6
select id from staff order by id limit 1 + 1
--> id int
--> 1
--> 2
select id from staff limit 0
--> id int
select count(*) from (select * from staff limit 4)
--> _ bigint
--> 4
select count(*) from (select * from staff limit 4 offset 3)
--> _ bigint
--> 3
select count(*) from (select * from staff where pay > 400 limit 2)
--> _ bigint
--> 2
select count(*) from (select distinct dept from staff limit 3)
--> _ bigint
--> 3
select count(*) from staff limit 1
--> _ bigint
--> 6
select * from (select id from staff order by id desc limit 3) where id < 6
--> id int
--> 4
--> 5
select id from staff limit -1
--> error INVALID_LIMIT_LIKE_EXPRESSION.IS_NEGATIVE
select id from staff limit null
--> error INVALID_LIMIT_LIKE_EXPRESSION.DATA_TYPE
select id from staff limit id
--> error INVALID_LIMIT_LIKE_EXPRESSION.IS_UNFOLDABLE
select id from staff limit 1.5
--> error INVALID_LIMIT_LIKE_EXPRESSION.DATA_TYPE
(select id from staff order by id limit 3) order by id desc
--> id int
--> 3
--> 2
--> 1
table depts order by title
--> dept int | Title string | city string
--> 30 | "Lab" | "Oslo"
--> NULL | "Limbo" | NULL
--> 10 | "Office" | "Oslo"
--> 20 | "Yard" | "Lima"
select 1 as one where false
--> one int

-- VALUES
values (1, 'a'), (2, null)
--> col1 int | col2 string
--> 1 | "a"
--> 2 | NULL
values 1, 2.5, null
--> col1 decimal(11,1)
--> 1.0
--> 2.5
--> NULL
select * from values (1, 1.5F), (2L, 2) as t(a, b)
--> a bigint | b float
--> 1 | 1.5
--> 2 | 2
select t.b from (values (1, 'x'), (2, 'y')) t(a, b) where a = 2
--> b string
--> "y"
select col2 from (values (1, array(1)), (2, array(2.5)))
--> col2 array<decimal(11,1)>
--> [1.0]
--> [2.5]
values (2), (1) order by col1
--> col1 int
--> 1
--> 2
values (1, 2), (3)
--> error INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH
values (1), (date '2024-01-01')
--> error INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE
values (1), ('2')
--> error INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE
values (date '2024-01-01'), (timestamp '2024-01-01 10:00:00')
--> col1 timestamp
--> 2024-01-01 00:00:00
--> 2024-01-01 10:00:00
select * from values (null), (null)
--> col1 void
--> NULL
--> NULL
select * from values (1, 2) t(a)
--> error INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH
select * from values (1 + 1, upper('a'), (1, 2)) t
--> col1 int | col2 string | col3 struct<col1:int,col2:int>
--> 2 | "A" | (1, 2)

-- Set operations
select dept from staff union select dept from depts
--> dept int
--> 10
--> 20
--> 30
--> 40
--> NULL
select dept from staff union all select dept from depts
--> dept int
--> 10
--> 10
--> 10
--> 20
--> 20
--> 20
--> 30
--> 40
--> NULL
--> NULL
select dept from staff intersect select dept from depts
--> dept int
--> 10
--> 20
--> NULL
select dept from staff except select dept from depts
--> dept int
--> 40
select dept from staff except all select dept from depts
--> dept int
--> 10
--> 20
--> 40
select dept from staff intersect all select dept from staff where id > 1
--> dept int
--> 10
--> 20
--> 20
--> 40
--> NULL
select dept from depts minus select dept from staff
--> dept int
--> 30
select 1 as n union select 2 intersect select 3
--> n int
--> 1
select 1 as n union all select 1 union distinct select 2 union all select 2
--> n int
--> 1
--> 2
--> 2
select 1 as n except select 1 union select 1
--> n int
--> 1
select i as first, t from nums union all select d as second, b from nums
--> first decimal(12,2) | t bigint
--> -2.55 | -4000000000
--> -7.00 | -3
--> 0.00 | 0
--> 0.00 | 0
--> 1.25 | 10
--> 2.00 | 100
--> 7.00 | 1
--> 99999999.99 | 3
--> NULL | NULL
--> NULL | NULL
select f from nums union select i from nums
--> f double
--> -2.25
--> -7
--> 0
--> 0.10000000149
--> 1.5
--> 2
--> 7
--> NULL
select w from nums union all select 1e0
--> w double
--> -1.23456789012e+16
--> 0
--> 1
--> 1e-10
--> 3.3333333333
--> NULL
select w from nums union all select 12345678901234567890123456789012345678
--> w decimal(38,0)
--> -12345678901234568
--> 0
--> 0
--> 12345678901234567890123456789012345678
--> 3
--> NULL
select id from staff union select n from texts
--> id bigint
--> -3
--> 0
--> 1
--> 10
--> 12
--> 2
--> 3
--> 4
--> 5
--> 6
--> 7
--> NULL
select d from times union select ts from times
--> d timestamp
--> 1969-12-31 00:00:00
--> 1969-12-31 23:59:58.5
--> 2021-01-03 00:00:00
--> 2024-01-31 00:00:00
--> 2024-01-31 23:59:59.999999
--> 2024-02-29 00:00:00
--> 2024-03-10 02:30:00
--> NULL
select null as n, 1 as m union all select 'a', null
--> n string | m int
--> "a" | NULL
--> NULL | 1
select a from nests union select array(1.5)
--> a array<decimal(11,1)>
--> NULL
--> [1.0, NULL, 1.0]
--> [1.5]
--> [3.0, 1.0, 2.0]
--> []
select st from nests union all select named_struct('x', 2L, 'y', 'two')
--> st struct<x:bigint,y:string>
--> (1, "one")
--> (1, NULL)
--> (2, "two")
--> (NULL, "none")
--> NULL
select x from edges intersect select x from edges
--> x double
--> +Inf
--> -Inf
--> 0
--> NULL
--> NaN
select id from staff union select hired from staff
--> error INCOMPATIBLE_COLUMN_TYPE
select id from staff union select active from staff
--> error INCOMPATIBLE_COLUMN_TYPE
select id, name from staff union select dept from depts
--> error NUM_COLUMNS_MISMATCH
select m from nests union select m from nests
--> error UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE
select id as k from staff union all select dept from depts order by k desc limit 3
--> k int
--> 30
--> 20
--> 10
select id from staff union select dept from depts order by -id, 1
--> id int
--> NULL
--> 30
--> 20
--> 10
--> 6
--> 5
--> 4
--> 3
--> 2
--> 1
select id from staff union select dept from depts order by dept
--> error UNRESOLVED_COLUMN.WITH_SUGGESTION
(select id from staff order by id limit 1) union all (select id from staff order by id desc limit 1)
--> id int
--> 1
--> 6
select a from (select id as a, name from staff union select 1, 'other')
--> a int
--> 1
--> 1
--> 2
--> 3
--> 4
--> 5
--> 6
select count(*) from (select dept, name from staff except select 10, 'chief')
--> _ bigint
--> 5
select * from (select id, 'a' as src from staff union all select dept, 'b' from depts) where id > 5
--> id int | src string
--> 10 | "b"
--> 20 | "b"
--> 30 | "b"
--> 6 | "a"
select * from ((select 1 as n) union all (values (2)) union all (select 3)) u
--> n int
--> 1
--> 2
--> 3

-- WITH
with paid as (select * from staff where pay > 400) select name from paid
--> name string
--> "Analyst"
--> "chief"
--> "clerk"
with a as (select id from staff), b as (select id + 1 as id from a) select * from a join b using (id)
--> id int
--> 2
--> 3
--> 4
--> 5
--> 6
with t(k, v) as (select dept, count(*) from staff group by dept) select l.k, r.k from t l join t r on l.v = r.v and l.k < r.k
--> k int | k int
--> 10 | 20
with staff as (select * from staff where id < 3) select count(*) from staff
--> _ bigint
--> 2
with t as (select 1 as n) select * from (with t as (select n + 1 as n from t) select * from t) cross join t
--> n int | n int
--> 2 | 1
with T as (select 1 as n) select (select n from t), n in (table t) from t
--> _ int | _ boolean
--> 1 | true
with t as (select * from staff) select id from t where id = 1 union all select dept from t where id = 3
--> id int
--> 1
--> 20
with unused as (select 1 / 0) select 1 as one
--> one int
--> 1
with unused as (select nope) select 1 as one
--> error UNRESOLVED_COLUMN.WITHOUT_SUGGESTION
with t as (select 1), t as (select 2) select * from t
--> error DUPLICATED_CTE_NAMES
with a as (select * from b), b as (select 1) select * from a
--> error TABLE_OR_VIEW_NOT_FOUND
with t(a, b) as (select 1) select * from t
--> error ASSIGNMENT_ARITY_MISMATCH
select * from (with t as (select 1) select * from t), t
--> error TABLE_OR_VIEW_NOT_FOUND
select id from staff s where exists (with w as (select boss from staff) select 1 from w where boss = s.id)
--> id int
--> 1
--> 2
--> 3
--@ spark select cast(id as int) as n from range(1, 5)
with recursive t(n) as (select 1 union all select n + 1 from t where n < 4) select * from t
--> n int
--> 1
--> 2
--> 3
--> 4
--@ spark select * from values (1, 0), (2, 1), (3, 1), (4, 2), (5, 2), (6, 2) t(id, depth)
with recursive t as (select id, 0 as depth from staff where boss is null union all select s.id, depth + 1 from staff s join t on s.boss = t.id) select * from t
--> id int | depth int
--> 1 | 0
--> 2 | 1
--> 3 | 1
--> 4 | 2
--> 5 | 2
--> 6 | 2

-- Left out
--@ refused
select * from (select dept, active from staff) pivot (count(*) for active in (true, false))
--> dept int | true bigint | false bigint
--> 10 | 2 | NULL
--> 20 | NULL | 1
--> 40 | NULL | 1
--> NULL | 1 | NULL
--@ refused
select * from (select id, dept, boss from staff where id = 2) unpivot (v for k in (dept, boss))
--> id int | k string | v int
--> 2 | "boss" | 1
--> 2 | "dept" | 10
--@ refused
select id from staff tablesample (100 percent)
--> id int
--> 1
--> 2
--> 3
--> 4
--> 5
--> 6
--@ refused
select id from staff distribute by dept
--> id int
--> 1
--> 2
--> 3
--> 4
--> 5
--> 6

-- DuckDB's own syntax and functions
select [1, 2]
--> error PARSE_SYNTAX_ERROR
select {'a': 1}
--> error PARSE_SYNTAX_ERROR
select 7 // 2
--> error PARSE_SYNTAX_ERROR
select 2 ** 3
--> error PARSE_SYNTAX_ERROR
select distinct on (dept) id from staff
--> error UNRESOLVED_ROUTINE
select * exclude (id) from staff
--> error PARSE_SYNTAX_ERROR
select list_value(1)
--> error UNRESOLVED_ROUTINE
select name.upper() from staff
--> error UNRESOLVED_ROUTINE
select * from duckdb_settings()
--> error UNRESOLVABLE_TABLE_VALUED_FUNCTION
select current_setting('threads')
--> error UNRESOLVED_ROUTINE
select 1::hugeint
--> error UNSUPPORTED_DATATYPE
