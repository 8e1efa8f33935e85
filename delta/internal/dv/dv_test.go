package dv

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee/delta/internal/action"
)

// everyContainer has an array, a bitmap and a run, and a second bucket.
func everyContainer() *Rows {
	rows := new(Rows)
	rows.AddMany([]uint64{1, 7, 1<<32 + 5})
	for i := uint64(1 << 16); i < 2<<16; i += 3 {
		rows.Add(i)
	}
	rows.AddRange(3<<16, 4<<16-9)
	return rows
}

func TestRoundTrip(t *testing.T) {
	file := NewFile()
	for _, rows := range []*Rows{everyContainer(), new(Rows), everyContainer()} {
		v, err := file.Add(rows)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Read(v, bytes.NewReader(file.Bytes())); err != nil || !got.Equals(rows) {
			t.Errorf("at offset %d: %v", *v.Offset, err)
		}
		if got, err := Path(v); err != nil || got != file.Name() {
			t.Errorf("path %q, %v; want %q", got, err, file.Name())
		}
	}
}

func TestExamplesOfTheProtocol(t *testing.T) {
	got, err := Path(&action.DeletionVector{StorageType: "u", PathOrInlineDV: "ab^-aqEH.-t@S}K{vb[*k^"})
	if want := "ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin"; got != want {
		t.Errorf("got %q, %v", got, err)
	}
	inline := "wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L"
	rows, err := Read(&action.DeletionVector{StorageType: "i", PathOrInlineDV: inline, SizeInBytes: 40, Cardinality: 6}, nil)
	if err != nil || !slices.Equal(rows.ToArray(), []uint64{3, 4, 7, 11, 18, 29}) {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestDamage(t *testing.T) {
	for want, damage := range map[string]func(*action.DeletionVector, []byte) []byte{
		"checksum":      func(_ *action.DeletionVector, file []byte) []byte { file[40] ^= 1; return file },
		"cut short":     func(_ *action.DeletionVector, file []byte) []byte { return file[:len(file)-1] },
		"the log says":  func(v *action.DeletionVector, file []byte) []byte { v.Cardinality++; return file },
		"not between 0": func(v *action.DeletionVector, file []byte) []byte { v.SizeInBytes = 1 << 30; return file },
	} {
		file := NewFile()
		v, _ := file.Add(everyContainer())
		if _, err := Read(v, bytes.NewReader(damage(v, file.Bytes()))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	small, file := new(Rows), NewFile()
	small.AddRange(5, 500)
	small.AddMany([]uint64{1 << 17, 1 << 33})
	_, _ = file.Add(small)
	f.Add(file.Bytes()[5 : len(file.Bytes())-4])
	f.Fuzz(func(t *testing.T, data []byte) {
		if rows, err := decode(data); err == nil && rows.GetCardinality() < 1<<20 && !slices.IsSorted(rows.ToArray()) {
			t.Errorf("rows out of order: %v", rows)
		}
	})
}
