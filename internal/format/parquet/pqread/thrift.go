package pqread

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// These are the parts of parquet.thrift that reading needs. Unlike the types
// of package format they tell an absent null count, field id or checksum from
// a zero one, and they take a fraction of the memory.

type footer struct {
	Schema       []schemaElement   `thrift:"2,required"`
	NumRows      int64             `thrift:"3,required"`
	RowGroups    []rowGroupMeta    `thrift:"4,required"`
	KeyValues    []format.KeyValue `thrift:"5,optional"`
	CreatedBy    string            `thrift:"6,optional"`
	ColumnOrders []columnOrder     `thrift:"7,optional"`
}

type schemaElement struct {
	Type        thrift.Null[format.Type]              `thrift:"1,optional"`
	TypeLength  int32                                 `thrift:"2,optional"`
	Repetition  format.FieldRepetitionType            `thrift:"3,optional"`
	Name        string                                `thrift:"4,required"`
	NumChildren int32                                 `thrift:"5,optional"`
	Converted   thrift.Null[deprecated.ConvertedType] `thrift:"6,optional"`
	Scale       int32                                 `thrift:"7,optional"`
	Precision   int32                                 `thrift:"8,optional"`
	FieldID     thrift.Null[int32]                    `thrift:"9,optional"`
	Logical     format.LogicalType                    `thrift:"10,optional"`
}

type columnOrder struct {
	TypeDefined thrift.Null[struct{}] `thrift:"1,optional"`
	IEEE754     thrift.Null[struct{}] `thrift:"2,optional"`
}

type rowGroupMeta struct {
	Columns []columnChunk `thrift:"1,required"`
	NumRows int64         `thrift:"3,required"`
}

type columnChunk struct {
	FilePath string    `thrift:"1,optional"`
	Meta     chunkMeta `thrift:"3,required"`

	OffsetIndexOffset int64 `thrift:"4,optional"`
	OffsetIndexLength int32 `thrift:"5,optional"`
	ColumnIndexOffset int64 `thrift:"6,optional"`
	ColumnIndexLength int32 `thrift:"7,optional"`

	Crypto thrift.Null[struct{}] `thrift:"8,optional"`
}

type chunkMeta struct {
	Type             format.Type             `thrift:"1,required"`
	Codec            format.CompressionCodec `thrift:"4,required"`
	NumValues        int64                   `thrift:"5,required"`
	PlainSize        int64                   `thrift:"6,optional"`
	Size             int64                   `thrift:"7,required"`
	DataOffset       int64                   `thrift:"9,required"`
	DictionaryOffset int64                   `thrift:"11,optional"`
	Stats            statistics              `thrift:"12,optional"`
}

// start returns the offset of the chunk's first page. Some writers give a
// dictionary offset of zero when they mean none.
func (m *chunkMeta) start() int64 {
	if m.DictionaryOffset > 0 && m.DictionaryOffset < m.DataOffset {
		return m.DictionaryOffset
	}
	return m.DataOffset
}

type statistics struct {
	SignedMax thrift.Null[string] `thrift:"1,optional"`
	SignedMin thrift.Null[string] `thrift:"2,optional"`
	Nulls     thrift.Null[int64]  `thrift:"3,optional"`
	Max       thrift.Null[string] `thrift:"5,optional"`
	Min       thrift.Null[string] `thrift:"6,optional"`
	NaNs      thrift.Null[int64]  `thrift:"9,optional"`
}

type offsetIndex struct {
	Pages []pageLocation `thrift:"1,required"`
}

type pageLocation struct {
	Offset   int64 `thrift:"1,required"`
	FirstRow int64 `thrift:"3,required"`
}

type columnIndex struct {
	NullPages []bool   `thrift:"1,required"`
	Min       []string `thrift:"2,required"`
	Max       []string `thrift:"3,required"`
	Nulls     []int64  `thrift:"5,optional"`
	NaNs      []int64  `thrift:"8,optional"`
}

type pageHeader struct {
	Type       format.PageType                          `thrift:"1,required"`
	PlainSize  int32                                    `thrift:"2,required"`
	Size       int32                                    `thrift:"3,required"`
	CRC        thrift.Null[int32]                       `thrift:"4,optional"`
	V1         thrift.Null[format.DataPageHeader]       `thrift:"5,optional"`
	Dictionary thrift.Null[format.DictionaryPageHeader] `thrift:"7,optional"`
	V2         thrift.Null[format.DataPageHeaderV2]     `thrift:"8,optional"`
}

// maxThriftDepth is well above the nesting of parquet.thrift.
const maxThriftDepth = 32

// decodeThrift decodes the struct at the start of data into v, whose strings
// then point into data, and returns its length.
func decodeThrift(data []byte, v any) (int, error) {
	r := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	if err := walkThrift(r, thrift.STRUCT, 0); err != nil {
		return 0, err
	}
	length := r.BytesRead()
	r.ResetBytes(data)
	return length, thrift.NewDecoder(r).Decode(v)
}

// walkThrift passes over one value to bound its lists and nesting. The decoder
// recurses freely in unknown fields, and a stack overflow cannot be recovered.
func walkThrift(r thrift.Reader, t thrift.Type, depth int) (err error) {
	if depth > maxThriftDepth {
		return errors.New("metadata is nested too deeply")
	}
	switch t {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = r.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = r.ReadInt64()
	case thrift.DOUBLE:
		_, err = r.ReadFloat64()
	case thrift.BINARY:
		_, err = r.ReadBytes()
	case thrift.LIST, thrift.SET:
		var list thrift.List
		if list, err = r.ReadList(); list.Size > MaxFooterItems {
			return failf(ErrLimit, "a list of %d items in the metadata; the most is %d", list.Size, MaxFooterItems)
		}
		for i := int32(0); i < list.Size && err == nil; i++ {
			err = walkThrift(r, list.Type, depth+1)
		}
	case thrift.STRUCT:
		err = walkFields(r, depth)
	default:
		err = fmt.Errorf("unexpected Thrift type %d", t)
	}
	return err
}

func walkFields(r thrift.Reader, depth int) error {
	for {
		field, err := r.ReadField()
		if err != nil || field.Type == thrift.STOP {
			return err
		}
		if field.Type == thrift.TRUE || field.Type == thrift.FALSE {
			continue // the value is in the field's header
		}
		if err := walkThrift(r, field.Type, depth+1); err != nil {
			return err
		}
	}
}
