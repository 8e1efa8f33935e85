package metastore

import (
	"slices"
	"strings"
)

// A Privilege is something that can be granted, spelled as SQL does. Wherever
// one is taken, case does not matter, an underscore may stand for a space, and
// USAGE means USE CATALOG or USE SCHEMA.
type Privilege string

// The privileges. docs/governance.md says what each allows.
const (
	AllPrivileges           Privilege = "ALL PRIVILEGES"
	ApplyTag                Privilege = "APPLY TAG"
	Browse                  Privilege = "BROWSE"
	CreateCatalog           Privilege = "CREATE CATALOG"
	CreateExternalLocation  Privilege = "CREATE EXTERNAL LOCATION"
	CreateExternalTable     Privilege = "CREATE EXTERNAL TABLE"
	CreateFunction          Privilege = "CREATE FUNCTION"
	CreateManagedStorage    Privilege = "CREATE MANAGED STORAGE"
	CreateSchema            Privilege = "CREATE SCHEMA"
	CreateStorageCredential Privilege = "CREATE STORAGE CREDENTIAL"
	CreateTable             Privilege = "CREATE TABLE"
	Execute                 Privilege = "EXECUTE"
	ExternalUseLocation     Privilege = "EXTERNAL USE LOCATION"
	ExternalUseSchema       Privilege = "EXTERNAL USE SCHEMA"
	Manage                  Privilege = "MANAGE"
	Modify                  Privilege = "MODIFY"
	ReadFiles               Privilege = "READ FILES"
	Select                  Privilege = "SELECT"
	UseCatalog              Privilege = "USE CATALOG"
	UseSchema               Privilege = "USE SCHEMA"
	WriteFiles              Privilege = "WRITE FILES"
)

// grantable lists what can be granted on each kind. What is granted on a
// catalog or schema holds for all below it; what is granted on the metastore does not.
var grantable = map[Kind][]Privilege{
	KindMetastore:  {CreateCatalog, CreateStorageCredential, CreateExternalLocation},
	KindCatalog:    {AllPrivileges, Manage, Browse, UseCatalog, CreateSchema, UseSchema, CreateTable, CreateFunction, Select, Modify, Execute, ExternalUseSchema, ApplyTag},
	KindSchema:     {AllPrivileges, Manage, UseSchema, CreateTable, CreateFunction, Select, Modify, Execute, ExternalUseSchema, ApplyTag},
	KindTable:      {AllPrivileges, Manage, Select, Modify, ApplyTag},
	KindView:       {AllPrivileges, Manage, Select, ApplyTag},
	KindFunction:   {AllPrivileges, Manage, Execute},
	KindCredential: {AllPrivileges, Manage, CreateExternalLocation, CreateExternalTable, ReadFiles, WriteFiles},
	KindLocation:   {AllPrivileges, Manage, Browse, ReadFiles, WriteFiles, CreateExternalTable, CreateManagedStorage, ExternalUseLocation},
}

// createPrivilege is the privilege on a parent that allows making a kind in it.
var createPrivilege = map[Kind]Privilege{
	KindCatalog: CreateCatalog, KindSchema: CreateSchema, KindTable: CreateTable, KindView: CreateTable,
	KindFunction: CreateFunction, KindCredential: CreateStorageCredential, KindLocation: CreateExternalLocation,
}

// PrivilegeToCreate is what making or renaming an object of a kind takes on its parent.
func PrivilegeToCreate(k Kind) Privilege { return createPrivilege[k] }

// usePrivilege is the privilege that lets a principal through a container.
var usePrivilege = map[Kind]Privilege{KindCatalog: UseCatalog, KindSchema: UseSchema}

// Privileges lists what can be granted on a kind of object.
func (k Kind) Privileges() []Privilege { return slices.Clone(grantable[k]) }

// on gives the privilege's own spelling, if it applies to a kind.
func (p Privilege) on(kind Kind) (Privilege, error) {
	spelled := Privilege(strings.Join(strings.Fields(strings.ToUpper(strings.ReplaceAll(string(p), "_", " "))), " "))
	if spelled == "USAGE" {
		spelled = usePrivilege[kind]
	}
	if slices.Contains(grantable[kind], spelled) {
		return spelled, nil
	}
	names := make([]string, len(grantable[kind]))
	for i, known := range grantable[kind] {
		names[i] = string(known)
	}
	return "", Invalidf("%q is not a privilege of %s; those are %s", p, kind.withArticle(), strings.Join(names, ", "))
}

// isExternalUse marks what lets data leave Levee's control. Nobody has it without a grant.
func (p Privilege) isExternalUse() bool { return p == ExternalUseSchema || p == ExternalUseLocation }

// implies reports whether a grant of p gives wanted.
func (p Privilege) implies(wanted Privilege) bool {
	return p == wanted || p == AllPrivileges && wanted != Manage && !wanted.isExternalUse()
}
