package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
)

// The usual drivers of SQLite and PostgreSQL register themselves when they are
// imported, which changes the host program and panics if it has one of the same
// name. So database/sql gets its connections from here, and registers nothing.

// A backend is one connection of a database's own library.
type backend interface {
	begin(ctx context.Context, opts driver.TxOptions) error
	commit(ctx context.Context) error
	exec(ctx context.Context, statement string, args []any) error
	// query keeps its statement prepared, as parsing one costs more than running it.
	query(ctx context.Context, statement string, args []any) (*rows, error)
	// reusable reports whether the connection works, and is in no transaction.
	reusable(ctx context.Context) bool
	io.Closer
}

// A dialer makes the connections of a pool.
type dialer func(context.Context) (backend, error)

func (d dialer) pool() *sql.DB { return sql.OpenDB(d) }

func (d dialer) Connect(ctx context.Context) (driver.Conn, error) {
	b, err := d(ctx)
	if err != nil {
		return nil, err
	}
	return &conn{backend: b}, nil
}

func (d dialer) Driver() driver.Driver            { return d }
func (d dialer) Open(string) (driver.Conn, error) { return d.Connect(context.Background()) }

// A conn is a backend as database/sql takes it, and its transaction.
type conn struct {
	backend
	txContext context.Context
	broken    bool // a transaction could not be ended, and may hold locks
}

func (c *conn) Prepare(string) (driver.Stmt, error) { return nil, errors.ErrUnsupported }

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

func (c *conn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	c.txContext = ctx
	return c, c.begin(ctx, opts)
}

func (c *conn) Commit() error {
	err := c.commit(c.txContext)
	c.broken = err != nil
	return err
}

// Rollback leaves a cancelled transaction to end with its connection.
func (c *conn) Rollback() error {
	err := c.exec(c.txContext, "ROLLBACK", nil)
	c.broken = err != nil
	return err
}

func (c *conn) IsValid() bool { return !c.broken }

func (c *conn) ResetSession(ctx context.Context) error {
	if !c.reusable(ctx) {
		return driver.ErrBadConn
	}
	return nil
}

func (c *conn) ExecContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Result, error) {
	return driver.ResultNoRows, c.exec(ctx, statement, values(args))
}

func (c *conn) QueryContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Rows, error) {
	return c.query(ctx, statement, values(args))
}

func values(args []driver.NamedValue) []any {
	all := make([]any, len(args))
	for i, arg := range args {
		all[i] = arg.Value
	}
	return all
}

// rows are a whole result. Its columns are read by position, and have no names.
type rows struct {
	width  int
	values [][]any
}

func (r *rows) Columns() []string { return make([]string, r.width) }
func (r *rows) Close() error      { return nil }

func (r *rows) Next(into []driver.Value) error {
	if len(r.values) == 0 {
		return io.EOF
	}
	for i, value := range r.values[0] {
		into[i] = value
	}
	r.values = r.values[1:]
	return nil
}
