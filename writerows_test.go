package levee_test

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
)

func TestStructsAndBadRowsThroughASession(t *testing.T) {
	t.Parallel()
	type visit struct{ UserName string }
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	lake, err := levee.Open(t.Context(), t.TempDir(), nil)
	check(err)
	defer func() { check(lake.Close()) }()
	session := lake.As(catalog.Admin)
	for _, format := range []string{"delta", "parquet", "csv"} {
		table, spec := "main.default.in_"+format, levee.TableSpec{}
		spec.Format, spec.Location = format, filepath.Join(t.TempDir(), format)
		spec.Schema, err = delta.ParseSchema("user_name string")
		check(err)
		_, err = session.DefineTable(t.Context(), table, spec)
		check(err)
		write := func(rows ...visit) error {
			reader, err := delta.EncodeRows(delta.RowsOf(rows), nil)
			check(err)
			defer reader.Release()
			_, err = session.Append(t.Context(), table, reader, nil)
			return err
		}
		err = write(visit{"a"}, visit{"\xff"})
		if bad, is := errors.AsType[*delta.RowError](err); !is || bad.Row != 2 || bad.Column != "user_name" {
			t.Errorf("%s: got %v", format, err)
		}
		check(write(visit{"=ada"}))
		var got []visit
		for row, err := range levee.ScanRows[visit](t.Context(), session, table, nil) {
			check(err)
			got = append(got, row)
		}
		if !slices.Equal(got, []visit{{"=ada"}}) {
			t.Errorf("%s has %v", format, got)
		}
	}
}
