package ledger

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
	"time"
)

// A File is a source file as it was listed.
type File struct {
	URL  string // canonical
	Size int64
	ETag string
	// ChangeTime, unless zero, counts as a part of the ETag wherever there is a digest to settle a doubt.
	ChangeTime time.Time
	// Digest is a checksum of its bytes, or 0 if none is known. Lookup ignores it.
	Digest uint64
	// Column is the number of the table's column that names the file in all its rows, or 0. Lookup ignores it.
	Column uint16
}

const (
	folderHashSize = 4
	keySize        = folderHashSize + 16
	etagOffset     = keySize + 8
	digestOffset   = etagOffset + 4 // where an entry of format 1 ends
	entrySize      = digestOffset + 8

	sizeBits = 48
	sizeMask = 1<<sizeBits - 1
)

// An entry is a key, then the file's Column and size, a hash of its ETag and its digest. The key opens
// with a hash of the folder, so that the files of one folder lie together and a
// lookup reads little of a ledger that many folders have fed.
type entry [entrySize]byte

func newEntry(f File) entry {
	url := []byte(f.URL)
	folderHash := sha256.Sum256(url[:strings.LastIndexByte(f.URL, '/')+1])
	urlHash := sha256.Sum256(url)

	var e entry
	copy(e[:folderHashSize], folderHash[:])
	copy(e[folderHashSize:keySize], urlHash[:])
	binary.BigEndian.PutUint64(e[keySize:], uint64(f.Column)<<sizeBits|uint64(f.Size)&sizeMask)
	binary.BigEndian.PutUint32(e[etagOffset:], f.etagHash(f.Digest))
	binary.BigEndian.PutUint64(e[digestOffset:], f.Digest)
	return e
}

// etagHash is what an entry with the given digest holds of f's ETag.
func (f *File) etagHash(digest uint64) uint32 {
	etag := []byte(f.ETag)
	if digest != 0 && !f.ChangeTime.IsZero() {
		etag = binary.BigEndian.AppendUint64(etag, uint64(f.ChangeTime.UnixNano()))
	}
	hash := sha256.Sum256(etag)
	return binary.BigEndian.Uint32(hash[:])
}

func (e *entry) size() uint64   { return binary.BigEndian.Uint64(e[keySize:]) & sizeMask }
func (e *entry) column() uint16 { return binary.BigEndian.Uint16(e[keySize:]) }
func (e *entry) etag() uint32   { return binary.BigEndian.Uint32(e[etagOffset:]) }
func (e *entry) digest() uint64 { return binary.BigEndian.Uint64(e[digestOffset:]) }

// compareKeys orders two byte strings that each open with a key.
func compareKeys(a, b []byte) int {
	return bytes.Compare(a[:keySize], b[:keySize])
}

// sortedEntries returns one entry for each distinct URL, in key order.
func sortedEntries(files []File) []entry {
	entries := make([]entry, len(files))
	for i, f := range files {
		entries[i] = newEntry(f)
	}
	slices.SortFunc(entries, func(a, b entry) int { return compareKeys(a[:], b[:]) })
	return slices.CompactFunc(entries, func(a, b entry) bool { return compareKeys(a[:], b[:]) == 0 })
}
