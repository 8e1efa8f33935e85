package filesource

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/types/textconv"
	"github.com/levee/levee/storage"
)

// Parse converts a column that [Source.Read] gave as strings from a file, or text made
// of it, as Read would have for a column of the given type. It fails at the first bad value.
func (s *Source) Parse(file storage.Object, column arrow.Field, texts *array.String) (arrow.Array, error) {
	spelling := s.format.Traits().Spelling
	if text, ok := s.folders.text(file.Location, column.Name); ok && texts.Len() > 0 && texts.Value(0) == text {
		spelling = textconv.Format{Zone: s.folders.zone}
	}
	return textconv.ParseColumn(texts, column, spelling)
}

// Zone is the option timeZone, or nil for UTC.
func (s *Source) Zone() *time.Location { return s.format.Traits().Spelling.Zone }

// HasOwnSpelling reports whether an option such as locale, dateFormat or timeZone
// says how the values of a type are written.
func (s *Source) HasOwnSpelling(t arrow.DataType) bool {
	switch f := s.format.Traits().Spelling; t.ID() {
	case arrow.STRING, arrow.BOOL:
		return false
	case arrow.BINARY:
		return f.Binary != textconv.BinaryText && f.Binary != textconv.BinaryUnstated
	case arrow.DATE32:
		return f.DateFormat != ""
	case arrow.TIMESTAMP:
		return f.DateFormat+f.TimestampFormat != "" || f.Zone != nil
	default:
		return f.Locale+f.NaN+f.PositiveInf+f.NegativeInf != ""
	}
}
