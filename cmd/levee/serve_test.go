//go:build unix

package main

import (
	"bufio"
	"bytes"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/cobra"

	"github.com/levee/levee/server"
)

// loopbackTLS gives flags with a certificate for 127.0.0.1, and a client that trusts it.
func loopbackTLS(t *testing.T) ([]string, *http.Client) {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	pair, file := lender.TLS.Certificates[0], filepath.Join(t.TempDir(), "both.pem")
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	check(t, err)
	check(t, os.WriteFile(file, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	return []string{"--tls-cert", file, "--tls-key", file}, lender.Client()
}

func TestServe(t *testing.T) {
	metastore := t.TempDir()
	token := strings.TrimSpace(start(t, "token", "admin", "--metastore", metastore).output(t))
	tlsFlags, client := loopbackTLS(t)
	for scheme, c := range map[string]struct {
		flags []string
		stop  os.Signal
	}{"http": {nil, os.Interrupt}, "https": {tlsFlags, syscall.SIGTERM}} {
		t.Run(scheme, func(t *testing.T) {
			args := []string{"serve", "--metastore", metastore, "--listen", "127.0.0.1:0", "--log-format", "json", "--max-rows", "1"}
			cmd := exec.CommandContext(t.Context(), "levee", append(args, c.flags...)...)
			var log bytes.Buffer
			cmd.Stderr = &log
			stdout, err := cmd.StdoutPipe()
			check(t, err)
			check(t, cmd.Start())
			line, _ := bufio.NewReader(stdout).ReadString('\n')
			address := strings.TrimSpace(strings.TrimPrefix(line, "listening on "))
			if !strings.HasPrefix(address, scheme+"://127.0.0.1:") {
				t.Fatalf("it printed %q", line)
			}

			request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address+"/api/2.0/sql/statements", strings.NewReader(`{"statement": "SHOW CATALOGS", "row_limit": 5}`))
			check(t, err)
			request.SetBasicAuth("token", token)
			response, err := client.Do(request)
			check(t, err)
			body, err := io.ReadAll(response.Body)
			check(t, err)
			check(t, response.Body.Close())
			if !strings.Contains(string(body), `"truncated":true},"result":{"row_count":1,"data_array":[["main"]]}`) {
				t.Errorf("got %s", body)
			}

			check(t, cmd.Process.Signal(c.stop))
			check(t, cmd.Wait())
			var first struct{ Msg, Principal string }
			check(t, json.NewDecoder(&log).Decode(&first))
			if first.Msg != "call" || first.Principal != "admin" {
				t.Errorf("the log starts with %+v", first)
			}
		})
	}
}

// This checks the flags alone, and so listens nowhere.
func TestServeFlags(t *testing.T) {
	tlsFlags, _ := loopbackTLS(t)
	withTLS := strings.Join(tlsFlags, " ")
	for line, want := range map[string]string{
		"":                                  "",
		"--listen [::1]:0":                  "",
		"--listen :0":                       "in the clear",
		"--listen 0.0.0.0:0":                "in the clear",
		"--listen :0 --allow-plain-http":    "",
		"--listen :0 " + withTLS:            "",
		"--listen=":                         "HOST:PORT",
		"--listen 8080":                     "HOST:PORT",
		"--tls-cert c.pem":                  "go together",
		"--tls-cert c.pem --tls-key k.pem":  "c.pem",
		"--timeout 0s":                      "--timeout must be above zero",
		"--max-body 2MB":                    "KiB, MiB or GiB",
		"--max-body 0":                      "above zero",
		"--statement-memory 17179869184GiB": "KiB, MiB or GiB",
		"--log-format xml":                  "text or json",
		"--log-level loud":                  "info, warn or error",
	} {
		flags, cmd := &serveFlags{Options: server.DefaultOptions()}, &cobra.Command{}
		flags.register(cmd)
		err := cmd.ParseFlags(strings.Fields(line))
		if err == nil {
			_, err = flags.prepare()
		}
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestByteSize(t *testing.T) {
	for text, want := range map[string]byteSize{"1000": 1000, "3KiB": 3 << 10, "1536MiB": 1536 << 20, "8GiB": 8 << 30} {
		var got byteSize
		if err := got.Set(text); err != nil || got != want || got.String() != text {
			t.Errorf("%s: got %d, %s and %v", text, got, &got, err)
		}
	}
}
