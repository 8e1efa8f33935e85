// Package dv reads and writes deletion vectors: the sets of a data file's row
// positions that are no longer part of the table.
package dv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/google/uuid"

	"github.com/levee/levee/delta/internal/action"
)

// MaxBytes bounds one vector. It is enough for any subset of two billion rows.
const MaxBytes = 256 << 20

const (
	portableMagic = 1681511377
	// nativeMagic starts an older form: a count, then each 32-bit bitmap after its size.
	nativeMagic = 1681511376

	fileVersion = 1
	frameBytes  = 8 // a vector's size before it, and its checksum after
	uuidLetters = 20
)

// Rows is a set of row positions.
type Rows = roaring64.Bitmap

// Path gives the URI of the file that holds a vector, or "" for an inline one.
func Path(v *action.DeletionVector) (string, error) {
	switch v.StorageType {
	case "i":
		return "", nil
	case "p":
		if v.PathOrInlineDV == "" {
			return "", errors.New("its path is empty")
		}
		return v.PathOrInlineDV, nil
	case "u":
		split := max(0, len(v.PathOrInlineDV)-uuidLetters)
		id, err := decodeZ85(v.PathOrInlineDV[split:])
		if err != nil || len(id) != len(uuid.UUID{}) {
			return "", fmt.Errorf("%q does not end in an encoded UUID", v.PathOrInlineDV)
		}
		return action.EncodePath(path.Join(v.PathOrInlineDV[:split], fileName(uuid.UUID(id)))), nil
	}
	return "", fmt.Errorf("its storage type %q is unknown", v.StorageType)
}

func fileName(id uuid.UUID) string { return "deletion_vector_" + id.String() + ".bin" }

// Read decodes and checks a vector. file is the one at Path, or nil if it is inline.
func Read(v *action.DeletionVector, file io.ReaderAt) (*Rows, error) {
	if v.SizeInBytes < 0 || v.SizeInBytes > MaxBytes {
		return nil, fmt.Errorf("its size, %d bytes, is not between 0 and %d", v.SizeInBytes, MaxBytes)
	}
	var data []byte
	var err error
	if file != nil {
		data, err = readFrame(v, file)
	} else if data, err = decodeZ85(v.PathOrInlineDV); err == nil {
		data = data[:min(len(data), int(v.SizeInBytes))] // less the padding
	}
	if err != nil {
		return nil, err
	}
	rows, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("its bitmap is damaged: %w", err)
	}
	if count := rows.GetCardinality(); count != uint64(v.Cardinality) {
		return nil, fmt.Errorf("it holds %d rows, and the log says %d", count, v.Cardinality)
	}
	return rows, nil
}

func readFrame(v *action.DeletionVector, file io.ReaderAt) ([]byte, error) {
	offset := int64(1) // the first vector follows the file's version
	if v.Offset != nil && *v.Offset != 0 {
		offset = int64(*v.Offset)
	}
	frame := make([]byte, v.SizeInBytes+frameBytes)
	if n, err := file.ReadAt(frame, offset); n < len(frame) {
		if errors.Is(err, io.EOF) {
			err = errors.New("the file is cut short")
		}
		return nil, err
	}
	data, checksum := frame[4:len(frame)-4], frame[len(frame)-4:]
	if size := binary.BigEndian.Uint32(frame); size != uint32(v.SizeInBytes) {
		return nil, fmt.Errorf("it has %d bytes at offset %d, and the log says %d", size, offset, v.SizeInBytes)
	}
	if crc32.ChecksumIEEE(data) != binary.BigEndian.Uint32(checksum) {
		return nil, fmt.Errorf("the checksum at offset %d is wrong", offset)
	}
	return data, nil
}

func decode(data []byte) (rows *Rows, err error) {
	defer func() { // the library trusts its input further than it should
		if cause := recover(); cause != nil {
			rows, err = nil, fmt.Errorf("%v", cause)
		}
	}()
	le, be := binary.LittleEndian, binary.BigEndian
	switch {
	case len(data) >= 12 && le.Uint32(data) == portableMagic:
		return decodePortable(data[4:])
	case len(data) >= 8 && le.Uint32(data) == nativeMagic:
		return decodeNative(data[4:], le)
	case len(data) >= 8 && be.Uint32(data) == nativeMagic:
		return decodeNative(data[4:], be)
	}
	return nil, errors.New("its format is unknown")
}

func decodePortable(data []byte) (*Rows, error) {
	if buckets := binary.LittleEndian.Uint64(data); buckets > uint64(len(data))/12 {
		return nil, io.ErrUnexpectedEOF
	}
	rows := new(Rows)
	if _, err := rows.ReadFrom(bytes.NewReader(data)); err != nil {
		return nil, err
	}
	return rows, rows.Validate()
}

func decodeNative(data []byte, order binary.ByteOrder) (*Rows, error) {
	switch count := order.Uint32(data); {
	case count == 0:
		return new(Rows), nil
	case count > 1:
		return nil, errors.New("it is of the older form, for a file of over four billion rows")
	case len(data) < 8:
		return nil, io.ErrUnexpectedEOF
	}
	low := roaring.New()
	if _, err := low.ReadFrom(bytes.NewReader(data[8:])); err != nil {
		return nil, err
	}
	return roaring64.Roaring32AsRoaring64(low), low.Validate()
}

// A File gathers vectors that are to be stored together, in the table's folder.
type File struct {
	id   uuid.UUID
	data []byte
}

// NewFile returns an empty File with a name of its own.
func NewFile() *File { return &File{uuid.New(), []byte{fileVersion}} }

// Name is where the file must be stored.
func (f *File) Name() string { return fileName(f.id) }

// Bytes is the file's content so far.
func (f *File) Bytes() []byte { return f.data }

// Add appends a vector, and returns what the log says of it.
func (f *File) Add(rows *Rows) (*action.DeletionVector, error) {
	rows.RunOptimize()
	data := bytes.NewBuffer(binary.LittleEndian.AppendUint32(nil, portableMagic))
	if _, err := rows.WriteTo(data); err != nil {
		return nil, err
	}
	if data.Len() > MaxBytes {
		return nil, fmt.Errorf("a deletion vector of %d bytes is over the limit of %d", data.Len(), MaxBytes)
	}
	v := &action.DeletionVector{
		StorageType: "u", PathOrInlineDV: encodeZ85(f.id[:]), Offset: new(int32(len(f.data))),
		SizeInBytes: int32(data.Len()), Cardinality: int64(rows.GetCardinality()),
	}
	f.data = append(binary.BigEndian.AppendUint32(f.data, uint32(data.Len())), data.Bytes()...)
	f.data = binary.BigEndian.AppendUint32(f.data, crc32.ChecksumIEEE(data.Bytes()))
	return v, nil
}
