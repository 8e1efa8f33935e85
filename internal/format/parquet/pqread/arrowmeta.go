package pqread

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"strings"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/levee/levee/internal/format/logical"
)

// Arrow's writers keep their own schema in the footer, and store some types as
// bare integers. It is walked here beside the Parquet schema, which bounds the
// work: arrow-go's reader trusts the counts and offsets that it finds.

// The slots of Message.fbs and Schema.fbs that are read.
const (
	messageHeader                                           = 2
	schemaFields                                            = 1
	fieldName, fieldTypeID, fieldType, fieldParts, fieldKVs = 0, 2, 3, 5, 6
	typeUnit, timestampZone                                 = 0, 1
	kvKey, kvValue                                          = 0, 1
)

// Members of Arrow's union Type.
const arrowInt, arrowDate, arrowTime, arrowTimestamp, arrowDuration = 2, 8, 9, 10, 18

var arrowUnits = [...]time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}

// A flatTable panics on an offset that lies outside its bytes.
type flatTable struct{ flatbuffers.Table }

func slot(i int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*i) }

// offset is 0 for a slot that is absent.
func (t flatTable) offset(i int) flatbuffers.UOffsetT { return flatbuffers.UOffsetT(t.Offset(slot(i))) }

func (t flatTable) follow(at flatbuffers.UOffsetT) flatTable {
	return flatTable{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(at)}}
}

func (t flatTable) table(i int) flatTable { return t.follow(t.Pos + t.offset(i)) }

func (t flatTable) text(i int) string {
	if t.offset(i) == 0 {
		return ""
	}
	return t.String(t.Pos + t.offset(i))
}

func (t flatTable) count(i int) int {
	if t.offset(i) == 0 {
		return 0
	}
	return t.VectorLen(t.offset(i))
}

func (t flatTable) item(i, k int) flatTable {
	return t.follow(t.Vector(t.offset(i)) + flatbuffers.UOffsetT(4*k))
}

func applyArrowSchema(root *node, encoded string) (err error) {
	damaged := corruptf("the footer's ARROW:schema, which says what its numbers mean, cannot be read")
	defer func() {
		if recover() != nil {
			err = damaged
		}
	}()
	message, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	if err != nil {
		return damaged
	}
	// Most writers put a marker and a length first, and older ones just the length.
	if rest, marked := bytes.CutPrefix(message, []byte{0xff, 0xff, 0xff, 0xff}); marked || int(binary.LittleEndian.Uint32(rest)) == len(rest)-4 {
		message = rest[4:]
	}
	root.applyArrowFields(flatTable{flatbuffers.Table{Bytes: message}}.follow(0).table(messageHeader), schemaFields)
	return nil
}

// applyArrowFields passes over fields that are not the file's: a tool may have
// changed the columns and kept the footer's keys.
func (n *node) applyArrowFields(parent flatTable, list int) {
	if parent.count(list) != len(n.children) {
		return
	}
	named := n.shape == structShape && (n.parent == nil || n.parent.shape != mapShape)
	for i, child := range n.children {
		switch field := parent.item(list, i); {
		case named && field.text(fieldName) != child.Name:
		case child.shape == leafShape:
			child.stored.applyArrowField(field)
		default:
			child.applyArrowFields(field, fieldParts)
		}
	}
}

func (t *storedType) applyArrowField(field flatTable) {
	if t.means.Kind != "" {
		return
	}
	unit := func(absent int16) time.Duration {
		details := field.table(fieldType)
		return arrowUnits[details.GetInt16Slot(slot(typeUnit), absent)]
	}
	extension, details := extensionOf(field)
	switch id := field.GetUint8Slot(slot(fieldTypeID), 0); {
	case extension == "arrow.uuid" && t.kind == binaryKind:
		t.means = logical.Type{Kind: logical.UUID, Raw: true}
	case id == arrowTimestamp && t.kind == timestampKind: // with a zone it is an instant, whatever the writer told Parquet
		t.local = t.local && field.table(fieldType).text(timestampZone) == ""
	case id == arrowInt && t.kind == binaryKind: // from Polars; no specification gives the order of its bytes
		t.means = logical.Type{Kind: logical.Unknown, Name: "Int128"}
	case t.kind != intKind:
	case extension == "arrow.bool8":
		t.means = logical.Type{Kind: logical.Boolean}
	case extension == "pandas.period":
		var period struct{ Freq string }
		_ = json.Unmarshal([]byte(details), &period) // a period without a frequency is refused when it is read
		t.means = logical.Type{Kind: logical.Period, Name: period.Freq}
	case id == arrowDuration:
		t.means = logical.Type{Kind: logical.Duration, Unit: unit(1)}
	case id == arrowTime:
		t.means = logical.Type{Kind: logical.Time, Unit: unit(1)}
	case id == arrowDate && t.width == 8:
		t.means = logical.Type{Kind: logical.Date, Unit: time.Millisecond}
	case id == arrowTimestamp && t.width == 8:
		t.kind, t.unit, t.local = timestampKind, unit(0), field.table(fieldType).text(timestampZone) == ""
	}
}

func extensionOf(field flatTable) (name, details string) {
	const mostKeys = 256
	for k := range min(field.count(fieldKVs), mostKeys) {
		switch kv := field.item(fieldKVs, k); kv.text(kvKey) {
		case "ARROW:extension:name":
			name = kv.text(kvValue)
		case "ARROW:extension:metadata":
			details = kv.text(kvValue)
		}
	}
	return name, details
}
