package csvhead

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/levee/levee/internal/filesource/driver"
)

const byteOrderMark = "\xEF\xBB\xBF"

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
	if skip == 0 && opts.Dialect.Separator == "" && bytes.IndexByte(w.buf, '{') >= 0 && jsonStart.Match(w.buf) {
		return errorAt(1, "the format is csv, but this looks like JSON; name the format json, or set the option sep if it is CSV")
	}
	if match := sepLine.FindSubmatch(firstLine(w.buf)); match != nil {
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

func firstLine(text []byte) []byte {
	if i := bytes.IndexAny(text, "\r\n"); i >= 0 {
		return text[:i]
	}
	return text
}

func checkText(top []byte, separator string) error {
	if s := driver.SignatureOf(top); s.Remedy != "" {
		return &Error{Reason: "the file is " + s.What + "; " + s.Remedy, Corrupt: s.Format != "text"}
	}
	if bytes.IndexByte(top, 0) < 0 {
		return nil
	}
	// SQL Server's bcp writes empty text as a field of one NUL.
	fields := bytes.FieldsFunc(firstLine(top), func(c rune) bool { return strings.ContainsRune(Separators+separator, c) })
	if slices.ContainsFunc(fields, func(field []byte) bool { return len(field) > 1 && bytes.IndexByte(field, 0) >= 0 }) && !strings.Contains(separator, "\x00") {
		return errorAt(1, "the file has NUL bytes, so it is not UTF-8 text; if it is UTF-16, set the option encoding to UTF-16LE or UTF-16BE")
	}
	return nil
}
