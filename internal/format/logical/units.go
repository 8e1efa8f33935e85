package logical

import (
	"fmt"
	"sync"
)

// Units keeps files from counting in different units in one integer column.
// The zero value is ready, and it is safe for concurrent use.
type Units struct {
	byPath sync.Map
}

func (u *Units) agree(path string, t Type) error {
	t.Raw = false
	if first, _ := u.byPath.LoadOrStore(path, t); first != t {
		return fmt.Errorf("it counts in %s here, and in %s in another file, so only a string column holds both", t.step(), first.(Type).step())
	}
	return nil
}

func (t Type) step() string {
	if t.Unit == 0 {
		return t.String()
	}
	return "steps of " + t.Unit.String()
}
