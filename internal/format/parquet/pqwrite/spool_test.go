package pqwrite

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

func TestSpooledRowGroupsMakeTheSameFile(t *testing.T) {
	scratch := must(os.Create(filepath.Join(t.TempDir(), "scratch")))
	defer func() { _ = scratch.Close() }()
	for seed := range 100 {
		opts, batches := randomFile(seed)
		if seed < len(leafTypes) {
			s := arrow.NewSchema([]arrow.Field{{Name: "paged", Type: leafTypes[seed], Nullable: true}}, nil)
			opts, batches = nil, []arrow.RecordBatch{newGenerator(seed).batch(s, 2*maxPageEntries)}
		}
		var groups []*RowGroup
		spool := Spool{File: scratch}
		e := must(NewEncoder(batches[0].Schema(), opts, func(g *RowGroup) error {
			groups = append(groups, g)
			return spool.Take(g)
		}))
		var err error
		for _, batch := range batches {
			err = errors.Join(err, e.Write(batch))
		}
		err = errors.Join(err, e.Flush())
		var got bytes.Buffer
		f := NewFile(&got)
		for _, g := range groups {
			err = errors.Join(err, f.Append(g))
		}
		if err != nil {
			t.Fatal(err)
		} else if groups == nil {
			continue
		}
		if want, summary := writeFile(t, opts, batches...); !reflect.DeepEqual(must(f.Close()), summary) || !bytes.Equal(got.Bytes(), want) {
			t.Errorf("seed %d: the file or its summary differs", seed)
		}
	}
}
