// Package archive is the folder of a backup: its files, and the manifest that is
// written last and proves them whole. docs/backup.md gives the format.
package archive

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/storage"
)

const (
	format       = 1
	manifestName = "manifest"
	// Dump is the name of the metastore's rows, and Tables that of the folder with one for each table's id.
	Dump   = "metastore.jsonl"
	Tables = "tables"
	// Workers is how many files are read at once.
	Workers = 8
)

// A Manifest lists a backup.
type Manifest struct {
	Format      int       `json:"format"`
	MetastoreID string    `json:"metastoreId"`
	Time        time.Time `json:"time"`
	// Root is the URL of the original's storage root.
	Root  string `json:"root"`
	Files []File `json:"files"`
	// Tables has the version of each, by id. External and Incomplete are names, for whoever restores it.
	Tables     map[string]int64 `json:"tables"`
	External   []string         `json:"external,omitempty"`
	Incomplete []string         `json:"incomplete,omitempty"`
}

// A File is one of a backup.
type File struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// Seal lists all that a folder holds in the manifest, and stores that.
func (m *Manifest) Seal(ctx context.Context, folder *credentials.Scope) error {
	for obj, err := range folder.List(ctx, "", &storage.ListOptions{Recursive: true}) {
		if err != nil {
			return err
		}
		name, _ := folder.Location().Rel(obj.Location)
		m.Files = append(m.Files, File{Name: name, Size: obj.Size})
	}
	err := exec.Each(ctx, exec.Items(m.Files), Workers, func(ctx context.Context, _, i int, f File) (err error) {
		m.Files[i], err = f.read(ctx, folder, io.Discard)
		return err
	})
	if err != nil {
		return err
	}
	m.Format = format
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return folder.Put(ctx, manifestName, fmt.Appendf(text, "\n%x\n", sha256.Sum256(text)))
}

// Open reads the manifest of a folder.
func Open(ctx context.Context, folder *credentials.Scope) (*Manifest, error) {
	data, err := folder.ReadFile(ctx, manifestName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is no backup, or one that was cut off: it has no manifest", folder)
	} else if err != nil {
		return nil, err
	}
	m := &Manifest{}
	text, sum, _ := bytes.Cut(data, []byte("\n"))
	if string(sum) != fmt.Sprintf("%x\n", sha256.Sum256(text)) {
		return nil, damaged(manifestName, "fails its checksum")
	}
	if err := json.Unmarshal(text, m); m.Format > format {
		return nil, fmt.Errorf("the backup needs a newer Levee: it has format %d, and this one knows up to %d", m.Format, format)
	} else if err != nil {
		return nil, damaged(manifestName, "cannot be read")
	}
	return m, nil
}

// CopyTo writes the file to w, and fails afterwards unless it was as the manifest says.
func (f File) CopyTo(ctx context.Context, folder *credentials.Scope, w io.Writer) error {
	switch found, err := f.read(ctx, folder, w); {
	case errors.Is(err, fs.ErrNotExist) && found.Name == "":
		return damaged(f.Name, "is missing")
	case err != nil:
		return err
	case found != f:
		return damaged(f.Name, "fails its checksum")
	}
	return nil
}

// read gives the file as it is, or nothing if it cannot be opened.
func (f File) read(ctx context.Context, folder *credentials.Scope, w io.Writer) (File, error) {
	r, err := folder.Get(ctx, f.Name)
	if err != nil {
		return File{}, err
	}
	defer func() { _ = r.Close() }()
	hash := sha256.New()
	size, err := io.CopyBuffer(io.MultiWriter(w, hash), struct{ io.Reader }{r}, make([]byte, min(max(f.Size, 4<<10), 1<<20)))
	return File{f.Name, size, hex.EncodeToString(hash.Sum(nil))}, err
}

func damaged(name, problem string) error {
	return fmt.Errorf("the backup is damaged: %s %s", name, problem)
}
