// Package catalog is the metastore: names for tables, the principals who use them,
// their grants, the storage behind them, and an audit log. Package levee adds reading
// and writing by table name, and is where most programs start.
//
// [Open] gives a [Metastore], and its method As a [Client] that acts for one principal.
// Every call is checked against the state at that moment, so a change binds the next
// call in every process. A Client's methods are, by subject:
//
//   - Objects: CreateCatalog, CreateSchema, CreateTable, CreateView, CreateFunction,
//     CreateCredential, CreateLocation, Get, List, Rename, SetOwner, SetComment and Drop.
//   - Dropped tables: DroppedTables, Undrop, SetRecoveryPeriod and Purge.
//   - Principals: CreatePrincipal, AddMember, Groups, CreateToken and their opposites.
//   - Privileges: Grant, Revoke, Grants, Check and Explain.
//   - Policies: SetRowFilter, SetColumnMask and their opposites.
//   - Tags: SetTags, SetColumnTags, CreatePolicy, their opposites, and Policies.
//   - Files: Path for this process, and VendTable and VendPath for other engines.
//   - What happened: AuditLog, SetAuditRetention and Lineage.
//
// The types are aliases. Follow one for its fields and methods.
package catalog

import (
	"context"

	"github.com/levee/levee/internal/metastore"
)

// Open opens the metastore in a folder, or at a postgres:// URL. If there is
// none it makes one, with a catalog "main" and a schema "main.default".
func Open(ctx context.Context, address string, opts *Options) (*Metastore, error) {
	return metastore.Open(ctx, address, opts)
}

type (
	// Options configure a Metastore.
	Options = metastore.Options
	// A Metastore is the host program's handle: whoever holds it can act as anyone.
	Metastore = metastore.Metastore
	// A Client acts for one principal. Its names are dotted, and ignore case.
	Client = metastore.Client
	// A Securable names an object.
	Securable = metastore.Securable
	// A DeniedError is a refusal. It matches fs.ErrPermission.
	DeniedError = metastore.DeniedError
	// A Page is a part of a list.
	Page[T any] = metastore.Page[T]
)

// TheMetastore names the metastore itself.
func TheMetastore() Securable { return metastore.TheMetastore() }

// Catalog names a catalog.
func Catalog(name string) Securable { return metastore.Catalog(name) }

// Schema names a schema, as "catalog.schema".
func Schema(name string) Securable { return metastore.Schema(name) }

// Table names a table or a view, as "catalog.schema.table".
func Table(name string) Securable { return metastore.Table(name) }

// View names a view, as "catalog.schema.view".
func View(name string) Securable { return metastore.View(name) }

// Function names a function, as "catalog.schema.function".
func Function(name string) Securable { return metastore.Function(name) }

// Credential names a storage credential.
func Credential(name string) Securable { return metastore.Credential(name) }

// Location names an external location.
func Location(name string) Securable { return metastore.Location(name) }

// Objects, and their definitions.
type (
	Kind               = metastore.Kind
	Object             = metastore.Object
	TableInfo          = metastore.TableInfo
	TableDefinition    = metastore.TableDefinition
	ViewDefinition     = metastore.ViewDefinition
	FunctionDefinition = metastore.FunctionDefinition
	Column             = metastore.Column
	TableSchema        = metastore.TableSchema
	Policy             = metastore.Policy
	Tag                = metastore.Tag
	TagPolicy          = metastore.TagPolicy
	ColumnMatch        = metastore.ColumnMatch
	PolicyInfo         = metastore.PolicyInfo
	AppliedPolicy      = metastore.AppliedPolicy
	DroppedTable       = metastore.DroppedTable
	PurgeResult        = metastore.PurgeResult
)

// Principals, and what they may do.
type (
	Principal     = metastore.Principal
	PrincipalKind = metastore.PrincipalKind
	Token         = metastore.Token
	Privilege     = metastore.Privilege
	Grant         = metastore.Grant
	GrantChange   = metastore.GrantChange
	ObjectGrants  = metastore.ObjectGrants
	Explanation   = metastore.Explanation
	Requirement   = metastore.Requirement
	Lease         = metastore.Lease
)

// The audit log and lineage.
type (
	AuditEvent  = metastore.AuditEvent
	Lineage     = metastore.Lineage
	LineageKind = metastore.LineageKind
	LineageNode = metastore.LineageNode
	LineageLink = metastore.LineageLink
	LineageRun  = metastore.LineageRun
)

// The options of a Client's methods. Nil means the defaults.
type (
	CreateOptions = metastore.CreateOptions
	DropOptions   = metastore.DropOptions
	UndropOptions = metastore.UndropOptions
	PathOptions   = metastore.PathOptions
	TokenOptions  = metastore.TokenOptions
	PageOptions   = metastore.PageOptions
	AuditOptions  = metastore.AuditOptions
)

// The principals that every metastore has: a user, the group that owns the metastore,
// and the group of every user and service principal.
const (
	Admin        = metastore.Admin
	Admins       = metastore.Admins
	AccountUsers = metastore.AccountUsers
)

// The kinds of principals.
const (
	User             = metastore.User
	ServicePrincipal = metastore.ServicePrincipal
	Group            = metastore.Group
)

// The kinds of objects.
const (
	KindMetastore  = metastore.KindMetastore
	KindCatalog    = metastore.KindCatalog
	KindSchema     = metastore.KindSchema
	KindTable      = metastore.KindTable
	KindView       = metastore.KindView
	KindFunction   = metastore.KindFunction
	KindCredential = metastore.KindCredential
	KindLocation   = metastore.KindLocation
)

// The privileges. docs/governance.md says what each allows.
const (
	AllPrivileges           = metastore.AllPrivileges
	ApplyTag                = metastore.ApplyTag
	Browse                  = metastore.Browse
	CreateCatalog           = metastore.CreateCatalog
	CreateExternalLocation  = metastore.CreateExternalLocation
	CreateExternalTable     = metastore.CreateExternalTable
	CreateFunction          = metastore.CreateFunction
	CreateManagedStorage    = metastore.CreateManagedStorage
	CreateSchema            = metastore.CreateSchema
	CreateStorageCredential = metastore.CreateStorageCredential
	CreateTable             = metastore.CreateTable
	Execute                 = metastore.Execute
	ExternalUseLocation     = metastore.ExternalUseLocation
	ExternalUseSchema       = metastore.ExternalUseSchema
	Manage                  = metastore.Manage
	Modify                  = metastore.Modify
	ReadFiles               = metastore.ReadFiles
	Select                  = metastore.Select
	UseCatalog              = metastore.UseCatalog
	UseSchema               = metastore.UseSchema
	WriteFiles              = metastore.WriteFiles
)

// What stands at an end of a lineage link.
const (
	LineageTable  = metastore.LineageTable
	LineageView   = metastore.LineageView
	LineagePath   = metastore.LineagePath
	LineageHidden = metastore.LineageHidden
)

var (
	// ErrNotFound means that an object or a principal does not exist.
	ErrNotFound = metastore.ErrNotFound
	// ErrExists means that the name is taken.
	ErrExists = metastore.ErrExists
	// ErrInUse means that something depends on the object, or overlaps its location.
	ErrInUse = metastore.ErrInUse
	// ErrInvalid means that the request makes no sense, whoever makes it.
	ErrInvalid = metastore.ErrInvalid
	// ErrUnauthenticated means that a token is unknown, expired or revoked, and does
	// not say which. It also matches fs.ErrPermission.
	ErrUnauthenticated = metastore.ErrUnauthenticated
	// ErrNewerSchema means that a later release of Levee has migrated the metastore.
	ErrNewerSchema = metastore.ErrNewerSchema
)
