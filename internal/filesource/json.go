package filesource

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/text/encoding"

	"github.com/levee/levee/internal/format/json/jsonread"
)

// jsonFormat is the format "json" with its options.
type jsonFormat struct {
	tolerance
	config   jsonread.Config
	rules    jsonread.Inference
	encoding encoding.Encoding // nil for UTF-8
}

func newJSONFormat() format {
	j := &jsonFormat{config: jsonread.Config{Corrupt: "_corrupt_record"}}
	j.config.SingleQuotes, j.config.NonNumeric = true, true
	return j
}

func (j *jsonFormat) options() []option {
	c := &j.config
	return append([]option{
		{"allowSingleQuotes", setBool(&c.SingleQuotes)},
		{"allowNonNumericNumbers", setBool(&c.NonNumeric)},
		{"allowComments", setBool(&c.Comments)},
		{"allowUnquotedFieldNames", setBool(&c.UnquotedNames)},
		{"allowNumericLeadingZeros", setBool(&c.LeadingZeros)},
		{"allowUnquotedControlChars", setBool(&c.ControlCharacters)},
		{"allowBackslashEscapingAnyCharacter", setBool(&c.AnyEscape)},
		{"multiLine", setBool(&c.MultiLine)},
		{"lineSep", setRecordSeparator(&c.Separator)},
		{"encoding/charset", setEncoding(&j.encoding)},
		{"inferTimestamp", setBool(&j.rules.Timestamps)},
		{"prefersDecimal", setBool(&j.rules.Decimals)},
		{"primitivesAsString", setBool(&j.rules.OnlyText)},
		{"dropFieldIfAllNull", setBool(&c.DropEmpty)},
		{"columnNameOfCorruptRecord", setName(&c.Corrupt)},
		{"dateFormat", setText(&c.Format.DateFormat)},
		{"timestampFormat", setText(&c.Format.TimestampFormat)},
		{"timeZone", setZone(&c.Format.Zone)},
		{"locale", setText(&c.Format.Locale)},
		{"inferSchema", only("true")},
		{"mergeSchema", setBool(new(bool))}, // the keys of all files always count
		{"singleVariantColumn", nil},
	}, j.toleranceOptions()...)
}

// setRecordSeparator stores nothing for a line end, since every kind always separates records.
func setRecordSeparator(dst *string) func(string) error {
	return func(value string) error {
		value = strings.NewReplacer(`\r`, "\r", `\n`, "\n").Replace(value)
		if value == "" || strings.ContainsAny(value, `{}[]"`) {
			return errors.New("use one or more characters other than brackets and quotes")
		}
		*dst = strings.Trim(value, " \t\r\n")
		return nil
	}
}

func (j *jsonFormat) check() error {
	if strings.EqualFold(j.rescuedColumn, j.config.Corrupt) {
		return errors.New("rescuedDataColumn and columnNameOfCorruptRecord must differ")
	}
	err := cmp.Or(j.checkTolerance(), j.config.Format.Validate())
	j.config.Mode, j.config.Rescued, j.config.CaseSensitive = j.mode, j.rescuedColumn, j.caseSensitive
	return err
}

func (j *jsonFormat) distrustingTypes() format {
	strict := *j
	strict.config.Format.Inferred = true
	return &strict
}

// open gives the text of f from offset, as UTF-8. The caller closes the stream.
func (j *jsonFormat) open(ctx context.Context, f file, offset int64) (*stream, io.Reader, error) {
	s, err := f.open(ctx, offset)
	if err != nil || offset > 0 {
		return s, s, err
	}
	if j.encoding != nil {
		return s, toUTF8(s, j.encoding), nil
	}
	text := bufio.NewReaderSize(s, lookalikeBytes)
	head, err := text.Peek(lookalikeBytes)
	if err == nil || errors.Is(err, io.EOF) {
		err = checkJSONHead(f, head)
	} else {
		err = jsonError(f, err)
	}
	if err != nil {
		s.close()
		return nil, nil, err
	}
	return s, text, nil
}

// checkJSONHead refuses a file of another format, which a tolerant mode would take for so many bad records.
func checkJSONHead(f file, head []byte) error {
	if start := bytes.TrimLeft(head, "\uFEFF \t\r\n"); len(start) == 0 || bytes.ContainsAny(start[:1], "{[/") {
		return nil
	}
	format, what := looksLike(head)
	if what == "" || format == "text" || format == "csv" && bytes.Contains(head, []byte("\n{")) {
		return nil
	}
	return corrupt(f.Location, &contentError{file: f.Location, reason: "the format is json, but this looks like " + what})
}

// jsonError places an error of package jsonread in its file.
func jsonError(f file, err error) error {
	if bad, ok := errors.AsType[*jsonread.RowError](err); ok {
		return jsonRowError(f, bad)
	}
	if _, ok := errors.AsType[*RowError](err); ok { // from piece.reject
		return err
	}
	return fmt.Errorf("read %s: %w", f.Location, err)
}

func jsonRowError(f file, bad *jsonread.RowError) *RowError {
	return &RowError{File: f.Location, Line: bad.Line, Column: bad.Path, Value: bad.Value, Type: bad.Type, Reason: bad.Reason}
}

func (j *jsonFormat) cut(ctx context.Context, f file, _ *arrow.Schema, offset int64) (int64, error) {
	if j.encoding != nil || f.decompressor() != nil || j.config.Separator != "" {
		return 0, nil
	}
	for size := int64(firstWindowBytes); size <= lastWindowBytes; size *= 8 {
		window := make([]byte, min(size, f.Size-offset))
		if _, err := io.ReadFull(io.NewSectionReader(f.readerAt(ctx), offset, size), window); err != nil {
			return 0, jsonError(f, err)
		}
		if start, ok := jsonread.GuessStart(window); ok {
			return offset + int64(start), nil
		}
	}
	return 0, nil
}
