package ledger

import (
	"slices"
	"strings"

	"github.com/levee/levee/internal/format/manifest"
)

// A Move says that two URLs, of folders or of files, name the same files.
type Move = manifest.Move

// Moved returns l with one more move, which Append stores. If l has that move, it returns l.
func (l *Ledger) Moved(move Move) *Ledger {
	if slices.Contains(l.moves, move) {
		return l
	}
	moved := *l
	moved.moves = append(slices.Clip(l.moves), move)
	return &moved
}

// otherURLs gives those that a file had before its folder moved, latest first, and then
// those that it has had since, in case the old folder is still loaded.
func (l *Ledger) otherURLs(url string) []string {
	if len(l.moves) == 0 {
		return nil
	}
	urls := []string{url}
	follow := func(from, to string) {
		for _, known := range urls {
			if rest, ok := strings.CutPrefix(known, from); ok && (rest == "" || rest[0] == '/') && !slices.Contains(urls, to+rest) {
				urls = append(urls, to+rest)
			}
		}
	}
	for _, move := range slices.Backward(l.moves) {
		follow(move.To, move.From)
	}
	for _, move := range l.moves {
		follow(move.From, move.To)
	}
	return urls[1:]
}
