package filesource

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/filesource/glob"
	"github.com/levee/levee/storage"
)

// A filter chooses among the files of a source. The zero value takes them all.
type filter struct {
	pattern       string
	glob          *regexp.Regexp
	after, before time.Time
}

func (f *filter) Options() []driver.Option {
	return []driver.Option{
		{Names: "modifiedAfter", Set: setInstant(&f.after)},
		{Names: "modifiedBefore", Set: setInstant(&f.before)},
		{Names: "pathGlobFilter/fileNamePattern", Set: func(value string) (err error) {
			f.pattern = value
			f.glob, err = glob.Compile(value)
			return err
		}},
	}
}

// takes reports whether a file passes, given its path below the source.
func (f *filter) takes(obj storage.Object, name string) bool {
	return (f.glob == nil || f.glob.MatchString(obj.Location.Base()) || f.spells(name)) &&
		(f.after.IsZero() || obj.ModTime.After(f.after)) &&
		(f.before.IsZero() || obj.ModTime.Before(f.before))
}

// spells reports whether the pattern matches a whole path, which asks for its folders to be entered.
func (f *filter) spells(name string) bool { return f.glob != nil && f.glob.MatchString(name) }

// nothingIn is the error for a source whose files were all turned away.
func (f *filter) nothingIn(source storage.Location, files int) error {
	var tests []string
	if f.glob != nil {
		tests = append(tests, fmt.Sprintf("the pattern %.200q", f.pattern))
	}
	if !f.after.IsZero() {
		tests = append(tests, "modifiedAfter "+f.after.Format(time.RFC3339Nano))
	}
	if !f.before.IsZero() {
		tests = append(tests, "modifiedBefore "+f.before.Format(time.RFC3339Nano))
	}
	return fmt.Errorf("%w: no file of the %d in %s matches %s", driver.ErrNoFiles, files, source, strings.Join(tests, " and "))
}

// instant has a date, then perhaps a time, and a zone such as Z, +02:00 or UTC+0.
var instant = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?)? ?(?:Z|(?:UTC|GMT)?(?:([-+])(\d\d?)(?::?(\d\d))?)?)$`)

func setInstant(dst *time.Time) func(string) error {
	return func(value string) (err error) {
		if m := instant.FindStringSubmatch(value); m != nil {
			*dst, err = time.Parse(time.RFC3339, fmt.Sprintf("%sT%s%s%s%02s:%02s",
				m[1], cmp.Or(m[2], "00:00"), cmp.Or(m[3], ":00"), cmp.Or(m[4], "+"), m[5], m[6]))
			if err == nil {
				return nil
			}
		}
		return errors.New("use a time such as 2024-01-31 09:00:00, which is in UTC, or 2024-01-31T09:00:00+02:00")
	}
}
