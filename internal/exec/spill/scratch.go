package spill

import "os"

// A Scratch is a file under os.TempDir that only this process uses.
type Scratch struct{ *os.File }

// NewScratch returns an empty one, which must be discarded.
func NewScratch() (*Scratch, error) {
	file, err := os.CreateTemp("", "levee-scratch-")
	if err != nil {
		return nil, err
	}
	// Where an open file can be removed, not even kill -9 leaves it behind.
	_ = os.Remove(file.Name())
	return &Scratch{file}, nil
}

// Discard frees the file. It does nothing to nil.
func (s *Scratch) Discard() {
	if s != nil {
		_ = s.Close()
		_ = os.Remove(s.Name())
	}
}
