package tables

import (
	"context"
	"errors"
	"strings"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

// An alter parses the forms of ALTER TABLE that follow a table's name.
type alter struct {
	*syntax.Parser
	table *syntax.TableRef
}

// acceptAlter leaves a new name or owner to the grammar of all objects.
func acceptAlter(p *syntax.Parser) bool {
	ahead := *p
	if !ahead.Accept("alter", "table") {
		return false
	}
	ahead.Path()
	return !ahead.At("rename", "to") && !ahead.At("owner") && !ahead.At("set", "owner") && p.Accept("alter", "table")
}

func parseAlter(p *syntax.Parser) stmt.Statement {
	a := alter{p, parseTarget(p)}
	refuseAny(p, "SET LOCATION", "SET TAGS", "UNSET TAGS", "SET SERDE", "PARTITION", "ADD PARTITION", "DROP PARTITION",
		"RECOVER PARTITIONS", "REPLACE COLUMNS", "DROP FEATURE")
	switch {
	case p.Accept("set", "row", "filter"):
		return a.setPolicy(parseRowFilter(p), "")
	case p.Accept("drop", "row", "filter"):
		return a.inMetastore(func(ctx context.Context, s *stmt.State, table string) error {
			return s.Session.DropRowFilter(ctx, table)
		})
	case p.Accept("set", "tblproperties"):
		properties := optionMap(parseOptions(p))
		return a.inLog("a property", func(ctx context.Context, s *stmt.State, t *target) (*delta.AlterResult, error) {
			return s.Session.SetProperties(ctx, t.Name, properties)
		})
	case p.Accept("unset", "tblproperties"):
		return a.unsetProperties()
	case p.Accept("cluster", "by"):
		columns := quotePaths(parseClustering(p))
		return a.onRaw("CLUSTER BY", func(ctx context.Context, raw *delta.Table) (*delta.AlterResult, error) {
			return raw.SetClustering(ctx, columns)
		})
	case p.Accept("drop", "constraint"):
		return a.dropConstraint(p.Accept("if", "exists"), parseName(p))
	case p.Accept("drop", "primary", "key"):
		return a.dropConstraint(p.Accept("if", "exists"), name{at: p.Offset()})
	case p.Accept("add"):
		if atConstraint(p) {
			return a.addConstraint(parseConstraint(p, nil))
		}
		return a.addColumns()
	case p.Accept("rename", "column"):
		return a.renameColumn()
	case p.Accept("drop"):
		return a.dropColumns()
	case p.Accept("alter") || p.Accept("change"):
		return a.alterColumn()
	}
	p.Want("ADD, ALTER, DROP, RENAME, SET, UNSET, CLUSTER BY or OWNER TO")
	return stmt.Func(nil) // never run
}

// inMetastore is for a change to what the metastore knows, of which a path has nothing.
func (a alter) inMetastore(change func(ctx context.Context, s *stmt.State, table string) error) stmt.Func {
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		table, err := s.TableName(a.table)
		if err != nil {
			return nil, err
		} else if isPath(a.table) {
			return nil, stmt.At(a.table.Start, stmt.Invalidf("this needs the name of a table, not its path"))
		}
		return nil, change(ctx, s, table)
	}
}

// inLog is for a change to the log that a protected table allows too.
func (a alter) inLog(feature string, change func(context.Context, *stmt.State, *target) (*delta.AlterResult, error)) stmt.Func {
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		t, err := openDelta(ctx, s, a.table, feature)
		if err == nil {
			_, err = change(ctx, s, t)
		}
		return nil, new(places).place(err)
	}
}

// onRaw is for one that it does not.
func (a alter) onRaw(feature string, change func(context.Context, *delta.Table) (*delta.AlterResult, error)) stmt.Func {
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		_, raw, err := openRaw(ctx, s, a.table, feature)
		if err == nil {
			_, err = change(ctx, raw)
		}
		return nil, new(places).place(err)
	}
}

// setPolicy sets the mask of a column, or for "" the row filter.
func (a alter) setPolicy(call *policyCall, column string) stmt.Func {
	return a.inMetastore(func(ctx context.Context, s *stmt.State, table string) error {
		policy, err := call.policy(s)
		switch {
		case err != nil:
			return err
		case column == "":
			return s.Session.SetRowFilter(ctx, table, policy)
		}
		return s.Session.SetColumnMask(ctx, table, column, policy)
	})
}

func (a alter) unsetProperties() stmt.Func {
	ifExists := a.Accept("if", "exists")
	listed := bracketed(a.Parser, parseKey)
	return a.inLog("a property", func(ctx context.Context, s *stmt.State, t *target) (*delta.AlterResult, error) {
		var keys []string
		for _, o := range listed {
			key, ok := t.property(o.key)
			if !ok && !ifExists {
				return nil, stmt.At(o.at, stmt.Invalidf("%s has no property %.60q", t.Name, o.key))
			} else if strings.HasPrefix(strings.ToLower(key), constraintPrefix) {
				return nil, stmt.At(o.at, stmt.Invalidf("%.60q is a constraint; use DROP CONSTRAINT", o.key))
			}
			keys = append(keys, key)
		}
		return s.Session.UnsetProperties(ctx, t.Name, keys)
	})
}

// property gives a key as the table spells it. Only Delta's own ignore case.
func (t *target) property(key string) (string, bool) {
	for have := range t.Properties {
		if have == key || strings.HasPrefix(have, "delta.") && strings.EqualFold(have, key) {
			return have, true
		}
	}
	return key, false
}

func (t *target) hasConstraint(name string) bool {
	_, isCheck := t.property(constraintPrefix + name)
	return isCheck || t.Properties[keyPrefix+name] != ""
}

// primaryKey gives its name, or "".
func (t *target) primaryKey() string {
	for key, value := range t.Properties {
		if name, ok := strings.CutPrefix(key, keyPrefix); ok && strings.HasPrefix(value, "PRIMARY KEY") {
			return name
		}
	}
	return ""
}

func (a alter) addConstraint(c *constraint) stmt.Func {
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		t, raw, err := openRaw(ctx, s, a.table, "a new constraint")
		if err != nil {
			return nil, err
		}
		name, err := c.nameAmong(t.hasConstraint)
		if err = errors.Join(err, t.checkKey(c)); err != nil {
			return nil, err
		}
		var ps places
		if c.key != "" {
			_, err = raw.SetProperties(ctx, map[string]string{keyPrefix + name: c.key})
		} else {
			_, err = raw.AddConstraint(ctx, name, ps.cut(s, c.check))
		}
		if err != nil {
			return nil, ps.place(err)
		}
		return &stmt.Result{Notices: c.notices()}, nil
	}
}

func (t *target) checkKey(c *constraint) error {
	if c.primary && t.primaryKey() != "" {
		return stmt.At(c.at, stmt.Invalidf("%s has a PRIMARY KEY already", t.Name))
	}
	for _, n := range c.columns {
		if column, err := t.column(n); err != nil {
			return err
		} else if c.primary && column.Nullable {
			return stmt.At(n.at, stmt.Invalidf("the column %s must be NOT NULL to be in a PRIMARY KEY", column.Name))
		}
	}
	return nil
}

// dropConstraint takes a name without parts for the primary key.
func (a alter) dropConstraint(ifExists bool, n name) stmt.Func {
	_ = a.Accept("restrict") || a.Accept("cascade") // no key depends on another
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		t, raw, err := openRaw(ctx, s, a.table, "dropping a constraint")
		if err != nil {
			return nil, err
		}
		name, what := t.primaryKey(), "PRIMARY KEY"
		if n.parts != nil {
			name, what = strings.ToLower(n.last()), "constraint "+n.last()
		}
		switch {
		case t.Properties[keyPrefix+name] != "":
			_, err = raw.UnsetProperties(ctx, []string{keyPrefix + name})
		case t.hasConstraint(name):
			_, err = raw.DropConstraint(ctx, name)
		case !ifExists:
			err = stmt.At(n.at, stmt.Invalidf("%s has no %.100s", t.Name, what))
		}
		return nil, err
	}
}
