package pqread

import (
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/parquet-go/parquet-go/format"
)

const (
	indexBytes = 4
	// maxKeptEntry bounds the entries of a dictionary that stays one. A batch counts each
	// index as the longest entry, so a longer one would make batches short.
	maxKeptEntry = 256
)

// A dictionary is a chunk's, converted once so that its pages need only gather. Its
// values never change, so cursors and batches share them.
type dictionary struct {
	values
	count, longest int
	width          int // of the conversion that made it
	array          *array.Data

	mu       sync.Mutex
	verdicts map[*Test]*verdicts
}

var booleans = &dictionary{values: values{data: []byte{0, 1}}, count: 2}

// keeping says which dictionaries a top-level column leaves as they are.
type keeping uint8

const (
	keepNone keeping = iota
	keepText         // those of byte arrays that repeat; numbers are gathered faster than a consumer could
	keepAll
)

func usesDictionary(e format.Encoding) bool { return e == format.RLEDictionary || e == plainDictionary }

// chooseForm holds indexes from a batch's first entry on, for as long as the pages have them.
func (c *column) chooseForm(first bool) error {
	d := c.dictionary
	if first {
		c.indexes = c.indexed && d != booleans && d.count > 0 && d.longest <= maxKeptEntry &&
			(c.keeps == keepAll || c.keeps == keepText && c.to == 0 && d.count <= c.chunk.rows/4)
		c.makeRoom()
	}
	if !c.indexes || c.indexed {
		return nil
	}
	indexes := view[int32](c.values.data)
	c.values, c.indexes = values{offsets: []int32{0}}, false
	return c.values.appendIndexed(d, c.to, indexes)
}

// meetDictionary takes the dictionary page whose header was just read.
func (c *column) meetDictionary(h *pageHeader, start int64) error {
	if c.dictionary != nil && start != c.chunk.meta.start() {
		return corruptf("a column chunk has two dictionaries")
	}
	end := c.pages.at + int64(h.Size)
	defer c.pages.seek(end)
	if c.levelsOnly {
		return nil
	}
	return c.shareDictionary(func() (*pageHeader, error) { return h, nil })
}

// returnForDictionary reads the first page of a chunk in which the column has jumped.
func (c *column) returnForDictionary() error {
	defer c.pages.seek(c.pages.at)
	return c.shareDictionary(func() (*pageHeader, error) {
		c.pages.seek(c.chunk.meta.start())
		return c.pages.nextHeader(true)
	})
}

// shareDictionary reads the page that find leads to, unless another cursor has.
func (c *column) shareDictionary(find func() (*pageHeader, error)) error {
	c.chunk.loading.Lock()
	defer c.chunk.loading.Unlock()
	if d := c.chunk.dictionary; d == nil || d.width != c.to {
		h, err := find()
		if err != nil || h.Type != format.DictionaryPage {
			return err
		}
		if c.chunk.dictionary, err = c.readDictionary(h); err != nil {
			return err
		}
	}
	c.dictionary = c.chunk.dictionary
	return nil
}

func (c *column) readDictionary(h *pageHeader) (*dictionary, error) {
	defer c.pages.trim()
	p, err := c.pages.read(h, c.leaf)
	switch {
	case err != nil:
		return nil, err
	case p.count < 0:
		return nil, corruptf("a dictionary of %d values", p.count)
	case c.leaf.stored.kind == boolKind, p.encoding != format.Plain && p.encoding != plainDictionary:
		return nil, failf(ErrUnsupported, "a dictionary of %s in the encoding %s", c.leaf.stored.physical, p.encoding)
	}
	p.encoding = format.Plain
	plain, err := c.plainValues(p)
	if err != nil {
		return nil, err
	}
	d := &dictionary{values: values{offsets: []int32{0}}, count: p.count, width: c.to}
	if c.to == 0 {
		d.data = uncleared(len(plain) + slack)[:0]
	}
	if _, err := d.appendPlain(&c.conversion, plain, stretch{length: p.count, all: true}, nil); err != nil {
		return nil, err
	}
	for i, end := range d.offsets[1:] {
		d.longest = max(d.longest, int(end-d.offsets[i]))
	}
	d.array = array.NewData(c.valueType, d.count, slices.Insert(d.buffers(c.to), 0, nil), nil, 0, 0)
	return d, nil
}

func dictionaryOf(t arrow.DataType) arrow.DataType {
	return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: t}
}
