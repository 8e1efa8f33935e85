package csvwrite

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/format/csv/csvread"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

// Config describes a file by how it will be read.
type Config struct {
	// Config has the Schema of the batches. Its Targets give each field its column; any other must be null.
	csvread.Config
	Header    bool
	SkipRows  int
	RecordEnd string            // empty for a line feed
	Encoding  encoding.Encoding // nil for UTF-8
	// Reserved holds characters that no bare field may, such as other separators that a reader detects.
	Reserved string
	// CheckTop, unless nil, may refuse the file from its first whole records, before they are encoded.
	CheckTop func(text []byte) error
}

// flushBytes is more of a file than a reader takes its layout from.
const flushBytes = 256 << 10

// A Writer writes one file, and refuses each value that its reader would take for another.
// After an error it is unusable.
type Writer struct {
	cfg     Config
	quoter  *Quoter
	printer *textconv.Printer
	out     io.Writer

	buf, value []byte
	rows       int64
	started    bool // a record has been written
}

// NewWriter writes nothing until the first Write or Close.
func NewWriter(out io.Writer, cfg Config) (*Writer, error) {
	printer, err := textconv.NewPrinter(cfg.Format)
	if err != nil {
		return nil, err
	}
	if limit := cmp.Or(cfg.MaxColumns, csvread.DefaultMaxColumns); len(cfg.Targets) > limit {
		return nil, fmt.Errorf("the table has more than %d columns, the limit set by maxColumns", limit)
	}
	if cfg.Encoding != nil {
		out = transform.NewWriter(out, cfg.Encoding.NewEncoder())
	}
	cfg.RecordEnd = cmp.Or(cfg.RecordEnd, "\n")
	w := &Writer{cfg: cfg, quoter: NewQuoter(cfg.Dialect, cfg.Reserved+cfg.RecordEnd), printer: printer, out: out}
	w.buf = bytes.Repeat([]byte(cfg.RecordEnd), cfg.SkipRows)
	for field, column := range cfg.Targets {
		f := cfg.Schema.Field(column)
		if arrow.IsNested(f.Type.ID()) || f.Type.ID() == arrow.NULL {
			err = fmt.Errorf("CSV cannot hold values of type %s", types.TypeName(f.Type))
		} else if cfg.Header {
			w.separate(field)
			err = w.appendText([]byte(f.Name))
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", f.Name, err)
		}
	}
	if cfg.Header {
		w.buf, w.started = append(w.buf, cfg.RecordEnd...), true
	}
	return w, nil
}

// Write adds the rows of a batch. An error names the row, counted over all batches.
func (w *Writer) Write(batch arrow.RecordBatch) error {
	for i, column := range batch.Columns() {
		if len(w.cfg.Targets) < int(batch.NumCols()) && column.NullN() < column.Len() && !slices.Contains(w.cfg.Targets, i) {
			return fmt.Errorf("column %q is not stored in the table's CSV files, so it must be null", batch.ColumnName(i))
		}
	}
	for row := range int(batch.NumRows()) {
		w.rows++
		if err := w.appendRow(batch, row); err != nil {
			return arrays.InRow(w.rows, err)
		}
		if len(w.buf) >= flushBytes {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close writes what is held back. It leaves the destination open.
func (w *Writer) Close() error {
	if err := w.flush(); err != nil || w.cfg.Encoding == nil {
		return err
	}
	return w.out.(*transform.Writer).Close()
}

func (w *Writer) flush() error {
	if check := w.cfg.CheckTop; check != nil {
		w.cfg.CheckTop = nil
		if err := check(w.buf); err != nil {
			return err
		}
	}
	_, err := w.out.Write(w.buf)
	w.buf = w.buf[:0]
	return err
}

func (w *Writer) separate(field int) {
	if field > 0 {
		w.buf = append(w.buf, w.cfg.Separator...)
	}
}

func (w *Writer) appendRow(batch arrow.RecordBatch, row int) error {
	cfg, start := &w.cfg, len(w.buf)
	for field, column := range cfg.Targets {
		w.separate(field)
		if err := w.appendValue(batch.Column(column), row); err != nil {
			name := batch.ColumnName(column)
			return arrays.OfColumn(name, fmt.Errorf("column %q: %w", name, err))
		}
	}
	// A reader may skip a line of nothing but separators and spaces.
	if isBlank(w.buf[start:], cfg.Separator) {
		isText := arrow.IsBinaryLike(batch.Column(cfg.Targets[0]).DataType().ID())
		switch {
		case cfg.Quote != 0 && !cfg.Backslash && (w.emptyIsNull() || cfg.EmptyValue == "" && !isText):
			w.buf = slices.Insert(w.buf, start, cfg.Quote, cfg.Quote)
		case cfg.BlankRows != csvread.BlankKept || !w.started && len(cfg.Targets) == 1:
			return errors.New("the row would not read back from CSV, where it is a blank line; set nullValue")
		}
	}
	if limit := cmp.Or(cfg.MaxRecordBytes, csvread.DefaultMaxRecordBytes); len(w.buf)-start > limit {
		return fmt.Errorf("the row would not read back from CSV: it is longer than the limit of %d bytes", limit)
	}
	w.buf, w.started = append(w.buf, cfg.RecordEnd...), true
	return nil
}

func isBlank(line []byte, separator string) bool {
	for len(line) > 0 {
		if rest, ok := bytes.CutPrefix(line, []byte(separator)); ok {
			line = rest
		} else if line[0] == ' ' || line[0] == '\t' {
			line = line[1:]
		} else {
			return false
		}
	}
	return true
}

// emptyIsNull reports whether a pair of quotes is read as null.
func (w *Writer) emptyIsNull() bool { return w.cfg.EmptyValue == w.cfg.NullValue && !w.cfg.KeepEmpty }

func (w *Writer) appendValue(column arrow.Array, row int) (err error) {
	cfg := &w.cfg
	switch {
	case column.IsValid(row):
	case cfg.Backslash, cfg.NullValue == csvread.NullEscape: // other readers take it for null only if it is bare
		w.buf = append(w.buf, csvread.NullEscape...)
		return nil
	case cfg.NullValue != "":
		return w.appendText([]byte(cfg.NullValue))
	default:
		return nil
	}
	if w.value, err = w.printer.Append(w.value[:0], column, row); err != nil {
		return err
	}
	text, empty := w.value, len(w.value) == 0 && !cfg.Backslash
	isNull := string(text) == cfg.NullValue || !arrow.IsBinaryLike(column.DataType().ID()) && string(bytes.Trim(text, " \t")) == cfg.NullValue
	switch {
	case empty && (cfg.Quote == 0 || w.emptyIsNull()), isNull && cfg.NullValue != "":
		return fmt.Errorf("%.80q would read back from CSV as null with the table's options; set nullValue to a text that is not among the values", text)
	case empty && cfg.EmptyValue != "":
		return fmt.Errorf(`"" would read back from CSV as %.80q, the table's emptyValue`, cfg.EmptyValue)
	case cfg.NULIsEmpty && string(text) == "\x00":
		return errors.New(`"\x00" would read back from CSV as "", since nulAsEmpty is set`)
	case cfg.MaxChars > 0 && utf8.RuneCount(text) > cfg.MaxChars:
		return fmt.Errorf("%.80q would not read back from CSV: it is longer than %d characters, the limit set by maxCharsPerColumn", text, cfg.MaxChars)
	}
	return w.appendText(text)
}

func (w *Writer) appendText(text []byte) error {
	cfg, q := &w.cfg, w.quoter
	refuse := func(reason string) error { return fmt.Errorf("%.80q would not read back from CSV: %s", text, reason) }
	foreign := cfg.Encoding != nil && bytes.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
	switch {
	case !utf8.Valid(text):
		return refuse("it is not UTF-8; for a binary column, set binaryFormat to hex")
	case foreign && !w.encodes(text):
		return refuse("it has a character that the table's encoding lacks")
	case foreign && len(w.buf) == 0 && !w.started && w.mimicsByteOrderMark(text):
		return refuse("at the start of a file in the table's encoding it is a byte order mark; set header to true")
	case cfg.Backslash && q.losesEnd(text):
		return refuse("ignoreTrailingWhiteSpace would trim it")
	case cfg.Backslash:
		w.buf = q.appendEscaped(w.buf, text)
	case cfg.Quote == 0 && !q.canBeBare(text):
		return refuse("the option quote is set to nothing, so it cannot be quoted; set quote, or backslashEscapes")
	case cfg.Quote == 0:
		w.buf = append(w.buf, text...)
	default:
		w.buf = q.Append(w.buf, text)
	}
	return nil
}

// encodes also refuses U+FFFD, which a reader takes for what is left of a bad byte.
func (w *Writer) encodes(text []byte) bool {
	_, err := w.cfg.Encoding.NewEncoder().Bytes(text)
	return err == nil && !bytes.ContainsRune(text, utf8.RuneError)
}

// mimicsByteOrderMark reports text such as ÿþ in ISO-8859-1. The mark that UTF-16 puts before any text does not count.
func (w *Writer) mimicsByteOrderMark(text []byte) bool {
	hasMark := func(text string) bool {
		encoded, _ := w.cfg.Encoding.NewEncoder().String(text) // the text is known to encode
		return strings.HasPrefix(encoded, "\xFF\xFE") || strings.HasPrefix(encoded, "\xFE\xFF") || strings.HasPrefix(encoded, "\xEF\xBB\xBF")
	}
	return hasMark(string(text)) && !hasMark("a")
}
