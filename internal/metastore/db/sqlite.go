package db

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
)

const (
	fileName    = "metastore.db"
	busyTimeout = 30 * time.Second
	// maxPrepared bounds the statements that one connection keeps.
	maxPrepared = 256
)

func openSQLite(ctx context.Context, folder string) (*DB, error) {
	if err := makePrivate(folder); err != nil {
		return nil, err
	}
	file := filepath.Join(folder, fileName)
	d := newSQLite(dialSQLite(file, "FULL"), dialSQLite(file, "NORMAL"))
	d.file = file

	// While processes race to create the file, the busy timeout does not apply.
	for deadline := time.Now().Add(busyTimeout); ; time.Sleep(time.Millisecond + rand.N(10*time.Millisecond)) {
		err := d.main.PingContext(ctx)
		if err == nil {
			return d, nil
		}
		if errors.Is(err, sqlite3.IOERR_SHMSIZE) {
			err = fmt.Errorf("the disk of %s is full, or its quota is used up: %w", folder, err)
		}
		if !errors.Is(err, sqlite3.BUSY) || time.Now().After(deadline) {
			return nil, errors.Join(err, d.Close())
		}
	}
}

func dialSQLite(file, synchronous string) dialer {
	// The log takes the database's permissions through modeof. SQLite reads no + as a space.
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}
	address.RawQuery = "modeof=" + strings.ReplaceAll(url.QueryEscape(file), "+", "%20")
	dial := dialURI(address.String(), `PRAGMA journal_mode = WAL; PRAGMA synchronous = `+synchronous)
	return func(ctx context.Context) (backend, error) {
		s, err := dial(ctx)
		if err != nil {
			return nil, err
		}
		// The log's index, which reading the schema's version has made, needs them too.
		if info, err := os.Stat(file); err == nil {
			_ = os.Chmod(file+"-shm", info.Mode().Perm()) // if it is another user's, they have done so
		}
		return s, nil
	}
}

func dialURI(uri, settings string) dialer {
	settings = fmt.Sprintf(`PRAGMA busy_timeout = %d; %s; PRAGMA foreign_keys = 1;
		PRAGMA cache_size = -32768; PRAGMA schema_version`, busyTimeout.Milliseconds(), settings)
	return func(ctx context.Context) (backend, error) {
		c, err := sqlite3.OpenContext(ctx, uri)
		if err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
		s := &sqliteConn{c, map[string]*sqlite3.Stmt{}}
		if err := s.exec(ctx, settings, nil); err != nil {
			return nil, errors.Join(err, s.Close())
		}
		return s, nil
	}
}

func newSQLite(main, relaxed dialer) *DB {
	return &DB{main: main.pool(), relaxed: relaxed.pool(), appending: make(chan struct{}, 1), dialect: dialect{
		types: strings.NewReplacer("{key}", "TEXT", "{serial}", "INTEGER PRIMARY KEY", "{by key}", " WITHOUT ROWID"),
		among: "IN (SELECT value FROM json_each(%s))",
	}}
}

type sqliteConn struct {
	conn     *sqlite3.Conn
	prepared map[string]*sqlite3.Stmt
}

// begin takes the write lock at once: a reader that asks for it later does not wait.
func (s *sqliteConn) begin(ctx context.Context, opts driver.TxOptions) error {
	if opts.ReadOnly {
		return s.execPrepared(ctx, "BEGIN", nil)
	}
	return s.execPrepared(ctx, "BEGIN IMMEDIATE", nil)
}

// commit is not interrupted, so that its error means that nothing was committed.
func (s *sqliteConn) commit(ctx context.Context) error {
	return s.execPrepared(context.WithoutCancel(ctx), "COMMIT", nil)
}

func (s *sqliteConn) execPrepared(ctx context.Context, statement string, args []any) error {
	_, err := s.query(ctx, statement, args)
	return err
}

func (s *sqliteConn) exec(ctx context.Context, statement string, args []any) error {
	if len(args) > 0 {
		return s.execPrepared(ctx, statement, args)
	}
	return s.until(ctx, func() error { return s.conn.Exec(statement) })
}

// until lets the end of ctx interrupt do, and its waits for a lock.
func (s *sqliteConn) until(ctx context.Context, do func() error) error {
	defer s.conn.SetInterrupt(s.conn.SetInterrupt(ctx))
	if err := do(); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

func (s *sqliteConn) query(ctx context.Context, statement string, args []any) (*rows, error) {
	r := &rows{}
	return r, s.until(ctx, func() error {
		stmt, err := s.prepare(statement)
		if err != nil {
			return err
		}
		r.width = stmt.ColumnCount()
		for err = bind(stmt, args); err == nil && stmt.Step(); {
			row := make([]any, r.width)
			r.values, err = append(r.values, row), stmt.Columns(row...)
		}
		return cmp.Or(err, stmt.Err(), stmt.Reset(), stmt.ClearBindings())
	})
}

func (s *sqliteConn) prepare(statement string) (*sqlite3.Stmt, error) {
	if stmt := s.prepared[statement]; stmt != nil {
		return stmt, nil
	}
	if len(s.prepared) == maxPrepared {
		if err := s.closeStatements(); err != nil {
			return nil, err
		}
	}
	stmt, rest, err := s.conn.Prepare(statement)
	if err != nil {
		return nil, err
	}
	if stmt == nil || strings.TrimSpace(rest) != "" {
		return nil, errors.Join(fmt.Errorf("%q is not one statement", statement), stmt.Close())
	}
	s.prepared[statement] = stmt
	return stmt, nil
}

// bind goes by the numbers in $1 and $2, which to SQLite are only names.
func bind(stmt *sqlite3.Stmt, args []any) error {
	for place := 1; place <= stmt.BindCount(); place++ {
		name := stmt.BindName(place)
		number, err := strconv.Atoi(strings.TrimPrefix(name, "$"))
		if err != nil || number < 1 || number > len(args) {
			return fmt.Errorf("there is no argument for %q", name)
		}
		switch value := args[number-1].(type) {
		case nil:
			err = stmt.BindNull(place)
		case bool:
			err = stmt.BindBool(place, value)
		case int64:
			err = stmt.BindInt64(place, value)
		case string:
			err = stmt.BindText(place, value)
		default:
			err = fmt.Errorf("argument %s is a %T, which the metastore does not store", name, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sqliteConn) reusable(context.Context) bool { return s.conn.GetAutocommit() }

func (s *sqliteConn) closeStatements() (err error) {
	for _, stmt := range s.prepared {
		err = errors.Join(err, stmt.Close())
	}
	clear(s.prepared)
	return err
}

func (s *sqliteConn) Close() error { return errors.Join(s.closeStatements(), s.conn.Close()) }
