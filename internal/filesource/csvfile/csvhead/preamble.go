package csvhead

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

const byteOrderMark = "\xEF\xBB\xBF"

const utf16Text = "UTF-16 text; set the option encoding to UTF-16"

// signatures are the first bytes of files that get mistaken for CSV.
var signatures = []struct{ prefix, what string }{
	{"PK\x03\x04", "a spreadsheet or a ZIP archive; save or extract it as CSV"},
	{"\xD0\xCF\x11\xE0", "an Excel workbook; save it as CSV"},
	{"PAR1\x15", "a Parquet file, not CSV"},
	{"Obj\x01", "an Avro file, not CSV"},
	{"%PDF-1.", "a PDF document, not CSV"},
	{"<?xml ", "an XML document, not CSV"},
	{"<!DOCTYPE ", "a web page, not CSV"},
	{"<!doctype ", "a web page, not CSV"},
	{"\x1F\x8B", "compressed with gzip; end its name with .gz"},
	{"\x28\xB5\x2F\xFD", "compressed with zstd; end its name with .zst"},
	{"BZh91AY&SY", "compressed with bzip2; end its name with .bz2"},
	{"\xFF\xFE", utf16Text},
	{"\xFE\xFF", utf16Text},
}

// sepLine is how a file tells Excel its separator. Excel pads it when saving the file again.
var sepLine = regexp.MustCompile(`^"?(?i:sep)=([^\r\n"\w])"?[,;\t]*(?:[\r\n]|$)`)

// jsonStart is an object's first key, alone or in an array.
var jsonStart = regexp.MustCompile(`^\s*(?:\[\s*)?\{\s*"[^"\r\n]*"\s*:`)

// skipPreamble drops the byte order mark, a sep= line and the lines of
// opts.SkipRows, which counts that line. It sets the separator that a sep= line gives.
func (w *window) skipPreamble(opts *Options) error {
	if err := w.fill(headBytes); err != nil {
		return err
	}
	if bytes.HasPrefix(w.buf, []byte(byteOrderMark)) {
		w.drop(len(byteOrderMark))
	}
	if err := checkText(w.buf, opts.Dialect.Separator); err != nil {
		return err
	}
	skip := opts.SkipRows
	if skip == 0 && opts.Dialect.Separator == "" && jsonStart.Match(w.buf) {
		return errorAt(1, "the format is csv, but this looks like JSON; name the format json, or set the option sep if it is CSV")
	}
	if match := sepLine.FindSubmatch(w.buf); match != nil {
		declared := string(match[1])
		if stated := opts.Dialect.Separator; stated == "" {
			opts.Dialect.Separator = declared
		} else if stated != declared && skip == 0 {
			return errorAt(1, "the file says that its separator is %q, but the option sep says %q; drop the option, or set skipRows to 1", declared, stated)
		}
		skip = max(skip, 1)
	}
	for ; skip > 0 && (len(w.buf) > 0 || !w.eof); skip-- {
		if err := w.skipLine(); err != nil {
			return err
		}
	}
	return w.fill(headBytes)
}

func checkText(top []byte, separator string) error {
	for _, s := range signatures {
		if bytes.HasPrefix(top, []byte(s.prefix)) {
			return &Error{Reason: "the file is " + s.what, Corrupt: s.what != utf16Text}
		}
	}
	firstLine := top
	if i := bytes.IndexAny(top, "\r\n"); i >= 0 {
		firstLine = top[:i]
	}
	// SQL Server's bcp writes empty text as a field of one NUL.
	fields := bytes.FieldsFunc(firstLine, func(c rune) bool { return strings.ContainsRune(Separators+separator, c) })
	if slices.ContainsFunc(fields, func(field []byte) bool { return len(field) > 1 && bytes.IndexByte(field, 0) >= 0 }) && !strings.Contains(separator, "\x00") {
		return errorAt(1, "the file has NUL bytes, so it is not UTF-8 text; if it is UTF-16, set the option encoding to UTF-16LE or UTF-16BE")
	}
	return nil
}
