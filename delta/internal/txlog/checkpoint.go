package txlog

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
)

// sidecarRowBytes is about what an action takes in a sidecar.
const sidecarRowBytes = 100

// checkpoint holds what a checkpoint says about the table, and where its file actions are.
type checkpoint struct {
	version  int64
	parts    []*checkpointPart
	sidecars []*checkpointPart
	rows     int64
	txns     map[string]*action.Txn
	domains  map[string]*action.DomainMetadata
}

// tableActions collects the actions of a checkpoint that are not about data files.
type tableActions struct {
	action.Commit
	sidecars []*action.Sidecar
	v2       *action.CheckpointMetadata
	rows     int64
}

// openCheckpoint returns the state at a checkpoint, without reading its file actions.
func openCheckpoint(ctx context.Context, scope *credentials.Scope, files checkpointFiles) (*State, error) {
	c := &checkpoint{version: files.version, txns: map[string]*action.Txn{}, domains: map[string]*action.DomainMetadata{}}
	for _, file := range files.parts {
		c.parts = append(c.parts, &checkpointPart{logFile: file})
	}
	table, err := c.readTableActions(ctx, scope)
	if err != nil {
		return nil, err
	}
	if err := c.check(table); err != nil {
		return nil, corrupt(c.parts[0].name, err)
	}
	if c.sidecars, err = findSidecars(ctx, scope, table.sidecars); err != nil {
		return nil, err
	}
	c.rows = table.rows
	for _, sidecar := range c.sidecars {
		c.rows += sidecar.Size / sidecarRowBytes
	}
	for _, txn := range table.Txns {
		c.txns[txn.AppID] = txn
	}
	for _, domain := range table.Domains {
		c.domains[domain.Domain] = domain
	}
	s := &State{version: c.version, checkpoint: c}
	s.define(&table.Commit)
	return s, nil
}

func (c *checkpoint) readTableActions(ctx context.Context, scope *credentials.Scope) (*tableActions, error) {
	if len(c.parts) == 1 {
		// The file is read once, so it does not matter if a racer has replaced it.
		if err := c.parts[0].keepIfSmall(ctx, scope, ""); err != nil {
			return nil, err
		}
	}
	actions := make([][]action.Action, len(c.parts))
	rows := make([]int64, len(c.parts))
	err := inParallel(ctx, len(c.parts), func(ctx context.Context, i int) (err error) {
		rows[i], err = c.parts[i].each(ctx, scope, tableKinds, func(a action.Action) error {
			actions[i] = append(actions[i], a)
			return nil
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	table := new(tableActions)
	for i := range c.parts {
		table.rows += rows[i]
		for _, a := range actions[i] {
			table.Append(a)
			if a.Sidecar != nil {
				table.sidecars = append(table.sidecars, a.Sidecar)
			}
			if a.Checkpoint != nil {
				table.v2 = a.Checkpoint
			}
		}
	}
	return table, nil
}

func (c *checkpoint) check(table *tableActions) error {
	name := c.parts[0].name
	uuidNamed := strings.Count(name, ".") == 3
	switch {
	case table.v2 == nil && uuidNamed:
		return errors.New("the checkpoint has no checkpointMetadata action")
	case table.v2 != nil && table.v2.Version != c.version:
		return fmt.Errorf("the checkpoint says it is of version %d", table.v2.Version)
	}
	return checkComplete(table.Protocol, table.Metadata)
}

// findSidecars looks only in the table's own sidecar folder, where the
// protocol puts them, whatever else their paths say.
func findSidecars(ctx context.Context, scope *credentials.Scope, actions []*action.Sidecar) ([]*checkpointPart, error) {
	parts := make([]*checkpointPart, len(actions))
	err := inParallel(ctx, len(actions), func(ctx context.Context, i int) error {
		decoded, err := action.DecodePath(actions[i].Path)
		if err != nil {
			return corrupt(sidecarDir, err)
		}
		base := path.Base(decoded)
		if base == "." || base == ".." || base == "/" {
			return corrupt(sidecarDir, fmt.Errorf("%q is not the path of a sidecar", decoded))
		}
		name := sidecarDir + "/" + base
		object, err := scope.Stat(ctx, name)
		parts[i] = &checkpointPart{logFile: logFile{object, name}}
		return asCorrupt(name, err)
	})
	if err != nil {
		return nil, err
	}
	seen := make(map[string]bool, len(parts))
	for _, part := range parts {
		if seen[part.name] {
			return nil, corrupt(part.name, errors.New("the checkpoint names this sidecar twice"))
		}
		seen[part.name] = true
	}
	return parts, nil
}

// eachFileAction visits the adds or the removes. A nil checkpoint has none.
func (c *checkpoint) eachFileAction(ctx context.Context, scope *credentials.Scope, k *kind, visit func(action.Action) error) error {
	if c == nil {
		return nil
	}
	for _, part := range slices.Concat(c.parts, c.sidecars) {
		if _, err := part.each(ctx, scope, []*kind{k}, visit); err != nil {
			return err
		}
	}
	return nil
}
