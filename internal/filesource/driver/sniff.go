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

// A Signature is how the files of one kind start.
type Signature struct {
	prefix string
	rest   *regexp.Regexp // what must follow it, if anything
	Format string         // that reads such files, if any
	What   string
	// Remedy is for one that was taken for CSV. It is empty if CSV can start in the same way.
	Remedy string
}

var signatures = []Signature{
	{"PAR1\x15", nil, "parquet", "Parquet", "name the format parquet"},
	{"PAR", regexp.MustCompile(`^[1E]`), "parquet", "Parquet", ""},
	{"Obj\x01", nil, "avro", "Avro", "name the format avro"},
	{"ORC", regexp.MustCompile(`^[\x00-\x1f]`), "orc", "ORC", ""},
	{"ARROW1\x00", nil, "", "an Arrow file", "save it as CSV or Parquet"},
	{"PK\x03\x04", nil, "", "a spreadsheet or a ZIP archive", "save or extract it as CSV"},
	{"\xD0\xCF\x11\xE0", nil, "", "an Excel workbook", "save it as CSV"},
	{"\x1F\x8B", nil, "", "a file compressed with gzip", "end its name with .gz"},
	{"\x28\xB5\x2F\xFD", nil, "", "a file compressed with zstd", "end its name with .zst"},
	{"BZh", regexp.MustCompile(`^\d1AY&SY`), "", "a file compressed with bzip2", "end its name with .bz2"},
	{"%PDF-", regexp.MustCompile(`^\d\.`), "", "a PDF document", "export its rows as CSV"},
	{"<?xml ", nil, markup, "an XML document", "export its rows as CSV"},
	{"<!", regexp.MustCompile(`^(?i)doctype `), markup, "a web page", "export its rows as CSV"},
	{"\xFF\xFE", nil, "text", "UTF-16 text", "set the option encoding to UTF-16"},
	{"\xFE\xFF", nil, "text", "UTF-16 text", "set the option encoding to UTF-16"},
}

// markup is text that no format makes columns of.
const markup = "markup"

// SignatureOf returns the zero value for a start that it does not know.
func SignatureOf(head []byte) Signature {
	for _, s := range signatures {
		if rest, ok := bytes.CutPrefix(head, []byte(s.prefix)); ok && (s.rest == nil || s.rest.Match(rest)) {
			return s
		}
	}
	return Signature{}
}

var (
	jsonStart = regexp.MustCompile(`^\x{FEFF}?\s*[{\[]\s*["{\[]`)
	csvStart  = regexp.MustCompile(`^[^\x00\n]*[,;|\t][^\x00]*\n`)
)

func IsTextFormat(format string) bool {
	return format == "csv" || format == "json" || format == "text" || format == markup
}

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
	switch s := SignatureOf(head); {
	case s.What != "":
		return s.Format, s.What
	case jsonStart.Match(head):
		return "json", "JSON"
	case isText && csvStart.Match(head):
		return "csv", "CSV"
	case isText:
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
