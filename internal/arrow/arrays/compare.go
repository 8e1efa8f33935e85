package arrays

import (
	"cmp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// Compare orders two values of one column, nulls first and then NaN.
func Compare(a, b any) int {
	switch {
	case a == b:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	}
	switch a := a.(type) {
	case int64:
		return cmp.Compare(a, b.(int64))
	case float64:
		return cmp.Compare(a, b.(float64))
	case string:
		return strings.Compare(a, b.(string))
	case decimal128.Num:
		return a.Cmp(b.(decimal128.Num))
	case bool:
		if a {
			return 1
		}
	}
	return -1
}
