package tables

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
)

type addedColumn struct {
	*column
	place delta.ColumnPlace
}

func (a alter) acceptColumns() bool { return a.Accept("column") || a.Accept("columns") }

func (a alter) addColumns() stmt.Func {
	a.acceptColumns()
	added := listed(a.Parser, func(p *syntax.Parser) addedColumn {
		n := parsePath(p)
		c := addedColumn{parseColumn(p, n, nil), delta.ColumnPlace{Parent: quotePath(n.parts[:len(n.parts)-1])}}
		if c.place.First = p.Accept("first"); !c.place.First && p.Accept("after") {
			c.place.After = p.Name()
		}
		if c.mask != nil && c.place.Parent != "" {
			p.Fail(n.at, "only a top-level column can have a mask")
		}
		return c
	})
	return a.inLog("adding a column", func(ctx context.Context, s *stmt.State, t *target) (*delta.AlterResult, error) {
		var fields types.Fields
		opts, masks := &delta.AddColumnsOptions{}, map[string]catalog.Policy{}
		for _, c := range added {
			f := c.Field
			if c.mask != nil {
				var err error
				if masks[f.Name], err = c.mask.policy(s); err != nil {
					return nil, err
				}
			}
			if c.place.Parent == "" && types.ColumnIndex(t.Schema, f.Name) >= 0 {
				return nil, stmt.At(c.name.at, stmt.Invalidf("%s has a column %s already", t.Name, f.Name))
			}
			fields, opts.Places = append(fields, f), append(opts.Places, c.place)
		}
		return t.addMasked(ctx, s, fields.Unsized().Declared(), opts, masks)
	})
}

// addMasked sets the masks first. Nobody can read the table until their columns exist.
func (t *target) addMasked(ctx context.Context, s *stmt.State, columns *arrow.Schema, opts *delta.AddColumnsOptions, masks map[string]catalog.Policy) (*delta.AlterResult, error) {
	if len(masks) == 0 {
		return s.Session.AddColumns(ctx, t.Name, columns, opts)
	} else if isPath(t.ref) {
		return nil, stmt.At(t.ref.Start, stmt.Invalidf("a mask needs the name of a table, not its path"))
	}
	if err := s.Session.Protect(ctx, t.Name, plainSchema(slices.Concat(t.Schema.Fields(), columns.Fields())), nil, masks); err != nil {
		return nil, err
	}
	done, err := s.Session.AddColumns(ctx, t.Name, columns, opts)
	if err == nil {
		return done, nil
	}
	// A column that exists after all, through this commit or another, keeps its mask.
	ctx = context.WithoutCancel(ctx)
	now, detailErr := s.Session.Detail(ctx, t.Name)
	for column := range masks {
		if detailErr == nil && types.ColumnIndex(now.Schema, column) < 0 && !errors.Is(err, delta.ErrOutcomeUnknown) {
			err = errors.Join(err, s.Session.DropColumnMask(ctx, t.Name, column))
		}
	}
	return nil, err
}

func (a alter) renameColumn() stmt.Func {
	from := quotePath(a.Path())
	a.Expect("to")
	to := a.Name()
	return a.onRaw("renaming a column", func(ctx context.Context, raw *delta.Table) (*delta.AlterResult, error) {
		return raw.RenameColumn(ctx, from, to)
	})
}

func (a alter) dropColumns() stmt.Func {
	a.acceptColumns()
	ifExists := a.Accept("if", "exists")
	dropped := listed(a.Parser, parsePath)
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		t, raw, err := openRaw(ctx, s, a.table, "dropping a column")
		if err != nil {
			return nil, err
		}
		present := slices.DeleteFunc(slices.Clone(dropped), func(n name) bool { return ifExists && !hasPath(t.Schema, n.parts) })
		if len(present) > 0 {
			_, err = raw.DropColumns(ctx, quotePaths(present))
		}
		return nil, new(places).place(err)
	}
}

func hasPath(columns *arrow.Schema, path []string) bool {
	level, _ := types.FromArrow(columns) // they are a table's
	for _, part := range path {
		i := level.Index(part)
		if i < 0 {
			return false
		}
		level = level[i].Type.Fields
	}
	return true
}

func (a alter) alterColumn() stmt.Func {
	a.Accept("column")
	n := parsePath(a.Parser)
	column := quotePath(n.parts)
	refuseAny(a.Parser, "SYNC IDENTITY", "SET TAGS", "UNSET TAGS")
	if (a.At("set", "mask") || a.At("drop", "mask")) && (len(n.parts) > 1 || n.last() == "") {
		a.Fail(n.at, "only a top-level column can have a mask")
	}
	switch {
	case a.Accept("set", "mask"):
		return a.setPolicy(parseMask(a.Parser), n.last())
	case a.Accept("drop", "mask"):
		return a.inMetastore(func(ctx context.Context, s *stmt.State, table string) error {
			return s.Session.DropColumnMask(ctx, table, n.last())
		})
	case a.Accept("comment"):
		return a.commentOn(n, a.Text())
	case a.Accept("set", "not", "null"):
		return a.changeColumn(column, (*delta.Table).SetNotNull)
	case a.Accept("drop", "not", "null"):
		return a.changeColumn(column, (*delta.Table).DropNotNull)
	case a.Accept("drop", "default"):
		return a.changeColumn(column, (*delta.Table).DropDefault)
	case a.Accept("set", "default"):
		value := parseStored(a.Parser)
		return a.giveColumn(column, (*delta.Table).SetDefault, func(s *stmt.State, ps *places) string { return ps.cut(s, value) })
	case a.Accept("type") || a.Accept("set", "data", "type"):
		start := a.Peek().Start
		a.Type()
		end := a.Offset()
		return a.giveColumn(column, (*delta.Table).WidenColumn, func(s *stmt.State, _ *places) string { return s.Text[start:end] })
	}
	var after string
	if a.Accept("after") {
		after = a.Name()
	} else if !a.Accept("first") {
		a.Want("COMMENT, TYPE, FIRST, AFTER, or SET or DROP with NOT NULL, DEFAULT or MASK")
	}
	return a.giveColumn(column, (*delta.Table).MoveColumn, func(*stmt.State, *places) string { return after })
}

// commentOn goes to the log, or for another format to the metastore.
func (a alter) commentOn(column name, comment string) stmt.Func {
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		t, err := openTarget(ctx, s, a.table)
		switch {
		case err != nil:
		case t.Format == "delta":
			_, err = s.Session.SetColumnComment(ctx, t.Name, quotePath(column.parts), comment)
		case len(column.parts) > 1:
			err = stmt.At(column.at, stmt.Unsupportedf("only in a Delta table can a field's comment change"))
		default:
			err = s.Session.CommentOnColumn(ctx, t.Name, column.last(), comment)
		}
		return nil, err
	}
}

const changingAColumn = "changing a column"

func (a alter) changeColumn(column string, change func(*delta.Table, context.Context, string) (*delta.AlterResult, error)) stmt.Func {
	return a.onRaw(changingAColumn, func(ctx context.Context, raw *delta.Table) (*delta.AlterResult, error) {
		return change(raw, ctx, column)
	})
}

// giveColumn is changeColumn with a value that may be a part of the statement's text.
func (a alter) giveColumn(column string, change func(*delta.Table, context.Context, string, string) (*delta.AlterResult, error), value func(*stmt.State, *places) string) stmt.Func {
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		var ps places
		_, raw, err := openRaw(ctx, s, a.table, changingAColumn)
		if err == nil {
			_, err = change(raw, ctx, column, value(s, &ps))
		}
		return nil, ps.place(err)
	}
}
