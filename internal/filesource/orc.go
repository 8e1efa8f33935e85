package filesource

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
)

// orcFormat lets ORC files be listed, and so registered and governed. It reads none.
type orcFormat struct{ statedTypes }

func newORCFormat() format { return orcFormat{} }

type orcError struct{ file file }

func (e orcError) Error() string {
	return fmt.Sprintf("%s: Levee cannot read ORC; it can govern an ORC table for other engines, if the table's columns are stated", e.file.Location)
}

func (orcError) Unwrap() error { return errors.ErrUnsupported }

func (orcFormat) options() []option                  { return []option{{"mergeSchema", setBool(new(bool))}} }
func (o orcFormat) distrustingTypes() format         { return o }
func (o orcFormat) newDecoder(*arrow.Schema) decoder { return o }

func (orcFormat) schema(_ context.Context, files []file, _ evidence) (*arrow.Schema, error) {
	if len(files) == 0 {
		return nil, ErrNoFiles
	}
	return nil, orcError{files[0]}
}

func (orcFormat) cut(context.Context, file, *arrow.Schema, int64) (int64, error) { return 0, nil }

func (orcFormat) decode(_ context.Context, p piece, _ emitFunc) (tally, error) {
	return tally{}, orcError{p.file}
}
