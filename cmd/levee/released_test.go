package main

import (
	"strings"
	"testing"
)

// Each line has the flags that the release's docs give a command, with values of
// the forms that they show. None may go; see docs/compatibility.md.
func TestReleasedFlags(t *testing.T) {
	const everywhere = " --metastore cloud --as analyst --format csv --escape-formulas --help"
	for _, line := range []string{
		"--version",
		"completion bash",
		"init --storage-root s3://lake/managed --credential role_arn=a --credential region=b",
		"copy SOURCE TABLE --schema columns --partition-by A,B --source-format json --option header=true --option sep=; --force",
		"copy SOURCE TABLE --files A,B --pattern *.csv --columns A,B --by-position --select * --merge-schema --validate --validate-rows 5",
		"scan TABLE --version 3 --timestamp 2024-03-01 --where total>100 --columns A,B --limit 0",
		"history TABLE --format table --format jsonl --format arrow",
		"sql -f lake.sql --param a=1 --param b=2 --job nightly",
		"lineage TABLE --column spent",
		"token PRINCIPAL --lifetime 45m --lifetime 12h --lifetime 30d --comment notebook --list --revoke ID",
		"serve --listen 127.0.0.1:8080 --allow-plain-http --tls-cert FILE --tls-key FILE --max-body 1MiB --timeout 30s",
		"serve --max-statements 4 --statement-timeout 1m --statement-memory 512MiB --max-rows 10000 --max-result 16MiB",
		"serve --shutdown-timeout 20s --log-format text --log-format json --log-level info",
	} {
		root := newRootCommand(&output{}, &governance{})
		root.InitDefaultVersionFlag()
		root.InitDefaultCompletionCmd()
		cmd, args, err := root.Find(strings.Fields(line + everywhere))
		if err == nil {
			cmd.InitDefaultHelpFlag()
			err = cmd.ParseFlags(args)
		}
		if err != nil || (cmd == root) != strings.HasPrefix(line, "-") {
			t.Errorf("levee %s: went to %q: %v", line, cmd.CommandPath(), err)
		}
	}
}
