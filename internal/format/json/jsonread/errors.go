package jsonread

import (
	"fmt"

	"github.com/levee/levee/internal/types"
)

// The limits on a record. Its depth is at most [schema.MaxDepth].
const (
	MaxRecordBytes = 16 << 20
	// MaxKeys bounds the keys, at all depths together, that are inferred.
	MaxKeys = 20480
	// maxRecordCells bounds the values that one record becomes, with the nulls of absent keys.
	maxRecordCells = 16 << 20
)

const (
	reasonEncoding  = "the text is not valid UTF-8; set the encoding option to the file's encoding"
	reasonCutShort  = "the file ends before this record does"
	reasonLastComma = "not valid JSON: a comma comes before a closing bracket"
	reasonNull      = "the value is null or absent, which the column does not allow"
	reasonUnknown   = "the table has no such column or field; add it, or set rescuedDataColumn"
	reasonRepeated  = "the key appears twice in one object, ignoring case"
)

var (
	reasonDepth = fmt.Sprintf("the record is nested more than %d deep", types.MaxDepth)
	reasonSize  = fmt.Sprintf("the record that starts here is longer than %d MiB; rows must be objects at the top of the file, or in one array there", MaxRecordBytes>>20)
	reasonKeys  = fmt.Sprintf("there are more than %d different keys; give a schema, with a map where keys are data", MaxKeys)
	reasonCells = fmt.Sprintf("the record has more than %d values, counting absent keys", maxRecordCells)
)

var kindNames = [...]string{"null", "a boolean", "a number", "a number", "a string", "an object", "an array"}
