package unity

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/server/internal/api"
)

var tables = &resource{
	path: "/tables", kind: catalog.KindTable, parent: schemas,
	make: makeTable, describe: describeTable,
}

// The values of table_type that Levee has.
const (
	managedTable  = "MANAGED"
	externalTable = "EXTERNAL"
	viewTable     = "VIEW"
)

// formats are the values of data_source_format. Any other fails a whole list in Polars.
var formats = []string{"DELTA", "CSV", "JSON", "AVRO", "PARQUET", "ORC", "TEXT"}

// tableFields are those that a table is created with.
type tableFields struct {
	Type       string            `json:"table_type"`
	Format     string            `json:"data_source_format,omitempty"`
	Location   string            `json:"storage_location,omitempty"`
	Columns    []columnInfo      `json:"columns,omitzero"`
	Properties map[string]string `json:"properties"`
}

type tableInfo struct {
	objectInfo
	tableFields
	ID               string          `json:"table_id"`
	ViewDefinition   string          `json:"view_definition,omitempty"`
	ViewDependencies *dependencyList `json:"view_dependencies,omitempty"`
}

type dependencyList struct {
	Dependencies []dependency `json:"dependencies"`
}

type dependency struct {
	Table struct {
		FullName string `json:"table_full_name"`
	} `json:"table"`
}

func describeTable(c *api.Call, o *catalog.Object) (any, error) {
	info := &tableInfo{objectInfo: infoOf(o), ID: o.ID}
	info.Properties = map[string]string{}
	if o.Kind == catalog.KindView {
		return info, info.addView(o.View)
	}
	if info.Type, info.Location = externalTable, urlOf(o.Location); o.Table.Managed {
		info.Type = managedTable
	}
	if format := strings.ToUpper(o.Table.Format); slices.Contains(formats, format) {
		info.Format = format
	}
	schema := &catalog.TableSchema{Schema: o.Table.Schema, Properties: readerOptions(o.Table)}
	if schema.Schema == nil {
		var err error
		if schema, err = c.Session.TableSchema(c.Context(), o.Name); errors.Is(err, delta.ErrCorrupt) {
			return info, fmt.Errorf("%w: %w", api.Errorf(http.StatusInternalServerError, "DATA_LOSS", "the log of %s is damaged", o.Securable), err)
		} else if err != nil {
			return info, coded(err, catalog.KindTable)
		}
	}
	maps.Copy(info.Properties, schema.Properties)
	maps.DeleteFunc(info.Properties, func(key, _ string) bool { return steersStorage(key) })
	fields, err := types.FromArrow(schema.Schema)
	if err == nil {
		info.Columns = describeColumns(fields, schema.PartitionBy)
	}
	return info, err
}

func (info *tableInfo) addView(view *catalog.ViewDefinition) (err error) {
	if info.Type = viewTable; view == nil {
		return nil
	}
	if info.ViewDefinition = view.SQL; len(view.Reads) > 0 {
		info.ViewDependencies = &dependencyList{make([]dependency, len(view.Reads))}
		for i, name := range view.Reads {
			info.ViewDependencies.Dependencies[i].Table.FullName = name
		}
	}
	info.Columns, err = describeStored(view.Columns)
	return err
}

// readerOptions are those of a table that is not Delta. For CSV they spell out the
// quoting that Levee assumes, as Spark assumes another.
func readerOptions(table *catalog.TableInfo) map[string]string {
	options := map[string]string{}
	for key, value := range table.Options {
		options[strings.ToLower(key)] = value
	}
	if table.Format == "csv" {
		options["escape"], options["multiline"] = cmp.Or(options["escape"], options["quote"], `"`), "true"
	}
	return options
}

// steersStorage marks the properties that Spark takes for the place of a table's
// files, or for settings of its file system. Coming from Spark they hold its vended
// secrets. Going to it they could send a reader's secrets to a writer's server.
func steersStorage(key string) bool {
	key = strings.TrimPrefix(strings.ToLower(key), optionPrefix)
	return key == "path" || strings.HasPrefix(key, "fs.") || strings.HasPrefix(key, "dfs.")
}

// optionPrefix is what Spark puts before the keys of a table's OPTIONS.
const optionPrefix = "option."
