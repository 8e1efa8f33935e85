package jsonread

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/format/textrows"
	"github.com/levee/levee/internal/sql/syntax"
)

// randomValue returns a value for encoding/json, and how show prints it.
func randomValue(rng *rand.Rand, t arrow.DataType, nullable bool) (value any, shown string) {
	if nullable && rng.IntN(6) == 0 {
		return nil, "null"
	}
	var parts []string
	switch t := t.(type) {
	case *arrow.StructType:
		object := map[string]any{}
		for _, f := range t.Fields() {
			v, s := randomValue(rng, f.Type, true)
			if parts = append(parts, s); v != nil || rng.IntN(2) == 0 {
				object[[]string{f.Name, strings.ToUpper(f.Name)}[rng.IntN(2)]] = v
			}
		}
		return object, "{" + strings.Join(parts, " ") + "}"
	case *arrow.MapType:
		object := map[string]any{}
		for i := range rng.IntN(3) {
			v, s := randomValue(rng, t.ItemType(), true)
			object[fmt.Sprint("<", i)], parts = v, append(parts, fmt.Sprintf("{'<%d' %s}", i, s))
		}
		return object, "[" + strings.Join(parts, " ") + "]"
	case *arrow.ListType:
		list := []any{}
		for range rng.IntN(4) {
			v, s := randomValue(rng, t.Elem(), true)
			list, parts = append(list, v), append(parts, s)
		}
		return list, "[" + strings.Join(parts, " ") + "]"
	case *arrow.StringType:
		letters, text := []rune("abcdefgh \"\\\n\x00{}]<é\u2028😀"), make([]rune, rng.IntN(30))
		for i := range text {
			text[i] = letters[rng.IntN(len(letters))]
		}
		return string(text), "'" + string(text) + "'"
	case *arrow.Float64Type:
		f := rng.NormFloat64() * math.Pow10(rng.IntN(60)-30)
		return f, strconv.FormatFloat(f, 'g', -1, 64)
	case *arrow.Int64Type:
		n := int64(rng.Uint64()) >> rng.IntN(64)
		return n, strconv.FormatInt(n, 10)
	}
	b := rng.IntN(2) == 0
	return b, strconv.FormatBool(b)
}

func TestReadsWhatEncodingJSONWrites(t *testing.T) {
	columns := must(syntax.ParseSchema("i bigint, f double, s string, l array<array<boolean>>, o struct<é:string,m:map<string,array<struct<x:bigint>>>>"))
	for seed := range uint64(12) {
		rng := rand.New(rand.NewPCG(seed, 1))
		var values []any
		var want []string
		for range 4000 { // several blocks
			v, s := randomValue(rng, arrow.StructOf(columns.Fields()...), false)
			values, want = append(values, v), append(want, s)
		}
		var file bytes.Buffer
		enc := json.NewEncoder(&file)
		enc.SetIndent("", []string{"", "\t"}[seed%2])
		if seed%3 == 0 {
			values = []any{values}
		}
		for _, v := range values {
			if err := enc.Encode(v); err != nil {
				t.Fatal(err)
			}
		}
		text := strings.ReplaceAll(file.String(), "\n", []string{"\n", "\r\n", "\r"}[seed/4])
		text = strings.ReplaceAll(text, "😀", []string{"😀", `\ud83d\uDE00`}[rng.IntN(2)])

		limit := rng.IntN(len(text)-2000) + 1
		guess, guessed := GuessStart([]byte(text[limit:]))
		first := must(readAll(strings.NewReader(text), int64(limit+guess), columns, Config{}))
		second := must(readAll(strings.NewReader(text[first.Bytes:]), -1, columns, Config{}))
		if guessed && first.Bytes != int64(limit+guess) {
			t.Errorf("seed %d: guessed %d, and the record starts at %d", seed, limit+guess, first.Bytes)
		}
		if !slices.Equal(slices.Concat(first.rows, second.rows), want) {
			t.Errorf("seed %d: the rows differ", seed)
		}
		if lines := strings.Count(file.String(), "\n"); first.Lines+second.Lines != int64(lines) {
			t.Errorf("seed %d: %d + %d lines, want %d", seed, first.Lines, second.Lines, lines)
		}
	}
}

func decodeExactly(text []byte) (value any) {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	if err := d.Decode(&value); err != nil {
		return err
	}
	return value
}

func FuzzReader(f *testing.F) {
	for _, seed := range []string{`{"a":[1,{"b":"\ud83d\ude00"}],"c":-1.5e3}`, "[{'a':NaN}, /**/ {a:01}]", "{\"a\":\n{\"a\":{\"k\":1}}\r\n7", `{"a":1,"A":"\u12"}`} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	fixed := must(syntax.ParseSchema("a map<int,array<decimal(5,2)>>, b struct<a:int not null>, c binary, r string, x string"))
	f.Fuzz(func(t *testing.T, text string, allow bool) {
		agreeOnSyntax(t, text)
		cfg := Config{Mode: textrows.Permissive, Rescued: "r", Corrupt: "x"}
		if allow {
			cfg.Dialect = lenient.Dialect
		}
		if o, err := readAll(strings.NewReader(text), -1, fixed, cfg); err == nil && (int(o.Dropped+o.Nulled) != len(o.bad) || int(o.Bytes) != len(text)) {
			t.Fatalf("%+v with %d bad records", o.Progress, len(o.bad))
		}
		cfg = Config{Dialect: cfg.Dialect}
		cfg.Format.Inferred = true
		if columns, err := infer(text, cfg, Inference{Decimals: allow, Timestamps: allow}); err == nil && columns.NumFields() > 0 {
			if _, err := readAll(strings.NewReader(text), -1, columns, cfg); err != nil && !strings.Contains(err.Error(), reasonRepeated) {
				t.Fatalf("%v under the inferred %v", err, columns)
			}
		}
	})
}

// agreeOnSyntax compares the strict parser with encoding/json, which mends bad text where this one refuses it.
func agreeOnSyntax(t *testing.T, text string) {
	var s scanner
	s.reset(strings.NewReader(text), -1, Dialect{}, false)
	if err := s.refill(); err != nil || !s.eof {
		t.Skip()
	}
	end := s.value(s.space(0), 0)
	if s.broken.reason == reasonDepth {
		return
	}
	valid := end != failed && s.flaw.reason == "" && s.space(end) == s.size
	if valid != (json.Valid([]byte(text)) && utf8.ValidString(text)) {
		t.Fatalf("valid = %v: %v %v", valid, s.broken, s.flaw)
	}
	if valid && !reflect.DeepEqual(decodeExactly(s.appendJSON(nil, 0, false)), decodeExactly([]byte(text))) {
		t.Fatalf("read as %s", s.appendJSON(nil, 0, false))
	}
}
