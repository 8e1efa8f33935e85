package exec

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

func TestWrappersActOnBatchesAndOnTasks(t *testing.T) {
	schema, broken := arrow.NewSchema(nil, nil), errors.New("broken")
	for _, takeTasks := range []bool{false, true} {
		tasks := []Task{TaskOf(array.NewRecordBatch(schema, nil, 2)), func(Form) (Cursor, error) { return nil, broken }}
		var rows array.RecordReader = NewReader(t.Context(), Source{Schema: schema, Tasks: func(context.Context) iter.Seq2[Task, error] { return Items(tasks) }}, 0)
		rows = Reshaped(rows, schema, func(batch arrow.RecordBatch) arrow.RecordBatch {
			return array.NewRecordBatch(schema, nil, 10*batch.NumRows())
		})
		rows = Explained(rows, func(err error) error { return fmt.Errorf("in a view: %w", err) })
		if takeTasks {
			src, ok := TakeSource(rows)
			if !ok {
				t.Fatal("the wrappers hide the tasks")
			}
			rows = NewReader(t.Context(), src, 0)
		}
		if !rows.Next() || rows.RecordBatch().NumRows() != 20 || rows.Next() || fmt.Sprint(rows.Err()) != "in a view: broken" {
			t.Errorf("taking tasks: %t; the error is %v", takeTasks, rows.Err())
		}
		rows.Release()
	}
}
