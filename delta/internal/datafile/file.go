package datafile

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
	"github.com/levee/levee/storage"
)

// maxFolderBytes keeps a partition's folder within what file systems allow.
// Values are read from the log, so a cut name loses nothing.
const maxFolderBytes = 200

// A File is a finished, durable data file.
type File struct {
	Add  *action.Add
	Rows int64
}

// An openFile is a data file that is being written.
type openFile struct {
	name      string
	partition action.PartitionValues
	parquet   *pqwrite.File
	out       lazyObject
}

func (w *Writer) newFile(partition action.PartitionValues) *openFile {
	w.mu.Lock()
	defer w.mu.Unlock()
	f := &openFile{name: path.Join(w.folderOf(partition), w.newName()), partition: partition}
	f.out.create = func() (storage.Writer, error) { return w.scope.Create(w.uploads, f.name) }
	f.parquet = pqwrite.NewFile(&f.out)
	w.names, w.open[f] = append(w.names, f.name), true
	return f
}

func (w *Writer) folderOf(partition action.PartitionValues) string {
	folders := make([]string, len(w.def.Partitions))
	for i, column := range w.def.Partitions {
		name := w.def.Physical.Field(column).Name
		folder := action.PartitionDir(name, partition[name])
		folders[i] = strings.ToValidUTF8(folder[:min(len(folder), maxFolderBytes)], "")
		if rest, ok := strings.CutSuffix(folders[i], "."); ok { // which Azure and Windows drop
			folders[i] = rest + "%2E"
		}
	}
	if w.Changes {
		return path.Join("_change_data", path.Join(folders...))
	}
	return path.Join(folders...)
}

func (w *Writer) newName() string {
	codec := map[string]string{"snappy": ".snappy", "zstd": ".zstd", "gzip": ".gz"}[w.def.Codec()]
	return fmt.Sprintf("part-%05d-%s%s.parquet", len(w.names), uuid.NewString(), codec)
}

var ownName = regexp.MustCompile(`^([^/]*=[^/]*/)*part-\d{5,}-[-0-9a-f]{36}(\.\w+)?\.parquet$`)

// CopyName gives a new name, such as a Writer makes, for the copy of a file. It keeps the folders that name partitions.
func CopyName(original string) string {
	name := "part-00000-" + uuid.NewString() + ".parquet"
	folders := strings.Split(original, "/")
	for i := len(folders) - 2; i >= 0 && strings.Contains(folders[i], "="); i-- {
		name = folders[i] + "/" + name
	}
	return name
}

// IsOwnName reports whether a name below a table's folder is one that a Writer makes.
func IsOwnName(name string) bool { return ownName.MatchString(name) }

// finish may run for several files at once.
func (w *Writer) finish(f *openFile) (File, error) {
	summary, err := f.parquet.Close()
	if err == nil {
		err = f.out.object.Close() // a closed Parquet file is never empty
	}
	if err != nil {
		return File{}, err
	}
	w.mu.Lock()
	delete(w.open, f)
	w.mu.Unlock()
	return File{Rows: summary.Rows, Add: &action.Add{
		Path:             action.EncodePath(f.name),
		PartitionValues:  f.partition,
		Size:             summary.Bytes,
		ModificationTime: time.Now().UnixMilli(),
		DataChange:       true,
		Stats:            w.stats.Encode(summary),
		Tags:             w.stats.Tags(summary),
	}}, nil
}

func (f *openFile) abort() {
	if f.out.object != nil {
		f.out.object.Abort()
	}
}

// A lazyObject holds no descriptor or upload until there are bytes for it.
type lazyObject struct {
	create func() (storage.Writer, error)
	object storage.Writer
}

func (o *lazyObject) Write(p []byte) (int, error) {
	if o.object == nil {
		object, err := o.create()
		if err != nil {
			return 0, err
		}
		o.object = object
	}
	return o.object.Write(p)
}

// cleanupTimeout bounds the deleting of files that will never be committed.
const cleanupTimeout = time.Minute

// CleanupContext lets cleaning up go on after ctx was cancelled.
func CleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
}
