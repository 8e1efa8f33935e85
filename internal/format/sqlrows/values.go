package sqlrows

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/google/uuid"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/arrow/structs"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

// A putter appends a driver's value to a builder, unless that would change the value.
// It keeps no reference to it.
type putter func(value any) error

// A path names a column, or a part of one.
type path string

func (p path) child(name string) path { return p + "." + path(name) }

var (
	errMisfit    = errors.New("")
	errUnknown   = errors.New("the column's first rows were NULL, so its type is not known; state it")
	errNoZone    = errors.New("it has no zone; convert it in the query, or state the column's type to read it as UTC")
	errHasZone   = errors.New("it has a zone; convert it in the query, or state the column's type to have it in UTC")
	errNotUTF8   = errors.New("it is not UTF-8; a binary column takes any bytes")
	errLikeACode = errors.New("a number would not keep it as it is written")
)

func (p path) misfit(value any, t arrow.DataType, why error) error {
	shown := fmt.Sprintf("%.80v", fmt.Sprint(value))
	if text, ok := textOf(value); ok {
		shown = fmt.Sprintf("%.80q", text)
	}
	reason := ""
	if !errors.Is(why, errMisfit) && !errors.Is(why, textconv.ErrSyntax) {
		reason = ": " + why.Error()
	}
	return arrays.OfColumn(string(p), fmt.Errorf("column %q: %s %w %s%s", p, shown, arrays.ErrMisfit, types.TypeName(t), reason))
}

func newPutter(builder array.Builder, from origin, at path) putter {
	switch b := builder.(type) {
	case *array.BooleanBuilder:
		return putWith(b, at, toBool)
	case *array.Int8Builder:
		return putWith(b, at, toInteger[int8])
	case *array.Int16Builder:
		return putWith(b, at, toInteger[int16])
	case *array.Int32Builder:
		return putWith(b, at, toInteger[int32])
	case *array.Int64Builder:
		return putWith(b, at, toInteger[int64])
	case *array.Float32Builder:
		return putWith(b, at, toFloat[float32])
	case *array.Float64Builder:
		return putWith(b, at, toFloat[float64])
	case *array.Decimal128Builder:
		t := b.Type().(*arrow.Decimal128Type)
		return putWith(b, at, func(value any) (decimal128.Num, error) { return from.toDecimal(value, t) })
	case *array.StringBuilder:
		return putWith(b, at, from.toString)
	case *array.BinaryBuilder:
		return putWith(b, at, from.toBytes)
	case *array.Date32Builder:
		return putWith(b, at, from.toDate)
	case *array.TimestampBuilder:
		wall := b.Type().(*arrow.TimestampType).TimeZone == ""
		return putWith(b, at, func(value any) (arrow.Timestamp, error) { return from.toTimestamp(value, wall) })
	case *array.NullBuilder:
		return orNull(b, func(value any) error { return at.misfit(value, arrow.Null, errUnknown) })
	}
	return newNestedPutter(builder, from, at)
}

func orNull(b array.Builder, put putter) putter {
	return func(value any) error {
		if value == nil {
			b.AppendNull()
			return nil
		}
		return put(value)
	}
}

type builderOf[T any] interface {
	array.Builder
	Append(T)
}

func putWith[T any](b builderOf[T], at path, convert func(any) (T, error)) putter {
	return orNull(b, func(value any) error {
		converted, err := convert(plain(value))
		if err != nil {
			return at.misfit(value, b.Type(), err)
		}
		b.Append(converted)
		return nil
	})
}

// plain gives the numbers of drivers that go beyond the types of driver.Value in those, or as text.
func plain(value any) any {
	switch value.(type) {
	case int64, float64, string, []byte, time.Time, bool:
		return value
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		return v.Float()
	}
	return value
}

// textOf shares the memory of bytes, which the driver may use again.
func textOf(value any) (string, bool) {
	switch v := value.(type) {
	case string:
		return v, true
	case []byte:
		return unsafe.String(unsafe.SliceData(v), len(v)), true
	case json.Number:
		return string(v), true
	}
	return "", false
}

// numberText refuses what is spelled as only codes are, such as 007 or +44.
func numberText(value any) (string, error) {
	text, ok := textOf(value)
	digits := strings.TrimPrefix(strings.TrimSpace(text), "-")
	if !ok {
		return "", errMisfit
	} else if len(digits) > 1 && (digits[0] == '+' || digits[0] == '0' && digits[1]-'0' <= 9) {
		return "", errLikeACode
	}
	return text, nil
}

func exact[T any](value T, fits bool) (T, error) {
	if !fits {
		return value, errMisfit
	}
	return value, nil
}

func toBool(value any) (bool, error) {
	switch v := value.(type) {
	case bool:
		return v, nil
	case int64:
		return exact(v == 1, v == 0 || v == 1)
	}
	text, _ := textOf(value)
	return textconv.ParseBoolWord(text)
}

func toInteger[N int8 | int16 | int32 | int64](value any) (N, error) {
	switch v := value.(type) {
	case int64:
		return exact(structs.Exactly[N](v))
	case float64:
		if v != math.Trunc(v) || v < math.MinInt64 || v >= math.MaxInt64 {
			return 0, errMisfit
		}
		return exact(structs.Exactly[N](int64(v)))
	case bool: // as SQLite's drivers give 0 and 1, by a column's declared type
		if v {
			return 1, nil
		}
		return 0, nil
	}
	text, err := numberText(value)
	if err != nil {
		return 0, err
	}
	n, err := textconv.ParseInt(text, 8*int(unsafe.Sizeof(N(0))))
	return N(n), err
}

// toFloat takes a decimal text if the float prints as that number.
func toFloat[F float32 | float64](value any) (F, error) {
	switch v := value.(type) {
	case float64:
		return exact(structs.Exactly[F](v))
	case int64:
		f := F(v)
		return exact(f, f < math.MaxInt64 && int64(f) == v)
	}
	text, err := numberText(value)
	if err != nil {
		return 0, err
	}
	bits := 8 * int(unsafe.Sizeof(F(0)))
	f, err := textconv.ParseFloat(text, bits)
	printed := strconv.FormatFloat(f, 'f', -1, bits)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) || text == printed {
		return F(f), err
	}
	given, ok := new(big.Rat).SetString(strings.TrimSpace(text))
	kept, _ := new(big.Rat).SetString(printed)
	return exact(F(f), ok && given.Cmp(kept) == 0)
}

// printed gives a number in its fewest digits, which are those that SQLite was given for a decimal.
func (o origin) printed(value any) any {
	switch v := value.(type) {
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		if o.single && float64(float32(v)) == v {
			return strconv.FormatFloat(v, 'f', -1, 32)
		}
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return value
}

func (o origin) toDecimal(value any, t *arrow.Decimal128Type) (decimal128.Num, error) {
	text, err := numberText(o.printed(value))
	if err != nil {
		return decimal128.Num{}, err
	}
	return textconv.ParseExactDecimal(text, t.Precision, t.Scale)
}

func (o origin) toString(value any) (string, error) {
	switch v := value.(type) {
	case bool:
		return strconv.FormatBool(v), nil
	case time.Time: // SQLite's drivers parse any text of this form
		if o.clock == wallClock {
			return v.Format("2006-01-02T15:04:05.999999999"), nil
		}
		return o.inZone(v).Format(time.RFC3339Nano), nil
	case []byte:
		if o.uuid && len(v) == len(uuid.Nil) {
			return uuid.UUID(v).String(), nil
		}
	case map[string]any, []any: // of a JSON text
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		err := encoder.Encode(v)
		return strings.TrimSuffix(text.String(), "\n"), err
	}
	text, ok := textOf(o.printed(value))
	if ok && !utf8.ValidString(text) {
		return "", errNotUTF8
	}
	return exact(text, ok)
}

func (o origin) toBytes(value any) ([]byte, error) {
	if bytes, ok := value.([]byte); ok && (!o.uuid || len(bytes) == len(uuid.Nil)) {
		return bytes, nil
	}
	switch text, ok := textOf(value); {
	case !ok:
		return nil, errMisfit
	case o.uuid:
		id, err := uuid.Parse(text)
		return id[:], err
	case o.inJSON:
		return base64.StdEncoding.DecodeString(text)
	case o.pgArray && strings.HasPrefix(text, `\x`):
		return hex.DecodeString(text[2:])
	case o.pgArray:
		return nil, errMisfit
	default:
		return []byte(text), nil
	}
}

// inZone keeps the host's zone, in which drivers give instants, out of the result.
func (o origin) inZone(t time.Time) time.Time {
	if o.clock == instant {
		return t.UTC()
	}
	return t
}

func (o origin) toDate(value any) (arrow.Date32, error) {
	if t, ok := value.(time.Time); ok {
		return structs.DateOf(o.inZone(t))
	}
	text, _ := textOf(value)
	day, err := textconv.ParseDate(text)
	return arrow.Date32(day), err
}

// toTimestamp turns an instant into a wall-clock time, or back, only for a stated type.
func (o origin) toTimestamp(value any, wall bool) (arrow.Timestamp, error) {
	t, isTime := value.(time.Time)
	_, offset := t.Zone()
	hasZone := o.clock == instant || o.clock == anyClock && offset != 0
	switch {
	case !o.stated && wall && hasZone:
		return 0, errHasZone
	case !o.stated && !wall && o.clock == wallClock:
		return 0, errNoZone
	case isTime:
		return structs.TimestampOf(t, o.clock == wallClock)
	}
	var micros int64
	var err error
	if text, _ := textOf(value); wall && !o.stated {
		micros, err = textconv.ParseTimestampNTZ(text)
	} else {
		micros, err = textconv.ParseTimestamp(text, time.UTC)
	}
	return arrow.Timestamp(micros), err
}
