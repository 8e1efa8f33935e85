package driver

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/levee/levee/internal/format/textrows"
	"github.com/levee/levee/internal/types/textconv"
)

// A Tolerance says what becomes of bad rows. The zero value is FAILFAST.
type Tolerance struct {
	Mode       textrows.Mode
	modeStated bool

	maxBad         int // holds only if limited
	limited        bool
	BadRecordsPath string

	// RescuedColumn, unless empty, takes as JSON what fits no other column.
	RescuedColumn string
	CaseSensitive bool
}

// Strict reports whether a value that does not fit its column stops the read.
func (t Tolerance) Strict() bool { return t.Mode == textrows.FailFast && t.RescuedColumn == "" }

// IsFailFastStated reports whether the option mode asks for FAILFAST.
func (t Tolerance) IsFailFastStated() bool { return t.modeStated && t.Mode == textrows.FailFast }

// TextRecords is the part that CSV and JSON share: records of values in text, which can be bad one by one.
type TextRecords struct {
	Tolerance
	Encoding encoding.Encoding // nil for UTF-8
	Values   textconv.Format
}

func (t *TextRecords) Options() []Option {
	return []Option{
		{Names: "encoding/charset", Set: SetEncoding(&t.Encoding)},
		{Names: "dateFormat", Set: SetText(&t.Values.DateFormat)},
		{Names: "timestampFormat", Set: SetText(&t.Values.TimestampFormat)},
		{Names: "timeZone", Set: setZone(&t.Values.Zone)},
		{Names: "locale", Set: SetText(&t.Values.Locale)},
		{Names: "mode", Set: SetStated(&t.modeStated, setMode(&t.Mode))},
		{Names: "maxBadRecords", Set: SetStated(&t.limited, SetCount(&t.maxBad, 0))},
		{Names: "badRecordsPath", Set: SetName(&t.BadRecordsPath)},
		{Names: "rescuedDataColumn", Set: SetName(&t.RescuedColumn)},
		{Names: "readerCaseSensitive", Set: SetBool(&t.CaseSensitive)},
	}
}

func (t *TextRecords) Traits() Traits {
	all := Traits{Tolerance: t.Tolerance, Spelling: t.Values}
	if t.RescuedColumn != "" {
		all.RawColumns = []string{t.RescuedColumn}
	}
	return all
}

func (t *TextRecords) Check() error {
	if !t.modeStated && (t.BadRecordsPath != "" || t.limited) {
		t.Mode = textrows.DropMalformed
	}
	if t.limited && t.Mode == textrows.FailFast {
		return errors.New("maxBadRecords needs the mode PERMISSIVE or DROPMALFORMED, not FAILFAST")
	}
	return t.Values.Validate()
}

func setMode(dst *textrows.Mode) func(string) error {
	return func(value string) error {
		switch strings.ToUpper(value) {
		case "FAILFAST":
			*dst = textrows.FailFast
		case "PERMISSIVE":
			*dst = textrows.Permissive
		case "DROPMALFORMED":
			*dst = textrows.DropMalformed
		default:
			return errors.New("use FAILFAST, PERMISSIVE or DROPMALFORMED")
		}
		return nil
	}
}

// MaySample reports whether the types of files may be inferred from [sample]. That will
// do only where a value that disagrees with it stops the read, and is not worth it for little input.
func (t *TextRecords) MaySample(files []File, from Evidence) bool {
	const smallBytes, perFile = 512 << 10, 8 << 10 // so that many tiny files are not small
	var total int64
	for _, f := range files {
		total += max(f.Size, perFile)
	}
	return from == SampleRows && t.Strict() && total > smallBytes
}

// Sample returns the tops of a few files from all over the list.
func Sample(files []File) []Piece {
	const sampleBytes, sampleFiles = 128 << 10, 4
	tops := make([]Piece, min(len(files), sampleFiles))
	for i := range tops {
		tops[i] = Piece{File: files[i*len(files)/len(tops)], Limit: int64(sampleBytes / len(tops))}
	}
	return tops
}

// NoColumns is the error for files that are all in a state such as "is empty".
func NoColumns(files []File, state string) error {
	what := files[0].Location.String()
	if len(files) > 1 {
		what = fmt.Sprintf("each of the %d files, such as %s,", len(files), what)
	}
	return fmt.Errorf("%s %s, so there are no columns to find", what, state)
}

// OverrunBytes allows for what the reader buffers beyond the end of a piece.
const OverrunBytes = 1 << 20
