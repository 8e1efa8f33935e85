package copyinto

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/levee/levee/copyinto/internal/ledger"
	"github.com/levee/levee/storage"
)

// followMove adds the move of MovedFrom to the attempt's ledger. One that leads to no loaded
// file is refused, since after a misspelt path every file would be loaded twice.
func (a *attempt) followMove(ctx context.Context) error {
	if a.moves = false; a.opts.MovedFrom == "" {
		return nil
	}
	origins, err := formerPlaces(a.opts.MovedFrom)
	if err != nil {
		return lasting{fmt.Errorf("movedFrom: %w", err)}
	}
	to, files := folderURL(a.src.Location()), ledgerFiles(a.listing())
	for _, origin := range origins {
		from := folderURL(origin)
		if from == to {
			continue
		}
		moved := a.ledger.Moved(ledger.Move{From: from, To: to})
		if moved == a.ledger {
			return nil
		}
		before := slices.Clone(files)
		for i, f := range before {
			if rest, ok := strings.CutPrefix(f.URL, to); ok {
				before[i].URL = from + rest
			} else { // a link that leads elsewhere
				before[i].URL = ""
			}
		}
		records, err := a.ledger.Lookup(ctx, before)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(records, func(r ledger.Record) bool { return r.State != ledger.Absent }) {
			a.ledger, a.moves = moved, true
			return nil
		}
	}
	return lasting{fmt.Errorf("movedFrom (--moved-from) is %s, but the table has loaded none of the source's files from there; give the path that earlier loads had as their source, or leave it out if all these files are new",
		a.opts.MovedFrom)}
}

// formerPlaces gives what a path may have meant to earlier loads. By now it may be a link to the new place.
func formerPlaces(path string) ([]storage.Location, error) {
	resolved, err := storage.Parse(path)
	places := []storage.Location{resolved}
	if err != nil || resolved.Scheme() != "file" {
		return places, err
	}
	literal, err := storage.ParseLiteral(path)
	if absolute, absErr := filepath.Abs(path); err != nil && absErr == nil {
		literal, err = storage.ParseLiteral(absolute)
	}
	if err != nil {
		return nil, err
	}
	if parent, err := literal.Parent().Resolve(); err == nil {
		if link, err := parent.Join(literal.Base()); err == nil {
			places = append(places, link)
		}
	}
	return slices.Compact(append(places, literal)), nil
}

func folderURL(folder storage.Location) string { return strings.TrimSuffix(folder.URL(), "/") }
