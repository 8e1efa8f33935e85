package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/format/render"
	"github.com/levee/levee/query"
)

// A script is SQL text, and the file that it came from, if any.
type script struct{ file, text string }

// A placedError is the failure of a statement, with the line at fault.
type placedError struct {
	error
	excerpt string // ready for a terminal
}

func (e placedError) Unwrap() error { return e.error }

// mayHoldSecret matches SQL that is kept out of messages and the prompt's history.
// Levee refuses secrets in SQL, but statements written for other engines have them.
var mayHoldSecret = regexp.MustCompile(`(?i)secret|password|credential\s*\(|credential\b.*\boptions\b|(access|account|master)[_.]?key|(sas|session)[_.]?token|\bsig=`)

// place adds to an error where in the script it is.
func (s script) place(err error) error {
	at, ok := errors.AsType[*query.Error](err)
	if !ok {
		return err
	}
	if errors.Is(err, context.Canceled) && !errors.Is(err, delta.ErrOutcomeUnknown) {
		err = &query.Error{Line: at.Line, Column: at.Column, Err: errors.New("interrupted; the statements before this one stand")}
	}
	if errors.Is(err, query.ErrOutOfMemory) {
		err = fmt.Errorf("%w (--memory and --scratch set the limits)", err)
	}
	if s.file != "" {
		err = fmt.Errorf("%s: %w", s.file, err)
	}
	if mayHoldSecret.MatchString(s.text) {
		return err
	}
	number := 0
	for line := range strings.Lines(s.text) {
		if number++; number == at.Line {
			return placedError{err, excerpt(strings.TrimRight(line, "\r\n"), at.Column)}
		}
	}
	return err
}

// excerpt shows the part of a line around a column, with a mark below that.
func excerpt(line string, column int) string {
	const reach = 60
	characters := []rune(strings.ReplaceAll(line, "\t", " "))
	at := min(max(column-1, 0), len(characters))
	before := render.Printable(string(characters[max(at-reach, 0):at]))
	after := render.Printable(string(characters[at:min(at+reach, len(characters))]))
	return "  " + before + after + "\n  " + strings.Repeat(" ", text.StringWidthWithoutEscSequences(before)) + "^\n"
}
