package tables

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables/ast"
)

type copyInto struct{ *ast.Copy }

func (c copyInto) run(ctx context.Context, s *state) (*stmt.Result, error) {
	table, err := c.existingTable(ctx, s)
	if err != nil {
		return nil, err
	}
	source, err := c.files(s)
	if err != nil {
		return nil, err
	}
	if source.Quarantine, err = c.quarantine(s); err != nil {
		return nil, err
	}
	opts, err := c.loadOptions(ctx, s)
	if err != nil {
		return nil, err
	}
	s.Governed.WillWrite(c.functionFlow(s))
	done, err := s.Session.CopyInto(ctx, table, source, &copyinto.LoadOptions{Options: opts})
	if err != nil {
		return nil, err
	}
	if done.Validation != nil {
		return validated(done)
	}
	result := counts("num_affected_rows num_inserted_rows num_skipped_corrupt_files", done.Rows+done.RowsRemoved, done.Rows, done.Count(copyinto.Corrupt))
	if result.Notices = done.Notices; done.RowsQuarantined > 0 {
		result.Notices = append(result.Notices, fmt.Sprintf("bad rows for %s: %d", source.Quarantine, done.RowsQuarantined))
	}
	return result, nil
}

// quarantine gives the table that the option spells as SQL does, or "".
func (c copyInto) quarantine(s *state) (string, error) {
	o := c.Quarantine
	if o == nil {
		return "", nil
	}
	n, err := syntax.Parse(o.Value)
	if err != nil || n.Kind != syntax.Column {
		return "", stmt.At(o.At, stmt.Invalidf("the option %s is a table's name, or delta.`path`", o.Key))
	}
	table := &syntax.TableRef{Name: n.Path}
	table.Start = o.At
	return s.TableName(table)
}

// functionFlow has what the functions in the SELECT list take from tables. The load knows the rest.
func (c copyInto) functionFlow(s *state) session.Flow {
	flow := session.Flow{Columns: map[string][]session.Column{}}
	for _, item := range c.Items {
		column := item.Alias
		if column == "" || len(c.Columns) > 0 || c.ByPosition {
			column = session.AnyColumn
		}
		flow.Columns[column] = append(flow.Columns[column], s.resultsIn(item.Expr)...)
	}
	return flow
}

func (c copyInto) loadOptions(ctx context.Context, s *state) (opts copyinto.Options, err error) {
	opts = copyinto.Options{Force: c.Force, MergeSchema: c.MergeSchema, Files: c.Files, Columns: c.Columns, ByPosition: c.ByPosition, MovedFrom: c.MovedFrom, Widen: c.Widen}
	if c.Validate != nil {
		opts.Validate = &copyinto.ValidateOptions{Rows: *c.Validate}
	}
	if o := c.OnChanged; o != nil {
		if opts.OnChanged, err = copyinto.ParseOnChanged(strings.ToLower(o.Value)); err != nil {
			return opts, stmt.At(o.At, stmt.Invalidf("the option %s: %v", o.Key, err))
		}
	}
	for i := 0; i < len(c.Items) && err == nil; i++ {
		if n := c.Items[i].Expr; n.IsExplode() {
			_, err = s.rowExpr(ctx, n.Args[0])
		} else if n.Kind != syntax.Star {
			_, err = s.rowExpr(ctx, n)
		}
	}
	copyinto.Internal(&opts).List = seam.SelectList{Items: c.Items, Binder: s.binder}
	return opts, err
}

// existingTable keeps a misspelt name from becoming a table, as Session.CopyInto would make one.
func (c copyInto) existingTable(ctx context.Context, s *state) (string, error) {
	if c.TableCredential == "" {
		t, err := openDelta(ctx, s, c.Table, "COPY INTO")
		if err != nil {
			return "", err
		}
		return t.Name, nil
	}
	path, err := s.TableName(c.Table)
	if err != nil {
		return "", err
	}
	scope, err := s.Session.Path(path, &catalog.PathOptions{Credential: c.TableCredential})
	if err == nil {
		_, err = delta.Open(ctx, scope, nil)
	}
	return path, stmt.At(c.Table.Start, err)
}

func (c copyInto) files(s *state) (session.Source, error) {
	source := session.Source{Format: c.Format, Options: c.Options, Credential: c.Credential, TableCredential: c.TableCredential}
	path, err := s.Constant(c.Path, arrow.BinaryTypes.String)
	if err != nil {
		return source, err
	}
	if source.Path = path.(string); source.Path == "" {
		return source, stmt.At(c.Path.Offset, stmt.Invalidf("the path is empty"))
	}
	if c.Pattern == nil {
		return source, nil
	}
	source.Options = map[string]string{c.Pattern.Key: c.Pattern.Value}
	for key, value := range c.Options {
		if strings.EqualFold(key, c.Pattern.Key) || strings.EqualFold(key, "fileNamePattern") {
			return source, stmt.At(c.Pattern.At, stmt.Invalidf("PATTERN and the option %s cannot be combined", key))
		}
		source.Options[key] = value
	}
	return source, nil
}

// validated gives a trial's preview, or else why the load would fail.
func validated(done *copyinto.Result) (*stmt.Result, error) {
	v := done.Validation
	if len(v.Errors) > 0 {
		return nil, fmt.Errorf("the load would fail: %w", errors.Join(v.Errors...))
	}
	result := &stmt.Result{Notices: append(done.Notices, "nothing was loaded; rows that passed: "+strconv.FormatInt(v.Rows, 10))}
	if len(v.NewColumns) > 0 {
		result.Notices = append(result.Notices, "the load would add the columns "+strings.Join(v.NewColumns, ", "))
	}
	if v.Rejected > 0 {
		result.Notices = append(result.Notices, fmt.Sprintf("bad records that the mode would tolerate: %d", v.Rejected))
	}
	for _, bad := range v.BadRecords {
		result.Notices = append(result.Notices, fmt.Sprintf("%s, line %d: %s", bad.File, bad.Line, bad.Reason))
	}
	if v.Preview == nil {
		return result, nil
	}
	var err error
	result.Rows, err = array.NewRecordReader(v.Preview.Schema(), []arrow.RecordBatch{v.Preview})
	return result, err
}
