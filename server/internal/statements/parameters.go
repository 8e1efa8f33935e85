package statements

import (
	"cmp"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types/textconv"
	"github.com/levee/levee/server/internal/api"
)

// A parameter is the value of :name or, without a name, of the next ? mark.
type parameter struct {
	Name  string  `json:"name"`
	Value *string `json:"value"`
	Type  string  `json:"type"`
}

func bind(parameters []parameter) ([]any, error) {
	args := make([]any, len(parameters))
	for i, p := range parameters {
		t, err := syntax.ParseType(cmp.Or(p.Type, "string"))
		if err == nil && p.Value != nil {
			args[i], err = parse(*p.Value, t.Arrow())
		}
		if err != nil {
			return nil, api.Invalidf("parameter %d, of the type %s: %v", i+1, p.Type, err)
		}
		if p.Name != "" {
			args[i] = sql.Named(p.Name, args[i])
		}
	}
	return args, nil
}

// parse gives the Go value that package query binds as the type t.
func parse(text string, t arrow.DataType) (any, error) {
	switch t := t.(type) {
	case *arrow.StringType:
		return text, nil
	case *arrow.BinaryType:
		return base64.StdEncoding.DecodeString(text)
	case *arrow.BooleanType:
		return textconv.ParseBool(text)
	case *arrow.Int8Type:
		n, err := textconv.ParseInt(text, 8)
		return int8(n), err
	case *arrow.Int16Type:
		n, err := textconv.ParseInt(text, 16)
		return int16(n), err
	case *arrow.Int32Type:
		n, err := textconv.ParseInt(text, 32)
		return int32(n), err
	case *arrow.Int64Type:
		return textconv.ParseInt(text, 64)
	case *arrow.Float32Type:
		f, err := textconv.ParseFloat(text, 32)
		return float32(f), err
	case *arrow.Float64Type:
		return textconv.ParseFloat(text, 64)
	case *arrow.Decimal128Type:
		unscaled, err := textconv.ParseDecimal(text, t.Precision, t.Scale)
		return json.Number(fmt.Sprintf("%dE%d", unscaled.BigInt(), -t.Scale)), err
	case *arrow.Date32Type:
		days, err := textconv.ParseDate(text)
		return arrow.Date32(days), err
	case *arrow.TimestampType:
		if t.TimeZone != "" {
			micros, err := textconv.ParseTimestamp(text, nil)
			return time.UnixMicro(micros), err
		}
	}
	return nil, errors.New("no parameter can have this type; send a string, and convert it in the statement")
}
