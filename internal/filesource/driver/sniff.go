package driver

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"
)

const SniffBytes = 512

// signatures are the first bytes of files, and the format that reads each.
var signatures = []struct {
	start        *regexp.Regexp
	format, what string
}{
	{regexp.MustCompile(`^PAR[1E]`), "parquet", "Parquet"},
	{regexp.MustCompile(`^Obj\x01`), "avro", "Avro"},
	{regexp.MustCompile(`^ORC[\x00-\x1f]`), "orc", "ORC"},
	{regexp.MustCompile(`^ARROW1\x00`), "", "an Arrow file"},
	{regexp.MustCompile(`^PK\x03\x04`), "", "a spreadsheet or a ZIP archive"},
	{regexp.MustCompile(`^\x1f.\x08`), "", "a file compressed with gzip"},
	{regexp.MustCompile(`^\x28./\x{FFFD}`), "", "a file compressed with zstd"},
	{regexp.MustCompile(`^BZh\d1AY&SY`), "", "a file compressed with bzip2"},
	{regexp.MustCompile(`^%PDF-\d`), "", "a PDF document"},
	{regexp.MustCompile(`^\x{FEFF}?\s*[{\[]\s*["{\[]`), "json", "JSON"},
	{regexp.MustCompile(`^[^\x00\n]*[,;|\t][^\x00]*\n`), "csv", "CSV"},
}

func IsTextFormat(format string) bool { return format == "csv" || format == "json" || format == "text" }

// LooksLike says what f seems to be from its first bytes, and which format reads it, if any.
func (f File) LooksLike(ctx context.Context) (format, what string) {
	head, err := io.ReadAll(io.NewSectionReader(f.ReaderAt(ctx), 0, min(f.Size, SniffBytes)))
	if err != nil {
		return "", ""
	}
	return LooksLike(head)
}

func LooksLike(head []byte) (format, what string) {
	if len(head) == 0 {
		return "", "an empty file"
	}
	isText := bytes.IndexByte(head, 0) < 0 && utf8.Valid(bytes.TrimRight(head, string(utf8.RuneError))) // its last character may be cut
	for _, l := range signatures {
		if l.start.Match(head) && (isText || l.format != "csv") {
			return l.format, l.what
		}
	}
	if isText {
		return "text", "plain text"
	}
	return "", ""
}

// Unreadable reports why f cannot be opened in the stated format, or rather what else it seems to be.
func (f File) Unreadable(ctx context.Context, stated string, cause error) error {
	if format, what := f.LooksLike(ctx); format != stated && what != "" {
		return f.OtherFormat(stated, what)
	}
	return Corrupt(f.Location, f.Invalid(cause.Error()))
}

// OtherFormat reports that f is not in the stated format, and what it looks like.
func (f File) OtherFormat(stated, what string) error {
	return Corrupt(f.Location, f.Invalid(fmt.Sprintf("the format is %s, but this looks like %s", stated, what)))
}
