package action

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"unicode/utf8"
)

// maxLineBytes bounds the JSON of one action.
const maxLineBytes = 64 << 20

// LineError reports content that is not a log entry, as opposed to a failure to read it.
type LineError struct {
	Line int // from 1
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

func (e *LineError) Unwrap() error { return e.Err }

// Decode reads a whole log entry. Its errors are those of [Lines].
func Decode(r io.Reader) (*Commit, error) {
	commit := new(Commit)
	for a, err := range Lines(r) {
		if err != nil {
			return nil, err
		}
		commit.Append(a)
	}
	return commit, nil
}

// Lines streams the actions in r, ignoring unknown fields and blank lines.
// Bad JSON, a missing required field and input with no action at all end it
// with a *LineError; an error from r is passed on as it is.
func Lines(r io.Reader) iter.Seq2[Action, error] {
	return func(yield func(Action, error) bool) {
		scanner := bufio.NewScanner(r)
		scanner.Buffer(nil, maxLineBytes)
		line, empty := 1, true
		// After a failed read the scanner still offers what it has; that line is not the file's fault.
		for ; scanner.Scan() && scanner.Err() == nil; line++ {
			text := bytes.TrimSpace(scanner.Bytes())
			if len(text) == 0 {
				continue
			}
			empty = false
			a, err := decodeLine(text)
			if err != nil {
				yield(Action{}, &LineError{line, err})
				return
			}
			if !yield(a, nil) {
				return
			}
		}
		switch err := scanner.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			yield(Action{}, &LineError{line, fmt.Errorf("an action is longer than %d MiB", maxLineBytes>>20)})
		case err != nil:
			yield(Action{}, err)
		case empty:
			yield(Action{}, &LineError{1, errors.New("the file is empty")})
		}
	}
}

// wireAction shadows the required fields whose zero value is valid, so that
// their absence shows.
type wireAction struct {
	Action
	Add *struct {
		Add
		Size       *int64 `json:"size"`
		DataChange *bool  `json:"dataChange"`
	} `json:"add"`
	Remove *struct {
		Remove
		DataChange *bool `json:"dataChange"`
	} `json:"remove"`
	Txn *struct {
		Txn
		AppID   *string `json:"appId"`
		Version *int64  `json:"version"`
	} `json:"txn"`
}

func decodeLine(text []byte) (Action, error) {
	if text[0] != '{' {
		return Action{}, errors.New("not a JSON object")
	}
	if !utf8.Valid(text) {
		return Action{}, errors.New("not valid UTF-8")
	}
	var wire wireAction
	if err := json.Unmarshal(text, &wire); err != nil {
		return Action{}, err
	}
	a := wire.Action
	if add := wire.Add; add != nil {
		switch {
		case add.Size == nil:
			return Action{}, missing("add", "size")
		case add.DataChange == nil:
			return Action{}, missing("add", "dataChange")
		}
		a.Add = &add.Add
		a.Add.Size, a.Add.DataChange = *add.Size, *add.DataChange
	}
	if remove := wire.Remove; remove != nil {
		a.Remove = &remove.Remove
		a.Remove.DataChange = remove.DataChange == nil || *remove.DataChange // when in doubt, rows are gone
	}
	if txn := wire.Txn; txn != nil {
		switch {
		case txn.AppID == nil:
			return Action{}, missing("txn", "appId")
		case txn.Version == nil:
			return Action{}, missing("txn", "version")
		}
		a.Txn = &txn.Txn
		a.Txn.AppID, a.Txn.Version = *txn.AppID, *txn.Version
	}
	return a, a.Check()
}
