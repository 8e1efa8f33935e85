package avro

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"
)

// A step moves one value from the input to a builder.
type step func(*input)

// A binder makes steps by the specification's rules for reading a value of one
// schema, the stored, as one of another, the wanted.
type binder struct {
	path string
	// legacyCalendar marks a writer that counted old days in the Julian calendar.
	legacyCalendar bool
}

func (b binder) mismatch(stored, wanted *Schema) error {
	return failf(ErrMismatch, "column %q is %s, which cannot be read as %s", b.path, stored, wanted)
}

func (b binder) bind(stored, wanted *Schema, out array.Builder) (step, error) {
	switch {
	case stored.kind == "union":
		return b.bindStoredUnion(stored, wanted, out)
	case wanted.kind == "union":
		return b.bindWantedUnion(stored, wanted, out)
	case !readsAs(stored, wanted):
		return nil, b.mismatch(stored, wanted)
	}
	switch out := out.(type) {
	case *array.StructBuilder:
		fields, err := b.bindRecord(stored, wanted, out.FieldBuilder)
		return func(in *input) {
			out.Append(true)
			fields(in)
		}, err
	case *array.MapBuilder:
		key := textStep(out.KeyBuilder().(*array.StringBuilder))
		item, err := b.bind(stored.items, wanted.items, out.ItemBuilder())
		entry := func(in *input) {
			key(in)
			item(in)
		}
		return func(in *input) {
			out.Append(true)
			in.each(2*valueBytes, entry)
		}, err
	case *array.ListBuilder:
		item, err := b.bind(stored.items, wanted.items, out.ValueBuilder())
		return func(in *input) {
			out.Append(true)
			in.each(valueBytes, item)
		}, err
	}
	return b.bindLeaf(stored, wanted, out), nil
}

var promotions = map[string][]string{
	"int": {"long", "float", "double"}, "long": {"float", "double"}, "float": {"double"}, "string": {"bytes"}, "bytes": {"string"},
}

// readsAs is stricter than the specification, which would read milliseconds as microseconds.
func readsAs(stored, wanted *Schema) bool {
	if stored.logical != "" && wanted.logical != "" && stored.String() != wanted.String() {
		return false
	}
	return stored.kind == wanted.kind && stored.size == wanted.size || slices.Contains(promotions[stored.kind], wanted.kind)
}

// bindStoredUnion lets a type that does not fit be an error only once a row has it.
func (b binder) bindStoredUnion(stored, wanted *Schema, out array.Builder) (step, error) {
	steps := make([]step, len(stored.choices))
	for i, choice := range stored.choices {
		var err error
		if steps[i], err = b.bind(choice, wanted, out); err != nil {
			steps[i] = func(in *input) { in.fail(err) }
		}
	}
	return func(in *input) {
		if i, ok := in.index(len(steps)); ok {
			steps[i](in)
		}
	}, nil
}

func (b binder) bindWantedUnion(stored, wanted *Schema, out array.Builder) (step, error) {
	choice, cost := wanted.choose(stored), wanted.types*valueBytes
	switch {
	case choice == nil:
		return nil, b.mismatch(stored, wanted)
	case choice.kind == "null":
		return func(in *input) {
			if in.spend(cost) {
				out.AppendNull()
			}
		}, nil
	case wanted.single() != nil:
		return b.bind(stored, choice, out)
	}
	members, chosen := out.(*array.StructBuilder), slices.Index(wanted.members(), choice)
	member, err := b.bind(stored, choice, members.FieldBuilder(chosen))
	return func(in *input) {
		if !in.spend(cost) {
			return
		}
		members.Append(true)
		for i := range members.NumField() {
			if i != chosen {
				members.FieldBuilder(i).AppendNull()
			}
		}
		member(in)
	}, err
}

// choose returns the type of a union that suits stored best, or nil.
func (s *Schema) choose(stored *Schema) *Schema {
	fits := func(c *Schema) bool {
		return readsAs(stored, c) && (stored.names == nil || slices.Contains(c.names, stored.names[0]))
	}
	for _, suits := range []func(*Schema) bool{
		func(c *Schema) bool { return c == stored },
		func(c *Schema) bool { return c.kind == stored.kind && fits(c) },
		fits,
	} {
		if i := slices.IndexFunc(s.choices, suits); i >= 0 {
			return s.choices[i]
		}
	}
	return nil
}

func (b binder) bindRecord(stored, wanted *Schema, out func(field int) array.Builder) (step, error) {
	steps := make([]step, len(stored.fields))
	sources := fieldSources(stored.fields, wanted.fields)
	for i, f := range wanted.fields {
		inner := b
		if inner.path = f.names[0]; b.path != "" {
			inner.path = b.path + "." + inner.path
		}
		var err error
		if from, ok := sources[i]; ok {
			steps[from], err = inner.bind(stored.fields[from].schema, f.schema, out(i))
		} else {
			steps = append(steps, nil)
			steps[len(steps)-1], err = inner.bindDefault(f, out(i))
		}
		if err != nil {
			return nil, err
		}
	}
	for i, f := range stored.fields {
		if steps[i] == nil {
			steps[i] = func(in *input) { in.skip(f.schema) }
		}
	}
	return func(in *input) {
		if in.spend(len(steps) * valueBytes) {
			for _, read := range steps {
				read(in)
			}
		}
	}, nil
}

// fieldSources gives wanted fields their stored ones: by name, or else by an alias.
func fieldSources(stored, wanted []field) map[int]int {
	unclaimed, sources := map[string]int{}, map[int]int{}
	for i, f := range stored {
		unclaimed[f.names[0]] = i
	}
	claim := func(i int, name string) {
		_, settled := sources[i]
		if from, ok := unclaimed[name]; ok && !settled {
			sources[i] = from
			delete(unclaimed, name)
		}
	}
	for i, f := range wanted {
		claim(i, f.names[0])
	}
	for i, f := range wanted {
		for _, alias := range f.names[1:] {
			claim(i, alias)
		}
	}
	return sources
}
