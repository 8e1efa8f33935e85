package delta

import (
	"database/sql/driver"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/arrow/structs"
	"github.com/levee/levee/internal/types/textconv"
)

// A Decimal is the exact value of a decimal column: up to 38 digits, of which
// some lie after the point. The zero value is 0.
//
// It keeps its scale, so 1.5 and 1.50 differ under == and are equal under
// [Decimal.Cmp]. One that was read has the scale of its column.
type Decimal struct {
	value structs.Decimal // the only field: that is how package structs knows the type
}

// NewDecimal returns unscaled / 10^scale, for a scale from 0 to 38.
func NewDecimal(unscaled int64, scale int) (Decimal, error) {
	if scale < 0 || scale > decimal128.MaxPrecision {
		return Decimal{}, fmt.Errorf("a decimal's scale is from 0 to 38, not %d", scale)
	}
	return Decimal{structs.Decimal{Unscaled: decimal128.FromI64(unscaled), Scale: int32(scale)}}, nil
}

// ParseDecimal reads digits with an optional sign and point, such as "-12.50".
// It never rounds.
func ParseDecimal(text string) (Decimal, error) {
	_, fraction, _ := strings.Cut(text, ".")
	scale := int32(min(len(fraction), decimal128.MaxPrecision+1))
	unscaled, err := textconv.ParseDecimal(text, decimal128.MaxPrecision, scale)
	if err != nil || strings.Trim(text, "+-.0123456789") != "" {
		return Decimal{}, fmt.Errorf("%.50q is not a decimal of at most 38 digits, such as -12.50", text)
	}
	return Decimal{structs.Decimal{Unscaled: unscaled, Scale: scale}}, nil
}

// String gives the text that [ParseDecimal] turns into the same Decimal.
func (d Decimal) String() string { return d.value.String() }

// Rat gives the exact value, for arithmetic.
func (d Decimal) Rat() *big.Rat {
	return new(big.Rat).SetFrac(d.value.Unscaled.BigInt(), decimal128.GetScaleMultiplier(int(d.value.Scale)).BigInt())
}

// Cmp returns -1, 0 or +1 as d is less than, equal to or greater than other.
func (d Decimal) Cmp(other Decimal) int {
	if d.value.Scale == other.value.Scale {
		return d.value.Unscaled.Cmp(other.value.Unscaled)
	}
	return d.Rat().Cmp(other.Rat())
}

// MarshalText is [Decimal.String].
func (d Decimal) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText is [ParseDecimal]. After an error d is unchanged.
func (d *Decimal) UnmarshalText(text []byte) error {
	parsed, err := ParseDecimal(string(text))
	if err == nil {
		*d = parsed
	}
	return err
}

// Value makes a Decimal an argument for any driver of database/sql, as its text.
func (d Decimal) Value() (driver.Value, error) { return d.String(), nil }

// Scan reads a number from database/sql. For one that may be NULL, use sql.Null[Decimal].
func (d *Decimal) Scan(value any) error {
	switch v := value.(type) {
	case string:
		return d.UnmarshalText([]byte(v))
	case []byte:
		return d.UnmarshalText(v)
	case int64:
		return d.UnmarshalText(strconv.AppendInt(nil, v, 10))
	case float64:
		return d.UnmarshalText(strconv.AppendFloat(nil, v, 'f', -1, 64))
	}
	return fmt.Errorf("a Decimal cannot hold %T", value)
}
