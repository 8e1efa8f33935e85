package query

import (
	"context"
	"fmt"
	"iter"
	"reflect"
	"runtime"
	"sync"
	"weak"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
)

// maxHeldBytes bounds the memory for the rows of one name. So does an eighth of the memory limit.
const maxHeldBytes = 128 << 20

// Register makes a temporary view of a reader's rows, in place of any of that name.
// It copies them all now, beyond 128 MiB to a scratch file, so statements can read them
// any number of times, until DROP VIEW. It does not release the reader.
//
// The rows of a Session's scan or of a query keep their tags and their lineage,
// and cannot be stored in a table of which they hide something.
func (c *Conn) Register(ctx context.Context, name string, rows array.RecordReader) error {
	if rows == nil {
		return stmt.Invalidf("register %s: the rows are nil", name)
	}
	return c.register(ctx, name, rows, c.state.Session.Receive(rows))
}

// RegisterRows is [Conn.Register] for structs, by the rules of [delta.SchemaOf].
// [delta.RowsOf] yields those of a slice. Those that come straight from
// [levee.ScanRows] count as a scan.
func RegisterRows[T any](ctx context.Context, c *Conn, name string, rows iter.Seq2[T, error]) error {
	columns, err := delta.SchemaOf[T]()
	if err != nil {
		return fmt.Errorf("register %s: %w", name, err)
	}
	from, rows := session.ReceiveStructs(c.state.Session, rows, types.ColumnNames(columns))
	reader, err := delta.EncodeRows(rows, columns)
	if err != nil {
		return fmt.Errorf("register %s: %w", name, err)
	}
	defer reader.Release()
	return c.register(ctx, name, reader, from)
}

// register drops the earlier view first, lest a program that misses the error read old rows.
func (c *Conn) register(ctx context.Context, written string, rows array.RecordReader, from *session.Given) error {
	name, err := c.state.CatalogName([]string{written})
	if err != nil {
		return fmt.Errorf("register %q: %w", written, err)
	}
	delete(c.state.TempViews, name)
	held, err := stmt.Hold(ctx, rows, from, min(maxHeldBytes, c.memoryLimit()/8), c.opts.ScratchLimit)
	if err == nil && held.Count == 0 && spent.has(rows) {
		err = stmt.Invalidf("the reader has given its rows before; make a new one")
	}
	if err != nil {
		return fmt.Errorf("register %s: %w", name, err)
	}
	if held.Count > 0 {
		spent.add(rows)
	}
	c.state.TempViews[name] = &stmt.TempView{Name: name, Schema: held.Schema, Rows: held}
	return nil
}

// spent has the readers whose rows were registered. A second use would look like one without rows.
var spent readerSet

// A readerSet keeps no reader alive. It holds only those that are pointers.
type readerSet struct{ members sync.Map }

func addressOf(rows array.RecordReader) *byte {
	if v := reflect.ValueOf(rows); v.Kind() == reflect.Pointer {
		return (*byte)(v.UnsafePointer())
	}
	return nil
}

func (s *readerSet) add(rows array.RecordReader) {
	if address := addressOf(rows); address != nil {
		key := weak.Make(address)
		if _, known := s.members.Swap(key, nil); !known {
			runtime.AddCleanup(address, s.members.Delete, any(key))
		}
	}
}

func (s *readerSet) has(rows array.RecordReader) bool {
	_, known := s.members.Load(weak.Make(addressOf(rows)))
	return known
}
