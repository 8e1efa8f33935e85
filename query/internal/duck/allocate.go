//go:build cgo

package duck

/*
#include <stdbool.h>
#include <stdint.h>

bool levee_duck_assign_text(void *, uint64_t, const char *, uint64_t);
bool levee_duck_resize_list(void *, uint64_t);
*/
import "C"

import (
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"
)

// assignText copies bytes into a row of a vector, and reports whether there was memory.
func assignText(vector duckdb.Vector, row int, bytes []byte) bool {
	start := (*C.char)(unsafe.Pointer(unsafe.SliceData(bytes)))
	return bool(C.levee_duck_assign_text(vector.Ptr, C.uint64_t(row), start, C.uint64_t(len(bytes))))
}

// resizeList makes room for the elements of all rows, and reports whether there was memory.
func resizeList(vector duckdb.Vector, elements int) bool {
	return bool(C.levee_duck_resize_list(vector.Ptr, C.uint64_t(elements)))
}
