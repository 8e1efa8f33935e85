package catalog

func (v *view) isRemote() bool { return v.tokenID != "" }

func (v *view) requireEmbedded(what string) error {
	if !v.isRemote() {
		return nil
	}
	return v.refuse("no remote caller may %s; that is done where the metastore is opened, as with the levee command", what)
}
