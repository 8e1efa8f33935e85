// Package editdistance measures how alike two texts are.
package editdistance

// Between is the Levenshtein distance: the fewest characters to insert, delete
// or replace in one text to get the other.
func Between(x, y string) int { return new(Measure).Between(x, y) }

// A Measure finds many distances in the same memory. It is not safe for concurrent use.
type Measure struct {
	// Stop, if set, is asked now and then during long work. Once it says so, results mean nothing.
	Stop func() bool

	short []rune
	row   []int32
	steps int
}

// Between is the function of that name.
func (m *Measure) Between(x, y string) int {
	if len(x) < len(y) {
		x, y = y, x
	}
	short, row := m.short[:0], append(m.row[:0], 0)
	for _, r := range y {
		short, row = append(short, r), append(row, int32(len(row)))
	}
	m.short, m.row = short, row
	for _, a := range x {
		if m.steps += len(row); m.steps > 1<<20 && m.Stop != nil {
			if m.Stop() {
				break
			}
			m.steps = 0
		}
		diagonal, left, above := row[0], row[0]+1, row[1:][:len(short)]
		row[0] = left
		for j, b := range short {
			if a != b {
				diagonal++
			}
			left = min(diagonal, above[j]+1, left+1)
			diagonal, above[j] = above[j], left
		}
	}
	return int(row[len(short)])
}
