// Package manifest is the stored form of the manifests of the COPY INTO ledger,
// which loads write and VACUUM collects. docs/compatibility.md gives the format.
package manifest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
)

// AppID is the application whose transaction version is the current manifest's id.
const AppID = "levee.copyinto"

// Empty is the id of no manifest: the table was replaced, and has loaded nothing since.
const Empty int64 = 0

// Folder holds the ledger, below the table's folder.
const Folder = "_levee/copyinto/"

var (
	// ErrCorrupt means that a file of the ledger is missing or fails its checks.
	ErrCorrupt = errors.New("the ledger of loaded files is damaged")
	// ErrNewerFormat means that a later release of Levee wrote the ledger.
	ErrNewerFormat = errors.New("the ledger of loaded files needs a newer Levee")
)

// Every format opens with the magic and its version and ends with a checksum,
// so that a newer manifest can be told from a damaged one.
const (
	magic         = "LEVEECPY"
	formatVersion = 2

	// ChecksumSize is the length of a stored Checksum.
	ChecksumSize   = 4
	envelopeSize   = len(magic) + 4
	idSize         = 8
	segmentRefSize = idSize + 8 + ChecksumSize

	// maxEntries keeps a segment's offsets from overflowing.
	maxEntries = 1 << 40
)

// A Segment is what a manifest says of one file of entries.
type Segment struct {
	ID, Entries   int64
	IndexChecksum uint32
	// NoDigests says that the manifest is of format 1, whose entries are shorter.
	// No later manifest may list such a segment.
	NoDigests bool
}

// A Move says that what lay at one URL lies at another. Neither ends in a slash.
type Move struct{ From, To string }

// Name is where a manifest lies below the table's folder.
func Name(id int64) string { return fmt.Sprintf("%s%016x.manifest", Folder, id) }

// SegmentName is where a segment lies below the table's folder.
func SegmentName(id int64) string { return fmt.Sprintf("%s%016x.segment", Folder, id) }

var ownName = regexp.MustCompile(`^` + Folder + `[0-7][0-9a-f]{15}\.(manifest|segment)$`)

// IsOwnName reports whether Name or SegmentName could have given a name.
func IsOwnName(name string) bool { return ownName.MatchString(name) }

// Corrupt returns an ErrCorrupt that says what is wrong with a file.
func Corrupt(name, problem string) error { return fmt.Errorf("%w: %s %s", ErrCorrupt, name, problem) }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum is the one that all the ledger's files use.
func Checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// Encode gives the content of a manifest.
func Encode(id int64, segments []Segment, moves ...Move) []byte {
	data := binary.BigEndian.AppendUint32([]byte(magic), formatVersion)
	data = binary.BigEndian.AppendUint64(data, uint64(id))
	for _, s := range segments {
		data = binary.BigEndian.AppendUint64(data, uint64(s.ID))
		data = binary.BigEndian.AppendUint64(data, uint64(s.Entries))
		data = binary.BigEndian.AppendUint32(data, s.IndexChecksum)
	}
	if len(moves) > 0 {
		data = append(data, movesMark[:]...)
	}
	for _, move := range moves {
		data = fmt.Appendf(data, "%s\n%s\n", move.From, move.To)
	}
	return binary.BigEndian.AppendUint32(data, Checksum(data))
}

// movesMark stands in the place of a segment's reference. Lines follow it, two for each move.
var movesMark [segmentRefSize]byte

// Decode checks the content of a manifest, and returns its segments.
func Decode(id int64, data []byte) ([]Segment, error) {
	segments, _, err := DecodeAll(id, data)
	return segments, err
}

// DecodeAll is Decode with the moves, oldest first.
func DecodeAll(id int64, data []byte) (segments []Segment, moves []Move, err error) {
	name := Name(id)
	body, err := openEnvelope(name, data)
	if err != nil {
		return nil, nil, err
	}
	if len(body) <= idSize {
		return nil, nil, Corrupt(name, "has the wrong length")
	}
	if int64(binary.BigEndian.Uint64(body)) != id {
		return nil, nil, Corrupt(name, "holds another manifest")
	}
	for refs := body[idSize:]; len(refs) > 0; refs = refs[segmentRefSize:] {
		if len(refs) < segmentRefSize {
			return nil, nil, Corrupt(name, "has the wrong length")
		}
		if lines, ok := bytes.CutPrefix(refs, movesMark[:]); ok && len(segments) > 0 {
			moves, err = decodeMoves(name, string(lines))
			return segments, moves, err
		}
		s := Segment{
			ID:            int64(binary.BigEndian.Uint64(refs)),
			Entries:       int64(binary.BigEndian.Uint64(refs[idSize:])),
			IndexChecksum: binary.BigEndian.Uint32(refs[idSize+8:]),
			NoDigests:     versionOf(data) == 1,
		}
		if s.ID < 0 || s.Entries <= 0 || s.Entries > maxEntries {
			return nil, nil, Corrupt(name, "lists an impossible segment")
		}
		segments = append(segments, s)
	}
	return segments, nil, nil
}

func decodeMoves(name, lines string) (moves []Move, _ error) {
	lines, ended := strings.CutSuffix(lines, "\n")
	for urls := range slices.Chunk(strings.Split(lines, "\n"), 2) {
		if !ended || len(urls) < 2 || slices.Contains(urls, "") {
			return nil, Corrupt(name, "lists an impossible move")
		}
		moves = append(moves, Move{urls[0], urls[1]})
	}
	return moves, nil
}

func versionOf(data []byte) uint32 { return binary.BigEndian.Uint32(data[len(magic):]) }

// openEnvelope returns what lies between a manifest's version and its checksum.
func openEnvelope(name string, data []byte) ([]byte, error) {
	end := len(data) - ChecksumSize
	if end < envelopeSize || !bytes.HasPrefix(data, []byte(magic)) {
		return nil, Corrupt(name, "is not a manifest")
	}
	if Checksum(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil, Corrupt(name, "fails its checksum")
	}
	switch version := versionOf(data); {
	case version > formatVersion:
		return nil, fmt.Errorf("%w: %s has format version %d, and this release reads up to version %d",
			ErrNewerFormat, name, version, formatVersion)
	case version == 0:
		return nil, Corrupt(name, "has no format version")
	}
	return data[envelopeSize:end], nil
}
