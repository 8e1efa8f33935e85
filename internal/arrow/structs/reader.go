package structs

import (
	"fmt"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types"
)

// A Reader streams structs in the columns of whichever table it is written to.
// Every write passes its rows to Fit, which leaves other readers as they are, but for a Fitter.
type Reader struct {
	array.RecordReader
	*codec
}

// unfittedKey marks the schema of a Reader that has met no table.
const unfittedKey = "levee.structs"

// NewReader returns a Reader that has no columns until it is fitted or described.
func NewReader[T any](rows iter.Seq2[T, error]) (*Reader, error) {
	e, err := newEncoder[T]()
	if err != nil {
		return nil, err
	}
	return &Reader{arrays.NewReader(nil, e.Batches(rows)), &e.codec}, nil
}

// Schema is that of the batches to come.
func (r *Reader) Schema() *arrow.Schema { return r.codec.Schema() }

// Describe gives the Reader the columns of SchemaOf, until it is fitted.
func (r *Reader) Describe() error {
	columns, err := r.shape.schema(tableHint{})
	if err != nil {
		return err
	}
	return r.aimAt(columns.Fields(), new(arrow.NewMetadata([]string{unfittedKey}, []string{"unfitted"})))
}

// A Fitter is a reader, not of structs, whose columns take their types from the table that it is written to.
type Fitter interface {
	FitTo(table *arrow.Schema) error
}

func fitOther(rows array.RecordReader, table *arrow.Schema) error {
	if r, ok := arrays.As[Fitter](rows); ok {
		return r.FitTo(table)
	}
	return nil
}

// Needs gives the columns that a table must make room for. Those of a Reader have
// the types of SchemaOf, and the table's names where it has them.
func Needs(rows array.RecordReader, table *arrow.Schema) (*arrow.Schema, error) {
	if r, ok := arrays.As[*Reader](rows); ok {
		return r.needs(table)
	}
	if err := fitOther(rows, table); err != nil {
		return nil, err
	}
	return rows.Schema(), CheckTwins(rows.Schema(), table)
}

func (c *codec) needs(table *arrow.Schema) (*arrow.Schema, error) {
	return c.shape.schema(tableHint{known: arrow.StructOf(table.Fields()...)})
}

// CheckTwins refuses the schema of a Reader that is out of Fit's reach, such as
// one inside another reader, if it would add a column beside the one it means.
func CheckTwins(columns, table *arrow.Schema) error {
	if columns == nil || columns.Metadata().FindKey(unfittedKey) < 0 {
		return nil
	}
	return checkTwins(columns.Fields(), table.Fields(), "")
}

func checkTwins(columns, table []arrow.Field, parent path) error {
	for _, column := range columns {
		found := field{name: column.Name}.candidates(table)
		if len(found) == 0 {
			continue
		}
		twin := table[found[0]]
		if (field{name: column.Name, tagged: true}).candidates(table) == nil {
			return fmt.Errorf("field %s would be added beside column %q; give EncodeRows the table's columns, or write its own reader", column.Name, parent.child(twin.Name))
		}
		if err := checkTwins(types.Parts(column.Type), types.Parts(twin.Type), parent.child(twin.Name)); err != nil {
			return err
		}
	}
	return nil
}

// Fit has a Reader's further batches take a table's columns. It leaves NOT NULL
// to the table, which reports it as for any other rows.
func Fit(rows array.RecordReader, table *arrow.Schema) error {
	r, ok := arrays.As[*Reader](rows)
	if !ok {
		return fitOther(rows, table)
	}
	return r.fit(table)
}

func (c *codec) fit(table *arrow.Schema) error {
	columns := table.Fields()
	for i := range columns {
		columns[i].Nullable = true
	}
	return c.aimAt(columns, nil)
}

// FitSource is Fit for the source of a merge, which may have fields that go with
// no column. It returns the fields' own names, in the order of the columns.
func FitSource(rows array.RecordReader, table *arrow.Schema) (names []string, _ error) {
	r, ok := arrays.As[*Reader](rows)
	if !ok {
		return nil, fitOther(rows, table)
	}
	columns, err := r.shape.schema(tableHint{known: arrow.StructOf(table.Fields()...), takeTypes: true})
	if err != nil {
		return nil, err
	}
	for _, f := range r.shape.fields {
		names = append(names, f.name)
	}
	return names, Fit(r, columns)
}

// canonical gives columns the types that Levee's batches have.
func canonical(columns []arrow.Field) (*arrow.Schema, error) {
	fields, err := types.FromArrow(arrow.NewSchema(columns, nil))
	if err != nil {
		return nil, err
	}
	return fields.Arrow(), nil
}
