package expr

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// An Input is a set of columns that an expression may name.
type Input struct {
	Qualifier string // "" or an alias, such as "source"
	// Name, if set, is the table's in full. Any ending of it qualifies a column, and
	// Qualifier then does so only in a name that means nothing else.
	Name   []string
	Schema *arrow.Schema
	// Hidden columns keep their numbers, and cannot be named.
	Hidden bool
	// Added counts the last columns, which the statement itself adds. Without a qualifier,
	// the name of one means another input's column if it can.
	Added int
	// Written gives, for a column that was parsed from text, the index at which Eval
	// gets that text. It stands in wherever the column is used as a string.
	Written map[int]int
}

func (in Input) goesBy(qualifier []string) bool {
	if in.Name == nil {
		return len(qualifier) == 1 && in.hasAlias(qualifier[0])
	}
	extra := len(in.Name) - len(qualifier)
	return extra >= 0 && slices.EqualFunc(in.Name[extra:], qualifier, strings.EqualFold)
}

func (in Input) hasAlias(alias string) bool {
	return in.Qualifier != "" && strings.EqualFold(in.Qualifier, alias)
}

func (in Input) width() int {
	if in.Schema == nil {
		return 0
	}
	return in.Schema.NumFields()
}

// A Reference is a column that a dotted name may mean.
type Reference struct {
	Input, Column int // which input, and which of its columns
	// Path is the name without its qualifier: the column, then fields of structs.
	Path []string
}

// Resolve lists what a dotted name may mean: nothing if it is unknown, and several columns if
// it is ambiguous. A qualified column wins over a struct's field, and a longer qualifier over
// a shorter. One that fits two inputs names neither.
func Resolve(path []string, inputs ...Input) []Reference {
	for n := len(path) - 1; n > 0; n-- {
		fits := func(in Input) bool { return in.goesBy(path[:n]) }
		if i := slices.IndexFunc(inputs, fits); i >= 0 && !slices.ContainsFunc(inputs[i+1:], fits) {
			if found := inputs[i].find(i, path[n:]); found != nil {
				return found
			}
		}
	}
	var found []Reference
	for i, in := range inputs {
		found = append(found, in.find(i, path)...)
	}
	isAdded := func(r Reference) bool { return r.Column >= inputs[r.Input].width()-inputs[r.Input].Added }
	if older := slices.DeleteFunc(slices.Clone(found), isAdded); len(older) > 0 {
		return older
	}
	for i, in := range inputs {
		if found == nil && len(path) > 1 && in.hasAlias(path[0]) {
			found = in.find(i, path[1:])
		}
	}
	return found
}

func (in Input) find(input int, path []string) (found []Reference) {
	name := strings.ToLower(path[0])
	for i := 0; i < in.width() && !in.Hidden; i++ {
		if strings.ToLower(in.Schema.Field(i).Name) == name {
			found = append(found, Reference{input, i, path})
		}
	}
	return found
}

// niladic are the functions that a bare name calls, if it is no column's.
var niladic = []string{"current_date", "current_timestamp", "current_user", "session_user"}

func (b *binder) column(path []string) *node {
	if s := b.inSubquery(); s != nil && (s.sees(path) || Resolve(path, b.inputs...) != nil) {
		return b.subqueryColumn(s, path)
	}
	found := Resolve(path, b.inputs...)
	switch name := strings.ToLower(path[0]); {
	case len(found) > 1:
		return b.fail("the column %s is ambiguous; put its table's alias before it", b.at)
	case len(found) == 0 && len(path) == 1 && slices.Contains(niladic, name) && b.Knows(name):
		return b.call(name, nil)
	case len(found) == 0 && b.inSubquery() != nil:
		return b.fail("%s is neither a column of the subquery's table nor a parameter", b.at)
	case len(found) == 0:
		return b.fail("unknown column %s%s", b.at, b.knownColumns())
	case b.expanding != nil:
		return b.fields(b.argument(found[0].Column), found[0].Path[1:])
	}
	return b.fields(b.read(found[0], b.inputs...), found[0].Path[1:])
}

func (b *binder) fields(n *node, path []string) *node {
	for i := 0; i < len(path) && b.err == nil; i++ {
		n = b.field(n, path[i])
	}
	return n
}

func (b *binder) read(r Reference, inputs ...Input) *node {
	in, index := inputs[r.Input], r.Column
	for _, before := range inputs[:r.Input] {
		index += before.width()
	}
	field := in.Schema.Field(r.Column)
	if types.HoldsFunc(field.Type, isForeign) {
		return b.fail("the column %s has the Arrow type %s, which expressions do not take", b.at, field.Type)
	}
	n := &node{op: opColumn, typ: field.Type, column: &Column{Index: index}, chars: types.CharLength(field), syntax: b.at}
	if index, ok := in.Written[r.Column]; ok {
		n.written = &node{op: opColumn, typ: stringType, column: &Column{Index: index}, syntax: b.at}
	}
	return n
}

func (b *binder) knownColumns() string {
	const shown = 12
	var names []string
	for _, in := range b.inputs {
		for i := 0; i < in.width() && !in.Hidden; i++ {
			name := syntax.QuoteName(in.Schema.Field(i).Name)
			if in.Qualifier != "" {
				name = in.Qualifier + "." + name
			}
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return "; text goes in single quotes"
	}
	if len(names) > shown {
		names = append(names[:shown], "…")
	}
	return "; the columns are " + strings.Join(names, ", ")
}
