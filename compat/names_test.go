// The Go names that the release's prose and tables show, each with its released
// signature, and the fields without which a name that is shown would be of no use.
// This file only has to compile. Change a line only by an upgrade step of CHANGELOG.md.

package compat_test

import (
	"context"
	"iter"
	"log/slog"
	"net/http"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	array15 "github.com/apache/arrow/go/v15/arrow/array"

	"github.com/levee/levee"
	"github.com/levee/levee/arrowv15"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	_ "github.com/levee/levee/managed"
	"github.com/levee/levee/query"
	"github.com/levee/levee/server"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/azstore"
	"github.com/levee/levee/storage/s3store"
	_ "github.com/levee/levee/storage/storagetest"
)

// is compiles if each value can be used as a T.
func is[T any](...T) {}

// a stands for any value of its type.
func a[T any]() (value T) { return value }

type (
	Context = context.Context
	reader  = array.RecordReader
	record  struct{ ID int64 }
)

// library.md and lineage.md
func _(lake *levee.Lake, s *levee.Session) {
	is[func(Context, string, *levee.Options) (*levee.Lake, error)](levee.Open)
	is[func(credentials.Principal) *levee.Session](lake.As)
	is[func(Context, string) (*levee.Session, error)](lake.Authenticate)
	is(levee.Options{
		Providers:    []storage.Provider{s3store.NewProvider(nil), azstore.NewProvider(nil)},
		Logger:       a[*slog.Logger](),
		Audit:        a[func(Context, catalog.AuditEvent)](),
		BeforeCommit: a[func(Context, delta.CommitEvent) error](),
		AfterCommit:  a[func(Context, delta.CommitEvent)](),
		OpenLineage:  a[func(Context, []byte)](),
	})

	is[func(Context, string) (*arrow.Schema, error)](s.Columns)
	is[func(Context, string, *levee.ScanOptions) (reader, error)](s.Scan)
	is[func(Context, *levee.Session, string, *levee.ScanOptions) iter.Seq2[record, error]](levee.ScanRows[record])
	is(levee.ScanOptions{Columns: a[[]string](), Where: "", Args: a[[]any](), Limit: a[int64](), Version: a[*int64](), AsOf: a[*time.Time]()})
	is[func(Context, string, int64, int64, *delta.ScanOptions) (*delta.Scan, error)](s.Changes)
	is[func(Context, string) iter.Seq2[delta.Commit, error]](s.History)
	is[func(Context, string) (*delta.Table, error)](s.Table)
	is[func(Context, string, reader, *delta.WriteOptions) (*delta.WriteResult, error)](s.Append)
	is[func(Context, *levee.Session, string, iter.Seq2[record, error], *delta.WriteOptions) (*delta.WriteResult, error)](levee.AppendRows[record])
	is[func(Context, string, levee.Source, *copyinto.LoadOptions) (*copyinto.Result, error)](s.CopyInto)
	is(levee.Source{Path: "", Format: "", Options: a[map[string]string]()})
	is[func(Context, string) (*levee.TableDetail, error)](s.Detail)
	is[*arrow.Schema](a[levee.TableDetail]().Schema)
	is[func(Context, string, levee.TableSpec) (*delta.WriteResult, error)](s.DefineTable, s.ReplaceTable)
	is(levee.TableSpec{TableDefinition: a[catalog.TableDefinition](), Rows: a[reader](), ReadVersion: a[*int64]()})
	is[func(Context, string, *arrow.Schema, *delta.AddColumnsOptions) (*delta.AlterResult, error)](s.AddColumns)
	is[func(Context, string, string, string) (*delta.AlterResult, error)](s.SetColumnComment)
	is[func(Context, string, map[string]string) (*delta.AlterResult, error)](s.SetProperties)
	is[func(Context, string, []string) (*delta.AlterResult, error)](s.UnsetProperties)
	is[func(Context, string, *delta.OptimizeOptions) (*delta.OptimizeResult, error)](s.Optimize)
	is[func(Context, string, *delta.VacuumOptions) (*delta.VacuumResult, error)](s.Vacuum)
	is[func(Context, string, *delta.ConvertOptions) (*delta.ConvertResult, error)](s.Convert)
	is[func(Context, string, reader, *delta.OverwriteOptions) (*delta.OverwriteResult, error)](s.Overwrite)
	is[func(Context, string, string, ...any) (*delta.DeleteResult, error)](s.Delete)
	is[func(Context, string, []delta.Assignment, string, ...any) (*delta.UpdateResult, error)](s.Update)
	is[func(Context, string, reader, string, []delta.MergeClause, *delta.MergeOptions) (*delta.MergeResult, error)](s.Merge)
	is[func(Context, string) (*delta.DeleteResult, error)](s.Truncate)
	is[func(Context, string, ...levee.Flow) (*levee.Session, error)](s.Job)
}

// governance.md and lineage.md: "A Session also has all of catalog.Client".
func _(c *catalog.Client, s *levee.Session) {
	is[interface {
		Explain(Context, credentials.Principal, catalog.Privilege, catalog.Securable) (*catalog.Explanation, error)
		Purge(Context) (*catalog.PurgeResult, error)
		Protect(Context, string, *arrow.Schema, *catalog.Policy, map[string]catalog.Policy) error
		CreateToken(Context, credentials.Principal, *catalog.TokenOptions) (string, *catalog.Token, error)
		CreateView(Context, string, catalog.ViewDefinition, *catalog.CreateOptions) (*catalog.Object, error)
		VendTable(Context, string, credentials.Action) (*catalog.Lease, error)
		VendPath(Context, string, catalog.Privilege) (*catalog.Lease, error)
		Lineage(Context, string, string) (*catalog.Lineage, error)
		TableLineage(Context, *catalog.PageOptions) (*catalog.Page[catalog.LineageLink], error)
		ColumnLineage(Context, *catalog.PageOptions) (*catalog.Page[catalog.LineageLink], error)
	}](c, s)
	is[func(Context, string, *catalog.Options) (*catalog.Metastore, error)](catalog.Open)
	is[func(credentials.Principal) *catalog.Client](a[*catalog.Metastore]().As)
	is(catalog.Options{Audit: a[func(Context, catalog.AuditEvent)](), Providers: a[[]storage.Provider]()})
	is(catalog.TableDefinition{Schema: a[*arrow.Schema](), RowFilter: a[*catalog.Policy](), Masks: a[map[string]catalog.Policy]()})
	is(catalog.Policy{Function: "", Columns: a[[]string]()})
	is(catalog.ViewDefinition{SQL: "", Columns: []catalog.Column{{Name: "", Type: ""}}, Reads: a[[]string]()})
	is(catalog.TokenOptions{Lifetime: a[time.Duration]()})
	is(catalog.PageOptions{Size: a[int](), Token: a[catalog.Page[catalog.LineageLink]]().Next})
	is[[]catalog.LineageLink](a[catalog.Lineage]().Upstreams, a[catalog.Lineage]().Downstreams, a[catalog.Page[catalog.LineageLink]]().Items)
	is[catalog.LineageNode](a[catalog.LineageLink]().Source, a[catalog.LineageLink]().Target)
	is[[]catalog.LineageRun](a[catalog.LineageLink]().Runs)
	is[storage.Location](a[catalog.Lease]().Location)
	is[*storage.TemporaryCredential](a[catalog.Lease]().Credential)
	is[error](catalog.ErrNotFound, catalog.ErrExists, catalog.ErrUnauthenticated, catalog.ErrNewerSchema)
}

// sql.md and server.md
func _(conn *query.Conn, lake *levee.Lake) {
	is(query.Options{Catalog: "", Schema: "", MemoryLimit: a[int64](), Job: ""})
	is[func(Context, string, ...any) (*query.Result, error)](conn.Exec)
	is[func(Context, string, ...any) iter.Seq2[*query.Result, error]](conn.Script)
	is[reader](a[query.Result]().Rows)
	is[func(string) bool](query.Complete)
	is[error](a[*query.Error]())
	is[int](a[query.Error]().Line, a[query.Error]().Column)
	is[http.Handler](server.New(lake, nil))
}

// copy-into.md, sources.md and formats.md
func _(src *external.Source, result *copyinto.Result, file copyinto.FileResult, trial *copyinto.Validation) {
	is[func(Context, *credentials.Scope, *external.Source, *copyinto.LoadOptions) (*copyinto.Result, error)](copyinto.Load)
	is(copyinto.LoadOptions{Options: a[copyinto.Options](), Schema: a[*arrow.Schema](), PartitionBy: a[[]string](), Properties: a[map[string]string]()})
	is(copyinto.Options{
		Files: a[[]string](), Force: true, Columns: a[[]string](), ByPosition: true, MergeSchema: true,
		Validate: &copyinto.ValidateOptions{Rows: a[int64]()}, BadRecords: a[*credentials.Scope](),
	})
	is[bool](result.Committed)
	is[storage.Location](result.BadRecords)
	is[[]copyinto.FileResult](result.Files)
	is[int64](file.Rows, file.Dropped, file.Blank, file.Nulled)
	is[copyinto.Status](file.Status, copyinto.Loaded, copyinto.AlreadyLoaded, copyinto.Changed, copyinto.Corrupt, copyinto.Missing, copyinto.Pending)
	is[*copyinto.Validation](result.Validation)
	is[arrow.RecordBatch](trial.Preview)
	is[[]string](trial.NewColumns)
	is[[]external.BadRecord](trial.BadRecords)
	is[[]error](trial.Errors)
	is[error](copyinto.ErrCorruptLedger, copyinto.ErrNewerLedger, external.ErrNoFiles)

	is[func(*credentials.Scope, string, map[string]string) (*external.Source, error)](external.Open)
	is[func(...string) (*external.Source, error)](src.Only)
	is[func(Context, *arrow.Schema) (reader, error)](src.Scan)
	is[func(Context, *arrow.Schema, reader) (*external.InsertResult, error)](src.Insert)
}

// reading.md and structs.md
func _(t *delta.Table, snapshot *delta.Snapshot, scan *delta.Scan, report delta.ScanReport) {
	is(delta.ScanOptions{ReadAhead: a[int64]()})
	is[reader](scan)
	is[func() delta.ScanReport](scan.Report)
	is[int64](report.FilesSkippedByPartition, report.FilesSkippedByStats, report.RowGroupsSkipped)
	is[func(Context, int64) (*delta.Snapshot, error)](t.SnapshotAt)
	is[func(Context, time.Time) (*delta.Snapshot, error)](t.SnapshotAsOf)
	is[func() *arrow.Schema](snapshot.Schema)
	is[error](a[*delta.VersionError]())
	is[int64](a[delta.VersionError]().Earliest, a[delta.VersionError]().Latest)
	is[func(Context) iter.Seq2[delta.Commit, error]](t.History)
	is[time.Time](a[delta.Commit]().Timestamp)
	is[func(Context, int64, int64, *delta.ScanOptions) (*delta.Scan, error)](t.Changes)

	is[func(Context, *delta.Snapshot, *delta.ScanOptions) iter.Seq2[record, error]](delta.ScanRows[record])
	is[func(Context, *delta.Table, iter.Seq2[record, error], *delta.WriteOptions) (*delta.WriteResult, error)](delta.AppendRows[record])
	is[func(reader) iter.Seq2[record, error]](delta.DecodeRows[record])
	is[func(iter.Seq2[record, error], *arrow.Schema) (reader, error)](delta.EncodeRows[record])
	is[func(array15.RecordReader) (reader, error)](arrowv15.ToV18)
	is[func(reader) (array15.RecordReader, error)](arrowv15.FromV18)
}

// writing.md and merge.md
func _(t *delta.Table, plan *delta.WritePlan) {
	is[func(Context, reader, *delta.WriteOptions) (*delta.WriteResult, error)](t.Append)
	is(delta.WriteOptions{MergeSchema: true, ReadVersion: a[*int64]()})
	is[func(Context, reader, *delta.OverwriteOptions) (*delta.OverwriteResult, error)](t.Overwrite)
	is(delta.OverwriteOptions{WriteOptions: a[delta.WriteOptions](), Where: "", Args: a[[]any]()})
	is[func(Context, string, ...any) (*delta.DeleteResult, error)](t.Delete)
	is[func(Context) (*delta.DeleteResult, error)](t.Truncate)
	is[func(Context, []delta.Assignment, string, ...any) (*delta.UpdateResult, error)](t.Update)
	is[func(string, int64) *delta.Table](t.Once)
	is[bool](a[delta.WriteResult]().Replayed, a[delta.OverwriteResult]().Replayed, a[delta.DeleteResult]().Replayed, a[delta.UpdateResult]().Replayed, a[delta.MergeResult]().Replayed)
	is[delta.ConflictKind](a[delta.ConflictError]().Kind, delta.ConflictMetadata, delta.ConflictProtocol, delta.ConflictDomain,
		delta.ConflictApp, delta.ConflictDeleteDelete, delta.ConflictDeleteRead, delta.ConflictAppend)
	is(delta.Options{BeforeCommit: a[func(Context, delta.CommitEvent) error](), AfterCommit: a[func(Context, delta.CommitEvent)]()})
	is[error](a[*delta.ConflictError](), a[*delta.MultipleMatchesError](), delta.ErrAppendOnly, delta.ErrOutcomeUnknown, delta.ErrStalePlan)

	is[func(Context, int) (*delta.WritePlan, error)](t.PlanWrite)
	is[func(Context, *credentials.Scope, int, reader) (*delta.WriteReceipt, error)](plan.Write)
	is[func(Context, *delta.WritePlan, []*delta.WriteReceipt) (*delta.WriteResult, error)](t.CommitWrite)

	is[func(Context, reader, string, []delta.MergeClause, *delta.MergeOptions) (*delta.MergeResult, error)](t.Merge)
	is(delta.MergeOptions{WriteOptions: a[delta.WriteOptions](), MemoryBudget: a[int64]()})
	matched, unmatched, gone := delta.WhenMatched().And(""), delta.WhenNotMatched().And(""), delta.WhenNotMatchedBySource().And("")
	is[func(...delta.Assignment) delta.MergeClause](matched.Update, unmatched.Insert, gone.Update)
	is[func() delta.MergeClause](matched.UpdateAll, matched.Delete, unmatched.InsertAll, gone.Delete)
}

// schema.md and maintenance.md
func _(t *delta.Table) {
	is[error](a[*delta.ConstraintError]())
	is[func(Context, *arrow.Schema, *delta.AddColumnsOptions) (*delta.AlterResult, error)](t.AddColumns)
	is[func(Context, string, string) (*delta.AlterResult, error)](t.RenameColumn, t.WidenColumn, t.AddConstraint, t.SetDefault, t.SetColumnComment, t.MoveColumn)
	is[func(Context, string) (*delta.AlterResult, error)](t.SetNotNull, t.SetComment, t.DropDefault, t.DropNotNull, t.DropConstraint, t.EnableFeature)
	is[func(Context, []string) (*delta.AlterResult, error)](t.DropColumns, t.SetClustering)
	is[func(Context, *credentials.Scope, *arrow.Schema, *delta.CreateOptions) (*delta.Table, error)](delta.Create)
	is[func(Context, *credentials.Scope, *arrow.Schema, reader, *delta.CreateOptions) (*delta.WriteResult, error)](delta.CreateAs)
	is[func(Context, *arrow.Schema, reader, *delta.ReplaceOptions) (*delta.OverwriteResult, error)](t.Replace)
	is(delta.ReplaceOptions{ReadVersion: a[*int64]()})

	is(delta.VacuumOptions{Retention: a[*time.Duration](), AllowShortRetention: true})
	is[func(Context, time.Time) (*delta.RestoreResult, error)](t.RestoreAsOf)
	is(delta.ConvertOptions{Partitions: a[*arrow.Schema]()})
	is[func(Context) (int64, error)](t.Checkpoint)
	is[func(Context) (*delta.CleanLogResult, error)](t.CleanLog)
}

// s3.md, azure.md and architecture.md
func _() {
	is[func(string) *credentials.Scope](credentials.Local)
	is[func(credentials.Principal, string, ...storage.Provider) (*credentials.Scope, error)](credentials.Ambient)
	is[func(Context, credentials.Request) (credentials.Grant, error)](a[credentials.Authorizer]().Authorize)
	is(azstore.NewProvider(&azstore.Options{Account: "", Key: "", SAS: "", TenantID: "", ClientID: "", ClientSecret: "", Endpoint: "", ConnectionString: ""}))
}
