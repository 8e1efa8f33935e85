// Serve starts `levee serve` on a new metastore, and has many clients resolve
// tables while an admin grants and revokes. It prints the figures as JSON, and
// fails on any error or any answer that the grants did not allow.
//
//	serve -levee BINARY -folder DIR [-postgres] [-clients N] [-time DURATION]
package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/sql/syntax"
)

var (
	binary   = flag.String("levee", "levee", "the binary to measure")
	folder   = flag.String("folder", "", "an empty folder for the metastore, the tables and the server's log")
	postgres = flag.Bool("postgres", false, "keep the metastore in a temporary schema at $LEVEE_POSTGRES_URL")
	clients  = flag.Int("clients", 64, "clients, each with its own user and connection")
	duration = flag.Duration("time", 30*time.Second, "how long they call")
	tables   = flag.Int("tables", 100, "tables that they choose from")
	pause    = flag.Duration("pause", 20*time.Millisecond, "the pause between two changes of a grant")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	if *folder == "" || *clients < 1 || *tables < 2 {
		return errors.New("give -folder, at least one client and at least two tables")
	}
	metastore := filepath.Join(*folder, "metastore")
	if *postgres {
		var drop func() error
		if metastore, drop, err = newSchema(ctx, os.Getenv("LEVEE_POSTGRES_URL")); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, drop()) }()
	}
	l := &load{}
	if err := l.populate(ctx, metastore); err != nil {
		return err
	}
	server, err := l.startServer(ctx, metastore)
	if err != nil {
		return err
	}
	figures, err := l.run(ctx)
	if err := errors.Join(err, server.Process.Signal(os.Interrupt), server.Wait()); err != nil {
		return err
	}
	figures.ServerCPU = (server.ProcessState.UserTime() + server.ProcessState.SystemTime()).Seconds()
	return json.NewEncoder(os.Stdout).Encode(figures)
}

func newSchema(ctx context.Context, address string) (metastore string, drop func() error, err error) {
	u, err := url.Parse(address)
	if err != nil || address == "" {
		return "", nil, errors.New("LEVEE_POSTGRES_URL is not a URL")
	}
	db, err := pgx.Connect(ctx, address)
	if err != nil {
		return "", nil, err
	}
	name, query := "bench_"+strings.ToLower(rand.Text()), u.Query()
	query.Set("search_path", name)
	u.RawQuery = query.Encode()
	_, err = db.Exec(ctx, "CREATE SCHEMA "+name)
	return u.String(), func() error {
		_, err := db.Exec(ctx, "DROP SCHEMA "+name+" CASCADE")
		return errors.Join(err, db.Close(ctx))
	}, err
}

// populate makes the tables and the users. All may read all, through one group.
func (l *load) populate(ctx context.Context, metastore string) (err error) {
	lake, err := levee.Open(ctx, metastore, &levee.Options{StorageRoot: filepath.Join(*folder, "tables")})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lake.Close()) }()
	admin := lake.As(catalog.Admin)
	columns, err := syntax.ParseSchema("id bigint, at timestamp, name string, amount decimal(12,2), done boolean, score double")
	if err == nil {
		l.adminToken, _, err = admin.CreateToken(ctx, catalog.Admin, nil)
	}
	if err := errors.Join(err, admin.CreatePrincipal(ctx, catalog.Group, readers),
		admin.Grant(ctx, catalog.Catalog("main"), readers, catalog.UseCatalog, catalog.UseSchema)); err != nil {
		return err
	}
	for i := range *tables {
		t := &table{name: fmt.Sprintf("main.default.t%d", i)}
		made, err := admin.CreateTable(ctx, t.name, catalog.TableDefinition{Schema: columns})
		if err := errors.Join(err, admin.Grant(ctx, catalog.Table(t.name), readers, catalog.Select)); err != nil {
			return err
		}
		t.id, l.tables = made.ID, append(l.tables, t)
	}
	for i := range *clients {
		user := credentials.Principal(fmt.Sprintf("reader%d", i))
		if err := errors.Join(admin.CreatePrincipal(ctx, catalog.User, user), admin.AddMember(ctx, readers, user)); err != nil {
			return err
		}
		token, _, err := admin.CreateToken(ctx, user, nil)
		if err != nil {
			return err
		}
		l.tokens = append(l.tokens, token)
	}
	return nil
}

// startServer keeps the server's defaults, its log of every call included.
func (l *load) startServer(ctx context.Context, metastore string) (*exec.Cmd, error) {
	logFile, err := os.Create(filepath.Join(*folder, "serve.log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = logFile.Close() }() // the server has its own
	server := exec.CommandContext(ctx, *binary, "serve", "--listen", "127.0.0.1:0")
	server.Env, server.Stderr = append(os.Environ(), "LEVEE_METASTORE="+metastore), logFile
	stdout, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, err
	}
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		err = server.Wait()
		said, _ := os.ReadFile(logFile.Name())
		return nil, fmt.Errorf("the server did not start (%w): %s", err, said)
	}
	l.api = strings.TrimSpace(strings.TrimPrefix(line, "listening on ")) + "/api/2.1/unity-catalog"
	return server, nil
}
