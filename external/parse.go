package external

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/textconv"
	"github.com/levee/levee/storage"
)

// Parse converts a column that [Source.Read] gave as strings from a CSV file, as Read
// would have if the column had been of the given type. It fails at the first bad value.
func (s *Source) Parse(file storage.Object, column arrow.Field, texts *array.String) (arrow.Array, error) {
	spelling := s.spelling()
	if text, ok := s.folders.text(file.Location, column.Name); ok && texts.Len() > 0 && texts.Value(0) == text {
		spelling = textconv.Format{Zone: s.folders.zone}
	}
	return textconv.ParseColumn(texts, column, spelling)
}

// HasOwnSpelling reports whether an option such as locale, dateFormat or timeZone
// says how the values of a CSV file are written.
func (s *Source) HasOwnSpelling() bool {
	spelling := s.spelling()
	spelling.NoDates = false
	return spelling != textconv.Format{}
}

func (s *Source) spelling() textconv.Format {
	if c, ok := s.format.(*csvFormat); ok {
		return c.values
	}
	return textconv.Format{}
}
