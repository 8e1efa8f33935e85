package delta_test

import (
	"database/sql"
	"slices"
	"testing"

	"github.com/levee/levee/delta"
)

func TestScanRowsWhereADecimalIsExact(t *testing.T) {
	type payment struct {
		ID     int64
		Amount delta.Decimal `delta:",decimal(38,2)"`
	}
	table := tableFor[payment](t)
	// The first two are one double.
	amounts := []string{"12345678901234567890.01", "12345678901234567890.02", "-0.50"}
	for i, text := range amounts {
		ok(delta.AppendRows(t.Context(), table, delta.RowsOf([]payment{{int64(i), ok(delta.ParseDecimal(text))(t)}}), nil))(t)
	}
	for i, text := range amounts {
		amount := ok(delta.ParseDecimal(text))(t)
		for _, arg := range []any{amount, &amount, sql.Null[delta.Decimal]{V: amount, Valid: true}} {
			// The predicate's column is not among the struct's.
			got := ok(scanStructs[rowBase](t, table, &delta.ScanOptions{Where: "amount = ?", Args: []any{arg}}))(t)
			if !slices.Equal(got, []rowBase{{int64(i)}}) {
				t.Errorf("%T %s selects %v", arg, text, got)
			}
		}
	}
	if got := ok(scanStructs[payment](t, table, &delta.ScanOptions{Where: "amount > ?", Args: []any{delta.Decimal{}}, Limit: 1}))(t); len(got) != 1 || got[0].ID == 2 {
		t.Errorf("got %v, want one positive payment", got)
	}
	wantMessage(t, errorOf(scanStructs[rowBase](t, table, &delta.ScanOptions{Where: "nope = 1"})), "unknown column nope")
}
