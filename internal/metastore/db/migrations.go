package db

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// ErrNewer means that a later release of Levee has migrated the database.
var ErrNewer = errors.New("the metastore needs a newer Levee")

// migrations[n] takes the schema from version n to n+1. A released one never
// changes. {key} is text that sorts by bytes, {serial} a key that counts up,
// and {by key} stores the rows in the index of their key.
var migrations = []string{`
CREATE TABLE levee_principals (
	id         TEXT PRIMARY KEY,
	name_key   {key} NOT NULL UNIQUE,
	name       TEXT NOT NULL,
	kind       TEXT NOT NULL,
	created_at BIGINT NOT NULL
){by key};
CREATE TABLE levee_members (
	member_id TEXT NOT NULL REFERENCES levee_principals ON DELETE CASCADE,
	group_id  TEXT NOT NULL REFERENCES levee_principals ON DELETE CASCADE,
	PRIMARY KEY (member_id, group_id)
){by key};
CREATE INDEX levee_members_by_group ON levee_members (group_id);
CREATE TABLE levee_tokens (
	id           {key} PRIMARY KEY,
	hash         TEXT NOT NULL UNIQUE,
	principal_id TEXT NOT NULL REFERENCES levee_principals ON DELETE CASCADE,
	comment      TEXT NOT NULL,
	created_at   BIGINT NOT NULL,
	created_by   TEXT NOT NULL,
	expires_at   BIGINT NOT NULL
){by key};
CREATE INDEX levee_tokens_by_principal ON levee_tokens (principal_id, id);
CREATE TABLE levee_objects (
	id         TEXT PRIMARY KEY,
	kind       TEXT NOT NULL,
	parent_id  TEXT NOT NULL,
	namespace  TEXT NOT NULL,
	name       {key} NOT NULL,
	owner_id   TEXT NOT NULL REFERENCES levee_principals,
	state      TEXT NOT NULL,
	expires_at BIGINT NOT NULL,
	path       {key} NOT NULL,
	detail     TEXT NOT NULL
);
CREATE UNIQUE INDEX levee_objects_by_name ON levee_objects (parent_id, namespace, name) WHERE state = 'live';
CREATE INDEX levee_objects_by_path ON levee_objects (path);
CREATE INDEX levee_objects_by_owner ON levee_objects (owner_id);
CREATE INDEX levee_objects_not_live ON levee_objects (expires_at) WHERE state <> 'live';
CREATE TABLE levee_grants (
	object_id    TEXT NOT NULL REFERENCES levee_objects ON DELETE CASCADE,
	principal_id TEXT NOT NULL REFERENCES levee_principals ON DELETE CASCADE,
	privilege    TEXT NOT NULL,
	grantor      TEXT NOT NULL,
	PRIMARY KEY (object_id, principal_id, privilege)
){by key};
CREATE INDEX levee_grants_by_principal ON levee_grants (principal_id);
CREATE TABLE levee_audit (
	id        {serial},
	at        BIGINT NOT NULL,
	principal TEXT NOT NULL,
	action    TEXT NOT NULL,
	kind      TEXT NOT NULL,
	object    TEXT NOT NULL,
	object_id TEXT NOT NULL,
	allowed   INTEGER NOT NULL,
	detail    TEXT NOT NULL,
	error     TEXT NOT NULL,
	via       TEXT NOT NULL
);
CREATE TABLE levee_lineage_nodes (
	id        TEXT PRIMARY KEY,
	object_id TEXT UNIQUE REFERENCES levee_objects ON DELETE CASCADE,
	path      TEXT NOT NULL,
	detail    TEXT NOT NULL
);
INSERT INTO levee_lineage_nodes VALUES ('', NULL, '', '{}');
CREATE TABLE levee_lineage_links (
	id     {serial},
	source TEXT NOT NULL REFERENCES levee_lineage_nodes ON DELETE CASCADE,
	target TEXT NOT NULL REFERENCES levee_lineage_nodes ON DELETE CASCADE,
	pairs  TEXT NOT NULL,
	UNIQUE (target, source)
);
CREATE INDEX levee_lineage_links_by_source ON levee_lineage_links (source);
CREATE TABLE levee_lineage_runs (
	link_id      BIGINT NOT NULL REFERENCES levee_lineage_links ON DELETE CASCADE,
	principal_id TEXT NOT NULL,
	signature    TEXT NOT NULL,
	at           BIGINT NOT NULL,
	id           TEXT NOT NULL,
	principal    TEXT NOT NULL,
	job          TEXT NOT NULL,
	pairs        TEXT NOT NULL,
	statement    TEXT NOT NULL,
	PRIMARY KEY (link_id, principal_id, signature)
)`, `
CREATE TABLE levee_view_names (
	view_id   TEXT NOT NULL REFERENCES levee_objects ON DELETE CASCADE,
	namespace TEXT NOT NULL,
	name      {key} NOT NULL,
	object_id TEXT NOT NULL,
	owner_id  TEXT NOT NULL,
	PRIMARY KEY (view_id, namespace, name)
){by key};
CREATE INDEX levee_view_names_by_name ON levee_view_names (name);
CREATE TABLE levee_loans (
	borrower_id TEXT NOT NULL REFERENCES levee_objects ON DELETE CASCADE,
	path        TEXT NOT NULL,
	lender_id   TEXT NOT NULL,
	files       TEXT NOT NULL,
	PRIMARY KEY (borrower_id, path)
);
CREATE INDEX levee_loans_by_lender ON levee_loans (lender_id);
INSERT INTO levee_view_names SELECT id, '', '', '', '' FROM levee_objects WHERE kind = 'VIEW'`}

// rewrites[n] follows migrations[n], to change what SQL cannot.
var rewrites = map[int]func(*Tx) error{1: dropLiterals}

func checkVersion(version int) error {
	if version > len(migrations) {
		return fmt.Errorf("%w: its schema has version %d, and this one knows up to %d", ErrNewer, version, len(migrations))
	}
	return nil
}

// migrate is safe when many processes run it at once.
func (d *DB) migrate(ctx context.Context) error {
	var version int
	if d.main.QueryRowContext(ctx, `SELECT version FROM levee_state`).Scan(&version) == nil && version >= len(migrations) {
		return checkVersion(version)
	}
	rewritten := false
	err := d.transact(ctx, d.main, nil, func(tx *Tx) error {
		err := tx.script(d.dialect.lock + `
			CREATE TABLE IF NOT EXISTS levee_state (version INTEGER NOT NULL, generation BIGINT NOT NULL);
			INSERT INTO levee_state SELECT 0, 0 WHERE NOT EXISTS (SELECT 1 FROM levee_state)`)
		if err != nil {
			return err
		}
		if d.dialect.alone != "" { // processes of an earlier release may still be writing
			if err := tx.Exec(d.dialect.alone); err != nil {
				return err
			}
		}
		if _, err := tx.One(`SELECT version FROM levee_state`, nil, &version); err != nil {
			return err
		}
		for isNew := version == 0; version < len(migrations); version++ {
			err := tx.script(d.dialect.types.Replace(migrations[version]))
			if rewrite := rewrites[version]; err == nil && rewrite != nil && !isNew {
				rewritten, err = true, rewrite(tx)
			}
			if err != nil {
				return fmt.Errorf("migrate to schema version %d: %w", version+1, err)
			}
		}
		return errors.Join(checkVersion(version), tx.Exec(`UPDATE levee_state SET version = $1`, version))
	})
	if err == nil && rewritten && d.dialect.lock == "" {
		// SQLite's free pages and its log still hold what was rewritten. If the disk or another
		// process is in the way, they do so until they are used again.
		_, _ = d.main.ExecContext(ctx, `VACUUM; PRAGMA wal_checkpoint(TRUNCATE)`)
	}
	return err
}

func (tx *Tx) script(statements string) error {
	for statement := range strings.SplitSeq(statements, ";") {
		if strings.TrimSpace(statement) == "" {
			continue
		}
		if err := tx.Exec(statement); err != nil {
			return err
		}
	}
	return nil
}
