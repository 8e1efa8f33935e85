package pipeline

import (
	"context"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/query/internal/duck/wire"
)

func TestAPanicFailsOnlyItsQuery(t *testing.T) {
	none := arrow.NewSchema(nil, nil)
	lacksItsColumn := wire.Input{Schema: rangeSchema, Open: func(context.Context) (array.RecordReader, error) {
		return array.NewRecordReader(none, []arrow.RecordBatch{array.NewRecordBatch(none, nil, 1)})
	}}
	rows, err := (&Plan{Width: 1, Output: []int{0}}).Run(t.Context(), wire.Query{Schema: rangeSchema, Inputs: []wire.Input{lacksItsColumn}})
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Release()
	if rows.Next() || rows.Err() == nil || !strings.Contains(rows.Err().Error(), "internal error") {
		t.Errorf("got %v", rows.Err())
	}
}
