package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// pingAfter is how long a connection is trusted without a sign of life.
	pingAfter    = time.Second
	closeTimeout = 5 * time.Second
)

// followIndexes suits queries that each find a few rows by key. Left to itself,
// PostgreSQL overrates a walk up the groups, and scans all memberships for it. From
// version 14 it would also read and cache all of an object's grants to find a few.
const followIndexes = `SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
	SET jit = off; SET plan_cache_mode = force_generic_plan;
	SELECT set_config(name, 'off', false) FROM pg_settings WHERE name = 'enable_memoize'`

func openPostgres(address string) (*DB, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, errors.New("the PostgreSQL URL is malformed") // the cause may quote a password
	}
	d := &DB{main: dialPostgres(config, followIndexes).pool(), relaxed: dialPostgres(config, followIndexes+"; SET synchronous_commit = off").pool(), dialect: dialect{
		types: strings.NewReplacer("{key}", `TEXT COLLATE "C"`, "{serial}", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "{by key}", ""),
		lock:  "SELECT pg_advisory_xact_lock(hashtext('levee_state'));",
		among: "= ANY (ARRAY(SELECT json_array_elements_text(CAST(CAST(%s AS TEXT) AS JSON))))",

		alone:     "SELECT pg_advisory_xact_lock(CAST(CAST('levee_state' AS regclass) AS BIGINT))",
		shared:    "SELECT pg_advisory_xact_lock_shared(CAST(CAST('levee_state' AS regclass) AS BIGINT))",
		forUpdate: " FOR NO KEY UPDATE",
	}}
	d.appending = make(chan struct{}, maxConnections)
	return d, nil
}

func dialPostgres(config *pgx.ConnConfig, settings string) dialer {
	return func(ctx context.Context) (backend, error) {
		c, err := pgx.ConnectConfig(ctx, config)
		if err != nil {
			return nil, err
		}
		p := &postgresConn{conn: c, lastUsed: time.Now()}
		if err := p.exec(ctx, settings, nil); err != nil {
			return nil, errors.Join(err, p.Close())
		}
		return p, nil
	}
}

type postgresConn struct {
	conn     *pgx.Conn
	lastUsed time.Time
	// unsent is the BEGIN of a read, which travels with its first query.
	unsent string
}

func (p *postgresConn) begin(ctx context.Context, opts driver.TxOptions) error {
	statement := "BEGIN"
	if level := sql.IsolationLevel(opts.Isolation); level != sql.LevelDefault {
		statement += " ISOLATION LEVEL " + level.String()
	}
	if opts.ReadOnly {
		p.unsent = statement + " READ ONLY"
		return nil
	}
	return p.exec(ctx, statement, nil)
}

func (p *postgresConn) commit(ctx context.Context) error {
	p.unsent = ""
	tag, err := p.conn.Exec(ctx, "COMMIT")
	if err == nil && tag.String() == "ROLLBACK" { // a statement had failed
		return pgx.ErrTxCommitRollback
	}
	return err
}

func (p *postgresConn) exec(ctx context.Context, statement string, args []any) error {
	if p.unsent != "" {
		_, err := p.query(ctx, statement, args)
		return err
	}
	_, err := p.conn.Exec(ctx, statement, args...)
	return err
}

func (p *postgresConn) query(ctx context.Context, statement string, args []any) (*rows, error) {
	r, batch := &rows{}, &pgx.Batch{}
	if p.unsent != "" {
		batch.Queue(p.unsent)
		p.unsent = ""
	}
	batch.Queue(statement, args...).Query(func(found pgx.Rows) (err error) {
		r.width = len(found.FieldDescriptions())
		r.values, err = pgx.CollectRows(found, func(row pgx.CollectableRow) ([]any, error) {
			values, err := row.Values()
			for i := 0; err == nil && i < len(values); i++ {
				values[i], err = driver.DefaultParameterConverter.ConvertValue(values[i])
			}
			return values, err
		})
		return err
	})
	return r, p.conn.SendBatch(ctx, batch).Close()
}

func (p *postgresConn) reusable(ctx context.Context) bool {
	const inNoTransaction = 'I'
	idle := time.Since(p.lastUsed)
	p.lastUsed = time.Now()
	return !p.conn.IsClosed() && p.conn.PgConn().TxStatus() == inNoTransaction && (idle < pingAfter || p.conn.Ping(ctx) == nil)
}

func (p *postgresConn) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return p.conn.Close(ctx)
}
