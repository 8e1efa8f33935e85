package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/levee/levee"
	"github.com/levee/levee/server"
)

type serveFlags struct {
	listen, certificate, key string
	plainHTTP                bool
	logFormat, logLevel      string
	server.Options
}

func newServeCommand(gov *governance) *cobra.Command {
	flags := &serveFlags{Options: server.DefaultOptions()}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the Unity Catalog API, lineage, SQL and the Explorer",
		Example: `  levee serve
  levee serve --listen :8443 --tls-cert cert.pem --tls-key key.pem`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usagef("serve takes no arguments; give an address with --listen")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if gov.principal != "" {
				return usagef("serve takes no --as: each caller acts as the principal of its token")
			}
			return runServe(cmd.Context(), gov, flags)
		},
	}
	flags.register(cmd)
	return cmd
}

func (s *serveFlags) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&s.listen, "listen", "127.0.0.1:8080", "the `HOST:PORT` to listen on; port 0 takes any free one")
	f.StringVar(&s.certificate, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `FILE`")
	f.StringVar(&s.key, "tls-key", "", "the PEM `FILE` with the certificate's private key")
	f.BoolVar(&s.plainHTTP, "allow-plain-http", false, "listen beyond loopback without TLS, as behind a proxy that has it")
	f.StringVar(&s.logFormat, "log-format", "text", "write the log as text or json")
	f.StringVar(&s.logLevel, "log-level", "info", "log from this `LEVEL` up: info (every call), warn or error")
	complete(cmd, "log-format", "text", "json")
	complete(cmd, "log-level", "info", "warn", "error")
	f.Var((*byteSize)(&s.MaxBodyBytes), "max-body", "the largest body of a request")
	f.DurationVar(&s.Timeout, "timeout", s.Timeout, "the time for each step of a call: its headers, its body, its work, its reply")
	f.DurationVar(&s.ShutdownTimeout, "shutdown-timeout", s.ShutdownTimeout, "the time that calls get to finish after an interrupt")
	f.IntVar(&s.MaxStatements, "max-statements", s.MaxStatements, "how many SQL statements may run at once")
	f.DurationVar(&s.StatementTimeout, "statement-timeout", s.StatementTimeout, "the time for a SQL statement")
	f.Var((*byteSize)(&s.StatementMemory), "statement-memory", "the memory for a SQL statement, beyond which it spills to disk")
	f.Var((*byteSize)(&s.StatementScratch), "statement-scratch", "the most that a query may spill to the temporary folder")
	f.Int64Var(&s.MaxRows, "max-rows", s.MaxRows, "the most rows in a statement's reply")
	f.Var((*byteSize)(&s.MaxResultBytes), "max-result", "the most bytes of rows in a statement's reply")
}

func runServe(ctx context.Context, gov *governance, flags *serveFlags) error {
	address, err := flags.prepare()
	if err != nil {
		return err
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }() // Serve may have closed it
	if _, err := gov.open(ctx, levee.Options{Logger: flags.Logger}); err != nil {
		return err
	}
	scheme := "http"
	if flags.TLS != nil {
		scheme = "https"
	}
	fmt.Printf("listening on %s://%s\n", scheme, listener.Addr())
	return server.New(gov.lake, &flags.Options).Serve(ctx, listener)
}

// prepare checks the flags, completes the options, and gives the address to listen on.
func (s *serveFlags) prepare() (address *net.TCPAddr, err error) {
	for name, limit := range map[string]int64{
		"timeout": int64(s.Timeout), "shutdown-timeout": int64(s.ShutdownTimeout), "statement-timeout": int64(s.StatementTimeout),
		"max-statements": int64(s.MaxStatements), "max-rows": s.MaxRows,
	} {
		if limit <= 0 {
			return nil, usagef("--%s must be above zero", name)
		}
	}
	if s.Logger, err = newLogger(s.logFormat, s.logLevel); err != nil {
		return nil, err
	}
	if (s.certificate == "") != (s.key == "") {
		return nil, usagef("--tls-cert and --tls-key go together")
	}
	if address, err = net.ResolveTCPAddr("tcp", s.listen); err != nil || s.listen == "" {
		return nil, usagef("--listen %q is not a HOST:PORT of this machine, such as 127.0.0.1:8080", s.listen)
	}
	if s.certificate == "" {
		if !address.IP.IsLoopback() && !s.plainHTTP {
			return nil, usagef("on %s tokens would cross the network in the clear; give --tls-cert and --tls-key, or --allow-plain-http", s.listen)
		}
		return address, nil
	}
	pair, err := tls.LoadX509KeyPair(s.certificate, s.key)
	if err != nil {
		return nil, fmt.Errorf("read --tls-cert and --tls-key: %w", err)
	}
	s.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	return address, nil
}

func newLogger(format, levelName string) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(levelName)) != nil {
		return nil, usagef("--log-level is info, warn or error, not %q", levelName)
	}
	opts := &slog.HandlerOptions{Level: level}
	switch format {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, opts)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, opts)), nil
	}
	return nil, usagef("--log-format is text or json, not %q", format)
}

// A byteSize is a flag such as 4096, 64KiB or 2GiB.
type byteSize int64

var byteUnits = []struct {
	name  string
	shift int
}{{"GiB", 30}, {"MiB", 20}, {"KiB", 10}, {"", 0}}

func (*byteSize) Type() string { return "SIZE" }

func (b *byteSize) String() (text string) {
	for _, unit := range byteUnits {
		if text = fmt.Sprint(int64(*b)>>unit.shift) + unit.name; *b%(1<<unit.shift) == 0 {
			break
		}
	}
	return text
}

func (b *byteSize) Set(text string) error {
	for _, unit := range byteUnits {
		digits, found := strings.CutSuffix(text, unit.name)
		if n, err := strconv.ParseInt(digits, 10, 64-unit.shift); found && err == nil && n > 0 {
			*b = byteSize(n << unit.shift)
			return nil
		}
	}
	return usagef("a size is a whole number above zero, of bytes or with KiB, MiB or GiB")
}
