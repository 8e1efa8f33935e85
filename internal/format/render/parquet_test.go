package render

import (
	"bytes"
	"fmt"
	"io"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet/file"
)

func TestParquetNamesAndFillsWhatItCannotHold(t *testing.T) {
	bare := array.NewSlice(fromJSON(arrow.StructOf(), `[{}, null, {}]`), 1, 3)
	schema := arrow.NewSchema([]arrow.Field{{Name: "", Type: bare.DataType()}, {Name: "_1", Type: arrow.Null}, {Name: "\xff", Type: arrow.Null}}, nil)
	var out bytes.Buffer
	renamed := 0
	w := must(NewWriter(&out, Parquet, schema, Options{Renamed: func(_, _ string) { renamed++ }}))
	must(0, w.Write(array.NewRecordBatch(schema, []arrow.Array{bare, array.NewNull(2), array.NewNull(2)}, 2)))
	must(0, w.Close())
	read := must(file.NewParquetReader(bytes.NewReader(out.Bytes())))
	var paths []string
	for i := range read.MetaData().Schema.NumColumns() {
		paths = append(paths, read.MetaData().Schema.Column(i).Path())
	}
	if got := fmt.Sprint(paths, read.NumRows(), renamed); got != "[_2._empty _1 _] 2 2" {
		t.Errorf("got %s", got)
	}
}

func TestParquetRefusesTextThatIsNotUTF8(t *testing.T) {
	batch := batchOf(stringArray("\xff"))
	if err := must(NewWriter(io.Discard, Parquet, batch.Schema(), Options{})).Write(batch); err == nil {
		t.Error("it was written")
	}
}
