select * from nests
--> id int | a array<int> | ws array<string> | st struct<x:int,y:string> | m map<string,int> | items array<struct<k:string,v:int>>
--> 1 | [3, 1, 2] | ["b", "a"] | (1, "one") | {"a": 1, "b": 2} | [("p", 1), ("q", 2)]
--> 2 | [1, NULL, 1] | ["", NULL] | (NULL, "none") | {"a": NULL} | [("r", NULL)]
--> 3 | [] | [] | (1, NULL) | {} | []
--> 4 | NULL | NULL | NULL | NULL | NULL
select id, st.x, nests.st.y, st['y'], items.k, items.v, m['a'], m['zz'], m.b from nests
--> id int | x int | y string | _ string | k array<string> | v array<int> | _ int | _ int | b int
--> 1 | 1 | "one" | "one" | ["p", "q"] | [1, 2] | 1 | NULL | 2
--> 2 | NULL | "none" | "none" | ["r"] | [NULL] | NULL | NULL | NULL
--> 3 | 1 | NULL | NULL | [] | [] | NULL | NULL | NULL
--> 4 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
select id, a[0], a[2], element_at(a, 1), element_at(a, -1), items[0].k from nests where id in (1, 2, 4)
--> id int | _ int | _ int | _ int | _ int | _ string
--> 1 | 3 | 2 | 3 | 2 | "p"
--> 2 | 1 | 1 | 1 | 1 | "r"
--> 4 | NULL | NULL | NULL | NULL | NULL
select a[0] from nests
--> error INVALID_ARRAY_INDEX
select a[-1] from nests where id = 1
--> error INVALID_ARRAY_INDEX
select element_at(a, 0) from nests where id = 1
--> error INVALID_INDEX_OF_ZERO
select element_at(a, 4) from nests where id = 1
--> error INVALID_ARRAY_INDEX_IN_ELEMENT_AT
select id, try_element_at(a, 4), try_element_at(a, -3), element_at(m, 'b'), try_element_at(m, 'a') from nests
--> id int | _ int | _ int | _ int | _ int
--> 1 | NULL | 3 | 2 | 1
--> 2 | NULL | 1 | NULL | NULL
--> 3 | NULL | NULL | NULL | NULL
--> 4 | NULL | NULL | NULL | NULL
select id, get(a, 0), get(a, -1), get(a, 7) from nests
--> id int | _ int | _ int | _ int
--> 1 | 3 | NULL | NULL
--> 2 | 1 | NULL | NULL
--> 3 | NULL | NULL | NULL
--> 4 | NULL | NULL | NULL
select id, size(a), size(m), cardinality(ws), array_size(a) from nests
--> id int | _ int | _ int | _ int | _ int
--> 1 | 3 | 2 | 2 | 3
--> 2 | 3 | 1 | 2 | 3
--> 3 | 0 | 0 | 0 | 0
--> 4 | NULL | NULL | NULL | NULL
select id, array_contains(a, 1), array_contains(a, 9), array_contains(ws, 'a'), array_contains(a, 1.0) from nests
--> id int | _ boolean | _ boolean | _ boolean | _ boolean
--> 1 | true | false | true | true
--> 2 | true | NULL | NULL | true
--> 3 | false | false | false | false
--> 4 | NULL | NULL | NULL | NULL
select id, array_position(a, 1), array_position(a, 9), array_max(a), array_min(a) from nests
--> id int | _ bigint | _ bigint | _ int | _ int
--> 1 | 2 | 0 | 3 | 1
--> 2 | 1 | 0 | 1 | 1
--> 3 | 0 | 0 | NULL | NULL
--> 4 | NULL | NULL | NULL | NULL
select id, sort_array(a), sort_array(a, false), array_sort(a), reverse(a) from nests
--> id int | _ array<int> | _ array<int> | _ array<int> | _ array<int>
--> 1 | [1, 2, 3] | [3, 2, 1] | [1, 2, 3] | [2, 1, 3]
--> 2 | [NULL, 1, 1] | [1, 1, NULL] | [1, 1, NULL] | [1, NULL, 1]
--> 3 | [] | [] | [] | []
--> 4 | NULL | NULL | NULL | NULL
select id, array_distinct(a), array_remove(a, 1), array_compact(a) from nests
--> id int | _ array<int> | _ array<int> | _ array<int>
--> 1 | [3, 1, 2] | [3, 2] | [3, 1, 2]
--> 2 | [1, NULL] | [NULL] | [1, 1]
--> 3 | [] | [] | []
--> 4 | NULL | NULL | NULL
select id, concat(a, array(9)), a || a from nests
--> id int | _ array<int> | _ array<int>
--> 1 | [3, 1, 2, 9] | [3, 1, 2, 3, 1, 2]
--> 2 | [1, NULL, 1, 9] | [1, NULL, 1, 1, NULL, 1]
--> 3 | [9] | []
--> 4 | NULL | NULL
select id, array_append(a, 5), array_prepend(a, null) from nests
--> id int | _ array<int> | _ array<int>
--> 1 | [3, 1, 2, 5] | [NULL, 3, 1, 2]
--> 2 | [1, NULL, 1, 5] | [NULL, 1, NULL, 1]
--> 3 | [5] | [NULL]
--> 4 | NULL | NULL
select id, array_union(a, array(2, 7, null)), array_intersect(a, array(1, null, 3)), array_except(a, array(3)), arrays_overlap(a, array(2)) from nests
--> id int | _ array<int> | _ array<int> | _ array<int> | _ boolean
--> 1 | [3, 1, 2, 7, NULL] | [3, 1] | [1, 2] | true
--> 2 | [1, NULL, 2, 7] | [1, NULL] | [1, NULL] | NULL
--> 3 | [2, 7, NULL] | [] | [] | false
--> 4 | NULL | NULL | NULL | NULL
select id, array_join(ws, '-'), array_join(ws, '-', '?') from nests
--> id int | _ string | _ string
--> 1 | "b-a" | "b-a"
--> 2 | "" | "-?"
--> 3 | "" | ""
--> 4 | NULL | NULL
select id, slice(a, 2, 5), slice(a, -2, 1), slice(a, -9, 2) from nests
--> id int | _ array<int> | _ array<int> | _ array<int>
--> 1 | [1, 2] | [1] | []
--> 2 | [NULL, 1] | [NULL] | []
--> 3 | [] | [] | []
--> 4 | NULL | NULL | NULL
select id, flatten(array(a, array(0))), array_repeat(id, 2), sequence(1, id), sequence(id, 2) from nests
--> id int | _ array<int> | _ array<int> | _ array<int> | _ array<int>
--> 1 | [3, 1, 2, 0] | [1, 1] | [1] | [1, 2]
--> 2 | [1, NULL, 1, 0] | [2, 2] | [1, 2] | [2]
--> 3 | [0] | [3, 3] | [1, 2, 3] | [3, 2]
--> 4 | NULL | [4, 4] | [1, 2, 3, 4] | [4, 3, 2]
select id, map_keys(m), map_values(m), map_contains_key(m, 'a'), map_entries(m) from nests
--> id int | _ array<string> | _ array<int> | _ boolean | _ array<struct<key:string,value:int>>
--> 1 | ["a", "b"] | [1, 2] | true | [("a", 1), ("b", 2)]
--> 2 | ["a"] | [NULL] | true | [("a", NULL)]
--> 3 | [] | [] | false | []
--> 4 | NULL | NULL | NULL | NULL
select id, map_concat(m, map('z', id)), map_from_arrays(array('k'), array(id)) from nests
--> id int | _ map<string,int> | _ map<string,int>
--> 1 | {"a": 1, "b": 2, "z": 1} | {"k": 1}
--> 2 | {"a": NULL, "z": 2} | {"k": 2}
--> 3 | {"z": 3} | {"k": 3}
--> 4 | NULL | {"k": 4}
select id, map(id, name), map('k', dept, 'j', pay), array(id, pay, null), array(name) from staff
--> id int | _ map<int,string> | _ map<string,decimal(12,2)> | _ array<decimal(12,2)> | _ array<string>
--> 1 | {1: "chief"} | {"j": 900.00, "k": 10.00} | [1.00, 900.00, NULL] | ["chief"]
--> 2 | {2: "Analyst"} | {"j": 500.50, "k": 10.00} | [2.00, 500.50, NULL] | ["Analyst"]
--> 3 | {3: "clerk"} | {"j": 500.50, "k": 20.00} | [3.00, 500.50, NULL] | ["clerk"]
--> 4 | {4: "driver"} | {"j": NULL, "k": 20.00} | [4.00, NULL, NULL] | ["driver"]
--> 5 | {5: "émigré"} | {"j": 120.25, "k": NULL} | [5.00, 120.25, NULL] | ["émigré"]
--> 6 | {6: "clerk"} | {"j": 300.00, "k": 40.00} | [6.00, 300.00, NULL] | ["clerk"]
select map(dept, 1) from staff
--> error NULL_MAP_KEY
select map(1, id, 1, dept) from staff
--> error DUPLICATED_MAP_KEY
select array(), map(), array(null), array(1, '2'), array(array(1), array(2.5))
--> _ array<void> | _ map<void,void> | _ array<void> | _ array<bigint> | _ array<array<decimal(11,1)>>
--> [] | {} | [NULL] | [1, 2] | [[1.0], [2.5]]
select id, struct(id, name), struct(dept + 1, name as n), named_struct('a', id, 'b', struct(pay)), (id, dept) from staff where id < 3
--> id int | _ struct<id:int,name:string> | _ struct<col1:int,n:string> | _ struct<a:int,b:struct<pay:decimal(8,2)>> | _ struct<id:int,dept:int>
--> 1 | (1, "chief") | (11, "chief") | (1, (900.00)) | (1, 10)
--> 2 | (2, "Analyst") | (11, "Analyst") | (2, (500.50)) | (2, 10)
select struct(*) from depts
--> _ struct<dept:int,Title:string,city:string>
--> (10, "Office", "Oslo")
--> (20, "Yard", "Lima")
--> (30, "Lab", "Oslo")
--> (NULL, "Limbo", NULL)
select struct(d.*).title from depts d
--> _ string
--> "Lab"
--> "Limbo"
--> "Office"
--> "Yard"
select st.* from nests
--> x int | y string
--> 1 | "one"
--> 1 | NULL
--> NULL | "none"
--> NULL | NULL
select n.st.*, id from nests n
--> x int | y string | id int
--> 1 | "one" | 1
--> 1 | NULL | 3
--> NULL | "none" | 2
--> NULL | NULL | 4
select st.nope from nests
--> error FIELD_NOT_FOUND
select id.x from nests
--> error INVALID_EXTRACT_BASE_FIELD_TYPE
select id, st is null, st.x is null, a is null, a = array(1, null, 1), a < array(2), st = named_struct('x', 1, 'y', cast(null as string)) from nests
--> id int | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean
--> 1 | false | false | false | false | false | false
--> 2 | false | true | false | true | true | false
--> 3 | false | false | false | false | true | true
--> 4 | true | true | true | NULL | NULL | NULL
select id from nests order by a, id
--> id int
--> 4
--> 3
--> 2
--> 1
select id from nests order by a desc, id
--> id int
--> 1
--> 2
--> 3
--> 4
select id from nests order by st, id
--> id int
--> 4
--> 2
--> 3
--> 1
select id from nests order by st desc, id
--> id int
--> 1
--> 3
--> 2
--> 4
select c from values (array(1, null)), (array(1, 0)), (array(1)), (array(null)) t(c) order by c
--> c array<int>
--> [NULL]
--> [1]
--> [1, NULL]
--> [1, 0]
select a, count(*) from nests group by a
--> a array<int> | _ bigint
--> NULL | 1
--> [1, NULL, 1] | 1
--> [3, 1, 2] | 1
--> [] | 1
select st.x, count(*) from nests group by st.x
--> x int | _ bigint
--> 1 | 2
--> NULL | 2
select st.x + 1, max(id) from nests group by st
--> _ int | _ int
--> 2 | 1
--> 2 | 3
--> NULL | 2
--> NULL | 4
select max(a), min(a), max(st), min(st) from nests
--> _ array<int> | _ array<int> | _ struct<x:int,y:string> | _ struct<x:int,y:string>
--> [3, 1, 2] | [] | (1, "one") | (NULL, "none")
select id from nests order by m
--> error DATATYPE_MISMATCH.INVALID_ORDERING_TYPE
select id from nests where m = m
--> error DATATYPE_MISMATCH.INVALID_ORDERING_TYPE
select distinct m from nests
--> error UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE
select l.id, r.id from nests l join nests r on l.a = r.a and l.st = r.st
--> id int | id int
--> 1 | 1
--> 2 | 2
--> 3 | 3
select id from nests where st.x = 1 and size(a) > 0
--> id int
--> 1
select id, coalesce(a, array(0)), if(id = 1, st, null), case when id > 1 then m end from nests
--> id int | _ array<int> | _ struct<x:int,y:string> | _ map<string,int>
--> 1 | [3, 1, 2] | (1, "one") | NULL
--> 2 | [1, NULL, 1] | NULL | {"a": NULL}
--> 3 | [] | NULL | {}
--> 4 | [0] | NULL | NULL
select id, to_json(st), to_json(a) from nests
--> id int | _ string | _ string
--> 1 | "{\"x\":1,\"y\":\"one\"}" | "[3,1,2]"
--> 2 | "{\"y\":\"none\"}" | "[1,null,1]"
--> 3 | "{\"x\":1}" | "[]"
--> 4 | NULL | NULL

-- Lambdas
select id, transform(a, v -> v * 2), transform(a, (v, i) -> v + i + id), transform(items, e -> e.k) from nests
--> id int | _ array<int> | _ array<int> | _ array<string>
--> 1 | [6, 2, 4] | [4, 3, 5] | ["p", "q"]
--> 2 | [2, NULL, 2] | [3, NULL, 5] | ["r"]
--> 3 | [] | [] | []
--> 4 | NULL | NULL | NULL
select id, filter(a, v -> v > 1), filter(a, (v, i) -> i = 0), filter(ws, w -> w is not null) from nests
--> id int | _ array<int> | _ array<int> | _ array<string>
--> 1 | [3, 2] | [3] | ["b", "a"]
--> 2 | [] | [1] | [""]
--> 3 | [] | [] | []
--> 4 | NULL | NULL | NULL
select id, exists(a, v -> v > 2), forall(a, v -> v > 0), exists(a, v -> v is null) from nests
--> id int | _ boolean | _ boolean | _ boolean
--> 1 | true | true | false
--> 2 | NULL | NULL | true
--> 3 | false | true | false
--> 4 | NULL | NULL | NULL
select id, aggregate(a, 0, (s, v) -> s + v), aggregate(a, 0L, (s, v) -> s + coalesce(v, 0), s -> s * 10) from nests
--> id int | _ int | _ bigint
--> 1 | 6 | 60
--> 2 | NULL | 20
--> 3 | 0 | 0
--> 4 | NULL | NULL
select id, transform(a, id -> id + 1), transform(a, v -> transform(a, w -> v - w)) from nests
--> id int | _ array<int> | _ array<array<int>>
--> 1 | [4, 2, 3] | [[0, 2, 1], [-2, 0, -1], [-1, 1, 0]]
--> 2 | [2, NULL, 2] | [[0, NULL, 0], [NULL, NULL, NULL], [0, NULL, 0]]
--> 3 | [] | []
--> 4 | NULL | NULL
select id, transform(a, v -> cast(v as string) || '!'), transform(a, v -> v / 2) from nests
--> id int | _ array<string> | _ array<double>
--> 1 | ["3!", "1!", "2!"] | [1.5, 0.5, 1]
--> 2 | ["1!", NULL, "1!"] | [0.5, NULL, 0.5]
--> 3 | [] | []
--> 4 | NULL | NULL
select id, zip_with(a, ws, (v, w) -> concat(v, w)), map_filter(m, (k, v) -> v > 1), transform_values(m, (k, v) -> v + 1) from nests
--> id int | _ array<string> | _ map<string,int> | _ map<string,int>
--> 1 | ["3b", "1a", NULL] | {"b": 2} | {"a": 2, "b": 3}
--> 2 | ["1", NULL, NULL] | {} | {"a": NULL}
--> 3 | [] | {} | {}
--> 4 | NULL | NULL | NULL

-- Generators
select id, explode(a) from nests
--> id int | col int
--> 1 | 1
--> 1 | 2
--> 1 | 3
--> 2 | 1
--> 2 | 1
--> 2 | NULL
select id, explode_outer(a) as v from nests
--> id int | v int
--> 1 | 1
--> 1 | 2
--> 1 | 3
--> 2 | 1
--> 2 | 1
--> 2 | NULL
--> 3 | NULL
--> 4 | NULL
select id, explode(m) from nests
--> id int | key string | value int
--> 1 | "a" | 1
--> 1 | "b" | 2
--> 2 | "a" | NULL
select id, posexplode(ws) as (p, w) from nests
--> id int | p int | w string
--> 1 | 0 | "b"
--> 1 | 1 | "a"
--> 2 | 0 | ""
--> 2 | 1 | NULL
select id, inline(items) from nests
--> id int | k string | v int
--> 1 | "p" | 1
--> 1 | "q" | 2
--> 2 | "r" | NULL
select id, v from nests lateral view explode(a) e as v
--> id int | v int
--> 1 | 1
--> 1 | 2
--> 1 | 3
--> 2 | 1
--> 2 | 1
--> 2 | NULL
select id, e.v from nests lateral view outer explode(a) e as v
--> id int | v int
--> 1 | 1
--> 1 | 2
--> 1 | 3
--> 2 | 1
--> 2 | 1
--> 2 | NULL
--> 3 | NULL
--> 4 | NULL
select id, k, v from nests lateral view explode(m) e as k, v where v > 1
--> id int | k string | v int
--> 1 | "b" | 2
select id, pos, col from nests lateral view posexplode(a) e
--> id int | pos int | col int
--> 1 | 0 | 3
--> 1 | 1 | 1
--> 1 | 2 | 2
--> 2 | 0 | 1
--> 2 | 1 | NULL
--> 2 | 2 | 1
select id, p, v from nests lateral view outer posexplode(a) e as p, v
--> id int | p int | v int
--> 1 | 0 | 3
--> 1 | 1 | 1
--> 1 | 2 | 2
--> 2 | 0 | 1
--> 2 | 1 | NULL
--> 2 | 2 | 1
--> 3 | NULL | NULL
--> 4 | NULL | NULL
select id, v, w from nests lateral view explode(a) e as v lateral view explode(ws) f as w
--> id int | v int | w string
--> 1 | 1 | "a"
--> 1 | 1 | "b"
--> 1 | 2 | "a"
--> 1 | 2 | "b"
--> 1 | 3 | "a"
--> 1 | 3 | "b"
--> 2 | 1 | ""
--> 2 | 1 | ""
--> 2 | 1 | NULL
--> 2 | 1 | NULL
--> 2 | NULL | ""
--> 2 | NULL | NULL
select id, item.k, sum(item.v) from nests lateral view explode(items) e as item group by id, item.k
--> id int | k string | _ bigint
--> 1 | "p" | 1
--> 1 | "q" | 2
--> 2 | "r" | NULL
select id, v from nests, lateral explode(a) as e(v)
--> id int | v int
--> 1 | 1
--> 1 | 2
--> 1 | 3
--> 2 | 1
--> 2 | 1
--> 2 | NULL
select * from explode(array(1, null, 2))
--> col int
--> 1
--> 2
--> NULL
select * from explode(map('a', 1)) as t(k, v)
--> k string | v int
--> "a" | 1
select explode(split(s, ',')) as part from texts where id = 4
--> part string
--> "  a"
--> ""
--> "b"
--> "c "
select explode(a) + 1 from nests
--> error UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS
select explode(id) from nests
--> error DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE
select * from range(3)
--> id bigint
--> 0
--> 1
--> 2
select * from range(2, 11, 4) r(n)
--> n bigint
--> 10
--> 2
--> 6
select id * 2 from range(3, 0, -1) where id > 1
--> _ bigint
--> 4
--> 6
select count(*) from range(5, 1)
--> _ bigint
--> 0
select * from range(1, 5, 0)
--> error FAILED_FUNCTION_CALL
select stack(2, 1, 'a', 2, 'b')
--> col0 int | col1 string
--> 1 | "a"
--> 2 | "b"
