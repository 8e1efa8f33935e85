package ledger

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

// Every format opens with the magic and its version and ends with a checksum,
// so that a newer manifest can be told from a damaged one.
const (
	magic         = "LEVEECPY"
	formatVersion = 1

	checksumSize   = 4
	envelopeSize   = len(magic) + 4
	idSize         = 8
	segmentRefSize = idSize + 8 + checksumSize

	// maxEntries keeps a segment's offsets from overflowing.
	maxEntries = 1 << 40
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

func encodeManifest(id int64, segments []segment) []byte {
	data := binary.BigEndian.AppendUint32([]byte(magic), formatVersion)
	data = binary.BigEndian.AppendUint64(data, uint64(id))
	for _, s := range segments {
		data = binary.BigEndian.AppendUint64(data, uint64(s.id))
		data = binary.BigEndian.AppendUint64(data, uint64(s.entries))
		data = binary.BigEndian.AppendUint32(data, s.indexChecksum)
	}
	return binary.BigEndian.AppendUint32(data, checksum(data))
}

func decodeManifest(id int64, data []byte) ([]segment, error) {
	name := manifestName(id)
	body, err := openEnvelope(name, data)
	if err != nil {
		return nil, err
	}
	if len(body) <= idSize || (len(body)-idSize)%segmentRefSize != 0 {
		return nil, corrupt(name, "has the wrong length")
	}
	if int64(binary.BigEndian.Uint64(body)) != id {
		return nil, corrupt(name, "holds another manifest")
	}
	var segments []segment
	for refs := body[idSize:]; len(refs) > 0; refs = refs[segmentRefSize:] {
		s := segment{
			id:            int64(binary.BigEndian.Uint64(refs)),
			entries:       int64(binary.BigEndian.Uint64(refs[idSize:])),
			indexChecksum: binary.BigEndian.Uint32(refs[idSize+8:]),
		}
		if s.id < 0 || s.entries <= 0 || s.entries > maxEntries {
			return nil, corrupt(name, "lists an impossible segment")
		}
		segments = append(segments, s)
	}
	return segments, nil
}

// openEnvelope returns what lies between a manifest's version and its checksum.
func openEnvelope(name string, data []byte) ([]byte, error) {
	end := len(data) - checksumSize
	if end < envelopeSize || !bytes.HasPrefix(data, []byte(magic)) {
		return nil, corrupt(name, "is not a manifest")
	}
	if checksum(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil, corrupt(name, "fails its checksum")
	}
	switch version := binary.BigEndian.Uint32(data[len(magic):]); {
	case version > formatVersion:
		return nil, fmt.Errorf("%w: %s has format version %d, and this release reads version %d",
			ErrNewerFormat, name, version, formatVersion)
	case version == 0:
		return nil, corrupt(name, "has no format version")
	}
	return data[envelopeSize:end], nil
}
