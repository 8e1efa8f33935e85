package delta_test

import (
	"encoding/json"
	"math"
	"math/big"
	"strings"
	"testing"

	"github.com/levee/levee/delta"
)

func decimalOf(t testing.TB, text string) delta.Decimal { return ok(delta.ParseDecimal(text))(t) }

func TestDecimalText(t *testing.T) {
	nines := strings.Repeat("9", 38)
	for text, want := range map[string]string{
		"0": "0", "-0.00": "0.00", "+1.50": "1.50", "-.05": "-0.05", "007.": "7",
		nines: nines, "-0." + nines: "-0." + nines,
	} {
		if got := decimalOf(t, text).String(); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
	for _, text := range []string{"", ".", "-", " 1", "1e2", "1,5", "1.2.3", "--1", "1-", "NaN", nines + "9", "1." + nines, "0." + nines + "9"} {
		wantMessage(t, errorOf(delta.ParseDecimal(text)), "is not a decimal")
	}
	if got := ok(delta.NewDecimal(math.MinInt64, 20))(t).String(); got != "-0.09223372036854775808" {
		t.Errorf("got %s", got)
	}
	wantMessage(t, errorOf(delta.NewDecimal(1, 39)), "from 0 to 38")
	wantMessage(t, errorOf(delta.NewDecimal(1, -1)), "from 0 to 38")
}

func TestDecimalInJSON(t *testing.T) {
	var d delta.Decimal
	must(t, json.Unmarshal([]byte(`"-1.50"`), &d))
	wantMessage(t, json.Unmarshal([]byte(`"x"`), &d), "is not a decimal")
	if got := string(ok(json.Marshal(d))(t)); got != `"-1.50"` {
		t.Errorf("got %s", got)
	}
}

func TestDecimalCmp(t *testing.T) {
	for pair, want := range map[[2]string]int{{"1.5", "1.50"}: 0, {"-2", "1"}: -1, {"0.1", "0.09"}: 1} {
		if got := decimalOf(t, pair[0]).Cmp(decimalOf(t, pair[1])); got != want {
			t.Errorf("%v compare as %d, want %d", pair, got, want)
		}
	}
}

func FuzzParseDecimal(f *testing.F) {
	f.Add("-12.50")
	f.Add("0." + strings.Repeat("9", 38))
	f.Fuzz(func(t *testing.T, text string) {
		d, err := delta.ParseDecimal(text)
		if err != nil {
			return
		}
		want, valid := new(big.Rat).SetString(text)
		if !valid || d.Rat().Cmp(want) != 0 || decimalOf(t, d.String()) != d {
			t.Errorf("%q became %s", text, d)
		}
	})
}
