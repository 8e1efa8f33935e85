package metastore

import "strings"

// reserved are the names under which SQL shows the metastore itself.
var reserved = map[Kind]string{KindCatalog: "system", KindSchema: "information_schema"}

func checkNotReserved(n *node) error {
	if reserved[n.kind] == n.name {
		return Invalidf("the name %s is reserved: no %s can have it", n.name, strings.ToLower(string(n.kind)))
	}
	return nil
}
