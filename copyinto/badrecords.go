package copyinto

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/storage"
)

// badRecordsFolder authorizes the folder for bad records. It gives nil if none is wanted.
func badRecordsFolder(ctx context.Context, table *credentials.Scope, src *filesource.Source, folder *credentials.Scope) (*credentials.Scope, error) {
	if folder == nil {
		if src.BadRecordsPath() == "" {
			return nil, nil
		}
		loc, err := storage.Parse(src.BadRecordsPath())
		if err == nil {
			loc, err = loc.Resolve()
		}
		if err != nil {
			return nil, err
		}
		folder = table.ForTable("").At(loc)
	}
	switch loc := folder.Location(); {
	case table.Location().Contains(loc):
		return nil, fmt.Errorf("%s lies within the table's own folder, where VACUUM may delete the records; keep the two apart", loc)
	case loc.Contains(src.Location()):
		return nil, fmt.Errorf("%s holds the source, so the records could be taken for its files; give them a folder of their own", loc)
	}
	return folder.Begin(ctx, credentials.Write)
}

// rejects are where the bad records of one attempt go.
type rejects struct {
	files  []*badRecordFile
	report *badRecordFile // in the user's folder, or nil
	id     int64          // of the file that waits for the quarantine table
	count  int64
}

func (a *attempt) newRejects() *rejects {
	r := &rejects{}
	if a.badRecords != nil {
		r.report = &badRecordFile{folder: a.badRecords, name: fmt.Sprintf("%s-%s.jsonl", time.Now().UTC().Format("20060102T150405"), rand.Text())}
		r.files = append(r.files, r.report)
	}
	if a.quarantine != nil {
		var waiting *badRecordFile
		waiting, r.id = newWaitingFile(a.tx.Scope())
		r.files = append(r.files, waiting)
	}
	return r
}

func (r *rejects) add(ctx context.Context, bad filesource.BadRecord) error {
	r.count++
	for _, f := range r.files {
		if err := f.add(ctx, bad); err != nil {
			return err
		}
	}
	return nil
}

func (r *rejects) discard(ctx context.Context) {
	for _, f := range r.files {
		f.discard(ctx)
	}
}

// keepRejects makes them durable, and has the result and the commit name them.
func (a *attempt) keepRejects(r *rejects) error {
	for _, f := range r.files {
		at, err := f.close()
		if err != nil {
			return err
		} else if f == r.report {
			a.result.BadRecords = at
		}
	}
	if a.quarantine != nil && r.count > 0 {
		a.result.RowsQuarantined, a.result.LoadID = r.count, loadID(r.id)
		delta.Internal(nil).Loading(a.tx).Mark(delta.AppVersion{ID: a.quarantine.app, Version: r.id, NeverExpires: true})
	}
	return nil
}

// A badRecordFile streams the bad records of one attempt. The first creates it.
type badRecordFile struct {
	folder *credentials.Scope
	name   string
	head   *waitingHead // its first line, or nil

	out     storage.Writer
	buffer  *bufio.Writer
	encoder *json.Encoder
}

type badRecordLine struct {
	File    string `json:"file"`
	Line    int64  `json:"line"`
	Record  string `json:"record"`
	Reason  string `json:"reason"`
	Dropped bool   `json:"dropped"`
	Column  string `json:"column,omitempty"`
	Value   string `json:"value,omitempty"`
	// Bytes is the record if it is not UTF-8, which JSON text would alter.
	Bytes []byte `json:"record_base64,omitempty"`
}

func (b *badRecordFile) add(ctx context.Context, bad filesource.BadRecord) error {
	if b.out == nil {
		out, err := b.folder.Create(ctx, b.name)
		if err != nil {
			return b.failure(err)
		}
		b.out, b.buffer = out, bufio.NewWriterSize(out, 64<<10)
		b.encoder = json.NewEncoder(b.buffer)
		if b.encoder.SetEscapeHTML(false); b.head != nil {
			if err := b.encoder.Encode(b.head); err != nil {
				return b.failure(err)
			}
		}
	}
	line := badRecordLine{File: bad.File.String(), Line: bad.Line, Record: bad.Record, Reason: bad.Reason, Dropped: bad.Dropped, Column: bad.Column, Value: bad.Value}
	if !utf8.ValidString(bad.Record) {
		line.Bytes = []byte(bad.Record)
	}
	return b.failure(b.encoder.Encode(line))
}

// close makes the file durable and says where it is, if there is one.
func (b *badRecordFile) close() (storage.Location, error) {
	if b.out == nil {
		return storage.Location{}, nil
	}
	err := b.buffer.Flush()
	if err == nil {
		err = b.out.Close()
	}
	if err != nil {
		return storage.Location{}, b.failure(err)
	}
	return b.folder.Location().Join(b.name)
}

// discard removes the file, closed or not, even if ctx is cancelled.
func (b *badRecordFile) discard(ctx context.Context) {
	if b.out == nil {
		return
	}
	b.out.Abort()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	_ = b.folder.Delete(ctx, b.name) // the load's own outcome is the one to report
}

func (b *badRecordFile) failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("write bad records to %s: %w", b.folder.Location(), err)
}
