select "double" as a, 'it\'s' as b, "say \"hi\"" as c, 'a' 'b' as d, '\u00e9\t' as e, r'\d' as f, x'4869' as g, '\\' as h
--> a string | b string | c string | d string | e string | f string | g binary | h string
--> "double" | "it's" | "say \"hi\"" | "ab" | "é\t" | "\\d" | x'4869' | "\\"
select id from texts where s = "Hello World"
--> id int
--> 1
select id, concat(s, '!'), concat(s, null), s || n, concat_ws('-', s, null, n), concat_ws(null, s), concat() from texts
--> id int | _ string | _ string | _ string | _ string | _ string | _ string
--> 1 | "Hello World!" | NULL | "Hello World12" | "Hello World-12" | NULL | ""
--> 2 | "!" | NULL | " 7 " | "- 7 " | NULL | ""
--> 3 | "straße É日本😀!" | NULL | "straße É日本😀-3" | "straße É日本😀--3" | NULL | ""
--> 4 | "  a,b,,c !" | NULL | "  a,b,,c 010" | "  a,b,,c -010" | NULL | ""
--> 5 | "50%_off\\!" | NULL | "50%_off\\+5" | "50%_off\\-+5" | NULL | ""
--> 6 | NULL | NULL | NULL | "" | NULL | ""
--> 7 | "two\nlines!" | NULL | "two\nlines0" | "two\nlines-0" | NULL | ""
select id, concat_ws('/', ws), concat_ws('/', 'x', ws, 'y') from nests
--> id int | _ string | _ string
--> 1 | "b/a" | "x/b/a/y"
--> 2 | "" | "x//y"
--> 3 | "" | "x/y"
--> 4 | "" | "x/y"
select id, length(s), char_length(s), octet_length(s), bit_length(s), len(s) from texts
--> id int | _ int | _ int | _ int | _ int | _ int
--> 1 | 11 | 11 | 11 | 88 | 11
--> 2 | 0 | 0 | 0 | 0 | 0
--> 3 | 11 | 11 | 20 | 160 | 11
--> 4 | 9 | 9 | 9 | 72 | 9
--> 5 | 8 | 8 | 8 | 64 | 8
--> 6 | NULL | NULL | NULL | NULL | NULL
--> 7 | 9 | 9 | 9 | 72 | 9
select id, upper(s), lower(s), initcap(s), reverse(s), ucase(s) from texts
--> id int | _ string | _ string | _ string | _ string | _ string
--> 1 | "HELLO WORLD" | "hello world" | "Hello World" | "dlroW olleH" | "HELLO WORLD"
--> 2 | "" | "" | "" | "" | ""
--> 3 | "STRASSE É日本😀" | "straße é日本😀" | "Straße É日本😀" | "😀本日É eßarts" | "STRASSE É日本😀"
--> 4 | "  A,B,,C " | "  a,b,,c " | "  A,b,,c " | " c,,b,a  " | "  A,B,,C "
--> 5 | "50%_OFF\\" | "50%_off\\" | "50%_off\\" | "\\ffo_%05" | "50%_OFF\\"
--> 6 | NULL | NULL | NULL | NULL | NULL
--> 7 | "TWO\nLINES" | "two\nlines" | "Two\nlines" | "senil\nowt" | "TWO\nLINES"
select lower(c), upper(c) from values ('İ'), ('ΟΔΟΣ'), ('ǆ'), ('ﬁ') t(c)
--> _ string | _ string
--> "i̇" | "İ"
--> "ǆ" | "Ǆ"
--> "οδος" | "ΟΔΟΣ"
--> "ﬁ" | "FI"
select id, substring(s, 0, 2), substring(s, 1, 2), substring(s, -3), substring(s, -3, 2), substring(s, 8, 100) from texts
--> id int | _ string | _ string | _ string | _ string | _ string
--> 1 | "He" | "He" | "rld" | "rl" | "orld"
--> 2 | "" | "" | "" | "" | ""
--> 3 | "st" | "st" | "日本😀" | "日本" | "É日本😀"
--> 4 | "  " | "  " | ",c " | ",c" | "c "
--> 5 | "50" | "50" | "ff\\" | "ff" | "\\"
--> 6 | NULL | NULL | NULL | NULL | NULL
--> 7 | "tw" | "tw" | "nes" | "ne" | "es"
select id, substr(s, -100, 3), substr(s, 2, -1), substr(s, 2, 0), substr(s, 100), substr(s, -12, 3), substring(s from 2 for 3), substr(s, id, id) from texts
--> id int | _ string | _ string | _ string | _ string | _ string | _ string | _ string
--> 1 | "" | "" | "" | "" | "He" | "ell" | "H"
--> 2 | "" | "" | "" | "" | "" | "" | ""
--> 3 | "" | "" | "" | "" | "st" | "tra" | "raß"
--> 4 | "" | "" | "" | "" | "" | " a," | ",b,,"
--> 5 | "" | "" | "" | "" | "" | "0%_" | "off\\"
--> 6 | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> 7 | "" | "" | "" | "" | "" | "wo\n" | "nes"
select id, left(s, 2), right(s, 2), left(s, -1), right(s, -1), right(s, 0), left(s, null) from texts
--> id int | _ string | _ string | _ string | _ string | _ string | _ string
--> 1 | "He" | "ld" | "" | "" | "" | NULL
--> 2 | "" | "" | "" | "" | "" | NULL
--> 3 | "st" | "本😀" | "" | "" | "" | NULL
--> 4 | "  " | "c " | "" | "" | "" | NULL
--> 5 | "50" | "f\\" | "" | "" | "" | NULL
--> 6 | NULL | NULL | NULL | NULL | NULL | NULL
--> 7 | "tw" | "es" | "" | "" | "" | NULL
select id, trim(s), ltrim(s), rtrim(s), trim(both 'Hd ' from s), trim(leading ' a' from s), btrim(s, ' c') from texts
--> id int | _ string | _ string | _ string | _ string | _ string | _ string
--> 1 | "Hello World" | "Hello World" | "Hello World" | "ello Worl" | "Hello World" | "Hello World"
--> 2 | "" | "" | "" | "" | "" | ""
--> 3 | "straße É日本😀" | "straße É日本😀" | "straße É日本😀" | "straße É日本😀" | "straße É日本😀" | "straße É日本😀"
--> 4 | "a,b,,c" | "a,b,,c " | "  a,b,,c" | "a,b,,c" | ",b,,c " | "a,b,,"
--> 5 | "50%_off\\" | "50%_off\\" | "50%_off\\" | "50%_off\\" | "50%_off\\" | "50%_off\\"
--> 6 | NULL | NULL | NULL | NULL | NULL | NULL
--> 7 | "two\nlines" | "two\nlines" | "two\nlines" | "two\nlines" | "two\nlines" | "two\nlines"
select trim(c), length(trim(c)) from values ('\ta\n'), ('\u00a0a\u3000') t(c)
--> _ string | _ int
--> "\ta\n" | 3
--> " a　" | 3
select id, lpad(s, 5, '*'), rpad(s, 13, 'ab'), lpad(n, 4), lpad(s, 20, ''), rpad(s, -1, 'x') from texts
--> id int | _ string | _ string | _ string | _ string | _ string
--> 1 | "Hello" | "Hello Worldab" | "  12" | "Hello World" | ""
--> 2 | "*****" | "ababababababa" | "  7 " | "" | ""
--> 3 | "straß" | "straße É日本😀ab" | "  -3" | "straße É日本😀" | ""
--> 4 | "  a,b" | "  a,b,,c abab" | " 010" | "  a,b,,c " | ""
--> 5 | "50%_o" | "50%_off\\ababa" | "  +5" | "50%_off\\" | ""
--> 6 | NULL | NULL | NULL | NULL | NULL
--> 7 | "two\nl" | "two\nlinesabab" | "   0" | "two\nlines" | ""
select id, repeat(n, 2), repeat(n, -1), replace(s, 'l', 'L'), replace(s, '', 'x'), replace(s, 'o'), translate(s, 'lo', '1') from texts
--> id int | _ string | _ string | _ string | _ string | _ string | _ string
--> 1 | "1212" | "" | "HeLLo WorLd" | "Hello World" | "Hell Wrld" | "He11 Wr1d"
--> 2 | " 7  7 " | "" | "" | "" | "" | ""
--> 3 | "-3-3" | "" | "straße É日本😀" | "straße É日本😀" | "straße É日本😀" | "straße É日本😀"
--> 4 | "010010" | "" | "  a,b,,c " | "  a,b,,c " | "  a,b,,c " | "  a,b,,c "
--> 5 | "+5+5" | "" | "50%_off\\" | "50%_off\\" | "50%_ff\\" | "50%_ff\\"
--> 6 | NULL | NULL | NULL | NULL | NULL | NULL
--> 7 | "00" | "" | "two\nLines" | "two\nlines" | "tw\nlines" | "tw\n1ines"
select id, instr(s, 'o'), instr(s, ''), locate('o', s, 6), locate('o', s, 0), position('日' in s) from texts
--> id int | _ int | _ int | _ int | _ int | _ int
--> 1 | 5 | 1 | 8 | 0 | 0
--> 2 | 0 | 1 | 0 | 0 | 0
--> 3 | 0 | 1 | 0 | 0 | 9
--> 4 | 0 | 1 | 0 | 0 | 0
--> 5 | 5 | 1 | 0 | 0 | 0
--> 6 | NULL | NULL | NULL | NULL | NULL
--> 7 | 3 | 1 | 0 | 0 | 0
select id, contains(s, 'o'), startswith(s, ''), endswith(s, '😀'), contains(s, null) from texts
--> id int | _ boolean | _ boolean | _ boolean | _ boolean
--> 1 | true | true | false | NULL
--> 2 | false | true | false | NULL
--> 3 | false | true | true | NULL
--> 4 | false | true | false | NULL
--> 5 | true | true | false | NULL
--> 6 | NULL | NULL | NULL | NULL
--> 7 | true | true | false | NULL
select id, split(s, ','), split(s, '[ ,]+'), split(s, ',', 2), split(n, '') from texts
--> id int | _ array<string> | _ array<string> | _ array<string> | _ array<string>
--> 1 | ["Hello World"] | ["Hello", "World"] | ["Hello World"] | ["1", "2"]
--> 2 | [""] | [""] | [""] | [" ", "7", " "]
--> 3 | ["straße É日本😀"] | ["straße", "É日本😀"] | ["straße É日本😀"] | ["-", "3"]
--> 4 | ["  a", "b", "", "c "] | ["", "a", "b", "c", ""] | ["  a", "b,,c "] | ["0", "1", "0"]
--> 5 | ["50%_off\\"] | ["50%_off\\"] | ["50%_off\\"] | ["+", "5"]
--> 6 | NULL | NULL | NULL | NULL
--> 7 | ["two\nlines"] | ["two\nlines"] | ["two\nlines"] | ["0"]
select id, split_part(s, ',', 2), split_part(s, ',', -1), split_part(s, ',', 9), substring_index(s, ',', 2), substring_index(s, 'l', -1) from texts
--> id int | _ string | _ string | _ string | _ string | _ string
--> 1 | "" | "Hello World" | "" | "Hello World" | "d"
--> 2 | "" | "" | "" | "" | ""
--> 3 | "" | "straße É日本😀" | "" | "straße É日本😀" | "straße É日本😀"
--> 4 | "b" | "c " | "" | "  a,b" | "  a,b,,c "
--> 5 | "" | "50%_off\\" | "" | "50%_off\\" | "50%_off\\"
--> 6 | NULL | NULL | NULL | NULL | NULL
--> 7 | "" | "two\nlines" | "" | "two\nlines" | "ines"
select split_part(s, ',', 0) from texts
--> error INVALID_INDEX_OF_ZERO
select id, split(s, ' ')[0] from texts
--> id int | _ string
--> 1 | "Hello"
--> 2 | ""
--> 3 | "straße"
--> 4 | ""
--> 5 | "50%_off\\"
--> 6 | NULL
--> 7 | "two\nlines"
select id, ascii(s), hex(s), hex(id - 3), md5(s), sha1(n), crc32(s) from texts
--> id int | _ int | _ string | _ string | _ string | _ string | _ bigint
--> 1 | 72 | "48656C6C6F20576F726C64" | "FFFFFFFFFFFFFFFE" | "b10a8db164e0754105b7a99be72e3fe5" | "7b52009b64fd0a2a49e6d8a939753077792b0554" | 1243066710
--> 2 | 0 | "" | "FFFFFFFFFFFFFFFF" | "d41d8cd98f00b204e9800998ecf8427e" | "6effb433a3de0d8d24843b82a9a1e7e8d3b7e668" | 0
--> 3 | 115 | "73747261C39F6520C389E697A5E69CACF09F9880" | "0" | "cf687fdc1cb6daed23341b2ca1167e0f" | "def03a29bf06dda7befac55709c21a3c23ee102d" | 3203927040
--> 4 | 32 | "2020612C622C2C6320" | "1" | "65be44e0793bdaf36509bf0ea7f0419f" | "47ab9979443fb7ed1c193d06773333ba7876094f" | 2380195268
--> 5 | 53 | "3530255F6F66665C" | "2" | "d60c78dc75c28330c65022cf30e66be8" | "af64fe7e1fcf0d5cdb801c2a522fed2988d50419" | 2469096068
--> 6 | NULL | NULL | "3" | NULL | NULL | NULL
--> 7 | 116 | "74776F0A6C696E6573" | "4" | "4133359cfba1255baeb0512525a1955b" | "b6589fc6ab0dc82cf12099d1c2d40ab994e8410c" | 3096803871
select id, sha2(s, 256) from texts
--> id int | _ string
--> 1 | "a591a6d40bf420404a011733cfb7b190d62c65bf0bcda32b57b277d9ad9f146e"
--> 2 | "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
--> 3 | "ffacb07dff466ded60aed75da4e5eaf988e500fc4de10814f6b62b86b5f8f660"
--> 4 | "abd56ffa393ef3632cf6dc0a2a92f63ab60716bf08c1f4a6e684cb4c8f3786d2"
--> 5 | "fa04081b87eaa4106e5cf1318f37048f74c7936bc671a3ac03571a8446d17e28"
--> 6 | NULL
--> 7 | "edc8c1284585d703bec48f34f842bd911200142ddd602264c77df65168abae1d"
select id, base64(s), chr(id + 64), char(id + 320), unhex(n) from texts
--> id int | _ string | _ string | _ string | _ binary
--> 1 | "SGVsbG8gV29ybGQ=" | "A" | "A" | x'12'
--> 2 | "" | "B" | "B" | NULL
--> 3 | "c3RyYcOfZSDDieaXpeacrPCfmIA=" | "C" | "C" | NULL
--> 4 | "ICBhLGIsLGMg" | "D" | "D" | x'0010'
--> 5 | "NTAlX29mZlw=" | "E" | "E" | NULL
--> 6 | NULL | "F" | "F" | NULL
--> 7 | "dHdvCmxpbmVz" | "G" | "G" | x'00'
select id, overlay(s placing '_' from 2 for 3), space(id), levenshtein(s, n) from texts
--> id int | _ string | _ string | _ int
--> 1 | "H_o World" | " " | 11
--> 2 | "_" | "  " | 3
--> 3 | "s_ße É日本😀" | "   " | 11
--> 4 | " _b,,c " | "    " | 9
--> 5 | "5_off\\" | "     " | 8
--> 6 | NULL | "      " | NULL
--> 7 | "t_lines" | "       " | 9
select id, format_number(d, 1), format_string('%05d-%s', i, d) from nums
--> id int | _ string | _ string
--> 1 | "1.2" | "00007-1.25"
--> 2 | "-2.6" | "-0007--2.55"
--> 3 | "0.0" | "00000-0.00"
--> 4 | "100,000,000.0" | "00002-99999999.99"
--> 5 | NULL | " null-null"
select s from texts order by s
--> s string
--> NULL
--> ""
--> "  a,b,,c "
--> "50%_off\\"
--> "Hello World"
--> "straße É日本😀"
--> "two\nlines"
select name from staff order by name desc
--> name string
--> "émigré"
--> "driver"
--> "clerk"
--> "clerk"
--> "chief"
--> "Analyst"
select min(name), max(name) from staff
--> _ string | _ string
--> "Analyst" | "émigré"
select id, s < 'a', s = 'hello world', n = '7', s between 'A' and 'Z', s > '' from texts
--> id int | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean
--> 1 | true | false | false | true | true
--> 2 | true | false | false | false | false
--> 3 | false | false | false | false | true
--> 4 | true | false | false | false | true
--> 5 | true | false | false | false | true
--> 6 | NULL | NULL | NULL | NULL | NULL
--> 7 | false | false | false | false | true

-- LIKE
select id, s like 'H%', s like 'h%', s ilike 'h%', s like '', s like '%', s like '_%', s not like '%o%' from texts
--> id int | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean
--> 1 | true | false | true | false | true | true | false
--> 2 | false | false | false | true | true | false | true
--> 3 | false | false | false | false | true | true | true
--> 4 | false | false | false | false | true | true | true
--> 5 | false | false | false | false | true | true | false
--> 6 | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> 7 | false | false | false | false | true | true | false
select id, s like '50\%\_off%', s like '%\\\\', s like '%!%%' escape '!', s like '%\\' escape '!' from texts
--> id int | _ boolean | _ boolean | _ boolean | _ boolean
--> 1 | false | false | false | false
--> 2 | false | false | false | false
--> 3 | false | false | false | false
--> 4 | false | false | false | false
--> 5 | true | true | true | true
--> 6 | NULL | NULL | NULL | NULL
--> 7 | false | false | false | false
select id, s like p, s ilike p from texts
--> id int | _ boolean | _ boolean
--> 1 | true | true
--> 2 | true | true
--> 3 | true | true
--> 4 | true | true
--> 5 | true | true
--> 6 | NULL | NULL
--> 7 | true | true
select id from texts where s like 'two%s' or s like '%日__'
--> id int
--> 3
--> 7
select id from texts where s ilike '%é%'
--> id int
--> 3
select id from texts where s like '50\%%'
--> id int
--> 5
select id from texts where s like 'a\\b'
--> error INVALID_FORMAT.ESC_IN_THE_MIDDLE
select id from texts where s like '%\\'
--> error INVALID_FORMAT.ESC_AT_THE_END
select id, s like any ('H%', '%c '), s like all ('%o%', '%l%'), s not like any ('H%', '%o%'), s not like all ('H%', 't%'), s ilike some ('h%', null) from texts
--> id int | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean
--> 1 | true | true | false | false | true
--> 2 | false | false | true | true | NULL
--> 3 | false | false | true | true | NULL
--> 4 | true | false | true | true | NULL
--> 5 | false | false | true | true | NULL
--> 6 | NULL | NULL | NULL | NULL | NULL
--> 7 | false | true | true | false | NULL
select id from staff where pay like '500%'
--> id int
--> 2
--> 3
select id, s like '.*', s like '[H]%' from texts
--> id int | _ boolean | _ boolean
--> 1 | false | false
--> 2 | false | false
--> 3 | false | false
--> 4 | false | false
--> 5 | false | false
--> 6 | NULL | NULL
--> 7 | false | false

-- Regular expressions
select id, s rlike 'o W', s rlike '^[a-z]+', s regexp '\\d+', s not rlike 'l{2}', s rlike 'two.lines', s rlike '(?i)hello', regexp_like(s, '^$') from texts
--> id int | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean | _ boolean
--> 1 | true | false | false | false | false | true | false
--> 2 | false | false | false | true | false | false | true
--> 3 | false | true | false | true | false | false | false
--> 4 | false | false | false | true | false | false | false
--> 5 | false | false | true | true | false | false | false
--> 6 | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> 7 | false | true | false | true | false | false | false
select id, regexp_extract(s, '(\\w+) (\\w+)', 2), regexp_extract(s, '(\\d+)'), regexp_extract(s, '[a-z]+', 0), regexp_extract(s, '(x)?o', 1) from texts
--> id int | _ string | _ string | _ string | _ string
--> 1 | "World" | "" | "ello" | ""
--> 2 | "" | "" | "" | ""
--> 3 | "" | "" | "stra" | ""
--> 4 | "" | "" | "a" | ""
--> 5 | "" | "50" | "off" | ""
--> 6 | NULL | NULL | NULL | NULL
--> 7 | "" | "" | "two" | ""
select regexp_extract(s, 'o') from texts
--> error INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX
select id, regexp_replace(s, '[lo]', '#'), regexp_replace(s, '(\\w)(\\w)', '$2$1'), regexp_replace(s, '\\s+', ''), regexp_replace(s, 'o', '\\$') from texts
--> id int | _ string | _ string | _ string | _ string
--> 1 | "He### W#r#d" | "eHllo oWlrd" | "HelloWorld" | "Hell$ W$rld"
--> 2 | "" | "" | "" | ""
--> 3 | "straße É日本😀" | "tsarße É日本😀" | "straßeÉ日本😀" | "straße É日本😀"
--> 4 | "  a,b,,c " | "  a,b,,c " | "a,b,,c" | "  a,b,,c "
--> 5 | "50%_#ff\\" | "05%o_ff\\" | "50%_off\\" | "50%_$ff\\"
--> 6 | NULL | NULL | NULL | NULL
--> 7 | "tw#\n#ines" | "wto\nilens" | "twolines" | "tw$\nlines"
select id, regexp_replace(s, 'l*', '-') from texts where id <> 3
--> id int | _ string
--> 1 | "-H-e--o- -W-o-r--d-"
--> 2 | "-"
--> 4 | "- - -a-,-b-,-,-c- -"
--> 5 | "-5-0-%-_-o-f-f-\\-"
--> 6 | NULL
--> 7 | "-t-w-o-\n--i-n-e-s-"
select id, regexp_extract_all(s, '([a-z])[a-z]', 1), regexp_count(s, 'l'), regexp_substr(s, 'l+') from texts
--> id int | _ array<string> | _ int | _ string
--> 1 | ["e", "l", "o", "l"] | 3 | "ll"
--> 2 | [] | 0 | NULL
--> 3 | ["s", "r"] | 0 | NULL
--> 4 | [] | 0 | NULL
--> 5 | ["o"] | 0 | NULL
--> 6 | NULL | NULL | NULL
--> 7 | ["t", "l", "n"] | 1 | "l"
--@ refused
select id, s rlike 'o(?= W)' from texts
--> id int | _ boolean
--> 1 | true
--> 2 | false
--> 3 | false
--> 4 | false
--> 5 | false
--> 6 | NULL
--> 7 | false
--@ refused
select id, s rlike '(l)\\1' from texts
--> id int | _ boolean
--> 1 | true
--> 2 | false
--> 3 | false
--> 4 | false
--> 5 | false
--> 6 | NULL
--> 7 | false
select c rlike 'a$', regexp_replace(c, '$', '!') from values ('a\n'), ('a') t(c)
--> _ boolean | _ string
--> true | "a!"
--> true | "a!\n!"
select c rlike '^a.b$', c rlike '\\s' from values ('a\rb'), ('a\u000Bb'), ('a b') t(c)
--> _ boolean | _ boolean
--> false | true
--> true | true
--> true | true
--@ refused
select id, s rlike '[a-z&&[^l]]{3}' from texts
--> id int | _ boolean
--> 1 | false
--> 2 | false
--> 3 | true
--> 4 | false
--> 5 | true
--> 6 | NULL
--> 7 | true
select s rlike '(' from texts
--> error INVALID_PARAMETER_VALUE.PATTERN
select id, s rlike n from texts where id <> 5
--> id int | _ boolean
--> 1 | false
--> 2 | false
--> 3 | false
--> 4 | false
--> 6 | NULL
--> 7 | false
select get_json_object(c, '$.a[1].b'), get_json_object(c, '$.a') from values ('{"a": [1, {"b": "x"}]}'), ('oops') t(c)
--> _ string | _ string
--> "x" | "[1,{\"b\":\"x\"}]"
--> NULL | NULL
