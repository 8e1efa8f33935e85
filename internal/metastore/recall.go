package metastore

import (
	"context"
	"fmt"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/db"
)

// A transaction takes a round trip for each query, and more to begin and end. So a
// decision first tries to do with one statement, which gives the generation and, if
// the memo lacks them, the facts that most decisions on a name need. One statement
// sees one state, so that is as current and as consistent as a transaction.

// A question is a principal and the name that it asks about. The zero one needs no facts.
type question struct {
	principal credentials.Principal
	about     Securable
}

// recall runs do on the memo alone, and again on a snapshot if that lacks anything.
// So do must leave nothing behind that its second run does not replace.
func (m *Metastore) recall(ctx context.Context, q question, do func(*db.Tx, *memo) error) error {
	if sql, known := m.glance(ctx, q); sql != nil {
		if err := do(sql, known); !sql.WasQueried() {
			return err
		}
	}
	return m.snapshot(ctx, q, do)
}

// snapshot is recall for a do that must run once.
func (m *Metastore) snapshot(ctx context.Context, _ question, do func(*db.Tx, *memo) error) error {
	return m.db.Read(ctx, func(sql *db.Tx) error { return do(sql, m.memoOf(sql.Generation)) })
}

// glance gives the current generation and its memo, or nil for any failure, which a snapshot then reports.
func (m *Metastore) glance(ctx context.Context, q question) (*db.Tx, *memo) {
	parts, _ := q.about.parts() // the decision refuses a bad name
	needsFacts := len(parts) > 0 && isPlainText(string(q.principal))
	key := fmt.Sprintf("facts %q %s %q", nameKey(q.principal), q.about.Kind, parts)
	if !needsFacts || m.lastMemo().has(key) {
		sql, err := m.db.Generation(ctx)
		if err != nil {
			return nil, nil
		}
		if known := m.memoOf(sql.Generation); !needsFacts || known.has(key) {
			return sql, known
		}
	}
	var path [len(pathFacts{}.objects) - 1][2]any // the namespace and name at each level
	for i, part := range parts {
		path[i] = [2]any{string(levels[q.about.Kind][i].namespace()), part}
	}
	facts, sql, err := db.Glance(ctx, m.db, (*fact).fields, selectFacts,
		nameKey(q.principal), m.everyoneID, path[0][0], path[0][1], path[1][0], path[1][1], path[2][0], path[2][1])
	if err != nil {
		return nil, nil
	}
	known, found := m.memoOf(sql.Generation), sortFacts(facts)
	who := identityOf(found.groups, m.everyoneID)
	known.store(identityKey(q.principal), who)
	for _, owner := range found.owners {
		known.store(principalKey("id", owner.id), owner)
	}
	for depth, rows := range found.objects {
		for _, r := range rows {
			known.store(nodesKey(withID, r.id), rows)
			if depth == 0 {
				known.store(nodesKey(byName, "", string(KindMetastore), ""), rows)
			}
			if who != nil && who.kind != Group {
				known.store(grantsKey(who, r.id), who.nearestFirst(found.grants[depth]))
			}
			if depth < len(parts) {
				known.store(nodesKey(byName, r.id, path[depth][0], path[depth][1]), found.objects[depth+1])
			}
		}
	}
	known.store(key, true)
	return sql, known
}

// selectFacts gives a principal and its groups; the objects from the metastore down to a name,
// as far as they exist, and their owners; and the principal's grants on them.
// The outer join makes both databases look up each grant, and not read all of an object's.
const selectFacts = `WITH RECURSIVE ` + walkUp + `,
	down AS (
		SELECT 0 AS depth, ` + nodeColumns + ` FROM levee_objects
		WHERE parent_id = '' AND namespace = '` + string(KindMetastore) + `' AND name = '' AND state = 'live'
		UNION ALL
		SELECT depth + 1, o.id, o.kind, o.parent_id, o.name, o.owner_id, o.state, o.expires_at, o.path, o.detail
		FROM down CROSS JOIN levee_objects o WHERE o.parent_id = down.id AND o.state = 'live'
			AND o.namespace = CASE depth WHEN 0 THEN $3 WHEN 1 THEN $5 WHEN 2 THEN $7 END
			AND o.name = CASE depth WHEN 0 THEN $4 WHEN 1 THEN $6 WHEN 2 THEN $8 END)
	SELECT 'object', * FROM down
	UNION ALL
	SELECT what, 0, p.id, kind, member_id, name, '', '', created_at, '', ''
	FROM (SELECT 'group' AS what, member_id, id FROM up UNION ALL SELECT 'owner', '', owner_id FROM down) named
	CROSS JOIN levee_principals p WHERE p.id = named.id
	UNION ALL
	SELECT 'grant', depth, principal_id, privilege, '', grantor, '', '', 0, '', ''
	FROM down CROSS JOIN (SELECT id FROM up UNION SELECT $2) holder
	LEFT JOIN levee_grants ON object_id = down.id AND principal_id = holder.id
	WHERE COALESCE(privilege, '') <> ''`

// A fact is a row of selectFacts. Principals and grants come in the columns of an object.
type fact struct {
	what  string
	depth int
	row
}

func (f *fact) fields() []any { return append([]any{&f.what, &f.depth}, f.row.fields()...) }

// pathFacts are facts by their kind, and by depth.
type pathFacts struct {
	groups  []reached
	owners  []*principal
	objects [4][]row
	grants  [4][]grantRow
}

func sortFacts(facts []fact) (found pathFacts) {
	for _, f := range facts {
		p := principal{f.id, credentials.Principal(f.name), PrincipalKind(f.kind), f.expires}
		switch f.what {
		case "object":
			found.objects[f.depth] = []row{f.row}
		case "group":
			found.groups = append(found.groups, reached{p, f.parentID})
		case "owner":
			found.owners = append(found.owners, &p)
		case "grant":
			found.grants[f.depth] = append(found.grants[f.depth], grantRow{f.id, Privilege(f.kind), p.name})
		}
	}
	return found
}
