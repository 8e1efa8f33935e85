package copyinto

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/format/manifest"
)

// Rows wait for the quarantine table in a file of bad records, whose first line is a waitingHead.

const waitingFormat = 1

type waitingHead struct {
	Format int       `json:"format"`
	Target string    `json:"target"`
	Time   time.Time `json:"time"`
}

// newWaitingFile gives a file in the table's folder, and its id.
func newWaitingFile(table *credentials.Scope) (_ *badRecordFile, id int64) {
	var random [8]byte
	_, _ = rand.Read(random[:]) // it never fails
	id = int64(binary.LittleEndian.Uint64(random[:]) >> 1)
	return &badRecordFile{folder: table, name: manifest.RejectedName(id), head: &waitingHead{waitingFormat, table.String(), time.Now().UTC()}}, id
}

// readWaiting gives the rows of a file in the columns of a quarantine table.
func readWaiting(ctx context.Context, table *credentials.Scope, id int64, emit func(arrow.RecordBatch) error) error {
	name := manifest.RejectedName(id)
	file, err := table.Get(ctx, name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	lines := json.NewDecoder(bufio.NewReaderSize(file, 64<<10))
	rows := waitingRows{RecordBuilder: array.NewRecordBuilder(memory.DefaultAllocator, quarantineColumns), load: loadID(id)}
	if err := lines.Decode(&rows.head); err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	} else if rows.head.Format != waitingFormat {
		return fmt.Errorf("%w: %s is of format %d", ErrNewerLedger, name, rows.head.Format)
	}
	for emitted := int64(0); ; {
		var line badRecordLine
		if err := lines.Decode(&line); errors.Is(err, io.EOF) {
			return emit(rows.NewRecordBatch())
		} else if err != nil {
			return fmt.Errorf("read %s: %w", name, err)
		}
		if rows.add(line); lines.InputOffset()-emitted >= exec.BatchBytes/2 {
			if err := emit(rows.NewRecordBatch()); err != nil {
				return err
			}
			emitted = lines.InputOffset()
		}
	}
}

// waitingRows builds batches of quarantineColumns. An empty text is a null.
type waitingRows struct {
	*array.RecordBuilder
	head waitingHead
	load string
}

func (r waitingRows) add(l badRecordLine) {
	for i, value := range []any{l.File, l.Line, l.Column, l.Value, l.Record, l.Reason, l.Dropped, l.Bytes, r.head.Target, r.load, r.head.Time} {
		switch b := r.Field(i).(type) {
		case *array.StringBuilder:
			if value == "" {
				b.AppendNull()
			} else {
				b.Append(value.(string))
			}
		case *array.BinaryBuilder:
			if l.Bytes == nil {
				b.AppendNull()
			} else {
				b.Append(l.Bytes)
			}
		case *array.Int64Builder:
			b.Append(l.Line)
		case *array.BooleanBuilder:
			b.Append(l.Dropped)
		case *array.TimestampBuilder:
			b.Append(arrow.Timestamp(r.head.Time.UnixMicro()))
		}
	}
}
