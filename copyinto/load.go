package copyinto

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/types"
)

// LoadOptions adjust [Load]. A nil *LoadOptions means the defaults.
type LoadOptions struct {
	Options
	// Schema is the schema of a new table; nil takes it from the source, or from Select.
	// If set, an existing table must agree with it.
	Schema *arrow.Schema
	// PartitionBy names the partition columns of a new table.
	// If set, an existing table must agree with it.
	PartitionBy []string
	// Properties are those of a new table. An existing table keeps its own.
	Properties map[string]string
	// Table is used to open or create the table.
	Table delta.Options
}

// Load is [Run] for the table in a scope, which it creates if it is missing.
// Nothing of a new table is committed until all the files have been read.
//
// Types that the source infers come from a sample. If a later row does not fit
// them, Load infers them again from every row and starts over, with a notice.
func Load(ctx context.Context, table *credentials.Scope, src *external.Source, opts *LoadOptions) (*Result, error) {
	if opts == nil {
		opts = &LoadOptions{}
	}
	return observed(ctx, opts.Table.Observer, table, func(ctx context.Context) (*Result, error) { return loadInto(ctx, table, src, opts) })
}

func loadInto(ctx context.Context, table *credentials.Scope, src *external.Source, opts *LoadOptions) (*Result, error) {
	var opened func() (*delta.Table, error)
	stop := func() {}
	j, err := newJob(ctx, table, (*filesource.Source)(src), *opts, func() {
		opened, stop = exec.Ahead(ctx, func(ctx context.Context) (*delta.Table, error) { return delta.Open(ctx, table, &opts.Table) })
	})
	defer stop()
	if err != nil {
		return nil, err
	} else if len(j.files) == 0 { // see round
		return &Result{}, nil
	}
	return loader{j, table}.load(ctx, opened)
}

// A loader finds or makes the table for a job.
type loader struct {
	*job
	table *credentials.Scope
}

func (l loader) load(ctx context.Context, opened func() (*delta.Table, error)) (*Result, error) {
	tbl, err := opened()
	if errors.Is(err, delta.ErrNoTable) {
		res, createErr := l.create(ctx)
		if !errors.Is(createErr, delta.ErrConflict) {
			return res, createErr
		}
		// A racer made the table, and made it differently.
		tbl, err = delta.Open(ctx, l.table, &l.opts.Table)
	}
	if err != nil {
		return nil, err
	}
	return l.run(ctx, tbl)
}

func (l loader) create(ctx context.Context) (*Result, error) {
	if l.opts.Schema != nil {
		return l.createWith(ctx, l.opts.Schema)
	}
	if l.list != nil || len(l.opts.Columns) > 0 {
		columns, err := l.offered(ctx, withBytes(l.files))
		if err != nil {
			return nil, err
		}
		return l.createWith(ctx, columns)
	}
	sampled, err := l.src.Schema(ctx, withBytes(l.files))
	if err != nil {
		return nil, err
	}
	l.sampled = true
	res, err := l.createWith(ctx, l.marked(sampled))
	l.sampled = false
	if _, badRow := badrow.InFile(err); badRow {
		return l.createWider(ctx, sampled, err)
	}
	return res, err
}

// createWider starts over if a bad row only shows that the sample misled.
func (l loader) createWider(ctx context.Context, sampled *arrow.Schema, badRow error) (*Result, error) {
	widened, err := l.src.Widen(ctx, withBytes(l.files), sampled)
	if err != nil {
		return nil, err
	}
	if widened.Equal(sampled) && l.opts.Validate == nil { // a trial goes on to list the faults
		return nil, badRow
	}
	l.widened = true
	res, err := l.createWith(ctx, l.marked(widened))
	l.widened = false
	if err == nil && res.Created {
		res.Notices = append(res.Notices, widenedNotice(sampled, widened))
	}
	return res, err
}

func (l loader) createWith(ctx context.Context, columns *arrow.Schema) (*Result, error) {
	tbl, err := delta.Prepare(ctx, l.table, columns, &delta.CreateOptions{
		Options:     l.opts.Table,
		PartitionBy: l.opts.PartitionBy,
		Properties:  l.opts.Properties,
	})
	if err != nil {
		return nil, err
	}
	return l.run(ctx, tbl)
}

func widenedNotice(sampled, widened *arrow.Schema) string {
	var changes []string
	for _, f := range widened.Fields() {
		if was, ok := sampled.FieldsByName(f.Name); !ok {
			changes = append(changes, fmt.Sprintf("%q is a column too", f.Name))
		} else if !arrow.TypeEqual(was[0].Type, f.Type) {
			changes = append(changes, fmt.Sprintf("%q is %s, not %s", f.Name, types.TypeName(f.Type), types.TypeName(was[0].Type)))
		}
	}
	return "later rows did not fit the types inferred from the first, so the load started over: " + strings.Join(changes, "; ")
}
