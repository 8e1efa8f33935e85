//go:build !cgo

package duck

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/query/internal/duck/wire"
)

// Available reports whether this build can run queries.
const Available = false

// Run fails with errors.ErrUnsupported, since this build has no DuckDB.
func Run(context.Context, wire.Query) (array.RecordReader, error) {
	return nil, fmt.Errorf("%w: queries run on DuckDB, which this program was built without; "+
		"build it with CGO_ENABLED=1 and a C++ compiler", errors.ErrUnsupported)
}

// Warm does nothing.
func Warm() {}
