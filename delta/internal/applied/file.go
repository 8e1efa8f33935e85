package applied

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"iter"
	"slices"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

// ErrDamaged means that a file of the ledger is missing or fails its checks.
var ErrDamaged = errors.New("the ledger of applied changes is damaged")

const (
	magic         = "LEVEEAPL"
	formatVersion = 1

	keyBytes     = 16
	indexBytes   = keyBytes + 8
	trailerBytes = 16 + len(magic)
	// A block ends with the key that takes it to blockBytes.
	blockBytes = 4 << 10
	// tailBytes are read when a file is opened, which for a small one is all.
	tailBytes = 64 << 10
	// One read spans a gap of so many bytes between wanted blocks.
	localGap, remoteGap = 32 << 10, 4 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type part struct {
	ID      int64 `json:"id,string"`
	Entries int64 `json:"entries"`
}

// A footer's Parts are the whole ledger, oldest first. The last is the file itself.
type footer struct {
	Layout
	Parts []part `json:"parts"`
}

type block struct {
	first      Key
	start, end int64
	checksum   uint32
}

type file struct {
	footer
	name   string
	scope  *credentials.Scope
	object storage.Object
	tail   []byte
	blocks []block
}

func (f *file) damaged(problem string) error {
	return fmt.Errorf("%w: %s %s", ErrDamaged, f.name, problem)
}

func openFile(ctx context.Context, scope *credentials.Scope, id int64) (_ *file, err error) {
	f := &file{name: Name(id), scope: scope}
	if f.object, err = scope.Stat(ctx, f.name); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %w", f.damaged("is missing"), fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	if err := f.readTail(ctx, min(tailBytes, f.object.Size)); err != nil {
		return nil, err
	}
	if len(f.tail) < trailerBytes || !bytes.HasSuffix(f.tail, []byte(magic)) {
		return nil, f.damaged("is cut short, or is no part of it")
	}
	field := func(i int) int64 { return int64(binary.BigEndian.Uint32(f.tail[len(f.tail)-trailerBytes+4*i:])) }
	indexSize, footerSize, version, checksum := field(0)*indexBytes, field(1), field(2), field(3)
	size := indexSize + footerSize + int64(trailerBytes)
	if size > f.object.Size {
		return nil, f.damaged("has the wrong length")
	}
	if err := f.readTail(ctx, size); err != nil {
		return nil, err
	}
	data := f.tail[int64(len(f.tail))-size:]
	switch {
	case int64(crc32.Checksum(data[:len(data)-len(magic)-4], castagnoli)) != checksum:
		return nil, f.damaged("fails its checksum")
	case version != formatVersion:
		return nil, fmt.Errorf("the ledger of applied changes needs a newer Levee: %s has format version %d", f.name, version)
	case json.Unmarshal(data[indexSize:][:footerSize], &f.footer) != nil || len(f.Parts) == 0 || f.Parts[len(f.Parts)-1].ID != id:
		return nil, f.damaged("has the wrong footer")
	}
	var end int64
	for entry := range slices.Chunk(data[:indexSize], indexBytes) {
		b := block{keyAt(entry), end, end + int64(binary.BigEndian.Uint32(entry[keyBytes:])), binary.BigEndian.Uint32(entry[keyBytes+4:])}
		f.blocks, end = append(f.blocks, b), b.end
	}
	if end+size != f.object.Size {
		return nil, f.damaged("has the wrong length")
	}
	return f, nil
}

func (f *file) readTail(ctx context.Context, size int64) error {
	if size <= int64(len(f.tail)) {
		return nil
	}
	tail, err := f.read(ctx, nil, f.object.Size-size, f.object.Size)
	f.tail = tail
	return err
}

// read may use a buffer for its result.
func (f *file) read(ctx context.Context, buffer []byte, start, end int64) ([]byte, error) {
	if held := f.object.Size - int64(len(f.tail)); start >= held {
		return append(buffer[:0], f.tail[start-held:end-held]...), nil
	}
	stream, err := f.scope.GetRange(ctx, f.object, start, end-start)
	if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }()
	buffer = slices.Grow(buffer[:0], int(end-start))[:end-start]
	_, err = io.ReadFull(stream, buffer)
	return buffer, err
}

// blocksOf gives those that may hold some keys, which ascend.
func (f *file) blocksOf(keys []Key) (blocks []block) {
	for i, b := range f.blocks {
		before, _ := slices.BinarySearchFunc(keys, b.first, Key.Compare)
		if keys = keys[before:]; len(keys) > 0 && (i+1 == len(f.blocks) || keys[0].Compare(f.blocks[i+1].first) < 0) {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// entries yields those of some blocks whose key is wanted. It asks in the order of the keys.
func (f *file) entries(ctx context.Context, blocks []block, wanted func(Key) bool) iter.Seq2[Entry, error] {
	gap, most := int64(remoteGap), int64(2*remoteGap)
	if f.scope.Location().Scheme() == "file" {
		gap, most = localGap, 1<<20
	}
	return func(yield func(Entry, error) bool) {
		var data []byte
		var err error
		for rest := blocks; len(rest) > 0 && err == nil; {
			n, start := 1, rest[0].start
			for n < len(rest) && rest[n].start-rest[n-1].end <= gap && rest[n].end-start <= most {
				n++
			}
			data, err = f.read(ctx, data, start, rest[n-1].end)
			for ; n > 0 && err == nil; n, rest = n-1, rest[1:] {
				err = f.decode(rest[0], data[rest[0].start-start:rest[0].end-start], wanted, yield)
			}
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(Entry{}, err)
		}
	}
}

var errStopped = errors.New("no more entries are wanted")

func (f *file) decode(b block, data []byte, wanted func(Key) bool, yield func(Entry, error) bool) error {
	if crc32.Checksum(data, castagnoli) != b.checksum {
		return f.damaged("fails a checksum")
	}
	for len(data) > 0 {
		size, n := binary.Uvarint(data[min(keyBytes, len(data)):])
		if n <= 0 || size == 0 || size > uint64(len(data)-keyBytes-n) {
			return f.damaged("has a bad entry")
		}
		key, order := keyAt(data), data[keyBytes+n:][:size]
		if wanted(key) && !yield(Entry{key, Order(order)}, nil) {
			return errStopped
		}
		data = data[keyBytes+n+len(order):]
	}
	return nil
}

// writeFile leaves out the entries that a later one makes needless.
func writeFile(ctx context.Context, scope *credentials.Scope, id int64, layout Layout, older []part, entries iter.Seq2[Entry, error]) error {
	stored, err := scope.Create(ctx, Name(id))
	if err != nil {
		return err
	}
	defer stored.Abort()
	out := bufio.NewWriterSize(stored, tailBytes) // it keeps its first error for Flush
	var index, data []byte
	endBlock := func() {
		index = binary.BigEndian.AppendUint32(append(index, data[:keyBytes]...), uint32(len(data)))
		index = binary.BigEndian.AppendUint32(index, crc32.Checksum(data, castagnoli))
		_, _ = out.Write(data)
		data = data[:0]
	}
	var last Entry
	own, lastAt := part{ID: id}, 0
	for entry, err := range entries {
		switch sameKey := own.Entries > 0 && entry.Key == last.Key; {
		case err != nil:
			return err
		case sameKey && (!layout.History || entry == last):
			data, own.Entries = data[:lastAt], own.Entries-1
		case !sameKey && len(data) >= blockBytes:
			endBlock()
		}
		last, lastAt, own.Entries = entry, len(data), own.Entries+1
		data = append(binary.AppendUvarint(entry.Key.appendTo(data), uint64(len(entry.Order))), entry.Order...)
	}
	if len(data) > 0 {
		endBlock()
	}
	text, _ := json.Marshal(footer{layout, append(slices.Clip(older), own)}) // it has only plain values
	end := slices.Concat(index, text)
	for _, field := range []int{len(index) / indexBytes, len(text), formatVersion} {
		end = binary.BigEndian.AppendUint32(end, uint32(field))
	}
	_, _ = out.Write(append(binary.BigEndian.AppendUint32(end, crc32.Checksum(end, castagnoli)), magic...))
	if err := out.Flush(); err != nil {
		return err
	}
	return stored.Close()
}
