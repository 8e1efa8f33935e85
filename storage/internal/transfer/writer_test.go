package transfer

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/levee/levee/storage"
)

type recorder struct {
	partErr error
	parts   sync.Map
	object  []byte
	aborted bool
}

func (r *recorder) Put(_ context.Context, body *io.SectionReader) (err error) {
	r.object, err = io.ReadAll(body)
	return err
}

func (r *recorder) Part(_ context.Context, index int, body *io.SectionReader) error {
	data, err := io.ReadAll(body)
	r.parts.Store(index, data)
	return errors.Join(err, r.partErr)
}

func (r *recorder) Complete(_ context.Context, parts int) error {
	for index := range parts {
		data, _ := r.parts.Load(index)
		r.object = append(r.object, data.([]byte)...)
	}
	return nil
}

func (r *recorder) Abort(context.Context) { r.aborted = true }

func TestOnlyAWholeObjectIsCompleted(t *testing.T) {
	for _, c := range []struct {
		size    int
		partErr error
		want    string
	}{{2*partSize + 1, nil, ""}, {5 * partSize, nil, ""}, {5*partSize + 1, nil, "at most"}, {wholeParts*partSize + 1, errors.New("refused"), "refused"}} {
		r, data := &recorder{partErr: c.partErr}, noise(c.size)
		w := Create(t.Context(), storage.Location{}, r, 5)
		_, _ = w.Write(data)
		err := w.Close()
		if c.want == "" && (err != nil || r.aborted || !bytes.Equal(r.object, data)) ||
			c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want) || !r.aborted || r.object != nil) {
			t.Errorf("%+v: got %v and %d bytes; aborted: %v", c, err, len(r.object), r.aborted)
		}
	}
	if held := blocksHeld.Load(); held != 0 {
		t.Errorf("%d blocks were not released", held)
	}
}

func TestManyOpenFilesStayWithinTheBudget(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(64))
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	data := noise(3<<20 + 16)
	uploads, writers := make([]recorder, 40), make([]storage.Writer, 40)
	for i := range writers {
		writers[i] = Create(t.Context(), storage.Location{}, &uploads[i], 1)
		defer writers[i].Abort()
	}
	for _, half := range [][]byte{data[:len(data)/2], data[len(data)/2:]} {
		for _, w := range writers {
			_, err := w.Write(half)
			must(t, err)
		}
	}
	if held := blocksHeld.Load() * blockSize; held > 100<<20 {
		t.Errorf("%d bytes are held", held)
	}
	for _, i := range []int{0, 27, 39} { // in memory, and in part in a file
		if must(t, writers[i].Close()); !bytes.Equal(uploads[i].object, data) {
			t.Errorf("file %d has other bytes", i)
		}
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 && runtime.GOOS != "windows" {
		t.Errorf("temporary files can outlive the process: %v", left)
	}
}
