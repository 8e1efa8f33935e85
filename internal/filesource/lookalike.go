package filesource

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"
)

const lookalikeBytes = 512

// lookalikes are the first bytes of files, and the format that reads each.
var lookalikes = []struct {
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

func isTextFormat(format string) bool { return format == "csv" || format == "json" || format == "text" }

// looksLike says what f seems to be from its first bytes, and which format reads it, if any.
func (f file) looksLike(ctx context.Context) (format, what string) {
	head, err := io.ReadAll(io.NewSectionReader(f.readerAt(ctx), 0, min(f.Size, lookalikeBytes)))
	if err != nil {
		return "", ""
	}
	return looksLike(head)
}

func looksLike(head []byte) (format, what string) {
	if len(head) == 0 {
		return "", "an empty file"
	}
	isText := bytes.IndexByte(head, 0) < 0 && utf8.Valid(bytes.TrimRight(head, string(utf8.RuneError))) // its last character may be cut
	for _, l := range lookalikes {
		if l.start.Match(head) && (isText || l.format != "csv") {
			return l.format, l.what
		}
	}
	if isText {
		return "text", "plain text"
	}
	return "", ""
}

// unreadable reports why f cannot be opened in the stated format, or rather what else it seems to be.
func unreadable(ctx context.Context, f file, stated string, cause error) error {
	bad := &contentError{file: f.Location, reason: cause.Error()}
	if format, what := f.looksLike(ctx); format != stated && what != "" {
		bad.reason = fmt.Sprintf("the format is %s, but this looks like %s", stated, what)
	}
	return corrupt(f.Location, bad)
}

// readerAt reads the listed version of f as it is stored.
func (f file) readerAt(ctx context.Context) io.ReaderAt {
	if f.fetched != nil {
		return bytes.NewReader(f.fetched)
	}
	if f.digest != nil {
		return digestedReaderAt{f.scope.ReaderAt(ctx, f.Object), f.digest}
	}
	return f.scope.ReaderAt(ctx, f.Object)
}
