// Package jsonfile is the source format "json".
package jsonfile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/format/json/jsonread"
	"github.com/levee/levee/internal/format/textrows"
)

// A format is "json" with its options.
type format struct {
	driver.TextRecords
	config jsonread.Config
	rules  jsonread.Inference
}

// New returns the format with its default options.
func New() driver.Format {
	j := &format{config: jsonread.Config{Corrupt: "_corrupt_record"}}
	j.config.SingleQuotes, j.config.NonNumeric = true, true
	return j
}

func (j *format) Options() []driver.Option {
	c := &j.config
	return append([]driver.Option{
		{Names: "allowSingleQuotes", Set: driver.SetBool(&c.SingleQuotes)},
		{Names: "allowNonNumericNumbers", Set: driver.SetBool(&c.NonNumeric)},
		{Names: "allowComments", Set: driver.SetBool(&c.Comments)},
		{Names: "allowUnquotedFieldNames", Set: driver.SetBool(&c.UnquotedNames)},
		{Names: "allowNumericLeadingZeros", Set: driver.SetBool(&c.LeadingZeros)},
		{Names: "allowUnquotedControlChars", Set: driver.SetBool(&c.ControlCharacters)},
		{Names: "allowBackslashEscapingAnyCharacter", Set: driver.SetBool(&c.AnyEscape)},
		{Names: "multiLine", Set: driver.SetBool(&c.MultiLine)},
		{Names: "lineSep", Set: setRecordSeparator(&c.Separator)},
		{Names: "inferTimestamp", Set: driver.SetBool(&j.rules.Timestamps)},
		{Names: "prefersDecimal", Set: driver.SetBool(&j.rules.Decimals)},
		{Names: "primitivesAsString", Set: driver.SetBool(&j.rules.OnlyText)},
		{Names: "dropFieldIfAllNull", Set: driver.SetBool(&c.DropEmpty)},
		{Names: "columnNameOfCorruptRecord", Set: driver.SetName(&c.Corrupt)},
		{Names: "inferSchema", Set: driver.SetOnly("true")},
		{Names: "mergeSchema", Set: driver.SetBool(new(bool))}, // the keys of all files always count
		{Names: "singleVariantColumn", Set: nil},
	}, j.TextRecords.Options()...)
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

func (j *format) Check() error {
	if strings.EqualFold(j.RescuedColumn, j.config.Corrupt) {
		return errors.New("rescuedDataColumn and columnNameOfCorruptRecord must differ")
	}
	err := j.TextRecords.Check()
	j.config.Format, j.config.Mode, j.config.Rescued, j.config.CaseSensitive = j.Values, j.Mode, j.RescuedColumn, j.CaseSensitive
	return err
}

func (j *format) For(u driver.Use) driver.Format {
	own := *j
	own.Mode = cmp.Or(u.Mode, j.Mode)
	own.config.Mode = own.Mode
	own.config.Format.Inferred, own.config.SkipUnknown = u.Inferred, u.Selected.Only != nil && j.RescuedColumn == ""
	return &own
}

func (j *format) Traits() driver.Traits {
	t := j.TextRecords.Traits()
	if j.Mode == textrows.Permissive {
		t.RawColumns = append(t.RawColumns, j.config.Corrupt)
	}
	return t
}

// open gives the text of f from offset, as UTF-8. The caller closes the stream.
func (j *format) open(ctx context.Context, f driver.File, offset int64) (*driver.Stream, io.Reader, error) {
	s, err := f.Open(ctx, offset)
	if err != nil || offset > 0 {
		return s, s, err
	}
	if j.Encoding != nil {
		return s, driver.ToUTF8(s, j.Encoding), nil
	}
	text := bufio.NewReaderSize(s, driver.SniffBytes)
	head, err := text.Peek(driver.SniffBytes)
	if err == nil || errors.Is(err, io.EOF) {
		err = checkHead(f, head)
	} else {
		err = readError(f, err)
	}
	if err != nil {
		s.Close()
		return nil, nil, err
	}
	return s, text, nil
}

// checkHead refuses a file of another format, which a tolerant mode would take for so many bad records.
func checkHead(f driver.File, head []byte) error {
	if start := bytes.TrimLeft(head, "\uFEFF \t\r\n"); len(start) == 0 || bytes.ContainsAny(start[:1], "{[/") {
		return nil
	}
	other, what := driver.LooksLike(head)
	if what == "" || other == "text" || other == "csv" && bytes.Contains(head, []byte("\n{")) {
		return nil
	}
	return f.OtherFormat("json", what)
}

// readError places an error of package jsonread in its file.
func readError(f driver.File, err error) error {
	if bad, ok := badrow.InFile(err); ok {
		bad.File = f.Location
		return err
	}
	return f.Failed(err)
}

func (j *format) Cut(ctx context.Context, f driver.File, _ *arrow.Schema, offset int64) (int64, error) {
	if j.Encoding != nil || j.config.Separator != "" {
		return 0, nil
	}
	return f.FindStart(ctx, offset, jsonread.GuessStart)
}
