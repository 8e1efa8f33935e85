package pqread

import "slices"

// A rowRange is the rows of a row group from start up to end.
type rowRange struct{ start, end int }

// A selection is some rows of a row group, ascending.
type selection struct {
	first, count int
	offsets      []int32 // of the rows from first; nil if they are first and those right after it
}

func (s selection) row(i int) int {
	if s.offsets != nil {
		i = int(s.offsets[i])
	}
	return s.first + i
}

// slice gives the rows from number i up to number j.
func (s selection) slice(i, j int) selection {
	if s.offsets == nil {
		return selection{first: s.first + i, count: j - i}
	}
	return selection{s.first, j - i, s.offsets[i:j]}
}

// choose gives the rows with the given numbers, and overwrites those.
func (s selection) choose(numbers []int32) selection {
	if s.offsets != nil {
		for i, n := range numbers {
			numbers[i] = s.offsets[n]
		}
	}
	return selection{s.first, len(numbers), numbers}
}

// A stretch is consecutive entries or values of a page, of which some are wanted.
type stretch struct {
	length int
	all    bool
	picks  []int32 // unless all: their ascending places, plus base
	base   int32
}

func (s stretch) wanted() int {
	if s.all {
		return s.length
	}
	return len(s.picks)
}

// stretchFrom covers at most length rows from row on, and picks at most so many of s.
func (s selection) stretchFrom(row, length, most int) stretch {
	most = min(most, s.count)
	if gap := s.row(0) - row; gap > 0 && (s.offsets == nil || gap >= length) {
		return stretch{length: min(gap, length)}
	}
	length = min(length, s.row(most-1)+1-row)
	if length <= most && s.row(length-1) == row+length-1 {
		return stretch{length: length, all: true}
	}
	base := int32(row - s.first)
	n, _ := slices.BinarySearch(s.offsets[:most], base+int32(length))
	return stretch{length: length, picks: s.offsets[:n], base: base}
}
