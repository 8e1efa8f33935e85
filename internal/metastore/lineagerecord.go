package metastore

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/db"
	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/storage"
)

// keptRuns is how many different queries a link keeps for each principal, and as
// many jobs. So no busy reader pushes out another's monthly run.
const keptRuns = 20

type storedRun struct {
	ID          string                `json:"id"`
	PrincipalID string                `json:"principalId"`
	Principal   credentials.Principal `json:"principal"`
	Micros      int64                 `json:"at"`
	Job         string                `json:"job,omitempty"`
	Statement   string                `json:"statement,omitempty"`
}

// RecordLineage stores an event. The caller vouches that it happened.
func RecordLineage(ctx context.Context, m *Metastore, e *lineage.Event) error {
	return m.As(credentials.Principal(e.Principal)).note(ctx, func(tx *txn) error { return tx.recordEvent(e) })
}

// UpdateLineageColumns brings the columns of a table up to date, if it has any lineage.
func UpdateLineageColumns(ctx context.Context, caller *Client, table *lineage.Dataset) error {
	return caller.learn(ctx, table, false)
}

func (c *Client) learn(ctx context.Context, table *lineage.Dataset, always bool) error {
	return c.note(ctx, func(tx *txn) error {
		if !always {
			id, _, err := tx.placeOf(table)
			if err != nil || id == "" {
				return err
			}
			if x, err := tx.loadVertex(id, ""); x == nil {
				return err
			}
		}
		r, err := tx.beginRecording([]*lineage.Dataset{table})
		if err != nil {
			return err
		}
		return r.save()
	})
}

// note runs a change of lineage alone, which is not audited.
func (c *Client) note(ctx context.Context, do func(*txn) error) error {
	tx := c.newTxn("", Securable{})
	return c.m.db.Note(ctx, func(sql *db.Tx) error {
		tx.memo = c.m.memoOf(sql.Generation)
		return tx.run(sql, do)
	})
}

// placeOf gives the id of a dataset's vertex, and its object unless it is a path.
// The id is empty if that is gone. The path of an external table stands for the table.
func (tx *txn) placeOf(d *lineage.Dataset) (id string, n *node, err error) {
	if d.ID != "" {
		if n, err = tx.byID(d.ID); n == nil {
			return "", nil, err
		}
		return n.id, n, err
	}
	loc, err := storage.Parse(d.Name)
	if err != nil {
		return "", nil, err
	}
	if n, err = tx.tableAt(loc); n != nil && (n.Table.Format == formatDelta) == (d.Log != nil) {
		return n.id, n, err
	}
	return digest(d.Name), nil, err
}

// tableAt returns the external table whose location is exactly loc, or nil.
func (tx *txn) tableAt(loc storage.Location) (*node, error) {
	claims, err := tx.claiming(`path = $1`, pathKey(loc))
	if i := slices.IndexFunc(claims, func(n *node) bool { return n.state == live && n.Table != nil && !n.Table.Managed }); i >= 0 {
		return claims[i], err
	}
	return nil, err
}

// A recording holds the locks of the vertices that one event touches.
type recording struct {
	*txn
	vertices map[string]*vertex
	of       map[*lineage.Dataset]*vertex // nil for one that is gone
}

func (tx *txn) beginRecording(datasets []*lineage.Dataset) (*recording, error) {
	r := &recording{tx, map[string]*vertex{}, map[*lineage.Dataset]*vertex{}}
	seen, objects := map[string][]*lineage.Dataset{}, map[string]*node{}
	for _, d := range datasets {
		id, n, err := tx.placeOf(d)
		if err != nil {
			return nil, err
		} else if id != "" {
			seen[id], objects[id] = append(seen[id], d), n
		}
	}
	for _, id := range slices.Sorted(maps.Keys(seen)) { // in one order, so that no two deadlock
		var path string
		if objects[id] == nil {
			path = seen[id][0].Name
		}
		x, err := tx.lockVertex(id, path)
		if err != nil {
			return nil, err
		}
		r.vertices[id], x.object = x, objects[id]
		for _, d := range seen[id] {
			if err := x.learn(d); err != nil {
				return nil, err
			}
			r.of[d] = x
		}
	}
	return r, nil
}

func (r *recording) save() error {
	for _, x := range r.vertices {
		if err := r.saveVertex(x); err != nil {
			return err
		}
	}
	return nil
}

func (tx *txn) recordEvent(e *lineage.Event) error {
	datasets := slices.Clone(e.Sources)
	for i := 0; i < len(datasets); i++ {
		datasets = append(datasets, datasets[i].Reads...)
	}
	if e.Target != nil {
		datasets = append(datasets, e.Target)
	}
	r, err := tx.beginRecording(datasets)
	if err != nil {
		return err
	}
	for _, d := range datasets {
		if view := r.of[d]; view.isDefinedAs(d) {
			if err := r.follow(view, d.Reads); err != nil {
				return err
			}
		}
	}
	run := &storedRun{e.ID, tx.me.id, tx.me.name, e.Time.UnixMicro(), e.Job, storable(e.Statement)}
	switch target := r.of[e.Target]; {
	case e.Target == nil:
		err = r.linkAll(e, &vertex{}, run)
	case target == nil:
	case e.Target.SQL != "":
		err = r.define(e, target, run)
	case len(e.Sources) == 0:
		err = r.link(&vertex{}, target, nil, run)
	default:
		err = r.linkAll(e, target, run)
	}
	if err != nil {
		return err
	}
	return r.save()
}

// linkAll links each source to the target.
func (r *recording) linkAll(e *lineage.Event, target *vertex, run *storedRun) error {
	found, from := map[*vertex]pairs{}, map[*lineage.Dataset]map[string]int{}
	for _, d := range e.Sources {
		if x := r.of[d]; x != nil {
			found[x], from[d] = nil, x.numbers(d)
		}
	}
	var to map[string]int
	if e.Target != nil {
		to = target.numbers(e.Target)
	}
	for _, c := range e.Columns {
		if x := r.of[c.Source]; x != nil {
			found[x] = append(found[x], [2]int{from[c.Source][strings.ToLower(c.From)], to[strings.ToLower(c.To)]})
		}
	}
	for _, d := range e.Sources { // in order, which is that of the listings
		if columns, left := found[r.of[d]]; left {
			if err := r.link(r.of[d], target, columns, run); err != nil {
				return err
			}
			delete(found, r.of[d])
		}
	}
	return nil
}

// link adds columns and a run to a link, which it makes if there is none.
func (r *recording) link(source, target *vertex, columns pairs, run *storedRun) error {
	var id int64
	var had pairs
	found, err := r.One(`SELECT id, pairs FROM levee_lineage_links WHERE target = $1 AND source = $2`, []any{target.id, source.id}, &id, &had)
	if err != nil {
		return err
	}
	if all := slices.Concat(had, columns).between(source, target); !found || !slices.Equal(all, had) {
		_, err := r.One(`INSERT INTO levee_lineage_links (target, source, pairs) VALUES ($1, $2, $3)
			ON CONFLICT (target, source) DO UPDATE SET pairs = excluded.pairs RETURNING id`, []any{target.id, source.id, all.text()}, &id)
		if err != nil {
			return err
		}
	}
	text, ofJobs := columns.between(source, target).text(), `=`
	signature := digest("", run.Statement, text)
	if run.Job != "" {
		signature, ofJobs = digest(run.Job, text), `<>`
	}
	err = r.Often(`INSERT INTO levee_lineage_runs (link_id, principal_id, signature, at, id, principal, job, pairs, statement)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (link_id, principal_id, signature) DO UPDATE SET at = excluded.at, id = excluded.id, statement = excluded.statement`,
		id, run.PrincipalID, signature, run.Micros, run.ID, string(run.Principal), run.Job, text, run.Statement)
	if err != nil {
		return err
	}
	alike := `link_id = $1 AND principal_id = $2 AND job ` + ofJobs + ` ''`
	return r.Often(`DELETE FROM levee_lineage_runs WHERE `+alike+` AND signature NOT IN (
		SELECT signature FROM levee_lineage_runs WHERE `+alike+` ORDER BY at DESC LIMIT $3)`, id, run.PrincipalID, keptRuns)
}
