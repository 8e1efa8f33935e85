package copyinto

import (
	"slices"
	"strings"

	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
)

// noteDerived records in the table which columns the load fills with text of others, so that
// a mask on those, now or later, covers them too.
func (a *attempt) noteDerived(p *plan) (err error) {
	fields, stored := a.tx.Schema().Fields(), types.StoredNames(a.tx.Schema())
	known, properties := types.Derivations(a.tx.Snapshot().Properties()), map[string]string{}
	note := func(columns, sources []string) {
		for _, column := range columns {
			i := types.FieldIndex(fields, column)
			if i < 0 {
				continue
			}
			for _, source := range sources {
				if j := types.FieldIndex(fields, source); j >= 0 && source != types.AnyColumn {
					source = stored[j]
				}
				if list := known[stored[i]]; !slices.Contains(list, source) && !slices.Contains(list, types.AnyColumn) {
					known[stored[i]] = append(list, source)
					properties[types.DerivedPrefix+stored[i]] = strings.Join(known[stored[i]], ",")
				}
			}
		}
	}
	note(p.filledFrom(a.src.RawColumns()...), []string{types.AnyColumn})
	if withPaths := p.filledWithPaths(); len(withPaths) > 0 {
		keys := filesource.FolderKeys(a.pending)
		note(withPaths, slices.Concat(keys, p.filledFrom(keys...)))
	}
	if p.fileColumn != "" {
		recorded := make([]storage.Object, len(a.pending))
		for i, f := range a.pending {
			if recorded[i].Location, err = storage.ParseLiteral(p.urls[f.Location]); err != nil {
				return err
			}
		}
		keys := filesource.FolderKeys(recorded)
		note([]string{p.fileColumn}, slices.Concat(keys, p.filledFrom(keys...)))
	}
	if len(properties) == 0 {
		return nil
	}
	a.redefines = true
	return a.tx.SetProperties(properties)
}

// filledFrom names the table's columns that some of the source's go into.
func (p *plan) filledFrom(source ...string) (columns []string) {
	if p.list == nil {
		return source
	}
	for column, inputs := range p.list.inputs() {
		if slices.ContainsFunc(inputs, func(input string) bool {
			return slices.ContainsFunc(source, func(name string) bool { return strings.EqualFold(name, input) })
		}) {
			columns = append(columns, column)
		}
	}
	slices.Sort(columns)
	return columns
}

// filledWithPaths names the table's columns that are made of the files' paths.
func (p *plan) filledWithPaths() (columns []string) {
	if strings.EqualFold(p.src.Format(), "binaryFile") {
		columns = p.filledFrom("path")
	}
	if p.list == nil {
		return columns
	}
	for _, o := range p.list.outputs {
		if slices.Contains(p.list.inputsOf(o), p.list.metadataInput()) && (o.generated || mayTakePath(o.node)) {
			columns = append(columns, o.Name)
		}
	}
	return columns
}

// mayTakePath reports whether an expression has _metadata other than for one of its other fields.
func mayTakePath(expression *syntax.Node) (takes bool) {
	expression.Walk(func(n *syntax.Node) {
		if n.Kind == syntax.Column && strings.EqualFold(n.Path[0], metadataField.Name) {
			takes = takes || len(n.Path) == 1 || strings.EqualFold(n.Path[1], "file_path")
		}
	})
	return takes
}
