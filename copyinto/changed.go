package copyinto

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/levee/levee/copyinto/internal/ledger"
	"github.com/levee/levee/storage"
)

// OnChanged says what a load does with a file whose bytes have changed since it was loaded.
type OnChanged int

const (
	// FailChanged fails the load before it writes anything.
	FailChanged OnChanged = iota
	// SkipChanged leaves the file out. To the next load it is still a changed one.
	SkipChanged
	// AppendChanged loads all its rows. Those of its earlier load stay.
	AppendChanged
	// ReplaceChanged loads it, and removes the rows of its earlier loads in the same commit. To find them,
	// it gives the table the column _levee_file, which all later loads fill. A changed file that was
	// loaded before that fails the load.
	ReplaceChanged
)

// ParseOnChanged reads "fail", "skip", "append" or "replace", in any case.
func ParseOnChanged(text string) (OnChanged, error) {
	i := slices.Index([]string{FailChanged: "fail", SkipChanged: "skip", AppendChanged: "append", ReplaceChanged: "replace"}, strings.ToLower(text))
	if i < 0 {
		return 0, fmt.Errorf("use fail, skip, append or replace, not %.40q", text)
	}
	return OnChanged(i), nil
}

// ErrFileChanged matches a [*ChangedError].
var ErrFileChanged = errors.New("a source file has changed since it was loaded")

// A ChangedError refuses a load because some files are not what they were when they were loaded.
type ChangedError struct {
	Files []storage.Location // in the order of the listing

	unsure   bool // the first may only have a new ETag
	untraced bool // they were to be replaced
}

func (e *ChangedError) Error() string {
	if len(e.Files) == 0 {
		return ErrFileChanged.Error()
	}
	text := fmt.Sprintf("%s has changed since it was loaded", e.Files[0])
	if e.unsure {
		text += " (it has a new time or ETag, and the release that loaded it kept no checksum to compare)"
	}
	if len(e.Files) > 1 {
		text += fmt.Sprintf(", and is one of %d such files", len(e.Files))
	}
	if e.untraced {
		return text + "; it cannot be replaced, as it was loaded without the column " + fileColumnName + " that would name its rows; " +
			"delete those rows yourself and set onChanged (--on-changed) to append, or load the files into a new table with replace"
	}
	return text + "; set onChanged (--on-changed) to skip to leave out changed files, to append to add all their rows beside the earlier ones, or to replace to swap them"
}

// Unwrap returns [ErrFileChanged].
func (e *ChangedError) Unwrap() error { return ErrFileChanged }

// refuseChanged returns nil if no file has the status Changed.
func refuseChanged(files []FileResult, records []ledger.Record, untraced bool) error {
	var e *ChangedError
	for i, f := range files {
		if f.Status != Changed {
			continue
		}
		if e == nil {
			e = &ChangedError{unsure: records[i].State == ledger.Touched && records[i].Digest == 0, untraced: untraced}
		}
		e.Files = append(e.Files, f.Location)
	}
	if e == nil {
		return nil
	}
	return e
}

// compare gives Loaded for each new file, and tells the others apart. It reads
// only those with their old size and a new ETag. One that was recorded without
// a digest counts as changed, since to guess otherwise could lose rows, unless the caller says that it has moved.
func (a *attempt) compare(ctx context.Context, records []ledger.Record) ([]Status, error) {
	statuses := make([]Status, len(records))
	var doubtful []storage.Object
	var places []int
	for i, r := range records {
		switch {
		case r.State == ledger.Absent || a.addsAgain():
			statuses[i] = Loaded
		case a.opts.Force:
			statuses[i] = Changed
		case r.State == ledger.Unchanged:
			statuses[i] = AlreadyLoaded
		case r.State == ledger.Touched && (r.Digest != 0 || a.opts.MovedFrom != "" && r.URL != identity(a.files[i]).URL()):
			doubtful, places = append(doubtful, a.files[i]), append(places, i)
		default:
			statuses[i] = Changed
		}
	}
	if len(doubtful) == 0 {
		return statuses, nil
	}
	digests, err := a.src.Digests(ctx, doubtful)
	if err != nil {
		return nil, err
	}
	for k, i := range places {
		switch r := records[i]; {
		case digests[k] == 0:
			statuses[i] = Missing
		case digests[k] == r.Digest || r.Digest == 0:
			statuses[i], a.touched = AlreadyLoaded, append(a.touched, ledgerFile(a.files[i], r.URL, digests[k], r.Column))
			a.unchecked = a.unchecked || r.Digest == 0
		default:
			statuses[i] = Changed
		}
	}
	return statuses, nil
}

// addsAgain reports whether every file is loaded, beside whatever rows it has given.
func (j *job) addsAgain() bool { return j.opts.Force && j.opts.OnChanged != ReplaceChanged }
