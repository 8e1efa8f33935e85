-- Functions of arrays, maps, JSON, codes and calendars, over columns so that none is folded.
SELECT id, array_distinct(a), array_union(a, array(2, NULL, 9)), array_intersect(a, array(NULL, 1, 3)), array_except(a, array(1L)), arrays_overlap(a, array(2)), arrays_overlap(a, a) FROM nests
--> id int | _ array<int> | _ array<int> | _ array<int> | _ array<bigint> | _ boolean | _ boolean
--> 1 | [3, 1, 2] | [3, 1, 2, NULL, 9] | [3, 1] | [3, 2] | true | true
--> 2 | [1, NULL] | [1, NULL, 2, 9] | [1, NULL] | [NULL] | NULL | true
--> 3 | [] | [2, NULL, 9] | [] | [] | false | false
--> 4 | NULL | NULL | NULL | NULL | NULL | NULL
SELECT id, array_min(a), array_max(ws), array_position(a, 1), array_position(a, a[0]), array_remove(a, 1), array_compact(a), array_size(a) FROM nests WHERE id <> 3
--> id int | _ int | _ string | _ bigint | _ bigint | _ array<int> | _ array<int> | _ int
--> 1 | 1 | "b" | 2 | 1 | [3, 2] | [3, 1, 2] | 3
--> 2 | 1 | "" | 1 | 1 | [NULL] | [1, 1] | 3
--> 4 | NULL | NULL | NULL | NULL | NULL | NULL | NULL
SELECT id, array_append(a, id), array_prepend(a, CAST(NULL AS int)), concat(a, array(1.5), a), reverse(a), array_min(a), get(a, 2), get(a, -1) FROM nests
--> id int | _ array<int> | _ array<int> | _ array<decimal(11,1)> | _ array<int> | _ int | _ int | _ int
--> 1 | [3, 1, 2, 1] | [NULL, 3, 1, 2] | [3.0, 1.0, 2.0, 1.5, 3.0, 1.0, 2.0] | [2, 1, 3] | 1 | 2 | NULL
--> 2 | [1, NULL, 1, 2] | [NULL, 1, NULL, 1] | [1.0, NULL, 1.0, 1.5, 1.0, NULL, 1.0] | [1, NULL, 1] | 1 | 1 | NULL
--> 3 | [3] | [NULL] | [1.5] | [] | NULL | NULL | NULL
--> 4 | NULL | NULL | NULL | NULL | NULL | NULL | NULL
SELECT id, sort_array(a), sort_array(a, false), array_sort(a), array_sort(ws), sort_array(items, false) FROM nests
--> id int | _ array<int> | _ array<int> | _ array<int> | _ array<string> | _ array<struct<k:string,v:int>>
--> 1 | [1, 2, 3] | [3, 2, 1] | [1, 2, 3] | ["a", "b"] | [("q", 2), ("p", 1)]
--> 2 | [NULL, 1, 1] | [1, 1, NULL] | [1, 1, NULL] | ["", NULL] | [("r", NULL)]
--> 3 | [] | [] | [] | [] | []
--> 4 | NULL | NULL | NULL | NULL | NULL
SELECT id, slice(a, 2, 5), slice(a, -2, 1), slice(a, -9, 2), slice(a, 9, 1), slice(a, 1, 0), flatten(array(a, a)), array_repeat(st, id - 2) FROM nests
--> id int | _ array<int> | _ array<int> | _ array<int> | _ array<int> | _ array<int> | _ array<int> | _ array<struct<x:int,y:string>>
--> 1 | [1, 2] | [1] | [] | [] | [] | [3, 1, 2, 3, 1, 2] | []
--> 2 | [NULL, 1] | [NULL] | [] | [] | [] | [1, NULL, 1, 1, NULL, 1] | []
--> 3 | [] | [] | [] | [] | [] | [] | [(1, NULL)]
--> 4 | NULL | NULL | NULL | NULL | NULL | NULL | [NULL, NULL]
SELECT slice(a, 0, 1) FROM nests
--> error INVALID_PARAMETER_VALUE.START
SELECT id, array_join(ws, '-'), array_join(ws, '-', '?'), concat_ws('/', 'x', ws, NULL, ws), concat_ws(',', ws) FROM nests
--> id int | _ string | _ string | _ string | _ string
--> 1 | "b-a" | "b-a" | "x/b/a/b/a" | "b,a"
--> 2 | "" | "-?" | "x//" | ""
--> 3 | "" | "" | "x" | ""
--> 4 | NULL | NULL | "x" | ""
SELECT id, sequence(id, 3), sequence(1L, id, 2), sequence(t, t) FROM nums
--> id int | _ array<int> | _ array<bigint> | _ array<tinyint>
--> 1 | [1, 2, 3] | [1] | [1]
--> 2 | [2, 3] | [1] | [-3]
--> 3 | [3] | [1, 3] | [0]
--> 4 | [4, 3] | [1, 3] | [100]
--> 5 | [5, 4, 3] | [1, 3, 5] | NULL
SELECT id, sequence(d, d + 2), sequence(d, d + 70, INTERVAL 1 MONTH), sequence(d, d - 5, INTERVAL -2 DAYS), sequence(ts, ts + INTERVAL 3 HOURS, INTERVAL 90 MINUTES) FROM times
--> id int | _ array<date> | _ array<date> | _ array<date> | _ array<timestamp>
--> 1 | [2024-01-31, 2024-02-01, 2024-02-02] | [2024-01-31, 2024-02-29, 2024-03-31] | [2024-01-31, 2024-01-29, 2024-01-27] | [2024-01-31 23:59:59.999999, 2024-02-01 01:29:59.999999, 2024-02-01 02:59:59.999999]
--> 2 | [2024-02-29, 2024-03-01, 2024-03-02] | [2024-02-29, 2024-03-29, 2024-04-29] | [2024-02-29, 2024-02-27, 2024-02-25] | [2024-03-10 02:30:00, 2024-03-10 04:00:00, 2024-03-10 05:30:00]
--> 3 | [1969-12-31, 1970-01-01, 1970-01-02] | [1969-12-31, 1970-01-31, 1970-02-28] | [1969-12-31, 1969-12-29, 1969-12-27] | [1969-12-31 23:59:58.5, 1970-01-01 01:29:58.5, 1970-01-01 02:59:58.5]
--> 4 | [2021-01-03, 2021-01-04, 2021-01-05] | [2021-01-03, 2021-02-03, 2021-03-03] | [2021-01-03, 2021-01-01, 2020-12-30] | [2021-01-03 00:00:00, 2021-01-03 01:30:00, 2021-01-03 03:00:00]
--> 5 | NULL | NULL | NULL | NULL
SELECT sequence(id, 9, -1) FROM nums
--> error None
SELECT id, map_keys(m), map_values(m), map_entries(m), map_contains_key(m, 'b'), map_concat(m, map('z', id)), map_from_entries(items) FROM nests
--> id int | _ array<string> | _ array<int> | _ array<struct<key:string,value:int>> | _ boolean | _ map<string,int> | _ map<string,int>
--> 1 | ["a", "b"] | [1, 2] | [("a", 1), ("b", 2)] | true | {"a": 1, "b": 2, "z": 1} | {"p": 1, "q": 2}
--> 2 | ["a"] | [NULL] | [("a", NULL)] | false | {"a": NULL, "z": 2} | {"r": NULL}
--> 3 | [] | [] | [] | false | {"z": 3} | {}
--> 4 | NULL | NULL | NULL | NULL | NULL | NULL
SELECT id, map_from_arrays(array(id, 9), array(st, NULL)), str_to_map(concat('a:', id, ',b,c:d:e')), str_to_map('k=' || id || ';l=', ';', '=') FROM nests
--> id int | _ map<int,struct<x:int,y:string>> | _ map<string,string> | _ map<string,string>
--> 1 | {1: (1, "one"), 9: NULL} | {"a": "1", "b": NULL, "c": "d:e"} | {"k": "1", "l": ""}
--> 2 | {2: (NULL, "none"), 9: NULL} | {"a": "2", "b": NULL, "c": "d:e"} | {"k": "2", "l": ""}
--> 3 | {3: (1, NULL), 9: NULL} | {"a": "3", "b": NULL, "c": "d:e"} | {"k": "3", "l": ""}
--> 4 | {4: NULL, 9: NULL} | {"a": "4", "b": NULL, "c": "d:e"} | {"k": "4", "l": ""}
SELECT map_concat(m, m) FROM nests
--> error DUPLICATED_MAP_KEY
SELECT map_from_arrays(ws, a) FROM nests
--> error _LEGACY_ERROR_TEMP_2128
SELECT id, string(a), string(st), string(m), string(items) FROM nests
--> id int | a string | st string | m string | items string
--> 1 | "[3, 1, 2]" | "{1, one}" | "{a -> 1, b -> 2}" | "[{p, 1}, {q, 2}]"
--> 2 | "[1, null, 1]" | "{null, none}" | "{a -> null}" | "[{r, null}]"
--> 3 | "[]" | "{1, null}" | "{}" | "[]"
--> 4 | NULL | NULL | NULL | NULL
SELECT id, transform(a, x -> x + id), transform(a, (x, i) -> i), filter(a, (x, i) -> x > 1 OR i = 1), exists(a, x -> x > 2), forall(a, x -> x < 3), transform(items, e -> upper(e.k)) FROM nests
--> id int | _ array<int> | _ array<int> | _ array<int> | _ boolean | _ boolean | _ array<string>
--> 1 | [4, 2, 3] | [0, 1, 2] | [3, 1, 2] | true | false | ["P", "Q"]
--> 2 | [3, NULL, 3] | [0, 1, 2] | [NULL] | NULL | NULL | ["R"]
--> 3 | [] | [] | [] | false | true | []
--> 4 | NULL | NULL | NULL | NULL | NULL | NULL
SELECT id, transform(a, x -> transform(a, y -> x * y)), transform(a, id -> id / 2), transform(a, x -> 1), filter(a, x -> x <> 1 AND 6 / (x - 1) > 3) FROM nests
--> id int | _ array<array<int>> | _ array<double> | _ array<int> | _ array<int>
--> 1 | [[9, 3, 6], [3, 1, 2], [6, 2, 4]] | [1.5, 0.5, 1] | [1, 1, 1] | [2]
--> 2 | [[1, NULL, 1], [NULL, NULL, NULL], [1, NULL, 1]] | [0.5, NULL, 0.5] | [1, 1, 1] | []
--> 3 | [] | [] | [] | []
--> 4 | NULL | NULL | NULL | NULL
SELECT id, aggregate(a, 0, (s, x) -> s + x), aggregate(a, '', (s, x) -> concat_ws('.', s, x), s -> length(s)), reduce(a, CAST(NULL AS int), (s, x) -> coalesce(s, x)), zip_with(a, ws, (x, y) -> concat(x, y)) FROM nests
--> id int | _ int | _ int | _ int | _ array<string>
--> 1 | 6 | 6 | 3 | ["3b", "1a", NULL]
--> 2 | NULL | 4 | 1 | ["1", NULL, NULL]
--> 3 | 0 | 0 | NULL | []
--> 4 | NULL | NULL | NULL | NULL
SELECT aggregate(a, 0, (s, x) -> s + x / 2) FROM nests
--> error DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE
SELECT id, map_filter(m, (k, v) -> v > 1), transform_keys(m, (k, v) -> upper(k)), transform_values(m, (k, v) -> concat(k, v)) FROM nests
--> id int | _ map<string,int> | _ map<string,int> | _ map<string,string>
--> 1 | {"b": 2} | {"A": 1, "B": 2} | {"a": "a1", "b": "b2"}
--> 2 | {} | {"A": NULL} | {"a": NULL}
--> 3 | {} | {} | {}
--> 4 | NULL | NULL | NULL
SELECT transform(collect_list(id), x -> x + max(id))[0] > 0 FROM nums
--> _ boolean
--> true
SELECT id, hash(t, i, b), hash(d, w), hash(f, x), xxhash64(t, i, b), xxhash64(d, w), xxhash64(f, x, i > 0) FROM nums
--> id int | _ int | _ int | _ int | _ bigint | _ bigint | _ bigint
--> 1 | 655730779 | -213872379 | -2105473800 | -8983761373742939151 | -1220234271684074928 | 861040913154564435
--> 2 | -1679493249 | -758412900 | -237384352 | -9171596164937114647 | -1479117925138229297 | -3073627592132577864
--> 3 | -323130382 | -976028052 | -1328300331 | 7073877212671409653 | -421472061287116370 | 2056673765151118479
--> 4 | 2081992700 | -2085636202 | 1335388482 | -1021306021397898669 | -5105812729784386071 | -8690569132205916755
--> 5 | 42 | 42 | 42 | 42 | 42 | 42
SELECT id, hash(x), xxhash64(x), hash(float(x)) FROM edges
--> id int | _ int | _ bigint | _ int
--> 1 | -1281358385 | -3127944061524951246 | -349261430
--> 2 | 833680482 | 5810986238603807492 | 2026854605
--> 3 | 461104036 | 5326262080505358431 | 427440766
--> 4 | -1670924195 | -5252525462095825812 | 933211791
--> 5 | -1670924195 | -5252525462095825812 | 933211791
--> 6 | 42 | 42 | 42
--> 7 | -1281358385 | -3127944061524951246 | -349261430
SELECT id, hash(s), xxhash64(s, n), xxhash64(repeat(s, 9)) FROM texts
--> id int | _ int | _ bigint | _ bigint
--> 1 | 352365215 | 6902585260437726481 | -6093299517314673858
--> 2 | 142593372 | 7894987592297888215 | -7444071767201028348
--> 3 | 1528278152 | -1891035994815227966 | -4472456697215341437
--> 4 | -64596878 | -1084805517934820885 | 2726504750671206283
--> 5 | -343174427 | 5602719640119681699 | -2599250945201387150
--> 6 | 42 | 42 | 42
--> 7 | -1129860400 | -9198974202858148701 | 2808279415327761729
SELECT id, hash(a, st), xxhash64(items), hash(d, ts), xxhash64(d, ntz) FROM nests JOIN times USING (id)
--> id int | _ int | _ bigint | _ int | _ bigint
--> 1 | -157227138 | -3736122595038109709 | 1049705993 | 5821116221863620949
--> 2 | -1419205303 | -3438145299073893278 | -1268378359 | 4592217009794610641
--> 3 | -559580957 | 42 | -645744610 | -28289327154863705
--> 4 | 42 | 42 | 892403938 | 3779321770803464523
SELECT id, base64(s), base64(repeat(s, 9)), string(unbase64(base64(s))), unhex(hex(s)), unhex(n), encode(s, 'UTF-8'), decode(binary(s), 'utf-8'), bit_length(s) FROM texts
--> id int | _ string | _ string | _ string | _ binary | _ binary | _ binary | _ string | _ int
--> 1 | "SGVsbG8gV29ybGQ=" | "SGVsbG8gV29ybGRIZWxsbyBXb3JsZEhlbGxvIFdvcmxkSGVsbG8gV29ybGRIZWxsbyBXb3JsZEhl\r\nbGxvIFdvcmxkSGVsbG8gV29ybGRIZWxsbyBXb3JsZEhlbGxvIFdvcmxk" | "Hello World" | x'48656c6c6f20576f726c64' | x'12' | x'48656c6c6f20576f726c64' | "Hello World" | 88
--> 2 | "" | "" | "" | x'' | NULL | x'' | "" | 0
--> 3 | "c3RyYcOfZSDDieaXpeacrPCfmIA=" | "c3RyYcOfZSDDieaXpeacrPCfmIBzdHJhw59lIMOJ5pel5pys8J+YgHN0cmHDn2Ugw4nml6XmnKzw\r\nn5iAc3RyYcOfZSDDieaXpeacrPCfmIBzdHJhw59lIMOJ5pel5pys8J+YgHN0cmHDn2Ugw4nml6Xm\r\nnKzwn5iAc3RyYcOfZSDDieaXpeacrPCfmIBzdHJhw59lIMOJ5pel5pys8J+YgHN0cmHDn2Ugw4nm\r\nl6XmnKzwn5iA" | "straße É日本😀" | x'73747261c39f6520c389e697a5e69cacf09f9880' | NULL | x'73747261c39f6520c389e697a5e69cacf09f9880' | "straße É日本😀" | 160
--> 4 | "ICBhLGIsLGMg" | "ICBhLGIsLGMgICBhLGIsLGMgICBhLGIsLGMgICBhLGIsLGMgICBhLGIsLGMgICBhLGIsLGMgICBh\r\nLGIsLGMgICBhLGIsLGMgICBhLGIsLGMg" | "  a,b,,c " | x'2020612c622c2c6320' | x'0010' | x'2020612c622c2c6320' | "  a,b,,c " | 72
--> 5 | "NTAlX29mZlw=" | "NTAlX29mZlw1MCVfb2ZmXDUwJV9vZmZcNTAlX29mZlw1MCVfb2ZmXDUwJV9vZmZcNTAlX29mZlw1\r\nMCVfb2ZmXDUwJV9vZmZc" | "50%_off\\" | x'3530255f6f66665c' | NULL | x'3530255f6f66665c' | "50%_off\\" | 64
--> 6 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> 7 | "dHdvCmxpbmVz" | "dHdvCmxpbmVzdHdvCmxpbmVzdHdvCmxpbmVzdHdvCmxpbmVzdHdvCmxpbmVzdHdvCmxpbmVzdHdv\r\nCmxpbmVzdHdvCmxpbmVzdHdvCmxpbmVz" | "two\nlines" | x'74776f0a6c696e6573' | x'00' | x'74776f0a6c696e6573' | "two\nlines" | 72
SELECT id, url_encode(s || '~*'), url_decode(url_encode(s)), mask(s || n), mask(left(s, 9) || n, 'U', NULL, '#', '.'), levenshtein(s, 'Hallo'), find_in_set('b', s), space(id - 2) FROM texts
--> id int | _ string | _ string | _ string | _ string | _ int | _ int | _ string
--> 1 | "Hello+World%7E*" | "Hello World" | "Xxxxx Xxxxxnn" | "Uello.Uor##" | 7 | 0 | ""
--> 2 | "%7E*" | "" | " n " | ".#." | 5 | 0 | ""
--> 3 | "stra%C3%9Fe+%C3%89%E6%97%A5%E6%9C%AC%F0%9F%98%80%7E*" | "straße É日本😀" | "xxxxxx X日本😀-n" | "straße.U..#" | 10 | 0 | " "
--> 4 | "++a%2Cb%2C%2Cc+%7E*" | "  a,b,,c " | "  x,x,,x nnn" | "..a.b..c.###" | 8 | 2 | "  "
--> 5 | "50%25_off%5C%7E*" | "50%_off\\" | "nn%_xxx\\+n" | "##..off..#" | 7 | 0 | "   "
--> 6 | NULL | NULL | NULL | NULL | NULL | NULL | "    "
--> 7 | "two%0Alines%7E*" | "two\nlines" | "xxx\nxxxxxn" | "two.lines#" | 8 | 0 | "     "
SELECT id, overlay(s, '__', 2), overlay(s PLACING 'x' FROM 3 FOR 0), overlay(s, 'x', id, 30), elt(id % 2 + 1, s, id), decode(n, '12', 'twelve', NULL, 'none', 'other'), decode(id, 1, 'one') FROM texts
--> id int | _ string | _ string | _ string | _ string | _ string | _ string
--> 1 | "H__lo World" | "Hexllo World" | "x" | "1" | "twelve" | "one"
--> 2 | "__" | "x" | "x" | "" | "other" | NULL
--> 3 | "s__aße É日本😀" | "stxraße É日本😀" | "stx" | "3" | "other" | NULL
--> 4 | " __,b,,c " | "  xa,b,,c " | "  ax" | "  a,b,,c " | "other" | NULL
--> 5 | "5___off\\" | "50x%_off\\" | "50%_x" | "5" | "other" | NULL
--> 6 | NULL | NULL | NULL | NULL | "none" | NULL
--> 7 | "t__\nlines" | "twxo\nlines" | "two\nlix" | "7" | "other" | NULL
SELECT elt(id, 'a', 'b') FROM texts
--> error INVALID_ARRAY_INDEX
SELECT id, regexp_count(s, '[lo]'), regexp_instr(s, '[lo]+'), regexp_substr(s, '[lo]+'), regexp_extract_all(s, '(\\w)(\\w)'), regexp_extract_all(s, '\\w+', 0), like(s, 'H%'), ilike(s, 'h%') FROM texts
--> id int | _ int | _ int | _ string | _ array<string> | _ array<string> | _ boolean | _ boolean
--> 1 | 5 | 3 | "llo" | ["H", "l", "W", "r"] | ["Hello", "World"] | true | true
--> 2 | 0 | 0 | NULL | [] | [] | false | false
--> 3 | 0 | 0 | NULL | ["s", "r"] | ["stra", "e"] | false | false
--> 4 | 0 | 0 | NULL | [] | ["a", "b", "c"] | false | false
--> 5 | 1 | 5 | "o" | ["5", "_", "f"] | ["50", "_off"] | false | false
--> 6 | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> 7 | 2 | 3 | "o" | ["t", "l", "n"] | ["two", "lines"] | false | false
SELECT id, format_number(d, 1), format_number(w, 0), format_number(b, 2), format_number(x, 0), format_number(f, 9), format_number(x / 4, 2) FROM nums
--> id int | _ string | _ string | _ string | _ string | _ string | _ string
--> 1 | "1.2" | "0" | "10.00" | "2" | "1.500000000" | "0.62"
--> 2 | "-2.6" | "-12,345,678,901,234,568" | "-4,000,000,000.00" | "-0" | "0.100000001" | "-0.12"
--> 3 | "0.0" | "0" | "0.00" | "0" | "0.000000000" | "0.00"
--> 4 | "100,000,000.0" | "3" | "3.00" | "10,000,000,000" | "-2.250000000" | "2,500,000,000.00"
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL
SELECT id, format_string('%d|%5d|%-5d|%05d|%,d|%+d|%s|%%', i, i, i, i, b, i, x), printf('%.2f|%8.1f|%,.0f|%f|%.3s', x, x, x, f, string(b)) FROM nums
--> id int | _ string | _ string
--> 1 | "7|    7|7    |00007|10|+7|2.5|%" | "2.50|     2.5|3|1.500000|10"
--> 2 | "-7|   -7|-7   |-0007|-4,000,000,000|-7|-0.5|%" | "-0.50|    -0.5|-1|0.100000|-40"
--> 3 | "0|    0|0    |00000|0|+0|0.0|%" | "0.00|     0.0|0|0.000000|0"
--> 4 | "2|    2|2    |00002|3|+2|1.0E10|%" | "10000000000.00|10000000000.0|10,000,000,000|-2.250000|3"
--> 5 | "null| null|null | null|null|null|null|%" | "nu|       n||null|nul"
SELECT id, bin(i), chr(i + 64), bit_count(b), bit_count(i), shiftleft(i, 30), shiftleft(b, 65), shiftright(t, 1), shiftrightunsigned(i, 1), shiftrightunsigned(i, 0), factorial(i), try_mod(b, i) FROM nums
--> id int | _ string | _ string | _ int | _ int | _ int | _ bigint | _ int | _ int | _ int | _ bigint | _ bigint
--> 1 | "111" | "G" | 2 | 3 | -1073741824 | 20 | 0 | 3 | 7 | 5040 | 3
--> 2 | "1111111111111111111111111111111111111111111111111111111111111001" | "9" | 41 | 62 | 1073741824 | -8000000000 | -2 | 2147483644 | -7 | NULL | -3
--> 3 | "0" | "@" | 0 | 0 | 0 | 0 | 0 | 0 | 0 | 1 | NULL
--> 4 | "10" | "B" | 2 | 1 | -2147483648 | 6 | 50 | 1 | 2 | 2 | 1
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
SELECT id, asin(x), acos(x), atan(x), atan2(x, f), sinh(f), cosh(f), tanh(x), cot(x), degrees(x), radians(x), expm1(f), log1p(f), hypot(x, f), rint(x), e() FROM nums
--> id int | _ double | _ double | _ double | _ double | _ double | _ double | _ double | _ double | _ double | _ double | _ double | _ double | _ double | _ double | _ double
--> 1 | NaN | NaN | 1.19028994968 | 1.03037682652 | 2.12927945509 | 2.35240961524 | 0.986614298151 | -1.3386481283 | 143.239448783 | 0.0436332312999 | 3.48168907034 | 0.916290731874 | 2.91547594742 | 2 | 2.71828182846
--> 2 | -0.523598775598 | 2.09439510239 | -0.463647609001 | -1.37340076408 | 0.100166751517 | 1.00500416821 | -0.46211715726 | -1.83048772171 | -28.6478897565 | -0.00872664625997 | 0.105170919722 | 0.095310181159 | 0.509901951652 | -0 | 2.71828182846
--> 3 | 0 | 1.57079632679 | 0 | 0 | 0 | 1 | 0 | +Inf | 0 | 0 | 0 | 0 | 0 | 0 | 2.71828182846
--> 4 | NaN | NaN | 1.57079632669 | 1.57079632702 | -4.6911683059 | 4.79656753046 | 1 | -1.79099247547 | 572957795131 | 174532925.199 | -0.894600775438 | NULL | 10000000000 | 10000000000 | 2.71828182846
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | 2.71828182846
SELECT id, floor(d, 1), ceil(d, -1), floor(x, 1), ceil(i, -1), width_bucket(x, -1, 3, 4), width_bucket(d, 5, -5, 3), negative(d), positive(i), zeroifnull(d), nullifzero(i) FROM nums
--> id int | _ decimal(10,1) | _ decimal(9,0) | _ decimal(17,1) | _ decimal(11,0) | _ bigint | _ bigint | _ decimal(10,2) | _ int | _ decimal(12,2) | _ int
--> 1 | 1.2 | 10 | 2.5 | 10 | 4 | 2 | -1.25 | 7 | 1.25 | 7
--> 2 | -2.6 | 0 | -0.5 | 0 | 1 | 3 | 2.55 | -7 | -2.55 | -7
--> 3 | 0.0 | 0 | 0.0 | 0 | 2 | 2 | 0.00 | 0 | 0.00 | NULL
--> 4 | 99999999.9 | 100000000 | 10000000000.0 | 10 | 5 | 0 | -99999999.99 | 2 | 99999999.99 | 2
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | 0.00 | NULL
SELECT id, nanvl(x, 1), nanvl(float(x), i) FROM edges
--> id int | _ double | _ double
--> 1 | 1 | 2147483647
--> 2 | +Inf | +Inf
--> 3 | -Inf | -Inf
--> 4 | -0 | -0
--> 5 | 0 | 0
--> 6 | NULL | NULL
--> 7 | 1 | 0
SELECT id, if(id < 9, id, raise_error('no')), assert_true(id > 0) FROM nums
--> id int | _ int | _ void
--> 1 | 1 | NULL
--> 2 | 2 | NULL
--> 3 | 3 | NULL
--> 4 | 4 | NULL
--> 5 | 5 | NULL
SELECT assert_true(id < 5, 'too many') FROM nums
--> error USER_RAISED_EXCEPTION
SELECT id, months_between(d, DATE '2023-11-30'), months_between(ts, d - 45), months_between(ts, d - 45, false), next_day(d, 'mo'), next_day(d, 'Sunday'), dayname(d), monthname(ts), extract(yearofweek FROM d), extract(dow_iso FROM d) FROM times
--> id int | _ double | _ double | _ double | _ date | _ date | _ string | _ string | _ int | _ int
--> 1 | 2 | 1.48387059 | 1.48387059438 | 2024-02-05 | 2024-02-04 | "Wed" | "Jan" | 2024 | 3
--> 2 | 3 | 1.84206989 | 1.84206989247 | 2024-03-04 | 2024-03-03 | "Thu" | "Mar" | 2024 | 4
--> 3 | -647 | 1.51612829 | 1.51612828554 | 1970-01-05 | 1970-01-04 | "Wed" | "Dec" | 1970 | 3
--> 4 | -34.87096774 | 1.48387097 | 1.48387096774 | 2021-01-04 | 2021-01-10 | "Sun" | "Jan" | 2020 | 7
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
SELECT id, timestampadd(MONTH, 1, ts), timestampadd(HOUR, -id, ntz), dateadd(WEEK, 2, d), timestampdiff(MONTH, ts, TIMESTAMP '2024-02-29 12:00:00'), timestampdiff(DAY, d, ts), datediff(YEAR, DATE '2022-01-04', ts), timestampdiff(SECOND, ts, d) FROM times
--> id int | _ timestamp | _ timestamp_ntz | _ timestamp | _ bigint | _ bigint | _ bigint | _ bigint
--> 1 | 2024-02-29 23:59:59.999999 | 2024-01-31 22:59:59.999999 | 2024-02-14 00:00:00 | 0 | 0 | 2 | -86399
--> 2 | 2024-04-10 02:30:00 | 2024-03-10 00:30:00 | 2024-03-14 00:00:00 | 0 | 10 | 2 | -873000
--> 3 | 1970-01-31 23:59:58.5 | 1969-12-31 20:59:58.5 | 1970-01-14 00:00:00 | 649 | 0 | -52 | -86398
--> 4 | 2021-02-03 00:00:00 | 2021-01-02 20:00:00 | 2021-01-17 00:00:00 | 37 | 0 | -1 | 0
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL
SELECT id, make_timestamp(2024, id, 9, 1, 2, 3.5), make_timestamp(2024, id, 9, 23, 59, 60, 'Asia/Tokyo'), make_timestamp_ntz(2024, 1, id, 0, 0, id), convert_timezone('Europe/Oslo', 'America/Lima', ntz), convert_timezone('Europe/Oslo', ntz), to_char(d, 'yyyy/MM'), to_unix_timestamp(s, 'yyyy-MM-dd') FROM times
--> id int | _ timestamp | _ timestamp | _ timestamp_ntz | _ timestamp_ntz | _ timestamp_ntz | _ string | _ bigint
--> 1 | 2024-01-09 01:02:03.5 | 2024-01-09 15:00:00 | 2024-01-01 00:00:01 | 2024-01-31 17:59:59.999999 | 2024-02-01 00:59:59.999999 | "2024/01" | 1706659200
--> 2 | 2024-02-09 01:02:03.5 | 2024-02-09 15:00:00 | 2024-01-02 00:00:02 | 2024-03-09 20:30:00 | 2024-03-10 03:30:00 | "2024/02" | 1709164800
--> 3 | 2024-03-09 01:02:03.5 | 2024-03-09 15:00:00 | 2024-01-03 00:00:03 | 1969-12-31 17:59:58.5 | 1970-01-01 00:59:58.5 | "1969/12" | -86400
--> 4 | 2024-04-09 01:02:03.5 | 2024-04-09 15:00:00 | 2024-01-04 00:00:04 | 2021-01-02 18:00:00 | 2021-01-03 01:00:00 | "2021/01" | 1609632000
--> 5 | 2024-05-09 01:02:03.5 | 2024-05-09 15:00:00 | 2024-01-05 00:00:05 | NULL | NULL | NULL | NULL
SELECT make_timestamp(2024, 1, 1, 20 + id, 0, 0) FROM times
--> error DATETIME_FIELD_OUT_OF_BOUNDS
SELECT id, to_json(a), to_json(st), to_json(m), to_json(items) FROM nests
--> id int | _ string | _ string | _ string | _ string
--> 1 | "[3,1,2]" | "{\"x\":1,\"y\":\"one\"}" | "{\"a\":1,\"b\":2}" | "[{\"k\":\"p\",\"v\":1},{\"k\":\"q\",\"v\":2}]"
--> 2 | "[1,null,1]" | "{\"y\":\"none\"}" | "{\"a\":null}" | "[{\"k\":\"r\"}]"
--> 3 | "[]" | "{\"x\":1}" | "{}" | "[]"
--> 4 | NULL | NULL | NULL | NULL
SELECT id, to_json(struct(s)), to_json(struct(d, ts, ntz, binary(n) AS b)) FROM texts JOIN (SELECT id, d, ts, ntz FROM times) USING (id)
--> id int | _ string | _ string
--> 1 | "{\"s\":\"Hello World\"}" | "{\"d\":\"2024-01-31\",\"ts\":\"2024-01-31T23:59:59.999Z\",\"ntz\":\"2024-01-31T23:59:59.999\",\"b\":\"MTI=\"}"
--> 2 | "{\"s\":\"\"}" | "{\"d\":\"2024-02-29\",\"ts\":\"2024-03-10T02:30:00.000Z\",\"ntz\":\"2024-03-10T02:30:00.000\",\"b\":\"IDcg\"}"
--> 3 | "{\"s\":\"straße É日本😀\"}" | "{\"d\":\"1969-12-31\",\"ts\":\"1969-12-31T23:59:58.500Z\",\"ntz\":\"1969-12-31T23:59:58.500\",\"b\":\"LTM=\"}"
--> 4 | "{\"s\":\"  a,b,,c \"}" | "{\"d\":\"2021-01-03\",\"ts\":\"2021-01-03T00:00:00.000Z\",\"ntz\":\"2021-01-03T00:00:00.000\",\"b\":\"MDEw\"}"
--> 5 | "{\"s\":\"50%_off\\\\\"}" | "{\"b\":\"KzU=\"}"
SELECT id, to_json(struct(t, d, w, f, x)), to_json(map(id, x / 1e15)) FROM nums
--> id int | _ string | _ string
--> 1 | "{\"t\":1,\"d\":1.25,\"w\":1E-10,\"f\":1.5,\"x\":2.5}" | "{\"1\":2.5E-15}"
--> 2 | "{\"t\":-3,\"d\":-2.55,\"w\":-12345678901234567.5000000000,\"f\":0.1,\"x\":-0.5}" | "{\"2\":-5.0E-16}"
--> 3 | "{\"t\":0,\"d\":0.00,\"w\":0E-10,\"f\":0.0,\"x\":0.0}" | "{\"3\":0.0}"
--> 4 | "{\"t\":100,\"d\":99999999.99,\"w\":3.3333333333,\"f\":-2.25,\"x\":1.0E10}" | "{\"4\":1.0E-5}"
--> 5 | "{}" | "{\"5\":null}"
SELECT j, get_json_object(j, '$'), get_json_object(j, '$.a'), get_json_object(j, '$.a[1]'), get_json_object(j, '$.a[*].b'), get_json_object(j, '$[\'a\'].b'), get_json_object(j, '$[0]'), get_json_object(j, 'a'), json_array_length(j), json_object_keys(j) FROM VALUES ('{"a": [{"b": "x"}, {"b": 1.50}], "c": null}'), ('{"a": [{"b": "x"}, null]}'), ('{\'a\': {"b": "q\\"\\u00e9\\n"}} tail'), ('[1e2, "t", [ ]]'), ('{"a": null}'), ('{"a": 1,}'), ('{"a": 01}'), (''), ('"s"'), ('null'), (NULL) AS v(j)
--> j string | _ string | _ string | _ string | _ string | _ string | _ string | _ string | _ int | _ array<string>
--> "" | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> "[1e2, \"t\", [ ]]" | "[100.0,\"t\",[]]" | NULL | NULL | NULL | NULL | "100.0" | NULL | 3 | NULL
--> "\"s\"" | "s" | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> "null" | "null" | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> "{'a': {\"b\": \"q\\\"\\u00e9\\n\"}} tail" | "{\"a\":{\"b\":\"q\\\"é\\n\"}}" | "{\"b\":\"q\\\"é\\n\"}" | NULL | NULL | "q\"é\n" | NULL | NULL | NULL | ["a"]
--> "{\"a\": 01}" | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> "{\"a\": 1,}" | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> "{\"a\": [{\"b\": \"x\"}, null]}" | "{\"a\":[{\"b\":\"x\"},null]}" | "[{\"b\":\"x\"},null]" | "null" | "\"x\"" | NULL | NULL | NULL | NULL | ["a"]
--> "{\"a\": [{\"b\": \"x\"}, {\"b\": 1.50}], \"c\": null}" | "{\"a\":[{\"b\":\"x\"},{\"b\":1.5}],\"c\":null}" | "[{\"b\":\"x\"},{\"b\":1.5}]" | "{\"b\":1.5}" | "[\"x\",1.5]" | NULL | NULL | NULL | NULL | ["a", "c"]
--> "{\"a\": null}" | "{\"a\":null}" | NULL | NULL | NULL | NULL | NULL | NULL | NULL | ["a"]
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
SELECT j, from_json(j, 'a int, b string, c array<double>, d struct<e: date, f: boolean>') FROM VALUES ('{"a": 1, "b": {"k": [1, 2.50]}, "c": [1, null, 2.5], "d": {"e": "2024-01-31", "f": true}}'), ('{"a": "1", "b": 2, "c": [1, "x"], "d": {"e": 5, "f": false}}'), ('{"a": 1.0, "B": "x", "d": 1}'), ('{"a": 3000000000, "b": null}'), ('{"a": 1'), ('[{"a": 1}]'), (''), ('null'), ('7'), (NULL) AS v(j)
--> j string | _ struct<a:int,b:string,c:array<double>,d:struct<e:date,f:boolean>>
--> "" | NULL
--> "7" | (NULL, NULL, NULL, NULL)
--> "[{\"a\": 1}]" | (NULL, NULL, NULL, NULL)
--> "null" | (NULL, NULL, NULL, NULL)
--> "{\"a\": 1" | (NULL, NULL, NULL, NULL)
--> "{\"a\": 1, \"b\": {\"k\": [1, 2.50]}, \"c\": [1, null, 2.5], \"d\": {\"e\": \"2024-01-31\", \"f\": true}}" | (1, "{\"k\":[1,2.5]}", [1, NULL, 2.5], (2024-01-31, true))
--> "{\"a\": 1.0, \"B\": \"x\", \"d\": 1}" | (NULL, NULL, NULL, NULL)
--> "{\"a\": 3000000000, \"b\": null}" | (NULL, NULL, NULL, NULL)
--> "{\"a\": \"1\", \"b\": 2, \"c\": [1, \"x\"], \"d\": {\"e\": 5, \"f\": false}}" | (NULL, "2", NULL, (NULL, false))
--> NULL | NULL
SELECT j, from_json(j, 'array<struct<a: decimal(4,1), t: timestamp>>'), from_json(j, 'map<string, string>') AS m, from_json(j, 'array<int>') FROM VALUES ('[{"a": 1.25, "t": "2024-01-31T01:00:00+02:00"}, {"a": "2", "t": 60}]'), ('{"a": 1}'), ('[1, 2]'), ('[1, "x"]'), ('[{"a": true, "t": 1}]'), ('nope') AS v(j)
--> j string | _ array<struct<a:decimal(4,1),t:timestamp>> | m map<string,string> | _ array<int>
--> "[1, 2]" | NULL | NULL | [1, 2]
--> "[1, \"x\"]" | NULL | NULL | NULL
--> "[{\"a\": 1.25, \"t\": \"2024-01-31T01:00:00+02:00\"}, {\"a\": \"2\", \"t\": 60}]" | [(1.3, 2024-01-30 23:00:00), (2.0, 1970-01-01 00:01:00)] | NULL | NULL
--> "[{\"a\": true, \"t\": 1}]" | [(NULL, 1970-01-01 00:00:01)] | NULL | NULL
--> "nope" | NULL | NULL | NULL
--> "{\"a\": 1}" | [(1.0, NULL)] | {"a": "1"} | NULL
SELECT c, regexp_replace(c, '\\s+$|^\\s+', ''), regexp_replace(c, '\\b', '|'), regexp_replace(c, '(?m)^a', '>'), regexp_extract(c, '(\\w)(.*)$', 2), regexp_extract_all(c, '(?s)a(.)|(b)$', 1), regexp_count(c, 'a*'), c RLIKE '[^\\s]\\S$' FROM VALUES (' ab ba '), ('a\nab\n'), ('ab\r\n'), ('') AS v(c)
--> c string | _ string | _ string | _ string | _ string | _ array<string> | _ int | _ boolean
--> " ab ba " | "ab ba" | " |ab| |ba| " | " ab ba " | "b ba " | ["b", " "] | 8 | false
--> "" | "" | "" | "" | "" | [] | 1 | false
--> "a\nab\n" | "a\nab" | "|a|\n|ab|\n" | ">\n>b\n" | "b" | ["\n", "b"] | 6 | true
--> "ab\r\n" | "ab" | "|ab|\r\n" | ">b\r\n" | "b" | ["b"] | 5 | true
SELECT c, split(c, ''), split(c, 'x*'), split(c, ',', 2), split(c, '^a'), split(c, '[,.]'), split(c, '\\Q.\\E') FROM VALUES ('é,b.c,'), (',a'), ('a'), ('') AS v(c)
--> c string | _ array<string> | _ array<string> | _ array<string> | _ array<string> | _ array<string> | _ array<string>
--> "" | [""] | [""] | [""] | [""] | [""] | [""]
--> ",a" | [",", "a"] | [",", "a", ""] | ["", "a"] | [",a"] | ["", "a"] | [",a"]
--> "a" | ["a"] | ["a", ""] | ["a"] | ["", ""] | ["a"] | ["a"]
--> "é,b.c," | ["é", ",", "b", ".", "c", ","] | ["é", ",", "b", ".", "c", ",", ""] | ["é", "b.c,"] | ["é,b.c,"] | ["é", "b", "c", ""] | ["é,b", "c,"]
SELECT regexp_replace(s, '(.)(.)(.)(.)(.)(.)(.)(.)(.)(.)', '$10$11\\$'), regexp_replace(s, '(x)?l', '[$1$0]') FROM texts WHERE id = 1
--> _ string | _ string
--> "lH1$d" | "He[l][l]o Wor[l]d"
SELECT id, transform_values(m, (k, v) -> a), map_from_arrays(a, a), array(st, NULL), if(id = 1, m, NULL), coalesce(a, array()), struct(NULL AS n, m), array(NULL)[id - id], struct(st).st.y FROM nests WHERE id <> 2
--> id int | _ map<string,array<int>> | _ map<int,int> | _ array<struct<x:int,y:string>> | _ map<string,int> | _ array<int> | _ struct<n:void,m:map<string,int>> | _ void | _ string
--> 1 | {"a": [3, 1, 2], "b": [3, 1, 2]} | {1: 1, 2: 2, 3: 3} | [(1, "one"), NULL] | {"a": 1, "b": 2} | [3, 1, 2] | (NULL, {"a": 1, "b": 2}) | NULL | "one"
--> 3 | {} | {} | [(1, NULL), NULL] | NULL | [] | (NULL, {}) | NULL | NULL
--> 4 | NULL | NULL | [NULL, NULL] | NULL | [] | (NULL, NULL) | NULL | NULL
SELECT id, a = array(), a <=> NULL, st IN (named_struct('x', 1, 'y', 'one'), named_struct('x', 1, 'y', NULL)), greatest(a, array(1, 0)), CAST(NULL AS struct<a: int>).a, CAST(st AS struct<p: string, q: string>) FROM nests
--> id int | _ boolean | _ boolean | _ boolean | _ array<int> | _ int | st struct<p:string,q:string>
--> 1 | false | false | true | [3, 1, 2] | NULL | ("1", "one")
--> 2 | false | false | false | [1, 0] | NULL | (NULL, "none")
--> 3 | true | false | true | [1, 0] | NULL | ("1", NULL)
--> 4 | NULL | true | NULL | [1, 0] | NULL | NULL
SELECT id, make_date(1500 - id, 2, 28) AS early, year(make_date(-id, 1, 1)), hour(ts), minute(ntz), date(ts), quarter(d), ts > d, d < '2024-02-01', substring(s, 3, 100), substring(s, 11) FROM times
--> id int | early date | _ int | _ int | _ int | ts date | _ int | _ boolean | _ boolean | _ string | _ string
--> 1 | 1499-02-28 | -1 | 23 | 59 | 2024-01-31 | 1 | true | true | "24-01-31" | ""
--> 2 | 1498-02-28 | -2 | 2 | 30 | 2024-03-10 | 1 | true | false | "24-02-29" | ""
--> 3 | 1497-02-28 | -3 | 23 | 59 | 1969-12-31 | 4 | true | true | "69-12-31" | ""
--> 4 | 1496-02-28 | -4 | 0 | 0 | 2021-01-03 | 1 | false | true | "21-01-03" | ""
--> 5 | 1495-02-28 | -5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
