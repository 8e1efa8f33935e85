package tables

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
)

func (a alter) addColumns(ctx context.Context, s *state) error {
	t, err := openToWrite(ctx, s, a.Table, "ALTER")
	if err != nil {
		return err
	}
	var fields types.Fields
	opts, masks := &delta.AddColumnsOptions{}, map[string]catalog.Policy{}
	for _, c := range a.Added {
		if c.Mask != nil {
			if masks[c.Name], err = s.policy(c.Mask); err != nil {
				return err
			}
		}
		place := delta.ColumnPlace{Parent: quotePath(c.Path.Parts[:len(c.Path.Parts)-1]), First: c.First, After: c.After}
		if place.Parent == "" && types.ColumnIndex(t.Schema, c.Name) >= 0 {
			return stmt.At(c.Path.At, stmt.Invalidf("%s has a column %s already", t.Name, c.Name))
		}
		fields, opts.Places = append(fields, c.Field), append(opts.Places, place)
	}
	_, err = t.addMasked(ctx, s, fields.Unsized().Declared(), opts, masks)
	return err
}

// addMasked sets the masks first. Nobody can read the table until their columns exist.
func (t *target) addMasked(ctx context.Context, s *state, columns *arrow.Schema, opts *delta.AddColumnsOptions, masks map[string]catalog.Policy) (*delta.AlterResult, error) {
	if len(masks) == 0 {
		return t.table.AddColumns(ctx, columns, opts)
	} else if isPath(t.ref) {
		return nil, stmt.At(t.ref.Start, stmt.Invalidf("a mask needs the name of a table, not its path"))
	}
	if err := s.Session.Protect(ctx, t.Name, plainSchema(slices.Concat(t.Schema.Fields(), columns.Fields())), nil, masks); err != nil {
		return nil, err
	}
	// The handle from before the masks is refused.
	done, err := session.Write(ctx, s.Session, t.Name, "ALTER", func(table *delta.Table) (*delta.AlterResult, error) {
		return table.AddColumns(ctx, columns, opts)
	})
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

// commentOnColumn goes to the log, or for another format to the metastore.
func (a alter) commentOnColumn(ctx context.Context, s *state) error {
	t, err := openTarget(ctx, s, a.Table)
	switch {
	case err != nil:
	case t.Format == "delta":
		_, err = s.Session.SetColumnComment(ctx, t.Name, quotePath(a.Name.Parts), a.Text)
	case len(a.Name.Parts) > 1:
		err = stmt.At(a.Name.At, stmt.Unsupportedf("only in a Delta table can a field's comment change"))
	default:
		err = s.Session.CommentOnColumn(ctx, t.Name, a.Name.Last(), a.Text)
	}
	return err
}
