package session

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/arrow/structs"
)

// ScanOptions narrow a scan.
type ScanOptions struct {
	// Columns are the ones to read, in this order, ignoring case. Nil reads all.
	Columns []string
	// Where is a predicate in Spark SQL. It may use current_user() and
	// is_account_group_member('name').
	Where string
	// Args are the values of its ? marks in order, or sql.Named ones for :name.
	Args []any
	// Limit is the most rows to return, if it is above zero.
	Limit int64
	// Version, or else AsOf, reads a Delta table as it was. Both are refused for
	// a protected table.
	Version *int64
	AsOf    *time.Time
}

func (s *Session) Scan(ctx context.Context, table string, opts *ScanOptions) (array.RecordReader, error) {
	if opts == nil {
		opts = &ScanOptions{}
	}
	v, err := s.openVersion(ctx, table, opts)
	if err != nil {
		return nil, err
	}
	return v.scanAndRecord(ctx, opts)
}

func ScanRows[T any](ctx context.Context, s *Session, table string, opts *ScanOptions) iter.Seq2[T, error] {
	var given ScanOptions
	if opts != nil {
		given = *opts
	}
	return func(yield func(T, error) bool) {
		v, rows, err := scanFields[T](ctx, s, table, given)
		if err != nil {
			yield(*new(T), err)
			return
		}
		defer rows.Release()
		if rows.Schema().Metadata().FindKey(partialKey) < 0 {
			delta.DecodeRows[T](rows)(yield)
			return
		}
		first := true
		delta.DecodeRows[T](rows)(func(row T, err error) bool {
			if first {
				s.partial.note(v.target, row)
			}
			first = false
			return yield(row, err)
		})
	}
}

func scanFields[T any](ctx context.Context, s *Session, table string, opts ScanOptions) (*version, array.RecordReader, error) {
	if opts.Columns != nil {
		return nil, nil, errors.New("levee: the struct's fields choose the columns, so ScanOptions.Columns must be nil")
	}
	v, err := s.openVersion(ctx, table, &opts)
	if err != nil {
		return nil, nil, err
	}
	decoder, err := structs.NewDecoder[T](v.columns)
	if err != nil {
		return nil, nil, v.scanFailed(err)
	}
	opts.Columns = decoder.Columns()
	rows, err := v.scanAndRecord(ctx, &opts)
	return v, rows, err
}

func (v *version) scanFailed(err error) error { return fmt.Errorf("levee: scan %s: %w", v.name, err) }
