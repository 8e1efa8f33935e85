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
	"github.com/levee/levee/query/internal/stmt"
)

type copyInto struct {
	table   *syntax.TableRef
	items   []*syntax.SelectItem
	path    *syntax.Node // a string or a parameter
	pattern *option
	source  session.Source
	opts    copyinto.Options
}

func parseCopy(p *syntax.Parser) stmt.Statement {
	p.Expect("into")
	c := &copyInto{table: parseTarget(p)}
	at := p.Peek().Start
	if c.source.TableCredential = parseCredential(p); c.source.TableCredential != "" && !isPath(c.table) {
		p.Fail(at, "a table that has a name brings its own credential")
	}
	if p.At("(") {
		c.opts.Columns = lastParts(bracketed(p, parseName))
	} else {
		c.opts.ByPosition = p.Accept("by", "position")
	}
	p.Expect("from")
	if p.Accept("(") {
		p.Expect("select")
		refuseAny(p, "DISTINCT")
		c.items = separated(p, parseCopyItem)
		p.Expect("from")
		c.parseSource(p)
		refuseAny(p, "WHERE", "GROUP BY", "JOIN", "LIMIT")
		p.Expect(")")
	} else {
		c.parseSource(p)
	}
	c.parseClauses(p)
	return c
}

func parseCopyItem(p *syntax.Parser) *syntax.SelectItem {
	item := p.SelectItem()
	if p.Err() == nil && item.Expr.Kind == syntax.Star && len(item.Expr.Args) > 0 {
		p.Fail(item.Start, "EXCEPT is not supported")
	}
	return item
}

// itemText gives an entry of the SELECT list as package copyinto takes it.
func itemText(ctx context.Context, r *rewriter, item *syntax.SelectItem) (text string, err error) {
	switch n := item.Expr; {
	case n.Kind == syntax.Star:
		text = n.String()
	case n.IsExplode():
		text, _, err = r.text(ctx, n.Args[0])
		text = n.Text + "(" + text + ")"
	default:
		text, _, err = r.text(ctx, n)
	}
	if item.Alias != "" {
		return text + " AS " + syntax.QuoteName(item.Alias), err
	}
	if item.Aliases != nil {
		names := make([]string, len(item.Aliases))
		for i, name := range item.Aliases {
			names[i] = syntax.QuoteName(name)
		}
		text += " AS (" + strings.Join(names, ", ") + ")"
	}
	return text, err
}

func (c *copyInto) parseSource(p *syntax.Parser) {
	if p.At("?") || p.At(":") {
		c.path = p.Expr()
	} else {
		c.path = &syntax.Node{Kind: syntax.String, Offset: p.Peek().Start}
		c.path.Text = p.Text()
	}
	c.source.Credential = parseCredential(p)
}

func (c *copyInto) parseClauses(p *syntax.Parser) {
	seen := map[string]bool{}
	for p.Err() == nil {
		t := p.Peek()
		if !c.parseClause(p) {
			break
		}
		clause := strings.ToUpper(t.Text)
		if seen[clause] {
			p.Fail(t.Start, "%s is given twice", clause)
		} else if seen[clause] = true; seen["FILES"] && seen["PATTERN"] {
			p.Fail(t.Start, "FILES and PATTERN cannot be combined")
		}
	}
	if at := p.Peek().Start; parseCredential(p) != "" {
		p.Fail(at, "WITH (CREDENTIAL name) goes right after the path that it is for")
	}
	if !seen["FILEFORMAT"] {
		p.Want("FILEFORMAT = CSV, JSON, PARQUET, AVRO, ORC, TEXT or BINARYFILE")
	}
}

func (c *copyInto) parseClause(p *syntax.Parser) bool {
	switch at := p.Peek().Start; {
	case p.Accept("fileformat"):
		if p.Accept("="); atText(p) {
			c.source.Format = strings.ToLower(p.Text())
		} else {
			c.source.Format = strings.ToLower(p.Name())
		}
	case p.Accept("validate"):
		c.opts.Validate = &copyinto.ValidateOptions{}
		if !p.Accept("all") && p.Peek().Kind == syntax.NumberToken {
			if c.opts.Validate.Rows = parseCount(p); c.opts.Validate.Rows == 0 {
				p.Fail(at, "VALIDATE needs at least one row")
			}
			p.Expect("rows")
		}
	case p.Accept("files"):
		p.Accept("=")
		c.opts.Files = bracketed(p, (*syntax.Parser).Text)
	case p.Accept("pattern"):
		p.Accept("=")
		c.pattern = &option{"pathGlobFilter", p.Text(), at}
	case p.Accept("format_options"):
		c.source.Options = optionMap(parseOptions(p))
	case p.Accept("copy_options"):
		for _, o := range parseOptions(p) {
			c.setCopyOption(p, o)
		}
	default:
		return false
	}
	return true
}

func (c *copyInto) setCopyOption(p *syntax.Parser, o option) {
	flag := map[string]*bool{"force": &c.opts.Force, "mergeschema": &c.opts.MergeSchema}[strings.ToLower(o.key)]
	switch value := strings.ToLower(o.value); {
	case strings.EqualFold(o.key, "onChanged"):
		var err error
		if c.opts.OnChanged, err = copyinto.ParseOnChanged(value); err != nil {
			p.Fail(o.at, "the option %s: %v", o.key, err)
		}
	case flag == nil:
		p.Fail(o.at, "COPY_OPTIONS are force, onChanged and mergeSchema, not %.60q; those of the files go in FORMAT_OPTIONS", o.key)
	case value != "true" && value != "false":
		p.Fail(o.at, "the option %s is true or false", o.key)
	default:
		*flag = value == "true"
	}
}

func (c *copyInto) Run(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
	table, err := c.existingTable(ctx, s)
	if err != nil {
		return nil, err
	}
	source, err := c.files(s)
	if err != nil {
		return nil, err
	}
	r, opts := newRewriter(s), c.opts
	list := make([]string, len(c.items))
	for i, item := range c.items {
		if list[i], err = itemText(ctx, r, item); err != nil {
			return nil, err
		}
	}
	opts.Select, opts.Args = strings.Join(list, ", "), r.args
	done, err := s.Session.CopyInto(ctx, table, source, &copyinto.LoadOptions{Options: opts})
	if err != nil {
		return nil, r.place(err)
	}
	if done.Validation != nil {
		result, err := validated(done)
		return result, r.place(err)
	}
	result := counts("num_affected_rows num_inserted_rows num_skipped_corrupt_files", done.Rows, done.Rows, done.Count(copyinto.Corrupt))
	result.Notices = done.Notices
	return result, nil
}

// existingTable keeps a misspelt name from becoming a table, as Session.CopyInto would make one.
func (c *copyInto) existingTable(ctx context.Context, s *stmt.State) (string, error) {
	if c.source.TableCredential == "" {
		t, err := openDelta(ctx, s, c.table, "COPY INTO")
		if err != nil {
			return "", err
		}
		return t.Name, nil
	}
	path, err := s.TableName(c.table)
	if err != nil {
		return "", err
	}
	scope, err := s.Session.Path(path, &catalog.PathOptions{Credential: c.source.TableCredential})
	if err == nil {
		_, err = delta.Open(ctx, scope, nil)
	}
	return path, stmt.At(c.table.Start, err)
}

func (c *copyInto) files(s *stmt.State) (session.Source, error) {
	source := c.source
	path, err := s.Constant(c.path, arrow.BinaryTypes.String)
	if err != nil {
		return source, err
	}
	if source.Path = path.(string); source.Path == "" {
		return source, stmt.At(c.path.Offset, stmt.Invalidf("the path is empty"))
	}
	if c.pattern == nil {
		return source, nil
	}
	source.Options = map[string]string{c.pattern.key: c.pattern.value}
	for key, value := range c.source.Options {
		if strings.EqualFold(key, c.pattern.key) || strings.EqualFold(key, "fileNamePattern") {
			return source, stmt.At(c.pattern.at, stmt.Invalidf("PATTERN and the option %s cannot be combined", key))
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
