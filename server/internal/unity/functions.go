package unity

import (
	"cmp"
	"slices"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/server/internal/api"
)

var functions = &resource{
	path: "/functions", kind: catalog.KindFunction, parent: schemas,
	make: makeFunction, describe: describeFunction,
}

// functionFields are those that a function is created with.
type functionFields struct {
	Input struct {
		Parameters []columnInfo `json:"parameters,omitzero"`
	} `json:"input_params"`
	DataType     string `json:"data_type,omitempty"`
	FullDataType string `json:"full_data_type,omitempty"`
	Language     string `json:"routine_body"`
	Definition   string `json:"routine_definition,omitempty"`
}

type functionInfo struct {
	objectInfo
	functionFields
	ID             string `json:"function_id"`
	SpecificName   string `json:"specific_name"`
	ParameterStyle string `json:"parameter_style"`
	SQLDataAccess  string `json:"sql_data_access"`
	SecurityType   string `json:"security_type"`
}

func describeFunction(_ *api.Call, o *catalog.Object) (any, error) {
	info := &functionInfo{objectInfo: infoOf(o), ID: o.ID, ParameterStyle: "S", SQLDataAccess: "CONTAINS_SQL", SecurityType: "DEFINER"}
	if f, err := expr.ParseFunction(nil, nil, nil, o.Function.Body); err == nil && f.Mentions().Tables != nil {
		info.SQLDataAccess = "READS_SQL_DATA"
	}
	if info.SpecificName, info.Language = info.Name, "SQL"; o.Function == nil {
		return info, nil
	}
	returns, err := syntax.ParseType(o.Function.Returns)
	if err != nil {
		return info, err
	}
	info.DataType, info.FullDataType, info.Definition = typeName(returns), returns.String(), o.Function.Body
	info.Input.Parameters, err = describeStored(o.Function.Parameters)
	return info, err
}

func makeFunction(r *resource, c *api.Call) (*catalog.Object, error) {
	var body struct {
		Function struct {
			names
			functionFields
			Comment string `json:"comment"`
			// Properties is a JSON object, as text.
			Properties string `json:"properties"`
		} `json:"function_info"`
	}
	if err := c.Decode(&body); err != nil {
		return nil, err
	}
	f := body.Function
	name, err := r.fullName("function_info.name", f.names)
	switch {
	case err != nil:
		return nil, err
	case cmp.Or(f.Language, "SQL") != "SQL" || f.DataType == "TABLE_TYPE":
		return nil, unimplemented("functions other than one SQL expression")
	case slices.ContainsFunc(f.Input.Parameters, func(p columnInfo) bool { return p.ParameterDefault != "" }):
		return nil, unimplemented("defaults for parameters")
	case !slices.Contains([]string{"", "{}", "null"}, f.Properties):
		return nil, api.Invalidf("only tables have properties")
	}
	parameters, _, err := parseColumns(f.Input.Parameters)
	if err != nil {
		return nil, err
	}
	def := catalog.FunctionDefinition{Returns: cmp.Or(f.FullDataType, f.DataType), Body: f.Definition}
	for _, p := range parameters {
		comment, _ := p.Metadata.Text(types.CommentKey)
		def.Parameters = append(def.Parameters, catalog.Column{Name: p.Name, Type: p.Type.String(), Comment: comment})
	}
	return c.Session.CreateFunction(c.Context(), name, def, &catalog.CreateOptions{Comment: f.Comment})
}
