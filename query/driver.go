package query

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee"
	"github.com/levee/levee/query/internal/stmt"
)

// NewConnector gives sql.OpenDB connections that act through a session. It does no I/O, and
// closing the sql.DB leaves the Lake open. Package sqldriver has a driver for sql.Open.
//
// Each connection is a [Conn], which starts afresh whenever it leaves the pool: USE and
// temporary views last only within one sql.Conn. There are no transactions, and no statement is
// tried twice. Arguments are those of [Conn.Exec]. A sql.Named one whose value is an
// array.RecordReader is a temporary view for that statement, as by [Conn.Register].
//
// A decimal comes as its exact text, which delta.Decimal can scan, and an array, map or struct as JSON.
func NewConnector(s *levee.Session, opts *Options) driver.Connector {
	return &connector{s, *cmp.Or(opts, &Options{})}
}

type connector struct {
	session *levee.Session
	opts    Options
}

func (c *connector) Connect(context.Context) (driver.Conn, error) {
	return &driverConn{connector: c, conn: New(c.session, &c.opts)}, nil
}

func (c *connector) Driver() driver.Driver { return c }

func (c *connector) Open(string) (driver.Conn, error) { return c.Connect(context.Background()) }

type driverConn struct {
	connector *connector
	conn      *Conn
}

// IsValid is asked as the connection returns to the pool, which should not keep a program's rows alive.
func (c *driverConn) IsValid() bool {
	c.conn = New(c.connector.session, &c.connector.opts)
	return true
}

// ResetSession is called before the connection's next user gets it.
func (c *driverConn) ResetSession(context.Context) error {
	c.IsValid()
	return nil
}

func (c *driverConn) Close() error { return nil }

// Ping finds out whether the metastore answers, and knows the principal.
func (c *driverConn) Ping(ctx context.Context) error {
	_, err := c.connector.session.Groups(ctx, c.connector.session.Principal())
	return final(err)
}

func (c *driverConn) Begin() (driver.Tx, error) {
	return nil, stmt.Unsupportedf("levee: transactions are not supported: %s", noTransactions)
}

func (c *driverConn) BeginTx(context.Context, driver.TxOptions) (driver.Tx, error) { return c.Begin() }

// CheckNamedValue leaves each argument as it is: database/sql would make a date a number, and a decimal text.
func (c *driverConn) CheckNamedValue(*driver.NamedValue) error { return nil }

func (c *driverConn) Prepare(text string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), text)
}

// PrepareContext checks the syntax. Names and rights are looked at in each run.
func (c *driverConn) PrepareContext(ctx context.Context, text string) (driver.Stmt, error) {
	only, err := onlyStatement(text)
	if err != nil {
		return nil, err
	}
	if _, err := parse(ctx, only.text); err != nil {
		return nil, only.failed(err)
	}
	return &driverStmt{c, text}, nil
}

func (c *driverConn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	result, err := c.run(ctx, text, args)
	if err != nil {
		return nil, final(err)
	}
	return newDriverRows(result), nil
}

// ExecContext reads a query's rows to their end, where it may fail.
func (c *driverConn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	result, err := c.run(ctx, text, args)
	if err != nil {
		return nil, final(err)
	}
	defer result.Close()
	var affected int64
	for result.Rows != nil && result.Rows.Next() {
		if batch := result.Rows.RecordBatch(); batch.NumRows() == 1 && batch.NumCols() > 0 && batch.ColumnName(0) == "num_affected_rows" {
			if count, ok := batch.Column(0).(*array.Int64); ok && count.IsValid(0) {
				affected = count.Value(0)
			}
		}
	}
	if result.Rows != nil && result.Rows.Err() != nil {
		return nil, final(result.Rows.Err())
	}
	return driver.RowsAffected(affected), nil
}

func (c *driverConn) run(ctx context.Context, text string, given []driver.NamedValue) (*Result, error) {
	var args []any
	for _, arg := range given {
		switch rows, isRows := arg.Value.(array.RecordReader); {
		case arg.Name == "":
			args = append(args, arg.Value)
		case !isRows:
			args = append(args, sql.Named(arg.Name, arg.Value))
		default:
			views, name := c.conn.state.TempViews, strings.ToLower(arg.Name)
			if views[name] != nil {
				return nil, stmt.Invalidf("the argument %s has the name of a temporary view", arg.Name)
			}
			if err := c.conn.Register(ctx, name, rows); err != nil {
				return nil, err
			}
			defer delete(views, name) // a query has found its sources when Exec returns
		}
	}
	return c.conn.Exec(ctx, text, args...)
}

// final keeps database/sql from running a statement again. It would if the error matched
// driver.ErrBadConn, as one from the metastore's database or from an argument may.
func final(err error) error {
	if errors.Is(err, driver.ErrBadConn) {
		return finalError{err}
	}
	return err
}

type finalError struct{ error }

func (e finalError) Is(target error) bool {
	return !errors.Is(target, driver.ErrBadConn) && errors.Is(e.error, target)
}

func (e finalError) As(target any) bool { return errors.As(e.error, target) }

type driverStmt struct {
	conn *driverConn
	text string
}

func (s *driverStmt) Close() error  { return nil }
func (s *driverStmt) NumInput() int { return -1 }

func (s *driverStmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.text, args)
}

func (s *driverStmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.text, args)
}

func (s *driverStmt) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), positional(args))
}

func (s *driverStmt) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), positional(args))
}

func positional(values []driver.Value) (args []driver.NamedValue) {
	for i, value := range values {
		args = append(args, driver.NamedValue{Ordinal: i + 1, Value: value})
	}
	return args
}
