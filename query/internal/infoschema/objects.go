package infoschema

import (
	"maps"
	"slices"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/sql/syntax"
)

const (
	stamps      = `created timestamp, created_by string, last_altered timestamp, last_altered_by string`
	tableName   = `*table_catalog string, *table_schema string, *table_name string`
	routineName = `*specific_catalog string, *specific_schema string, *specific_name string`
)

var informationTables = map[string]*definition{
	"information_schema_catalog_name": define("The catalog that this schema lies in", `catalog_name string`,
		func(w *walk) error { return w.emit(w.table.Name[0]) }),

	"metastores": define("The metastore", `metastore_id string, metastore_owner string, storage_root string, `+stamps,
		each(catalog.KindMetastore, func(w *walk, o object) error {
			return w.emit(o.ID, o.Owner, o.Location.String(), o.CreatedAt, o.CreatedBy, o.UpdatedAt, o.UpdatedBy)
		})),

	"catalogs": define("Catalogs", `*catalog_name string, catalog_owner string, comment string, `+stamps,
		each(catalog.KindCatalog, func(w *walk, o object) error {
			return w.emit(o.Name, o.Owner, o.Comment, o.CreatedAt, o.CreatedBy, o.UpdatedAt, o.UpdatedBy)
		})),

	"schemata": define("Schemas", `*catalog_name string, *schema_name string, schema_owner string, comment string, `+stamps,
		each(catalog.KindSchema, func(w *walk, o object) error {
			return w.emit(o.parts[0], o.parts[1], o.Owner, o.Comment, o.CreatedAt, o.CreatedBy, o.UpdatedAt, o.UpdatedBy)
		})),

	"tables": define("Tables and views", tableName+`, table_type string, is_insertable_into string, commit_action string,
		table_owner string, comment string, `+stamps+`, data_source_format string, storage_path string`,
		each(catalog.KindTable, func(w *walk, o object) error {
			format, insertable := "UNKNOWN_DATA_SOURCE_FORMAT", false
			if t := o.Table; t != nil {
				format, insertable = strings.ToUpper(t.Format), !t.SingleFile && slices.Contains([]string{"delta", "csv", "parquet"}, t.Format)
			}
			return w.emit(o.parts[0], o.parts[1], o.parts[2], TableType(o.Object), yesNo(insertable), "PRESERVE",
				o.Owner, o.Comment, o.CreatedAt, o.CreatedBy, o.UpdatedAt, o.UpdatedBy, format, o.Location.String())
		})),

	"columns": define("The columns of tables and views", columnColumns, each(catalog.KindTable, columnRows)),

	"views": define("Views", tableName+`, view_definition string, check_option string, is_updatable string,
		is_insertable_into string, sql_path string, is_materialized string`,
		each(catalog.KindView, func(w *walk, o object) error {
			return w.emit(o.parts[0], o.parts[1], o.parts[2], o.View.SQL, "NONE", "NO", "NO", nil, "NO")
		})),

	"routines": define("SQL functions", routineName+`, routine_catalog string, routine_schema string, routine_name string,
		routine_owner string, routine_type string, data_type string, full_data_type string, routine_body string,
		routine_definition string, security_type string, comment string, `+stamps,
		each(catalog.KindFunction, func(w *walk, o object) error {
			returns, err := syntax.ParseSizedType(o.Function.Returns)
			if err != nil {
				return err
			}
			return w.emit(o.parts[0], o.parts[1], o.parts[2], o.parts[0], o.parts[1], o.parts[2], o.Owner, "FUNCTION", simpleType(returns),
				returns.String(), "SQL", o.Function.Body, "DEFINER", o.Comment, o.CreatedAt, o.CreatedBy, o.UpdatedAt, o.UpdatedBy)
		})),

	"parameters": define("The parameters of SQL functions", routineName+`, ordinal_position int, parameter_mode string,
		parameter_name string, data_type string, full_data_type string, comment string`,
		each(catalog.KindFunction, func(w *walk, o object) error {
			for i, p := range o.Function.Parameters {
				t, err := syntax.ParseSizedType(p.Type)
				if err == nil {
					err = w.emit(o.parts[0], o.parts[1], o.parts[2], i, "IN", p.Name, simpleType(t), t.String(), p.Comment)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})),

	"row_filters": define("The row filters of tables", tableName+`, filter_name string, target_columns string`,
		each(catalog.KindTable, func(w *walk, o object) error {
			if o.Table == nil || o.Table.RowFilter == nil {
				return nil
			}
			return w.emit(o.parts[0], o.parts[1], o.parts[2], o.Table.RowFilter.Function, strings.Join(o.Table.RowFilter.Columns, ", "))
		})),

	"column_masks": define("The masks of columns", tableName+`, column_name string, mask_name string, using_columns string`,
		each(catalog.KindTable, func(w *walk, o object) error {
			if o.Table == nil {
				return nil
			}
			for _, column := range slices.Sorted(maps.Keys(o.Table.Masks)) {
				mask := o.Table.Masks[column]
				if err := w.emit(o.parts[0], o.parts[1], o.parts[2], column, mask.Function, strings.Join(mask.Columns, ", ")); err != nil {
					return err
				}
			}
			return nil
		})),

	"catalog_tags": tags("The tags of catalogs", catalog.KindCatalog, `*catalog_name string`),
	"schema_tags":  tags("The tags of schemas", catalog.KindSchema, `*catalog_name string, *schema_name string`),
	"table_tags":   tags("The tags of tables and views", catalog.KindTable, taggedTable),
	"column_tags": define("The tags of the columns of tables", taggedTable+`, column_name string, `+tagName+`, is_inherited string`,
		each(catalog.KindTable, columnTagRows)),

	"external_locations": define("External locations", `*external_location_name string, url string, storage_credential_name string,
		external_location_owner string, read_only string, comment string, `+stamps,
		each(catalog.KindLocation, func(w *walk, o object) error {
			return w.emit(o.Name, o.Location.String(), o.CredentialName, o.Owner, yesNo(o.ReadOnly), o.Comment, o.CreatedAt, o.CreatedBy, o.UpdatedAt, o.UpdatedBy)
		})),

	"storage_credentials": define("Storage credentials", `storage_credential_id string, *storage_credential_name string,
		storage_credential_owner string, credential_type string, credential string, read_only string, comment string, `+stamps,
		each(catalog.KindCredential, func(w *walk, o object) error {
			return w.emit(o.ID, o.Name, o.Owner, string(o.Credential.Type), Pairs(o.Credential.Options), yesNo(o.ReadOnly), o.Comment,
				o.CreatedAt, o.CreatedBy, o.UpdatedAt, o.UpdatedBy)
		})),

	"metastore_privileges":          privileges(catalog.KindMetastore, `metastore_id string`),
	"catalog_privileges":            privileges(catalog.KindCatalog, `*catalog_name string`),
	"schema_privileges":             privileges(catalog.KindSchema, `*catalog_name string, *schema_name string`),
	"table_privileges":              privileges(catalog.KindTable, tableName),
	"routine_privileges":            privileges(catalog.KindFunction, routineName+`, routine_catalog string, routine_schema string, routine_name string`),
	"external_location_privileges":  privileges(catalog.KindLocation, `*external_location_name string`),
	"storage_credential_privileges": privileges(catalog.KindCredential, `*storage_credential_name string`),
}

// privileges defines the table of the grants that bear on the objects of a kind.
func privileges(kind catalog.Kind, nameColumns string) *definition {
	return define("The grants that bear on each "+strings.ToLower(string(kind)),
		`grantor string, grantee string, `+nameColumns+`, privilege_type string, is_grantable string, inherited_from string`,
		eachWithGrants(kind, func(w *walk, o object) error {
			name := o.parts
			switch kind {
			case catalog.KindMetastore:
				name = []string{o.ID}
			case catalog.KindFunction:
				name = slices.Concat(name, name)
			}
			for _, g := range o.grants {
				row, from := []any{g.Grantor, g.Principal}, "NONE"
				for _, part := range name {
					row = append(row, part)
				}
				if g.On != o.Securable {
					from = string(g.On.Kind)
				}
				if err := w.emit(append(row, strings.ReplaceAll(string(g.Privilege), " ", "_"), "NO", from)...); err != nil {
					return err
				}
			}
			return nil
		}))
}

func yesNo(yes bool) string {
	if yes {
		return "YES"
	}
	return "NO"
}

// TableType is MANAGED, EXTERNAL or VIEW.
func TableType(o *catalog.Object) string {
	switch {
	case o.Table == nil:
		return "VIEW"
	case o.Table.Managed:
		return "MANAGED"
	}
	return "EXTERNAL"
}

// Pairs spells options or properties as "a=1, b=2", by name.
func Pairs(values map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, key+"="+values[key])
	}
	return strings.Join(pairs, ", ")
}
