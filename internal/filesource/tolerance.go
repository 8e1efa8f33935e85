package filesource

import (
	"errors"
	"strings"

	"github.com/levee/levee/internal/format/csv/csvread"
)

// A tolerance says what becomes of bad rows. The formats whose rows can be bad
// embed it. The zero value is FAILFAST.
type tolerance struct {
	mode       csvread.Mode
	modeStated bool

	maxBad         int // holds only if limited
	limited        bool
	badRecordsPath string

	// rescuedColumn, unless empty, takes as JSON what fits no other column.
	rescuedColumn string
	caseSensitive bool
}

func (t *tolerance) toleranceOptions() []option {
	return []option{
		{"mode", func(value string) error {
			t.modeStated = true
			return setMode(&t.mode)(value)
		}},
		{"maxBadRecords", func(value string) error {
			t.limited = true
			return setCount(&t.maxBad, 0)(value)
		}},
		{"badRecordsPath", setName(&t.badRecordsPath)},
		{"rescuedDataColumn", setName(&t.rescuedColumn)},
		{"readerCaseSensitive", setBool(&t.caseSensitive)},
	}
}

// checkTolerance runs once, after the options are set.
func (t *tolerance) checkTolerance() error {
	if !t.modeStated && (t.badRecordsPath != "" || t.limited) {
		t.mode = csvread.DropMalformed
	}
	if t.limited && t.mode == csvread.FailFast {
		return errors.New("maxBadRecords needs the mode PERMISSIVE or DROPMALFORMED, not FAILFAST")
	}
	return nil
}

func (t *tolerance) tolerates() tolerance { return *t }

// toleranceOf returns the zero value for a format that embeds none.
func toleranceOf(f format) tolerance {
	if t, ok := f.(interface{ tolerates() tolerance }); ok {
		return t.tolerates()
	}
	return tolerance{}
}

// BadRecordsPath returns the option badRecordsPath, or "" if it is not set. A
// source writes nothing there: that is for whoever sets [ReadOptions.Rejected].
func (s *Source) BadRecordsPath() string { return toleranceOf(s.format).badRecordsPath }

func setMode(dst *csvread.Mode) func(string) error {
	return func(value string) error {
		switch strings.ToUpper(value) {
		case "FAILFAST":
			*dst = csvread.FailFast
		case "PERMISSIVE":
			*dst = csvread.Permissive
		case "DROPMALFORMED":
			*dst = csvread.DropMalformed
		default:
			return errors.New("use FAILFAST, PERMISSIVE or DROPMALFORMED")
		}
		return nil
	}
}

func setName(dst *string) func(string) error {
	return func(value string) error {
		if strings.TrimSpace(value) == "" {
			return errors.New("give a name, or leave the option out")
		}
		*dst = value
		return nil
	}
}
