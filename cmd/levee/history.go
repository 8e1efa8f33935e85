package main

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/spf13/cobra"

	"github.com/levee/levee/delta"
)

const historyBatchRows = 256

func newHistoryCommand(out *output, gov *governance) *cobra.Command {
	return &cobra.Command{
		Use:   "history TABLE",
		Short: "List the versions of a table, newest first",
		Example: `  levee history lake/orders
  levee history lake/orders --format jsonl | head -n 1`,
		SuggestFor: []string{"log"},
		Args:       operands("TABLE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runHistory(cmd.Context(), out, gov, args[0])
		},
	}
}

func openHistory(ctx context.Context, gov *governance, table string) (iter.Seq2[delta.Commit, error], error) {
	session, err := gov.session(ctx, table)
	if err != nil {
		return nil, err
	}
	if session != nil {
		// Columns fails if History would be refused, and does so before a header is printed.
		_, err := session.Columns(ctx, forSession(table))
		return session.History(ctx, forSession(table)), err
	}
	tbl, err := openTable(ctx, table)
	if err != nil {
		return nil, err
	}
	return tbl.History(ctx), nil
}

func runHistory(ctx context.Context, out *output, gov *governance, table string) error {
	commits, err := openHistory(ctx, gov, table)
	if err != nil {
		return err
	}
	rows := array.NewRecordBuilder(memory.DefaultAllocator, historySchema())
	w, err := out.rows(rows.Schema())
	if err != nil {
		return err
	}
	for commit, err := range commits {
		if err != nil {
			return err
		}
		if rows.Field(0).Len() == historyBatchRows {
			if err := w.Write(rows.NewRecordBatch()); err != nil {
				return err
			}
		}
		appendCommit(rows, commit)
	}
	if err := w.Write(rows.NewRecordBatch()); err != nil {
		return err
	}
	return w.Close()
}

func historySchema() *arrow.Schema {
	text := arrow.BinaryTypes.String
	return arrow.NewSchema([]arrow.Field{
		{Name: "version", Type: arrow.PrimitiveTypes.Int64},
		{Name: "timestamp", Type: arrow.FixedWidthTypes.Timestamp_us},
		{Name: "operation", Type: text, Nullable: true},
		{Name: "user", Type: text, Nullable: true},
		{Name: "metrics", Type: arrow.MapOf(text, text)},
		{Name: "parameters", Type: arrow.MapOf(text, text)},
		{Name: "engine", Type: text, Nullable: true},
	}, nil)
}

func appendCommit(rows *array.RecordBuilder, c delta.Commit) {
	rows.Field(0).(*array.Int64Builder).Append(c.Version)
	rows.Field(1).(*array.TimestampBuilder).Append(arrow.Timestamp(c.Timestamp.UnixMicro()))
	appendIfRecorded(rows.Field(2), c.Operation)
	appendIfRecorded(rows.Field(3), c.User)
	appendSorted(rows.Field(4).(*array.MapBuilder), c.Metrics)
	appendSorted(rows.Field(5).(*array.MapBuilder), c.Parameters)
	appendIfRecorded(rows.Field(6), c.Engine)
}

// appendIfRecorded appends null for what the commit's writer left out.
func appendIfRecorded(b array.Builder, s string) {
	b.(*array.StringBuilder).AppendValues([]string{s}, []bool{s != ""})
}

func appendSorted(b *array.MapBuilder, m map[string]string) {
	b.Append(true)
	for _, key := range slices.Sorted(maps.Keys(m)) {
		b.KeyBuilder().(*array.StringBuilder).Append(key)
		b.ItemBuilder().(*array.StringBuilder).Append(m[key])
	}
}
