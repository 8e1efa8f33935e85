select s.id, d.title from staff s join depts d on s.dept = d.dept
--> id int | title string
--> 1 | "Office"
--> 2 | "Office"
--> 3 | "Yard"
--> 4 | "Yard"
select s.id, d.title from staff s left join depts d on s.dept = d.dept
--> id int | title string
--> 1 | "Office"
--> 2 | "Office"
--> 3 | "Yard"
--> 4 | "Yard"
--> 5 | NULL
--> 6 | NULL
select s.id, d.title from staff s right outer join depts d on s.dept = d.dept
--> id int | title string
--> 1 | "Office"
--> 2 | "Office"
--> 3 | "Yard"
--> 4 | "Yard"
--> NULL | "Lab"
--> NULL | "Limbo"
select s.id, d.title from staff s full join depts d on s.dept = d.dept
--> id int | title string
--> 1 | "Office"
--> 2 | "Office"
--> 3 | "Yard"
--> 4 | "Yard"
--> 5 | NULL
--> 6 | NULL
--> NULL | "Lab"
--> NULL | "Limbo"
select s.id, d.title from staff s inner join depts d on s.dept <=> d.dept
--> id int | title string
--> 1 | "Office"
--> 2 | "Office"
--> 3 | "Yard"
--> 4 | "Yard"
--> 5 | "Limbo"
select count(*) from staff cross join depts
--> _ bigint
--> 24
select count(*) from staff join depts
--> _ bigint
--> 24
select count(*) from staff left join depts
--> _ bigint
--> 24
select id, city from staff, depts where staff.dept = depts.dept and city = 'Oslo'
--> id int | city string
--> 1 | "Oslo"
--> 2 | "Oslo"
select id, title from staff cross join depts on staff.dept = depts.dept
--> id int | title string
--> 1 | "Office"
--> 2 | "Office"
--> 3 | "Yard"
--> 4 | "Yard"
select * from staff left semi join depts on staff.dept = depts.dept
--> id int | name string | dept int | boss int | pay decimal(8,2) | hired date | active boolean
--> 1 | "chief" | 10 | NULL | 900.00 | 2019-03-01 | true
--> 2 | "Analyst" | 10 | 1 | 500.50 | 2020-07-15 | true
--> 3 | "clerk" | 20 | 1 | 500.50 | 2020-07-16 | false
--> 4 | "driver" | 20 | 3 | NULL | 2022-01-31 | NULL
select * from staff anti join depts on staff.dept = depts.dept
--> id int | name string | dept int | boss int | pay decimal(8,2) | hired date | active boolean
--> 5 | "émigré" | NULL | 3 | 120.25 | NULL | true
--> 6 | "clerk" | 40 | 2 | 300.00 | 2023-12-31 | false
select * from depts semi join staff using (dept)
--> dept int | Title string | city string
--> 10 | "Office" | "Oslo"
--> 20 | "Yard" | "Lima"
select id from staff s left anti join depts d on s.dept > d.dept and d.city = 'Lima'
--> id int
--> 1
--> 2
--> 3
--> 4
--> 5
select title from staff semi join depts on staff.dept = depts.dept
--> error UNRESOLVED_COLUMN.WITH_SUGGESTION
select * from staff join depts using (dept)
--> dept int | id int | name string | boss int | pay decimal(8,2) | hired date | active boolean | Title string | city string
--> 10 | 1 | "chief" | NULL | 900.00 | 2019-03-01 | true | "Office" | "Oslo"
--> 10 | 2 | "Analyst" | 1 | 500.50 | 2020-07-15 | true | "Office" | "Oslo"
--> 20 | 3 | "clerk" | 1 | 500.50 | 2020-07-16 | false | "Yard" | "Lima"
--> 20 | 4 | "driver" | 3 | NULL | 2022-01-31 | NULL | "Yard" | "Lima"
select * from depts left join staff using (DEPT)
--> dept int | Title string | city string | id int | name string | boss int | pay decimal(8,2) | hired date | active boolean
--> 10 | "Office" | "Oslo" | 1 | "chief" | NULL | 900.00 | 2019-03-01 | true
--> 10 | "Office" | "Oslo" | 2 | "Analyst" | 1 | 500.50 | 2020-07-15 | true
--> 20 | "Yard" | "Lima" | 3 | "clerk" | 1 | 500.50 | 2020-07-16 | false
--> 20 | "Yard" | "Lima" | 4 | "driver" | 3 | NULL | 2022-01-31 | NULL
--> 30 | "Lab" | "Oslo" | NULL | NULL | NULL | NULL | NULL | NULL
--> NULL | "Limbo" | NULL | NULL | NULL | NULL | NULL | NULL | NULL
select dept, id, title from staff right join depts using (dept)
--> dept int | id int | title string
--> 10 | 1 | "Office"
--> 10 | 2 | "Office"
--> 20 | 3 | "Yard"
--> 20 | 4 | "Yard"
--> 30 | NULL | "Lab"
--> NULL | NULL | "Limbo"
select dept, staff.dept, depts.dept, id from staff full join depts using (dept)
--> dept int | dept int | dept int | id int
--> 10 | 10 | 10 | 1
--> 10 | 10 | 10 | 2
--> 20 | 20 | 20 | 3
--> 20 | 20 | 20 | 4
--> 30 | NULL | 30 | NULL
--> 40 | 40 | NULL | 6
--> NULL | NULL | NULL | 5
--> NULL | NULL | NULL | NULL
select d.*, s.id from staff s left join depts d using (dept)
--> dept int | Title string | city string | id int
--> 10 | "Office" | "Oslo" | 1
--> 10 | "Office" | "Oslo" | 2
--> 20 | "Yard" | "Lima" | 3
--> 20 | "Yard" | "Lima" | 4
--> NULL | NULL | NULL | 5
--> NULL | NULL | NULL | 6
select dept, count(*) from staff full join depts using (dept) where dept > 10 group by dept
--> dept int | _ bigint
--> 20 | 2
--> 30 | 1
--> 40 | 1
select * from staff natural join depts
--> dept int | id int | name string | boss int | pay decimal(8,2) | hired date | active boolean | Title string | city string
--> 10 | 1 | "chief" | NULL | 900.00 | 2019-03-01 | true | "Office" | "Oslo"
--> 10 | 2 | "Analyst" | 1 | 500.50 | 2020-07-15 | true | "Office" | "Oslo"
--> 20 | 3 | "clerk" | 1 | 500.50 | 2020-07-16 | false | "Yard" | "Lima"
--> 20 | 4 | "driver" | 3 | NULL | 2022-01-31 | NULL | "Yard" | "Lima"
select * from depts natural full join (select 30 as dept, 'Oslo' as city, 1 as n union all select 50, 'Rome', 2)
--> dept int | city string | Title string | n int
--> 10 | "Oslo" | "Office" | NULL
--> 20 | "Lima" | "Yard" | NULL
--> 30 | "Oslo" | "Lab" | 1
--> 50 | "Rome" | NULL | 2
--> NULL | NULL | "Limbo" | NULL
select count(*) from depts natural join nums
--> _ bigint
--> 20
select * from (select 10L as dept) a join depts using (dept)
--> dept bigint | Title string | city string
--> 10 | "Office" | "Oslo"
select * from (select 10.5 as dept) a full join depts using (dept)
--> dept decimal(11,1) | Title string | city string
--> 10.0 | "Office" | "Oslo"
--> 10.5 | NULL | NULL
--> 20.0 | "Yard" | "Lima"
--> 30.0 | "Lab" | "Oslo"
--> NULL | "Limbo" | NULL
select dept, a.id, b.id from staff a join depts using (dept) join staff b using (dept) where a.id < b.id
--> dept int | id int | id int
--> 10 | 1 | 2
--> 20 | 3 | 4
select * from staff join depts using (id)
--> error UNRESOLVED_USING_COLUMN_FOR_JOIN
select s.id, d.title from staff s left join depts d on s.dept = d.dept and d.city = 'Oslo'
--> id int | title string
--> 1 | "Office"
--> 2 | "Office"
--> 3 | NULL
--> 4 | NULL
--> 5 | NULL
--> 6 | NULL
select s.id, d.title from staff s left join depts d on s.dept = d.dept and s.active
--> id int | title string
--> 1 | "Office"
--> 2 | "Office"
--> 3 | NULL
--> 4 | NULL
--> 5 | NULL
--> 6 | NULL
select s.id, d.title from staff s left join depts d on s.dept = d.dept where d.city = 'Oslo'
--> id int | title string
--> 1 | "Office"
--> 2 | "Office"
select s.id from staff s left join depts d on s.dept = d.dept where d.title is null
--> id int
--> 5
--> 6
select s.id from staff s left join depts d on s.dept = d.dept where coalesce(d.city, 'Lima') = 'Lima'
--> id int
--> 3
--> 4
--> 5
--> 6
select s.id, d.title from staff s full join depts d on s.dept = d.dept and s.id > 2 and d.city = 'Lima'
--> id int | title string
--> 1 | NULL
--> 2 | NULL
--> 3 | "Yard"
--> 4 | "Yard"
--> 5 | NULL
--> 6 | NULL
--> NULL | "Lab"
--> NULL | "Limbo"
--> NULL | "Office"
select s.id, d.title from staff s full join depts d on s.dept = d.dept where s.id is null or s.id < 2
--> id int | title string
--> 1 | "Office"
--> NULL | "Lab"
--> NULL | "Limbo"
select s.id, d.title from staff s right join depts d on s.dept = d.dept and d.city <> 'Oslo' where s.active is not true
--> id int | title string
--> 3 | "Yard"
--> 4 | "Yard"
--> NULL | "Lab"
--> NULL | "Limbo"
--> NULL | "Office"
select s.id, d.dept from staff s full join depts d on s.dept > d.dept + 10
--> id int | dept int
--> 1 | NULL
--> 2 | NULL
--> 3 | NULL
--> 4 | NULL
--> 5 | NULL
--> 6 | 10
--> 6 | 20
--> NULL | 30
--> NULL | NULL
select s.id, d.dept from staff s left join depts d on s.dept = d.dept or s.id * 10 = d.dept
--> id int | dept int
--> 1 | 10
--> 2 | 10
--> 2 | 20
--> 3 | 20
--> 3 | 30
--> 4 | 20
--> 5 | NULL
--> 6 | NULL
select s.id, d.dept from staff s left join depts d on false
--> id int | dept int
--> 1 | NULL
--> 2 | NULL
--> 3 | NULL
--> 4 | NULL
--> 5 | NULL
--> 6 | NULL
select s.id, d.one from staff s left join (select dept, 1 as one from depts) d on s.dept = d.dept
--> id int | one int
--> 1 | 1
--> 2 | 1
--> 3 | 1
--> 4 | 1
--> 5 | NULL
--> 6 | NULL
select w.name, b.name, c.name from staff w left join staff b on w.boss = b.id left join staff c on b.boss = c.id
--> name string | name string | name string
--> "Analyst" | "chief" | NULL
--> "chief" | NULL | NULL
--> "clerk" | "Analyst" | "chief"
--> "clerk" | "chief" | NULL
--> "driver" | "clerk" | "chief"
--> "émigré" | "clerk" | "chief"
select a.id, b.id from staff a join staff b on a.dept = b.dept where a.id = 1 and b.id = 2
--> id int | id int
--> 1 | 2
select s.id, d.title, b.id from staff s left join (depts d join staff b on b.dept = d.dept and b.id = 1) on s.dept = d.dept
--> id int | title string | id int
--> 1 | "Office" | 1
--> 2 | "Office" | 1
--> 3 | NULL | NULL
--> 4 | NULL | NULL
--> 5 | NULL | NULL
--> 6 | NULL | NULL
select count(*), count(n.id) from nums n, staff s right join depts d on s.dept = d.dept
--> _ bigint | _ bigint
--> 22 | 20
select t.id, s.id from texts t join staff s on t.n = s.dept
--> id int | id int
--> 4 | 1
--> 4 | 2
select n.id, s.id from nums n join staff s on n.b = s.dept or n.d = s.id + 0.25
--> id int | id int
--> 1 | 1
--> 1 | 2
select t.id, u.id from times t join times u on t.d = u.ts
--> id int | id int
--> 4 | 4
select dept from staff join depts on staff.dept = depts.dept
--> error AMBIGUOUS_REFERENCE
select 1 from staff join depts on id
--> error JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE
select 1 from staff s join depts d on s.id = n.id join nums n
--> error UNRESOLVED_COLUMN.WITH_SUGGESTION
select count(*) from staff, staff
--> _ bigint
--> 36
select staff.id from staff, staff
--> error AMBIGUOUS_REFERENCE
select s.id, x.n from staff s, lateral (select count(*) as n from staff w where w.boss = s.id) x
--> id int | n bigint
--> 1 | 2
--> 2 | 1
--> 3 | 2
--> 4 | 0
--> 5 | 0
--> 6 | 0
select d.title, x.name from depts d left join lateral (select name from staff s where s.dept = d.dept and active) x on true
--> title string | name string
--> "Lab" | NULL
--> "Limbo" | NULL
--> "Office" | "Analyst"
--> "Office" | "chief"
--> "Yard" | NULL
select id, twice from staff join lateral (select id * 2 as twice)
--> id int | twice int
--> 1 | 2
--> 2 | 4
--> 3 | 6
--> 4 | 8
--> 5 | 10
--> 6 | 12
select d.title, x.id from depts d, lateral (select id from staff s where s.dept = d.dept order by id desc limit 1) x
--> title string | id int
--> "Office" | 2
--> "Yard" | 4
select 1 from staff s, (select s.id) x
--> error UNRESOLVED_COLUMN.WITHOUT_SUGGESTION

-- Subqueries
select id, (select max(pay) from staff) - pay from staff
--> id int | _ decimal(9,2)
--> 1 | 0.00
--> 2 | 399.50
--> 3 | 399.50
--> 4 | NULL
--> 5 | 779.75
--> 6 | 600.00
select id from staff where pay > (select avg(pay) from staff)
--> id int
--> 1
--> 2
--> 3
select id, (select title from depts d where d.dept = s.dept) from staff s
--> id int | _ string
--> 1 | "Office"
--> 2 | "Office"
--> 3 | "Yard"
--> 4 | "Yard"
--> 5 | NULL
--> 6 | NULL
select title, (select count(*) from staff s where s.dept = d.dept), (select sum(pay) from staff s where s.dept = d.dept) from depts d
--> title string | _ bigint | _ decimal(18,2)
--> "Lab" | 0 | NULL
--> "Limbo" | 0 | NULL
--> "Office" | 2 | 1400.50
--> "Yard" | 2 | 500.50
select title from depts d where (select count(*) from staff s where s.dept = d.dept) = 0
--> title string
--> "Lab"
--> "Limbo"
select id from staff s where pay = (select max(pay) from staff where dept = s.dept)
--> id int
--> 1
--> 3
--> 6
select (select id from staff where id > 99) as nothing
--> nothing int
--> NULL
select (select id from staff)
--> error SCALAR_SUBQUERY_TOO_MANY_ROWS
select title, (select id from staff s where s.dept = d.dept) from depts d
--> error SCALAR_SUBQUERY_TOO_MANY_ROWS
select (select id, name from staff where id = 1)
--> error INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN
select id from staff where dept in (select dept from depts)
--> id int
--> 1
--> 2
--> 3
--> 4
select id from staff where dept not in (select dept from depts)
--> id int
select id from staff where dept not in (select dept from depts where dept is not null)
--> id int
--> 6
select id from staff where dept not in (select dept from depts where false)
--> id int
--> 1
--> 2
--> 3
--> 4
--> 5
--> 6
select id, dept in (select dept from depts where dept > 0), dept not in (select dept from depts where dept > 10) from staff where dept is not null
--> id int | _ boolean | _ boolean
--> 1 | true | true
--> 2 | true | true
--> 3 | true | false
--> 4 | true | false
--> 6 | false | true
select id from staff where (dept, id) in (select dept, min(id) from staff group by dept)
--> id int
--> 1
--> 3
--> 6
select id from staff where (dept, boss) not in (select 10, 1 union all select 20, null)
--> id int
--> 6
select id from staff where id in (select d - 0.25 from nums)
--> id int
--> 1
select id from texts where n in (select dept from depts)
--> id int
--> 4
select id from staff where id in (select id, dept from staff)
--> error DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH
select id from staff s where id in (select boss from staff w where w.dept = s.dept)
--> id int
--> 1
--> 3
select id from staff s where id not in (select boss from staff w where w.dept = s.dept)
--> id int
--> 4
--> 5
--> 6
select id from staff s where exists (select 1 from staff w where w.boss = s.id)
--> id int
--> 1
--> 2
--> 3
select id from staff s where not exists (select * from depts d where d.dept = s.dept) or id = 1
--> id int
--> 1
--> 5
--> 6
select id, exists (select 1 from staff w where w.pay > s.pay) from staff s
--> id int | _ boolean
--> 1 | false
--> 2 | true
--> 3 | true
--> 4 | false
--> 5 | true
--> 6 | true
select title from depts where exists (select 1 from staff where dept = 40)
--> title string
--> "Lab"
--> "Limbo"
--> "Office"
--> "Yard"
select title from depts where exists (select 1 from staff where city = 'Lima')
--> title string
--> "Yard"
select title from depts d where exists (select max(id) from staff s where s.dept = d.dept)
--> title string
--> "Lab"
--> "Limbo"
--> "Office"
--> "Yard"
select title from depts d where exists (select 1 from staff s where s.dept = d.dept and exists (select 1 from staff w where w.boss = s.id and not w.active))
--> title string
--> "Office"
select dept from staff group by dept having sum(pay) > (select min(pay) * 3 from staff)
--> dept int
--> 10
--> 20
select sum((select max(dept) from depts) - id) from staff
--> _ bigint
--> 159
select id from staff order by (select max(dept) from depts) - id
--> id int
--> 6
--> 5
--> 4
--> 3
--> 2
--> 1
select s.id, d.dept from staff s join depts d on s.dept = d.dept and d.dept in (select dept from staff where not active)
--> id int | dept int
--> 3 | 20
--> 4 | 20
select ((select 1) + 1) as a, ((select 2) union (select 2)) as b, 1 in ((select 1), 2) as c, 3 in ((select 1) union (select 3)) as d
--> a int | b int | c boolean | d boolean
--> 2 | 2 | true | true
