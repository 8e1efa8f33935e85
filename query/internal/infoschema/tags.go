package infoschema

import (
	"maps"
	"slices"

	"github.com/levee/levee/catalog"
)

const (
	tagName     = `tag_name string, tag_value string`
	taggedTable = `*catalog_name string, *schema_name string, *table_name string`
)

// tags defines the table of the objects of a kind, each with its own tags.
func tags(comment string, kind catalog.Kind, nameColumns string) *definition {
	return define(comment, nameColumns+", "+tagName, each(kind, func(w *walk, o object) error {
		for _, tag := range o.Tags {
			var row []any
			for _, part := range o.parts {
				row = append(row, part)
			}
			if err := w.emit(append(row, tag.Key, tag.Value)...); err != nil {
				return err
			}
		}
		return nil
	}))
}

func columnTagRows(w *walk, o object) error {
	if o.Table == nil {
		return nil
	}
	for _, column := range slices.Sorted(maps.Keys(o.Table.ColumnTags)) {
		for _, tag := range o.Table.ColumnTags[column] {
			if err := w.emit(o.parts[0], o.parts[1], o.parts[2], column, tag.Key, tag.Value, yesNo(tag.Inherited)); err != nil {
				return err
			}
		}
	}
	return nil
}
