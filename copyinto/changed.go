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
)

// ParseOnChanged reads "fail", "skip" or "append", in any case.
func ParseOnChanged(text string) (OnChanged, error) {
	i := slices.Index([]string{FailChanged: "fail", SkipChanged: "skip", AppendChanged: "append"}, strings.ToLower(text))
	if i < 0 {
		return 0, fmt.Errorf("use fail, skip or append, not %.40q", text)
	}
	return OnChanged(i), nil
}

// ErrFileChanged matches a [*ChangedError].
var ErrFileChanged = errors.New("a source file has changed since it was loaded")

// A ChangedError refuses a load because some files are not what they were when they were loaded.
type ChangedError struct {
	Files []storage.Location // in the order of the listing

	unsure bool // the first may only have a new ETag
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
	return text + "; set onChanged (--on-changed) to skip to leave out changed files, or to append to add all their rows beside the earlier ones"
}

// Unwrap returns [ErrFileChanged].
func (e *ChangedError) Unwrap() error { return ErrFileChanged }

// refuseChanged returns nil if no file has the status Changed.
func refuseChanged(files []FileResult, records []ledger.Record) error {
	var e *ChangedError
	for i, f := range files {
		if f.Status != Changed {
			continue
		}
		if e == nil {
			e = &ChangedError{unsure: records[i] == ledger.Record{State: ledger.Touched}}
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
// a digest counts as changed, since to guess otherwise could lose rows.
func (a *attempt) compare(ctx context.Context, records []ledger.Record) ([]Status, error) {
	statuses := make([]Status, len(records))
	var doubtful []storage.Object
	var places []int
	for i, r := range records {
		switch {
		case r.State == ledger.Absent:
			statuses[i] = Loaded
		case r.State == ledger.Unchanged:
			statuses[i] = AlreadyLoaded
		case r.State == ledger.Touched && r.Digest != 0:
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
		switch digests[k] {
		case records[i].Digest:
			statuses[i], a.touched = AlreadyLoaded, append(a.touched, ledgerFile(a.files[i], digests[k]))
		case 0:
			statuses[i] = Missing
		default:
			statuses[i] = Changed
		}
	}
	return statuses, nil
}
