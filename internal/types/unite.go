package types

import "fmt"

// A Uniter gathers the columns of several files, at every depth. Void gives way to
// any type, and every column allows nulls, since a file may lack it.
type Uniter struct {
	// Settle gives the type of a column that has two different ones, neither void.
	Settle func(path string, have, other Type) (Type, error)
	// SameCase refuses a name that differs from an earlier one only in case.
	SameCase bool
}

// Unite adds more to all, which it may change.
func (u Uniter) Unite(all, more Fields) (Fields, error) { return u.unite(all, more, "") }

func (u Uniter) unite(all, more Fields, prefix string) (_ Fields, err error) {
	earlier := len(all)
	for i, f := range more {
		if i >= earlier || all[i].Name != f.Name {
			i = all[:earlier].Index(f.Name)
		}
		if i < 0 {
			i, all = len(all), append(all, Field{Name: f.Name, Type: Type{Name: Void}, Nullable: true, Metadata: f.Metadata})
		}
		if u.SameCase && all[i].Name != f.Name {
			return nil, fmt.Errorf("column %q is spelled %q in an earlier file", prefix+f.Name, all[i].Name)
		}
		if all[i].Type, err = u.Type(prefix+f.Name, all[i].Type, f.Type); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Type is Unite for the column at a path.
func (u Uniter) Type(path string, have, other Type) (_ Type, err error) {
	if have.Name == Void {
		have.Name = other.Name
	}
	if have.Name != other.Name && other.Name != Void {
		return u.Settle(path, have, other)
	}
	if have.Fields, err = u.unite(have.Fields, other.Fields, path+"."); err == nil && have.Name == Map {
		have.Fields[0].Nullable = false
	}
	return have, err
}
