package metastore

import (
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

// This file is what sets a remote caller apart. No privilege lifts any of it: a remote
// admin can grant itself every privilege, and still does not own the machine.

func (tx *txn) isRemote() bool { return tx.tokenID != "" }

func (tx *txn) requireEmbedded(what string) error {
	if !tx.isRemote() {
		return nil
	}
	return tx.refuse("no remote caller may %s; that takes an embedded session, such as the levee command's", what)
}

// lendsOwnAccess reports whether the process's own access may serve where there is no
// credential. It never serves SQL that a remote caller stored, whoever runs it.
func (tx *txn) lendsOwnAccess() bool { return !tx.isRemote() && !tx.inRemoteView }

// locate gives the location of a path or URL. A remote caller's is taken as it is
// written, so that no answer depends on files that the caller has not been allowed.
func (m *Metastore) locate(path string, remote bool) (storage.Location, error) {
	if remote {
		if loc, err := storage.ParseLiteral(path); err != nil {
			return loc, Invalidf("%v", err)
		} else if loc.Scheme() == "file" {
			return loc, nil
		}
	}
	scope, err := credentials.Ambient("", path, m.opts.Providers...)
	if err != nil {
		return storage.Location{}, err
	}
	return scope.Location(), nil
}

// checkNoLink completes locate, once the caller has been allowed the place.
func (tx *txn) checkNoLink(loc storage.Location) error {
	if !tx.isRemote() {
		return nil
	}
	if resolved, err := loc.Resolve(); err != nil || resolved != loc { // err may name a link's target
		return tx.refuse("%s has a symbolic link in it or cannot be reached, and a remote caller follows no link", loc)
	}
	return nil
}

// checkExtends refuses to take a credential, which the caller may use, to a place of the
// caller's choice. A cloud bounds its own credentials. Only a root bounds a LOCAL one,
// which otherwise stands for every file of the process.
func (tx *txn) checkExtends(credential *node, loc storage.Location) error {
	if err := tx.m.checkReaches(*credential.Credential, loc); err != nil {
		return err
	}
	if c := credential.Credential; tx.isRemote() && c.Type == credentials.TypeLocal && c.Options[credentials.RootOption] == "" {
		return tx.refuse("a LOCAL credential without the option %q serves a remote caller only in the external locations that it has, as they are", credentials.RootOption)
	}
	return tx.checkNoLink(loc)
}

// checkMayOpenForWrites keeps a remote caller from making more of a read-only
// credential or location than it could have registered itself.
func (tx *txn) checkMayOpenForWrites(n *node) error {
	if n.kind == KindCredential || !tx.isRemote() {
		return tx.requireEmbedded("let a read-only storage credential write")
	}
	credential, err := tx.byID(n.CredentialID)
	if err != nil || credential == nil {
		return err
	}
	loc, err := tx.m.locationOf(n)
	if err != nil {
		return err
	}
	return tx.checkExtends(credential, loc)
}
