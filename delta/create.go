package delta

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/storage"
)

// CreateOptions describe a new table.
type CreateOptions struct {
	Options
	PartitionBy []string
	// ClusterBy names up to four columns to cluster by, in place of partitions.
	ClusterBy []string
	// Constraints are CHECK conditions in Spark SQL, by name.
	Constraints map[string]string
	// Properties are the table's. Those that start with "delta." are checked.
	Properties map[string]string
	Comment    string
	// IfNotExists makes Create open a table that is there already, whatever its schema.
	IfNotExists bool
	// App is recorded in version 0 by Create and CreateAs, so that a program which crashed
	// can tell its own table from another's.
	App *AppVersion
}

// ParseSchema reads a column list in Spark SQL, such as
// "id bigint not null, price decimal(9,2), tags array<string>". After its type a
// column may have NOT NULL, COMMENT 'text', and one of
//
//	DEFAULT expression
//	GENERATED ALWAYS AS (expression)
//	GENERATED {ALWAYS | BY DEFAULT} AS IDENTITY [(START WITH n INCREMENT BY n)]
//
// These, and the length of a char(n) or varchar(n), become the field's metadata
// under the keys that Delta uses. Create checks the expressions.
func ParseSchema(columns string) (*arrow.Schema, error) { return syntax.ParseSchema(columns) }

// Create makes an empty table as version 0, or fails with ErrTableExists. It
// refuses a folder that holds other files, which VACUUM would later delete.
//
// Each column gets the narrowest Delta type that holds its Arrow type, and the
// table the lowest protocol that it needs. A column name that Delta allows only
// under column mapping, such as one with a space, turns that on.
func Create(ctx context.Context, scope *credentials.Scope, columns *arrow.Schema, opts *CreateOptions) (*Table, error) {
	opts = cmp.Or(opts, &CreateOptions{})
	t, err := Prepare(ctx, scope, columns, opts)
	if err != nil {
		return nil, err
	}
	prepared := t.lastSeen()
	ctx, end := t.observe(ctx, opCreate)
	var created *Snapshot
	err = t.perform(ctx, opCreate, func(scope *credentials.Scope) (err error) {
		if _, err := t.refreshToWrite(ctx, scope); err != nil {
			return err
		}
		if created, err = t.ensureCreated(ctx, scope, opts.App); err == nil && created.ID() != prepared.ID() && !opts.IfNotExists {
			return ErrTableExists
		}
		return err
	})
	if conclude(end, created, err); err != nil {
		return nil, err
	}
	return t, nil
}

// CreateAs is Create with a reader's rows in version 0, or no table if they fail.
// With IfNotExists, a table that is there stays as it is and the outcome is not
// Committed. It does not release the reader.
func CreateAs(ctx context.Context, scope *credentials.Scope, columns *arrow.Schema, rows array.RecordReader, opts *CreateOptions) (*WriteResult, error) {
	opts = cmp.Or(opts, &CreateOptions{})
	t, err := Prepare(ctx, scope, columns, opts)
	if err != nil {
		return nil, err
	}
	var result WriteResult
	created, err := operate(ctx, t, opCreate, &result, func(tx *Tx) (summary, error) {
		if tx.creating = tx.base.Version() < 0; !tx.creating {
			return summary{}, ErrTableExists
		}
		err := tx.appendAll(ctx, rows, nil)
		result = tx.written()
		return summary{operation: "CREATE TABLE AS SELECT", parameters: definitionParameters(tx.def), metrics: result.metrics(), app: opts.App, evenIfEmpty: true}, err
	})
	if errors.Is(err, ErrConflict) {
		err = t.fail("create", ErrTableExists)
	}
	if errors.Is(err, ErrTableExists) && opts.IfNotExists {
		return &WriteResult{Outcome: Outcome{Version: t.lastSeen().Version()}}, nil
	}
	return created, err
}

// Prepare is Create, put off until the table's first commit, so that a first
// load that fails before it commits leaves nothing behind. Until then the table
// is empty, at version -1.
//
// If another writer creates the table first, the handle turns to that table. A
// transaction that began before goes on if the definitions are the same, and
// fails with a *ConflictError if not.
func Prepare(_ context.Context, scope *credentials.Scope, columns *arrow.Schema, opts *CreateOptions) (*Table, error) {
	if opts == nil {
		opts = &CreateOptions{}
	}
	t := newTable(scope, &opts.Options)
	def, clustering, err := defineTable(&tabledef.Draft{}, columns, &ReplaceOptions{
		PartitionBy: opts.PartitionBy, ClusterBy: opts.ClusterBy, Constraints: opts.Constraints, Properties: opts.Properties, Comment: opts.Comment,
	})
	if err != nil {
		return nil, t.fail("create", err)
	}
	if t.newest = (&Snapshot{t, txlog.Empty(), def}); clustering != nil {
		t.firstDomains = append(t.firstDomains, clustering)
	}
	return t, nil
}

// refreshToWrite is refresh, and makes sure that a table yet to be created has
// its folder to itself.
func (t *Table) refreshToWrite(ctx context.Context, scope *credentials.Scope) (*Snapshot, error) {
	inLog := strings.Contains(scope.Location().Path()+"/", "/_delta_log/")
	files := scope.List(ctx, "", &storage.ListOptions{Recursive: true})
	if seen := t.lastSeen(); seen != nil && seen.Version() < 0 && !inLog && yieldsNothing(files) {
		return seen, nil
	}
	latest, err := t.refresh(ctx, scope)
	if err != nil || latest.Version() >= 0 {
		return latest, err
	}
	if inLog {
		return nil, errors.New("it lies inside the log of another table")
	}
	for obj, err := range files {
		if err != nil {
			return nil, err
		}
		// Racers and killed loads leave staged and hidden files.
		name, _ := scope.Location().Rel(obj.Location)
		if !isHidden(name) && !datafile.IsOwnName(name) || strings.Contains(name, "/_delta_log/") {
			return nil, fmt.Errorf("a new table needs a folder of its own, and this one holds %q", name)
		}
	}
	return latest, nil
}

func yieldsNothing(files iter.Seq2[storage.Object, error]) bool {
	for range files {
		return false
	}
	return true
}

// isHidden reports whether a name below a table's folder is, or lies in, one
// that Delta leaves alone: it starts with "." or, unless it names a partition, "_".
func isHidden(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(segment string) bool {
		return strings.HasPrefix(segment, ".") || strings.HasPrefix(segment, "_") && !strings.Contains(segment, "=")
	})
}

// ensureCreated commits version 0 of a prepared table unless somebody has, and
// returns the latest snapshot. app may be nil.
func (t *Table) ensureCreated(ctx context.Context, scope *credentials.Scope, app *AppVersion) (*Snapshot, error) {
	latest, err := t.refresh(ctx, scope)
	if err != nil || latest.Version() >= 0 {
		return latest, err
	}
	def := latest.def
	commit := &action.Commit{Protocol: def.Protocol, Metadata: def.Metadata, Domains: t.firstDomains, Info: t.newCommitInfo("CREATE TABLE", definitionParameters(def))}
	if app != nil {
		commit.Txns = append(commit.Txns, app.action())
	}
	created, err := t.writeFirst(ctx, scope, latest, commit)
	if errors.Is(err, txlog.ErrVersionTaken) {
		return t.refresh(ctx, scope)
	}
	return created, err
}

// jsonText spells a list or map as history's parameters hold them.
func jsonText[T []string | map[string]string](value T) string {
	text, _ := json.Marshal(value) // strings cannot fail
	return string(text)
}
