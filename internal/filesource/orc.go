package filesource

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/filesource/driver"
)

// orcFormat lets ORC files be listed, and so registered and governed. It reads none.
type orcFormat struct{ driver.Defaults }

func newORCFormat() driver.Format { return orcFormat{} }

type orcError struct{ file driver.File }

func (e orcError) Error() string {
	return fmt.Sprintf("%s: Levee cannot read ORC; it can govern an ORC table for other engines, if the table's columns are stated", e.file.Location)
}

func (orcError) Unwrap() error { return errors.ErrUnsupported }

func (orcFormat) Options() []driver.Option {
	return []driver.Option{{Names: "mergeSchema", Set: driver.SetBool(new(bool))}}
}
func (o orcFormat) For(driver.Use) driver.Format            { return o }
func (o orcFormat) NewDecoder(*arrow.Schema) driver.Decoder { return o }

func (orcFormat) Schema(_ context.Context, files []driver.File, _ driver.Evidence) (*arrow.Schema, error) {
	return nil, orcError{files[0]}
}

func (orcFormat) Decode(_ context.Context, p driver.Piece, _ driver.Emit) (driver.Tally, error) {
	return driver.Tally{}, orcError{p.File}
}
