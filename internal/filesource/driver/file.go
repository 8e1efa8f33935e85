package driver

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"sync"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/format/logical"
	"github.com/levee/levee/storage"
)

// A File is a listed object together with the right to read it.
type File struct {
	storage.Object
	scope   *credentials.Scope
	Skips   SkipRule
	units   *logical.Units // shared by the files of one operation
	Fetched []byte         // all its stored bytes, if they were read ahead
	digest  *digest        // nil if nobody wants one
	top     *top           // nil unless several readers start with it
	// likelyEnd, unless 0, is as far as its reader expects to go. An object store
	// sends all that it is asked for, so the rest is asked for only if it is read.
	likelyEnd int64
}

// InsertedMark ends the name of each file that an insert writes, before the extension.
// A UUID alone would not tell them from the files of other writers.
const InsertedMark = "-levee"

// NewFiles returns the files of one operation.
func NewFiles(scope *credentials.Scope, objects []storage.Object, skips SkipRule) []File {
	files, units := make([]File, len(objects)), new(logical.Units)
	for i, obj := range objects {
		files[i] = File{Object: obj, scope: scope, Skips: skips, units: units}
	}
	return files
}

// UpTo returns f for a reader that will probably stop before end.
func (f File) UpTo(end int64) File {
	f.likelyEnd = end
	return f
}

// TopBytes is more of a file than its head nearly ever takes.
const TopBytes = 64 << 10

// A top is the first TopBytes of a file, once somebody has asked for just those.
type top struct {
	mu    sync.Mutex
	bytes []byte
}

// KeepTop has the copies of f that are made from now on share one request for its first TopBytes.
func (f *File) KeepTop() { f.top = cmp.Or(f.top, &top{}) }

func (t *top) open(ctx context.Context, f File) (io.ReadCloser, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.bytes == nil {
		f.top, f.likelyEnd, f.Size = nil, 0, TopBytes
		if err := f.fetch(ctx); err != nil {
			return nil, err
		}
		t.bytes = f.Fetched
	}
	return io.NopCloser(bytes.NewReader(t.bytes)), nil
}

// ReaderAt reads the listed version of f as it is stored.
func (f File) ReaderAt(ctx context.Context) io.ReaderAt {
	if f.Fetched != nil {
		return bytes.NewReader(f.Fetched)
	}
	if f.digest != nil {
		return digestedReaderAt{f.scope.ReaderAt(ctx, f.Object), f.digest}
	}
	return f.scope.ReaderAt(ctx, f.Object)
}

// Compressed reports whether the file's name says that it is.
func (f File) Compressed() bool { return f.decompressor() != nil }

// FindStart shows find ever larger windows of f from offset on, until it finds the
// start of a row in one. It returns 0 if none is near, or if f is compressed.
func (f File) FindStart(ctx context.Context, offset int64, find func(window []byte) (int, bool)) (int64, error) {
	const firstWindow, lastWindow = 64 << 10, 4 << 20
	for size := int64(firstWindow); size <= lastWindow && !f.Compressed(); size *= 8 {
		window := make([]byte, min(size, f.Size-offset))
		if _, err := io.ReadFull(io.NewSectionReader(f.ReaderAt(ctx), offset, size), window); err != nil {
			return 0, f.Failed(err)
		}
		if start, ok := find(window); ok {
			return offset + int64(start), nil
		}
		if offset+size >= f.Size {
			break
		}
	}
	return 0, nil
}

// CutAfter returns the end of the first marker from offset on, or 0 if none is near or nothing follows it.
func (f File) CutAfter(ctx context.Context, offset int64, marker []byte) (int64, error) {
	return f.FindStart(ctx, offset, func(window []byte) (int, bool) {
		i := bytes.Index(window, marker)
		return i + len(marker), i >= 0 && offset+int64(i+len(marker)) < f.Size
	})
}

// ReadsAtOnce is how many small requests to storage are waited for together.
const ReadsAtOnce = 16

// ReadEach calls read for all items, several at once, and returns what it gave for each.
func ReadEach[T, R any](items []T, read func(T) (R, error)) ([]R, []error) {
	results, errs := make([]R, len(items)), make([]error, len(items))
	// The errors are in errs, and read minds its own context.
	_ = exec.Each(context.Background(), exec.Items(items), ReadsAtOnce, func(_ context.Context, _, i int, item T) error {
		results[i], errs[i] = read(item)
		return nil
	})
	return results, errs
}
