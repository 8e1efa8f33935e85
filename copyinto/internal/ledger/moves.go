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

// MovedAway reports whether the latest move that concerns a file took it from its URL.
func (l *Ledger) MovedAway(url string) bool {
	for _, move := range slices.Backward(l.moves) {
		if _, arrived := below(url, move.To); arrived {
			return false
		} else if _, left := below(url, move.From); left {
			return true
		}
	}
	return false
}

func below(url, folder string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(url, folder)
	return rest, ok && (rest == "" || rest[0] == '/')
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
			if rest, ok := below(known, from); ok && !slices.Contains(urls, to+rest) {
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
