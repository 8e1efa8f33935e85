package copyinto

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/filesource/parallel"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A load that may widen starts as any other, so clean files cost it nothing. At the first value that an
// inferred column does not take, it starts over with a survey: it reads the files without writing them, and
// moves each column that has such values to its next type, until none is left. So the reader alone judges what fits.

// errOutgrown starts a load over, with a survey.
var errOutgrown = fmt.Errorf("a value does not fit an inferred column: %w", errOvertaken)

// An outgrown column is an inferred one, or such a part of one, that some values do not fit.
type outgrown struct {
	names    []string // its path
	from, to types.Type
	// whole and scale are the digits that a decimal needs for those values, as far as they are plain numbers.
	whole, scale int
	notNumbers   bool
	// refusal is why it cannot go further than to.
	refusal error
}

// path is spelled as package delta takes it.
func (c *outgrown) path() string {
	quoted := make([]string, len(c.names))
	for i, name := range c.names {
		quoted[i] = syntax.QuoteName(name)
	}
	return strings.Join(quoted, ".")
}

func (c *outgrown) String() string { return strings.Join(c.names, ".") }

var elementIndex = regexp.MustCompile(`\[\d+\]`)

// inferredAt finds the inferred column that a bad record names, or gives nil.
func (p *plan) inferredAt(table *arrow.Schema, column string) *outgrown {
	if p.list != nil {
		column = p.list.passedOnAs(column)
	}
	var find func(fields []arrow.Field, names []string, marked bool) *outgrown
	find = func(fields []arrow.Field, parents []string, marked bool) *outgrown {
		for _, f := range fields {
			names, inferred := append(slices.Clip(parents), f.Name), marked || types.IsInferred(f)
			if parts := types.Parts(f.Type); len(parts) > 0 {
				if f.Type.ID() == arrow.LIST {
					parts[0].Name = "element"
				}
				if found := find(parts, names, inferred); found != nil {
					return found
				}
			} else if path := strings.Join(names, "."); inferred && (strings.EqualFold(path, column) || strings.EqualFold(path, elementIndex.ReplaceAllString(column, ".element"))) {
				t := typeOf(f.Type)
				return &outgrown{names: names, from: t, to: t}
			}
		}
		return nil
	}
	return find(table.Fields(), nil, false)
}

// passedOnAs gives the table's name for a column of the source, or a path in one, that is read as the table's type.
func (p *projection) passedOnAs(column string) string {
	for _, o := range p.outputs {
		if !o.isColumn() || !arrow.TypeEqual(p.source[o.column].Type, o.Type) {
			continue
		}
		if rest, ok := strings.CutPrefix(column, p.source[o.column].Name); ok && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			return o.Name + rest
		}
	}
	return column
}

func typeOf(t arrow.DataType) types.Type {
	fields, _ := types.FromArrow(arrow.NewSchema([]arrow.Field{{Name: "value", Type: t}}, nil)) // it is a table's, or one of next's
	return fields[0].Type
}

// outgrows reports whether the load is to start over for a value that does not fit a column.
func (a *attempt) outgrows(p *plan, column string) bool {
	if !a.opts.Widen || a.surveys || !a.isInferred(p, column) {
		return false
	}
	a.surveys = true
	return true
}

// isInferred is false in a table that the load is making, whose types it infers again if need be.
func (a *attempt) isInferred(p *plan, column string) bool {
	snap := a.tx.Snapshot()
	return snap.Version() >= 0 && p.inferredAt(a.target(snap.Schema()), column) != nil
}

// afterMisfit gives the error of a read, or what widening makes of it.
func (a *attempt) afterMisfit(p *plan, err error) error {
	switch column, ok := misfitOf(err); {
	case !ok || !a.isInferred(p, column):
		return err
	case a.outgrows(p, column):
		return errOutgrown
	case !a.opts.Widen:
		return fmt.Errorf("%w; to let an inferred column take a wider type, set widen (--widen)", err)
	default:
		c := a.outgrown[p.inferredAt(a.target(a.tx.Snapshot().Schema()), column).path()]
		if c == nil || c.refusal == nil {
			return err
		}
		return fmt.Errorf("%w; the column cannot widen: %w", err, c.refusal)
	}
}

// widen gives the table of tx the types that the pending files demand.
func (a *attempt) widen(ctx context.Context, tx *delta.Tx) (err error) {
	isTrial := tx != a.tx
	if !a.opts.Widen || !a.surveys && !isTrial || a.tx.Snapshot().Version() < 0 {
		return nil
	}
	a.surveys, a.outgrown = true, map[string]*outgrown{}
	if err := a.survey(ctx); err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(a.outgrown)) {
		c := a.outgrown[path]
		if c.to.Name != c.from.Name {
			a.result.Notices = append(a.result.Notices, fmt.Sprintf("the column %s widens from %s to %s", c, types.TypeName(c.from.Arrow()), types.TypeName(c.to.Arrow())))
			a.result.Widened = append(a.result.Widened, c.String())
		}
		if c.refusal != nil {
			a.result.Notices = append(a.result.Notices, fmt.Sprintf("some values do not fit the column %s, which cannot widen: %v", c, c.refusal))
		}
	}
	wider := a.widerTypes()
	if len(wider) == 0 {
		return nil
	}
	a.redefines = true
	a.stored, err = delta.Internal(nil).Loading(tx).Retype(wider)
	if a.stored == nil && a.tx.Snapshot().Properties()["delta.enableTypeWidening"] == "" {
		a.result.Notices = append(a.result.Notices, "the table uses type widening from now on, which older engines cannot read")
	}
	return err
}

func (a *attempt) widerTypes() map[string]types.Type {
	wider := map[string]types.Type{}
	for path, c := range a.outgrown {
		if c.to.Name != c.from.Name {
			wider[path] = c.to
		}
	}
	return wider
}

// survey fills a.outgrown. It leaves a file that cannot be read for the load to report.
func (a *attempt) survey(ctx context.Context) error {
	var bad int64
	for moved := true; moved; {
		misfits := map[*outgrown]bool{}
		var err error
		if bad, err = a.rehearse(ctx, func(c *outgrown, value string) {
			if a.outgrown[c.path()] == nil {
				a.outgrown[c.path()] = c
			}
			c = a.outgrown[c.path()]
			c.note(value)
			misfits[c] = true
		}); err != nil {
			return ctx.Err()
		}
		moved = false
		for c := range misfits {
			if stepped, err := a.step(ctx, c); err != nil {
				return err
			} else if stepped {
				moved = true
			}
		}
	}
	// No column widens for the sake of rows that are bad anyway.
	if strict, _ := a.src.IsStrict(); bad == 0 || strict && a.opts.Quarantine == nil {
		return nil
	}
	for _, path := range slices.Sorted(maps.Keys(a.widerTypes())) {
		c := a.outgrown[path]
		wider := c.to
		c.to = c.from
		if without, err := a.rehearse(ctx, func(*outgrown, string) {}); err != nil || without > bad {
			c.to = wider
		}
	}
	return ctx.Err()
}

// rehearse reads the pending files with the types found so far, and counts the bad records.
func (a *attempt) rehearse(ctx context.Context, onMisfit func(c *outgrown, value string)) (bad int64, _ error) {
	scratch, err := newScratchTable(ctx, a.tx)
	if err != nil {
		return 0, err
	}
	if _, err := delta.Internal(nil).Loading(scratch.tx).Retype(a.widerTypes()); err != nil {
		return 0, err
	}
	aside := *a
	aside.result = &Result{}
	p, err := aside.plan(ctx, scratch.tx)
	if err != nil {
		return 0, err
	}
	p.src, p.admit = p.src.Dropping(), func(rows arrow.RecordBatch) (arrow.RecordBatch, error) { return rows, nil }
	table, found := a.target(a.tx.Snapshot().Schema()), map[string]*outgrown{}
	_, err = p.read(ctx, a.pending, parallel.Discard, filesource.ReadOptions{Workers: a.opts.Workers, Unlimited: true, Rejected: func(record filesource.BadRecord) error {
		if bad++; !record.Misfit {
			return nil
		}
		c, known := found[record.Column]
		if !known {
			if c = p.inferredAt(table, record.Column); c != nil { // other names are the files', and have no bound
				found[record.Column] = c
			}
		}
		if c != nil {
			onMisfit(c, record.Value)
		}
		return nil
	}})
	return bad, err
}

var plainNumber = regexp.MustCompile(`^\s*-?(\d+)(?:\.(\d+))?\s*$`)

func (c *outgrown) note(value string) {
	if c.notNumbers {
		return
	}
	digits := plainNumber.FindStringSubmatch(value)
	if c.notNumbers = digits == nil; digits != nil {
		c.whole, c.scale = max(c.whole, len(digits[1])), max(c.scale, len(digits[2]))
	}
}

// next lists the types that are left to try, the narrowest first.
func (c *outgrown) next() (wider []arrow.DataType) {
	from, now := c.from.Arrow(), c.to.Arrow()
	switch {
	case now.ID() == arrow.STRING:
		return nil
	case now.ID() == arrow.INT64:
		wider = append(wider, arrow.PrimitiveTypes.Float64)
	case now.ID() == arrow.DATE32:
		wider = append(wider, arrow.FixedWidthTypes.Timestamp_us)
	}
	whole, scale := max(c.whole, 20), c.scale // as many as the protocol reckons for a bigint
	if narrow, ok := from.(*arrow.Decimal128Type); ok {
		whole, scale = max(c.whole, int(narrow.Precision-narrow.Scale)), max(c.scale, int(narrow.Scale))
	}
	decimal := &arrow.Decimal128Type{Precision: int32(whole + scale), Scale: int32(scale)}
	if (from.ID() == arrow.INT64 || from.ID() == arrow.DECIMAL128) && !c.notNumbers && whole+scale <= 38 && !arrow.TypeEqual(decimal, now) {
		wider = append(wider, decimal)
	}
	return append(wider, arrow.BinaryTypes.String)
}

// step moves a column to the next type that the table can give it, if there is one.
func (a *attempt) step(ctx context.Context, c *outgrown) (moved bool, _ error) {
	if c.refusal != nil {
		return false, nil
	}
	// Before any stored value is looked at, since a refusal for its sake would tell of it.
	if admit := a.opts.internal.AdmitWidening; admit != nil {
		if c.refusal = admit(ctx); c.refusal != nil {
			return false, nil
		}
	}
	for _, t := range c.next() {
		to := typeOf(t)
		c.refusal = delta.Internal(nil).Loading(a.tx).CheckRetype(map[string]types.Type{c.path(): to})
		if c.refusal == nil && !types.Widens(c.from, to) {
			if c.refusal = a.checkStored(ctx, c, t); c.refusal != nil && !errors.As(c.refusal, new(alteration)) {
				return false, c.refusal
			}
		}
		if c.refusal == nil {
			c.to = to
			return true, nil
		}
	}
	return false, nil
}
