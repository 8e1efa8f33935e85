package textconv

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

var styles = []Style{Cast, SparkJSON, Output, Partition}

// anyInteger has any number of digits, and often ends in zeros or nines.
func anyInteger(r *rand.Rand) int64 {
	n := int64(r.Uint64()) >> r.IntN(64)
	if unit := int64(math.Pow10(r.IntN(18))); r.IntN(2) == 0 {
		n = n/unit*unit - int64(r.IntN(2))
	}
	return n
}

func TestNumbersPrintAsTheStandardLibraryDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for i := range 100_000 {
		n, style := anyInteger(r), styles[r.IntN(len(styles))]
		if i < 2 {
			n = math.MaxInt64 + int64(i)
		}
		if got, want := style.Text(arrow.PrimitiveTypes.Int64, n), strconv.FormatInt(n, 10); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
		scale := r.IntN(10)
		if got, want := DecimalText(decimal128.FromI64(n), int32(scale)), big.NewRat(n, int64(math.Pow10(scale))).FloatString(scale); got != want {
			t.Fatalf("got the decimal %s, want %s", got, want)
		}
		f := float64(n) / math.Pow10(r.IntN(12))
		for _, f := range []float64{f, -f, math.Ldexp(r.Float64(), r.IntN(70)-12), math.Ldexp(float64(n>>40), -r.IntN(30)), math.Nextafter(f, 0), math.Nextafter(f, math.Inf(1))} {
			if got, want := style.Text(arrow.PrimitiveTypes.Float64, f), string(style.appendAnyFloat(nil, f, 64)); got != want {
				t.Fatalf("style %d: got the double %s, want %s", style, got, want)
			}
		}
	}
}

func TestTimesPrintAsTheStandardLibraryDoes(t *testing.T) {
	layouts := map[Style]map[string]string{
		Cast:      {"UTC": "2006-01-02 15:04:05.999999", "": "2006-01-02 15:04:05.999999"},
		SparkJSON: {"UTC": "2006-01-02T15:04:05.000Z", "": "2006-01-02T15:04:05.000"},
		Output:    {"UTC": time.RFC3339Nano, "": "2006-01-02T15:04:05.999999999"},
		Partition: {"UTC": "2006-01-02T15:04:05.000000Z", "": "2006-01-02 15:04:05.000000"},
	}
	r := rand.New(rand.NewPCG(5, 6))
	for range 100_000 {
		value, style := anyInteger(r), styles[r.IntN(len(styles))]
		typ := &arrow.TimestampType{Unit: []arrow.TimeUnit{arrow.Microsecond, arrow.Nanosecond}[r.IntN(2)], TimeZone: []string{"UTC", ""}[r.IntN(2)]}
		instant := arrow.Timestamp(value).ToTime(typ.Unit)
		want := instant.Format(layouts[style][typ.TimeZone])
		if instant.Year() > 9999 && style.followsJava() {
			want = "+" + want
		}
		if got := style.Text(typ, value); got != want {
			t.Fatalf("style %d: got %s, want %s", style, got, want)
		}
	}
	for day := int64(minSecond/secondsPerDay - 400); day < maxSecond/secondsPerDay+400; day += 1 + day&1 + day>>10&7 {
		if got, want := Output.Text(arrow.FixedWidthTypes.Date32, day), time.Unix(day*secondsPerDay, 0).UTC().Format(time.DateOnly); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}
