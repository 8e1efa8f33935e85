package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/levee/levee"
	"github.com/levee/levee/internal/format/render"
	"github.com/levee/levee/internal/metastore"
)

func oneFolder(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "" || secret.MatchString(args[0]) {
		return usagef("%s takes the FOLDER of the backup; name the metastore with --metastore", cmd.Name())
	}
	return nil
}

func newBackupCommand(out *output, gov *governance) *cobra.Command {
	return &cobra.Command{
		Use:   "backup FOLDER",
		Short: "Copy the metastore and its managed tables into a new folder",
		Long: `Copy the metastore, and each managed table at one version, into a new or empty
folder that only you can open. Writers need not stop. No row filter or mask
applies, and the files of external tables are not copied.`,
		Example: `  levee backup /backups/monday`,
		Args:    oneFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			if exists, err := metastore.Exists(ctx, cmp.Or(gov.address, defaultMetastore)); err != nil {
				return err
			} else if !exists { // an empty backup of a mistyped name would look like success
				return fmt.Errorf("there is no metastore at %s; name it with --metastore", cmp.Or(gov.address, defaultMetastore))
			}
			session, err := gov.open(ctx, levee.Options{})
			if err != nil {
				return err
			}
			done, err := session.Backup(ctx, args[0])
			if err != nil {
				return err
			}
			return reportBackup(out, "Backed up", done)
		},
	}
}

func newRestoreCommand(out *output, gov *governance) *cobra.Command {
	var root rootFlags
	cmd := &cobra.Command{
		Use:   "restore FOLDER",
		Short: "Make a new metastore from a backup",
		Long: `Make a new metastore, in SQLite or PostgreSQL, from the backup in a folder. It
gets its own copy of each managed table. A metastore that exists is refused,
and so is a backup that was cut off or is damaged.`,
		Example: `  levee restore /backups/monday --metastore ./restored
  levee restore /backups/monday --metastore postgres://levee@db/levee --storage-root s3://lake/managed`,
		Args: oneFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			opts, err := root.options(cmd)
			if err != nil {
				return err
			} else if gov.principal != "" {
				return usagef("restore acts for no principal, so it takes no --as")
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			opts.Providers = providers
			done, err := levee.Restore(ctx, args[0], cmp.Or(gov.address, defaultMetastore), &opts)
			if err != nil {
				return err
			}
			return reportBackup(out, "Restored", done)
		},
	}
	root.register(cmd)
	return cmd
}

func reportBackup(out *output, verb string, r *levee.BackupResult) error {
	if len(r.External) > 0 {
		tell("note", "a backup has no files of external tables: "+strings.Join(r.External, ", "))
	}
	if len(r.Incomplete) > 0 {
		tell("warning", "these shallow clones lack files that their sources have deleted: "+strings.Join(r.Incomplete, ", "))
	}
	if out.format != render.Table {
		return writeStructs(out, []backupReport{{r.Time, r.Tables, r.Files, r.Bytes, int64(len(r.External))}})
	}
	_, err := fmt.Fprintf(out, "%s the metastore as of %s. Managed tables: %d, files: %d, bytes: %d\n", verb, r.Time.Format(time.RFC3339), r.Tables, r.Files, r.Bytes)
	return err
}

type backupReport struct {
	Time     time.Time `delta:"time"`
	Tables   int64     `delta:"num_tables"`
	Files    int64     `delta:"num_files"`
	Bytes    int64     `delta:"num_bytes"`
	External int64     `delta:"num_external_tables"`
}
