package csvread

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

// generator makes the values of one column.
type generator struct {
	dataType arrow.DataType
	value    func(*rand.Rand) string
}

func integers(below int) generator {
	return generator{arrow.PrimitiveTypes.Int64, func(r *rand.Rand) string { return fmt.Sprint(r.IntN(below)) }}
}

func fractions(t arrow.DataType, digits int, below float64) generator {
	return generator{t, func(r *rand.Rand) string { return fmt.Sprintf("%.*f", digits, r.Float64()*below) }}
}

func times(t arrow.DataType, layout string) generator {
	return generator{t, func(r *rand.Rand) string { return time.Unix(1e9+r.Int64N(7e8), 0).UTC().Format(layout) }}
}

func phrases(maxWords int, words ...string) generator {
	return generator{arrow.BinaryTypes.String, func(r *rand.Rand) string { return randomText(r, words, 1+r.IntN(maxWords)) }}
}

func (g generator) quoted() generator {
	return generator{g.dataType, func(r *rand.Rand) string { return `"` + g.value(r) + `"` }}
}

func (g generator) asText() generator { return generator{arrow.BinaryTypes.String, g.value} }

func (g generator) withNulls() generator {
	return generator{g.dataType, func(r *rand.Rand) string {
		if r.IntN(10) == 0 {
			return ""
		}
		return g.value(r)
	}}
}

func each(columns []generator, change func(generator) generator) (changed []generator) {
	for _, g := range columns {
		changed = append(changed, change(g))
	}
	return changed
}

func BenchmarkReader(b *testing.B) {
	double, money := arrow.PrimitiveTypes.Float64, &arrow.Decimal128Type{Precision: 15, Scale: 2}
	date := times(arrow.FixedWidthTypes.Date32, time.DateOnly)
	prose := strings.SplitAfter("the quick deposits sleep among final packages and requests haggle ", " ")
	typed := []generator{
		integers(1e7), integers(1e5), phrases(1, "click", "view", "purchase"), fractions(double, 2, 1000),
		{arrow.FixedWidthTypes.Boolean, phrases(1, "true", "false").value}, times(arrow.FixedWidthTypes.Timestamp_us, time.DateTime),
	}
	lineitem := []generator{
		integers(6e6), integers(2e5), integers(1e4), integers(7), fractions(money, 2, 50), fractions(money, 2, 1e5),
		fractions(money, 2, 0.1), fractions(money, 2, 0.08), phrases(1, "A", "N", "R"), phrases(1, "F", "O"), date, date, date,
		phrases(1, "NONE", "DELIVER IN PERSON", "COLLECT COD"), phrases(1, "AIR", "TRUCK", "MAIL"), phrases(7, prose...),
	}
	for _, shape := range []struct {
		name    string
		columns []generator
		escape  byte
	}{
		{name: "typed", columns: typed},
		{name: "strings", columns: each(typed, generator.asText)},
		{name: "lineitem", columns: lineitem},
		{name: "quoted text", columns: []generator{integers(1e7), phrases(4, prose...).quoted(), phrases(40, append(prose, "yes, ", `""so"" `)...).quoted()}},
		{name: "doubles", columns: slices.Repeat([]generator{fractions(double, 6, 1000).withNulls()}, 50)},
		{name: "all quoted", columns: each(typed, generator.quoted)},
		{name: "stray quotes", columns: append(typed[:6:6], phrases(1, `27" screen`, "cable"))},
		{name: "accents", columns: append(typed[:6:6], phrases(4, "café ", "Zoë ", "plain "))},
		{name: "backslashes", columns: []generator{integers(1e7), phrases(40, append(prose, `\"so\" `)...).quoted()}, escape: '\\'},
	} {
		b.Run(shape.name, func(b *testing.B) {
			data, cfg := generate(shape.columns, 4<<20)
			cfg.Escape = shape.escape
			var r Reader
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				err := r.Reset(bytes.NewReader(data), -1, cfg)
				for err == nil {
					_, err = r.Next()
				}
				if !errors.Is(err, io.EOF) {
					b.Fatal(err)
				}
			}
		})
	}
}

func generate(columns []generator, size int) (data []byte, cfg Config) {
	rng := rand.New(rand.NewPCG(11, 12))
	for len(data) < size {
		for _, g := range columns {
			data = append(append(data, g.value(rng)...), ',')
		}
		data[len(data)-1] = '\n'
	}
	fields := make([]arrow.Field, len(columns))
	for i, g := range columns {
		fields[i] = arrow.Field{Name: fmt.Sprint("c", i), Type: g.dataType, Nullable: true}
		cfg.Targets = append(cfg.Targets, i)
	}
	cfg.Dialect, cfg.Schema = rfc4180, arrow.NewSchema(fields, nil)
	return data, cfg
}
