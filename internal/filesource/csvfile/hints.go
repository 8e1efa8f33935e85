package csvfile

import (
	"regexp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/filesource/csvfile/csvhead"
	"github.com/levee/levee/internal/format/csv/csvread"
	"github.com/levee/levee/internal/format/textrows"
)

var spacedQuote = regexp.MustCompile(`[,;|] +"`)

// hint names an option that may make a bad row readable. first marks a file's
// first row, and fields is how many each row should have.
func (d *decoder) hint(bad *csvread.RecordError, first bool, fields int) string {
	notOfType := bad.Type != nil && bad.Reason == ""
	switch {
	case d.Mode != textrows.FailFast || bad.Doubtful:
		return ""
	case notOfType && missingWord.MatchString(bad.Value):
		return "if this stands for a missing value, set nullValue"
	case bad.Field < 0 && spacedQuote.MatchString(bad.Record) && !d.head.Dialect.TrimLeading:
		return "if quoted fields follow a space, set ignoreLeadingWhiteSpace"
	case bad.Unclosed:
		return "if quotes are ordinary characters in this file, set quote to nothing"
	case first && d.head.Header != csvhead.Present && (notOfType || bad.Field < 0):
		return "if this is a header or a title, set the option header or skipRows"
	case first && bad.Field < 0 && fields == 1:
		return "if the line above is a title, set skipRows; otherwise check the option sep"
	case notOfType && bad.Type.ID() == arrow.BOOL:
		return "only true and false, t and f, yes and no, y and n, and 1 and 0 are read"
	case bad.Field < 0 && strings.Contains(bad.Reason, " fields, found ") && !strings.Contains(bad.Reason, ";"):
		return "mend the row, quoting any value that holds the separator; or set badRecordsPath to load the other rows and set this one aside"
	}
	return ""
}
