-- The names that Spark gives to columns without an alias
select 1, 'a', null, true, 1.50, -1, date '2024-01-31'
--> 1 int | a string | NULL void | true boolean | 1.50 decimal(3,2) | -1 int | DATE '2024-01-31' date
--> 1 | "a" | NULL | true | 1.50 | -1 | 2024-01-31
select id + 1, -id, id * (dept - 1), id / 2, id % 2, id div 2 from staff where id = 1
--> (id + 1) int | (- id) int | (id * (dept - 1)) int | (id / 2) double | (id % 2) int | (id div 2) bigint
--> 2 | -1 | 9 | 0.5 | 1 | 0
select id = 1, id <> 1, id > 1 and active, not active, pay is null, pay is not null from staff where id = 1
--> (id = 1) boolean | (NOT (id = 1)) boolean | ((id > 1) AND active) boolean | (NOT active) boolean | (pay IS NULL) boolean | (pay IS NOT NULL) boolean
--> true | false | false | false | false | true
select count(*), count(1), count(distinct dept), sum(pay), max(s.name), avg(id + 1) from staff s
--> count(1) bigint | count(1) bigint | count(DISTINCT dept) bigint | sum(pay) decimal(18,2) | max(name) string | avg((id + 1)) double
--> 6 | 6 | 3 | 2321.25 | "émigré" | 4.5
select upper(name), UPPER(Name), length(name), coalesce(dept, 0), concat(name, '!'), name || '!', round(pay, 1), year(hired) from staff where id = 1
--> upper(name) string | upper(Name) string | length(name) int | coalesce(dept, 0) int | concat(name, !) string | concat(name, !) string | round(pay, 1) decimal(8,1) | year(hired) int
--> "CHIEF" | "CHIEF" | 5 | 10 | "chief!" | "chief!" | 900.0 | 2019
select cast(id as string), try_cast(name as int), id::bigint, cast(id + 1 as string), (id) from staff where id = 1
--> id string | name int | id bigint | CAST((id + 1) AS STRING) string | id int
--> "1" | NULL | 1 | "2" | 1
select case when active then 1 else 0 end, if(active, 1, 0), id in (1, 2), name like 'c%' from staff where id = 1
--> CASE WHEN active THEN 1 ELSE 0 END int | (IF(active, 1, 0)) int | (id IN (1, 2)) boolean | name LIKE c% boolean
--> 1 | 1 | true | true
select st.x, a[0], m['a'], items[0].k, array(id), size(a) from nests where id = 1
--> x int | a[0] int | m[a] int | items[0].k string | array(id) array<int> | size(a) int
--> 1 | 3 | 1 | "p" | [1] | 3
select `count(1)`, `sum(pay)` from (select count(*), sum(pay) from staff)
--> count(1) bigint | sum(pay) decimal(18,2)
--> 6 | 2321.25
select row_number() over (order by id) from staff where id = 1
--> row_number() OVER (ORDER BY id ASC NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) int
--> 1
