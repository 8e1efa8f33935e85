package action

import (
	"errors"
	"fmt"
)

// Check reports a field that the action cannot be understood without, and that
// is missing or out of range.
func (a *Action) Check() error {
	switch {
	case a.Protocol != nil && a.Protocol.MinReaderVersion < 1:
		return missing("protocol", "minReaderVersion")
	case a.Protocol != nil && a.Protocol.MinWriterVersion < 1:
		return missing("protocol", "minWriterVersion")
	case a.Metadata != nil && a.Metadata.ID == "":
		return missing("metaData", "id")
	case a.Domain != nil && a.Domain.Domain == "":
		return missing("domainMetadata", "domain")
	case a.Sidecar != nil && a.Sidecar.Path == "":
		return missing("sidecar", "path")
	}
	var add, remove, cdc error
	if a.Add != nil {
		add = checkFile("add", a.Add.Path, a.Add.Size, a.Add.DeletionVector)
	}
	if a.Remove != nil {
		remove = checkFile("remove", a.Remove.Path, 0, a.Remove.DeletionVector)
	}
	if a.CDC != nil {
		cdc = checkFile("cdc", a.CDC.Path, a.CDC.Size, nil)
	}
	return errors.Join(add, remove, cdc)
}

func checkFile(kind, path string, size int64, vector *DeletionVector) error {
	switch {
	case path == "":
		return missing(kind, "path")
	case size < 0:
		return fmt.Errorf("%s of %q has the size %d", kind, path, size)
	case vector == nil:
		return nil
	case vector.StorageType == "" || vector.PathOrInlineDV == "":
		return fmt.Errorf("%s of %q has a deletion vector with no location", kind, path)
	case vector.SizeInBytes < 0 || vector.Cardinality < 0 || vector.Offset != nil && *vector.Offset < 0:
		return fmt.Errorf("%s of %q has a deletion vector with a negative size or offset", kind, path)
	}
	return nil
}

func missing(kind, field string) error {
	return fmt.Errorf("%s has no %s", kind, field)
}
