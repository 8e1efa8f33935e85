// Package db is the metastore's database, SQLite or PostgreSQL, behind one
// kind of transaction. Statements number their arguments as $1, $2.
package db

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

const (
	maxConnections = 16
	maxWriters     = 2
)

type dialect struct {
	types *strings.Replacer
	// lock serializes migrations, before there is a row to lock.
	lock string
	// among tests for membership in a JSON array of texts, which stands at %s.
	among string
	// alone and shared keep a Write and any Note apart, and forUpdate ends a query
	// that locks its rows. SQLite has one writer at a time, and needs none of them.
	alone, shared, forUpdate string
}

// A DB is safe for concurrent use, also beside other processes.
type DB struct {
	main *sql.DB
	// relaxed does not wait for the disk. What it commits survives the process,
	// and the last moments of it may not survive the machine. It serves reads too:
	// a SQLite connection loses its page cache whenever another one writes.
	relaxed *sql.DB
	// appending has room for as many Appends and Notes as the database can run at once.
	// For SQLite that is one, and a queue is fairer than its retries.
	appending chan struct{}
	backlog   backlog
	dialect   dialect
	// A SQLite database has a file, or a name in memory.
	file, memory string
}

func (d *DB) isSQLite() bool { return d.file != "" || d.memory != "" }

// IsPostgres tells a PostgreSQL URL from a folder.
func IsPostgres(address string) bool {
	return strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://")
}

// Open opens a PostgreSQL URL, or the SQLite file in an absolute folder, and
// brings its schema up to date.
func Open(ctx context.Context, address string) (d *DB, err error) {
	if IsPostgres(address) {
		d, err = openPostgres(address)
	} else {
		d, err = openSQLite(ctx, address)
	}
	if err != nil {
		return nil, err
	}
	return d.start(ctx)
}

func (d *DB) start(ctx context.Context) (*DB, error) {
	d.main.SetMaxOpenConns(maxWriters)
	d.relaxed.SetMaxOpenConns(maxConnections)
	d.relaxed.SetMaxIdleConns(maxConnections)
	if err := d.migrate(ctx); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Close closes the connections, and discards a database in memory.
func (d *DB) Close() error {
	defer memories.Delete(d.memory)
	return errors.Join(d.relaxed.Close(), d.main.Close())
}

// A Tx is a transaction that sees one state of the metastore.
type Tx struct {
	ctx     context.Context
	tx      *sql.Tx // nil after a Glance
	db      *DB
	queried bool
	// Generation counts the changes that were ever made. Equal generations mean
	// equal contents, the audit log and lineage aside.
	Generation int64
}

const readState = `SELECT version, generation FROM levee_state`

// Read runs do on a snapshot.
func (d *DB) Read(ctx context.Context, do func(*Tx) error) error {
	return d.versioned(ctx, d.relaxed, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}, "", readState, do)
}

// Glance runs one query, which must give a row, outside any transaction. Its Tx has
// the generation of those rows, and fails every statement.
func Glance[T any](ctx context.Context, d *DB, fields func(*T) []any, query string, args ...any) ([]T, *Tx, error) {
	tx, version := &Tx{ctx: ctx, db: d}, 0
	all, err := collect(ctx, d.relaxed, func(row *T) []any { return append(fields(row), &version, &tx.Generation) },
		`SELECT found.*, version, generation FROM levee_state CROSS JOIN (`+query+`) found`, args)
	if err == nil && len(all) == 0 {
		err = sql.ErrNoRows
	}
	return all, tx, cmp.Or(err, checkVersion(version))
}

// Generation is a [Glance] at nothing else.
func (d *DB) Generation(ctx context.Context) (*Tx, error) {
	_, tx, err := Glance(ctx, d, func(one *int) []any { return []any{one} }, `SELECT 1`)
	return tx, err
}

// WasQueried reports whether a Glance's Tx has had to fail a statement.
func (tx *Tx) WasQueried() bool { return tx.queried }

func (tx *Tx) checkOpen() error {
	if tx.tx == nil {
		tx.queried = true
		return sql.ErrTxDone
	}
	return nil
}

// Write runs do while no other Write runs, in any process, and commits durably
// unless it fails.
func (d *DB) Write(ctx context.Context, do func(*Tx) error) error {
	opts := &sql.TxOptions{Isolation: sql.LevelReadCommitted} // the locks do the rest
	write := func() error {
		return d.versioned(ctx, d.main, opts, d.dialect.alone, `UPDATE levee_state SET generation = generation + 1 RETURNING version, generation`, do)
	}
	if cap(d.appending) == 1 { // or a stream of Appends could keep a REVOKE from SQLite's lock
		return d.queued(ctx, write)
	}
	return write()
}

// Note runs do while no Write runs, to change what no decision depends on. It
// starts no generation, and does not wait for the disk. Notes may run side by side.
func (d *DB) Note(ctx context.Context, do func(*Tx) error) error {
	return d.queued(ctx, func() error {
		return d.versioned(ctx, d.relaxed, &sql.TxOptions{Isolation: sql.LevelReadCommitted}, d.dialect.shared, readState, do)
	})
}

func (d *DB) versioned(ctx context.Context, pool *sql.DB, opts *sql.TxOptions, lock, first string, do func(*Tx) error) error {
	return d.transact(ctx, pool, opts, func(tx *Tx) error {
		if lock != "" {
			if err := tx.Exec(lock); err != nil {
				return err
			}
		}
		var version int
		if _, err := tx.One(first, nil, &version, &tx.Generation); err != nil {
			return err
		}
		if err := checkVersion(version); err != nil {
			return err
		}
		return do(tx)
	})
}

func (d *DB) transact(ctx context.Context, pool *sql.DB, opts *sql.TxOptions, do func(*Tx) error) error {
	tx, err := pool.BeginTx(ctx, opts)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := do(&Tx{ctx: ctx, tx: tx, db: d}); err != nil {
		return err
	}
	return tx.Commit()
}

func (d *DB) queued(ctx context.Context, do func() error) error {
	select {
	case d.appending <- struct{}{}:
		defer func() { <-d.appending }()
		return do()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Exec runs a statement.
func (tx *Tx) Exec(statement string, args ...any) error {
	if err := tx.checkOpen(); err != nil {
		return err
	}
	_, err := tx.tx.ExecContext(tx.ctx, statement, args...)
	return err
}

// Often is Exec for a statement that is worth keeping prepared.
func (tx *Tx) Often(statement string, args ...any) error {
	_, err := tx.One(statement, args)
	return err
}

// ForUpdate ends a query whose rows no other transaction may change until this one ends.
func (tx *Tx) ForUpdate() string { return tx.db.dialect.forUpdate }

// Among gives the SQL that tests for one of some texts, and its argument, which
// has the given number.
func (tx *Tx) Among(number string, texts []string) (condition, arg string) {
	list, _ := json.Marshal(texts) // texts cannot fail
	return fmt.Sprintf(tx.db.dialect.among, number), string(list)
}

// One scans a query of one row at most, and reports whether there was one.
func (tx *Tx) One(query string, args []any, into ...any) (bool, error) {
	rows, err := All(tx, func(*struct{}) []any { return into }, query, args...)
	return err == nil && len(rows) > 0, err
}

// All returns the rows of a query. fields gives the places in a T of its columns.
func All[T any](tx *Tx, fields func(*T) []any, query string, args ...any) ([]T, error) {
	if err := tx.checkOpen(); err != nil {
		return nil, err
	}
	return collect(tx.ctx, tx.tx, fields, query, args)
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func collect[T any](ctx context.Context, from querier, fields func(*T) []any, query string, args []any) ([]T, error) {
	rows, err := from.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var all []T
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}
