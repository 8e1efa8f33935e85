package join

import (
	"math/bits"
	"slices"
)

// maxChain is the most rows of a chain that all meet each partner. Of more, only the witnesses do.
const maxChain = 16

// chains link rows by hash. Equal hashes only propose a pair; the condition decides.
type chains struct {
	hashes      []uint64
	heads, next []int32 // a row plus one; zero ends a chain
	lengths     []uint8 // up to maxChain+1, with the rows that are left out
}

func newChains(hashes []uint64) *chains {
	n := 1 << bits.Len(uint(len(hashes)))
	c := &chains{hashes: hashes, heads: make([]int32, n), lengths: make([]uint8, n), next: make([]int32, len(hashes))}
	for row, hash := range slices.Backward(hashes) {
		i := c.index(hash)
		c.next[row], c.heads[i], c.lengths[i] = c.heads[i], int32(row+1), min(c.lengths[i], maxChain)+1
	}
	return c
}

func (c *chains) index(hash uint64) uint64 { return hash & uint64(len(c.heads)-1) }

func (c *chains) has(hash uint64) bool {
	link := c.heads[c.index(hash)]
	for link != 0 && c.hashes[link-1] != hash {
		link = c.next[link-1]
	}
	return link != 0
}

// crowded lists the hashes whose chains have, or had, more than maxChain rows.
func (c *chains) crowded(hashes []uint64) (rows []int32) {
	for row, hash := range hashes {
		if c.lengths[c.index(hash)] > maxChain {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// pairs visits the indexes of equal hashes, the given ones and its own, at most limit at a time.
// It goes down long chains in ever longer stretches, and leaves out a given row once that is done.
func (c *chains) pairs(hashes []uint64, limit int, done func(given int32) bool, visit func(given, own []int32) error) error {
	type cursor struct{ row, link int32 }
	open := make([]cursor, len(hashes))
	for row, hash := range hashes {
		open[row] = cursor{int32(row), c.heads[c.index(hash)]}
	}
	var given, own []int32
	flush := func() error {
		err := visit(given, own)
		given, own = given[:0], own[:0]
		return err
	}
	for stretch := maxChain; len(open) > 0; stretch *= 2 {
		for i := range open {
			for at, left := &open[i], stretch; at.link != 0 && left > 0; at.link, left = c.next[at.link-1], left-1 {
				if c.hashes[at.link-1] != hashes[at.row] {
					continue
				}
				if given, own = append(given, at.row), append(own, at.link-1); len(given) == limit {
					if err := flush(); err != nil {
						return err
					}
				}
			}
		}
		if err := flush(); err != nil {
			return err
		}
		open = slices.DeleteFunc(open, func(at cursor) bool { return at.link == 0 || done(at.row) })
	}
	return nil
}
