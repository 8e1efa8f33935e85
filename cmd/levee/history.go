package main

import (
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/spf13/cobra"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/arrow/arrays"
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
	for c, err := range commits {
		if err != nil {
			return err
		}
		if rows.Field(0).Len() == historyBatchRows {
			if err := w.Write(rows.NewRecordBatch()); err != nil {
				return err
			}
		}
		arrays.AppendRow(rows, c.Version, c.Timestamp, arrays.OrNull(c.Operation), arrays.OrNull(c.User), c.Metrics, c.Parameters, arrays.OrNull(c.Engine))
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
