package metastore

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/levee/levee/credentials"
)

func rootedAt(folder string) credentials.StorageCredential {
	return credentials.StorageCredential{Type: credentials.TypeLocal, Options: map[string]string{credentials.RootOption: folder}}
}

// enter asks for each way that a caller has to a path, but by a table.
func (l *lake) enter(c *Client, path, credential string) []error {
	begin := func(opts *PathOptions) error {
		scope, err := c.Path(path, opts)
		if err != nil {
			return err
		}
		return errOf(scope.Begin(l.ctx, credentials.Read))
	}
	return []error{
		begin(nil), begin(&PathOptions{Credential: credential}),
		errOf(c.CreateTable(l.ctx, "c.s.entered", TableDefinition{Schema: idColumn, Location: path})),
		errOf(c.CreateTable(l.ctx, "c.s.entered", TableDefinition{Schema: idColumn, Location: path, Credential: credential})),
		errOf(c.CreateLocation(l.ctx, "entered", path, credential, nil)),
		errOf(c.CreateSchema(l.ctx, "c.entered", &CreateOptions{ManagedLocation: path})),
		errOf(c.VendPath(l.ctx, path, ReadFiles)),
	}
}

func TestARemoteAdminRegistersNoCredential(t *testing.T) {
	eachLake(t, func(l *lake) {
		admin := l.remote(Admin)
		for _, c := range []credentials.StorageCredential{
			localDisk, rootedAt(l.dir), {Type: credentials.TypeAWS}, {Type: credentials.TypeAzure},
			{Type: credentials.TypeAWS, Options: map[string]string{"profile": "other"}},
			{Type: credentials.TypeAzure, Options: map[string]string{"managed_identity": "true"}},
		} {
			refused(l, errOf(admin.CreateCredential(l.ctx, "new", c, nil)))
		}
		fails(l, ErrInvalid, errOf(admin.CreateCredential(l.ctx, "disk", localDisk, &CreateOptions{OrReplace: true})))
	})
}

func TestARemoteAdminStaysInWhatWasRegistered(t *testing.T) {
	eachLake(t, func(l *lake) {
		ctx, admin := l.ctx, l.remote(Admin)
		l.write("private/key", "secret")
		must(l, errOf(l.admin.CreateCredential(ctx, "rooted", rootedAt(l.path("shared")), nil)))
		for _, path := range []string{l.path("private"), "file://" + l.path("private"), l.path("shared2")} {
			refused(l, l.enter(admin, path, "disk")...)
			refused(l, l.enter(admin, path, "rooted")...)
		}
		refused(l, errOf(l.admin.CreateLocation(ctx, "private", l.path("private"), "rooted", nil)))
		must(l, l.reach(l.admin, credentials.Read, l.path("private")), l.reach(admin, credentials.Write, l.path("data/x")),
			errOf(l.create(admin, "c.s.managed", "")), errOf(l.create(admin, "c.s.external", "data/t")),
			errOf(admin.CreateSchema(ctx, "c.m", &CreateOptions{ManagedLocation: l.path("data/m")})),
			errOf(admin.CreateLocation(ctx, "shared", l.path("shared/a"), "rooted", nil)), l.reach(admin, credentials.Write, l.path("shared/a")))
	})
}

func TestNoRemoteLocationHoldsTheMetastore(t *testing.T) {
	t.Parallel()
	l := newLake(t, databases["sqlite"](t), Options{})
	admin, around := l.remote(Admin), filepath.Dir(l.folder.String())
	must(t, errOf(l.admin.CreateCredential(l.ctx, "wide", rootedAt(around), nil)))
	fails(t, ErrInUse, errOf(admin.CreateLocation(l.ctx, "l", around, "wide", nil)), errOf(admin.CreateLocation(l.ctx, "l", l.folder.String(), "wide", nil)))
	scope := must1(admin.Path(around, &PathOptions{Credential: "wide"}))
	refused(t, errOf(scope.ReadFile(l.ctx, "metastore/metastore.db")))
}

func TestARemoteCallerLearnsNothingOfOtherFiles(t *testing.T) {
	eachLake(t, func(l *lake) {
		admin := l.remote(Admin)
		l.write("private/key", "secret")
		l.write("data/f", "")
		must(l, errOf(l.admin.CreateCredential(l.ctx, "rooted", rootedAt(l.path("data")), nil)),
			os.Symlink(l.path("private"), l.path("data/out")), os.Symlink(l.path("private"), l.path("link")),
			os.Symlink(l.path("data"), l.path("in")), os.Symlink(l.path("loop"), l.path("loop")))
		answers := func(name string) (all string) {
			errs := l.enter(admin, l.path(name), "rooted")
			refused(l, errs...)
			for _, err := range errs {
				all += strings.ReplaceAll(err.Error(), l.path(name), "PATH") + "\n"
			}
			return all
		}
		for _, name := range []string{"private", "private/key", "private/key/x", "link", "link/key", "in", "loop"} {
			if got, want := answers(name), answers("missing"); got != want {
				l.Errorf("%s gets\n%s and a missing path\n%s", name, got, want)
			}
		}
		if all := answers("data/out") + answers("data/out/key"); strings.Contains(all, "private") {
			l.Errorf("a link's target is in\n%s", all)
		}
		refused(l, errOf(must1(admin.Path(l.path("data"), nil)).ReadFile(l.ctx, "out/key")))
		for _, path := range []string{"./x", "x/y", l.path("data/../private"), "file://" + l.path("data/%2e%2e/private")} {
			errs := l.enter(admin, path, "rooted")
			if fails(l, ErrInvalid, errs...); strings.Contains(errs[0].Error(), must1(os.Getwd())) {
				l.Errorf("the process's folder is in %v", errs[0])
			}
		}
	})
}

func TestATableWithNoCredentialIsNotServed(t *testing.T) {
	eachLake(t, func(l *lake) {
		ctx, admin := l.ctx, l.remote(Admin)
		l.table("c.s.t", "loose/t")
		l.grant(Schema("c.s"), Admin, ExternalUseSchema)
		refused(l, l.use(admin, credentials.Read, "c.s.t"), l.reach(admin, credentials.Read, l.path("loose/t")), errOf(admin.VendTable(ctx, "c.s.t", credentials.Read)))
		must(l, l.use(l.admin, credentials.Read, "c.s.t"), admin.Drop(ctx, Table("c.s.t"), nil))
		refused(l, errOf(admin.Undrop(ctx, "c.s.t", nil)))
		must(l, errOf(l.admin.CreateLocation(ctx, "loose", l.path("loose"), "disk", nil)), errOf(admin.Undrop(ctx, "c.s.t", nil)), l.use(admin, credentials.Write, "c.s.t"))
	})
}

func TestAViewCarriesNoOwnAccessAcrossTheBoundary(t *testing.T) {
	eachLake(t, func(l *lake) {
		ctx, admin, query := l.ctx, l.remote(Admin), ViewDefinition{SQL: "SELECT 1"}
		read := func(reader *Client, view *Object, name string) error {
			_, _, err := ResolvePath(ctx, reader, []*Object{view}, l.path(name))
			return err
		}
		embedded, remote := must1(l.admin.CreateView(ctx, "c.s.e", query, nil)), must1(admin.CreateView(ctx, "c.s.r", query, nil))
		must(l, read(l.admin, embedded, "private"), read(admin, embedded, "data"), read(l.admin, remote, "data"))
		refused(l, read(admin, embedded, "private"), read(l.admin, remote, "private"))
		refused(l, read(l.admin, must1(admin.CreateView(ctx, "c.s.e", query, &CreateOptions{OrReplace: true})), "private"))
	})
}

func TestARemoteAdminOpensNothingForWrites(t *testing.T) {
	eachLake(t, func(l *lake) {
		ctx, admin := l.ctx, l.remote(Admin)
		must(l, errOf(l.admin.CreateCredential(ctx, "rooted", rootedAt(l.path("shared")), nil)),
			errOf(admin.CreateLocation(ctx, "shared", l.path("shared"), "rooted", &CreateOptions{ReadOnly: true})), admin.SetReadOnly(ctx, Location("shared"), false))
		for _, s := range []Securable{Location("data"), Credential("rooted")} {
			must(l, admin.SetReadOnly(ctx, s, false), admin.SetReadOnly(ctx, s, true))
			refused(l, admin.SetReadOnly(ctx, s, false))
			must(l, l.admin.SetReadOnly(ctx, s, false))
		}
	})
}
