//go:build cgo

// What the samples of samples_test.go start from.

package compat_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/query"
)

// want compares values as they print.
func want(t *testing.T, text string, got ...any) {
	t.Helper()
	if printed := fmt.Sprintln(got...); printed != text+"\n" {
		t.Errorf("got %swant %s", printed, text)
	}
}

const orders = `id,day,status,user,item,price,total
1,2024-01-01,paid,7,rope,5.0,150
2,2024-01-02,open,8,pump,9.0,90
`

// inNewFolder moves the test to a folder with one file of orders.
func inNewFolder(t *testing.T, file string) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll(filepath.Dir(file), 0o750))
	must(t, os.WriteFile(file, []byte(orders), 0o600))
}

func ordersSource(t *testing.T) *external.Source {
	inNewFolder(t, "orders.csv")
	src, err := external.Open(credentials.Local("orders.csv"), "csv", map[string]string{"header": "true", "inferSchema": "true"})
	must(t, err)
	return src
}

func ordersTable(t *testing.T) *delta.Table {
	src, scope := ordersSource(t), credentials.Local("lake/orders")
	_, err := copyinto.Load(t.Context(), scope, src, &copyinto.LoadOptions{PartitionBy: []string{"day"}})
	must(t, err)
	table, err := delta.Open(t.Context(), scope, nil)
	must(t, err)
	return table
}

// setUp runs a script as the admin of ./metastore.
func setUp(t *testing.T, script string) *levee.Lake {
	lake, err := levee.Open(t.Context(), "metastore", nil)
	must(t, err)
	t.Cleanup(func() { must(t, lake.Close()) })
	for _, err := range query.New(lake.As(catalog.Admin), nil).Script(t.Context(), script) {
		must(t, err)
	}
	return lake
}
