package pqread

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

func withPage(edit func(h *format.PageHeader, body *[]byte)) rawFile {
	return rawFile{editPage: func(h *format.PageHeader, body *[]byte) {
		h.CRC = 0
		edit(h, body)
	}}
}

func withBody(encoding format.Encoding, data string) rawFile {
	return withPage(func(h *format.PageHeader, body *[]byte) {
		*body, h.DataPageHeader.V.Encoding = []byte(data), encoding
		h.CompressedPageSize, h.UncompressedPageSize = int32(len(data)), int32(len(data))
	})
}

func withRows(rows, values int64) rawFile {
	return rawFile{editFooter: func(m *format.FileMetaData) {
		m.NumRows, m.RowGroups[0].NumRows, firstChunk(m).NumValues = rows, rows, values
	}}
}

func withCodec(codec format.CompressionCodec, size int32) rawFile {
	r := withPage(func(h *format.PageHeader, _ *[]byte) { h.UncompressedPageSize = size })
	r.editFooter = func(m *format.FileMetaData) { firstChunk(m).Codec = codec }
	return r
}

func TestDamageIsNamed(t *testing.T) {
	ints, lists := stored(format.Int32, 1, 2, 3), leaf(repeated, "c", format.Int32, 1, 2, 3)
	good := build(ints)
	deep := leaf(optional, "c", format.Int32).levels("", "0")
	for range MaxDepth {
		deep = group(required, "s", deep)
	}
	footer := func(edit func(*format.FileMetaData)) []byte { return rawFile{editFooter: edit}.build(ints) }
	vastDictionary := withPage(func(h *format.PageHeader, _ *[]byte) {
		h.Type = format.DictionaryPage
		h.DictionaryPageHeader.Set(format.DictionaryPageHeader{NumValues: 1 << 28})
	})
	for name, c := range map[string]struct {
		data   []byte
		kind   error
		reason string
	}{
		"empty":               {nil, ErrCorrupt, "too few"},
		"cut":                 {good[:len(good)-1], ErrCorrupt, "cut short"},
		"start missing":       {good[10:], ErrCorrupt, "outside the file"},
		"encrypted":           {append(slices.Clone(good), encryptedMagic...), ErrUnsupported, "encryption"},
		"footer too long":     {[]byte(magic + "\xff\xff\xff\x7f" + magic), ErrCorrupt, "a footer of"},
		"deep Thrift":         {withFooter([]byte(magic), bytes.Repeat([]byte{0xfc}, 1<<16)), ErrCorrupt, "nested too deeply"},
		"long list":           {withFooter([]byte(magic), []byte("\x29\xfc\xff\xff\xff\x7f")), ErrLimit, "a list of"},
		"deep schema":         {build(deep), ErrLimit, "nested more than"},
		"absurd child count":  {footer(func(m *format.FileMetaData) { m.Schema[0].NumChildren.Set(math.MaxInt32) }), ErrCorrupt, "ends early"},
		"row group missing":   {footer(func(m *format.FileMetaData) { m.NumRows++ }), ErrCorrupt, "counts 4 rows"},
		"chunk too long":      {footer(func(m *format.FileMetaData) { firstChunk(m).TotalCompressedSize = math.MaxInt64 }), ErrCorrupt, "outside the file"},
		"absurd rows":         {withRows(1<<40, 1<<40).build(ints), ErrLimit, "rows"},
		"fewer values":        {withRows(math.MaxInt32, math.MaxInt32).build(ints), ErrCorrupt, "fewer values"},
		"more values":         {withRows(2, 2).build(ints), ErrCorrupt, "the footer leaves 2"},
		"fewer lists":         {withRows(3, 3).build(lists.levels("010", "111")), ErrCorrupt, "fewer rows"},
		"more lists":          {withRows(1, 3).build(lists.levels("010", "111")), ErrCorrupt, "more rows"},
		"starts inside a row": {build(lists.levels("100", "111")), ErrCorrupt, "middle of a row"},
		"item of empty list":  {build(lists.levels("0100", "0111")), ErrCorrupt, "null or empty"},
		"short page":          {build(leaf(optional, "c", format.Int32, 1).levels("", "11")), ErrCorrupt, "fewer values"},
		"level too high":      {build(group(optional, "s", leaf(optional, "c", format.Int32).levels("", "3"))), ErrCorrupt, "level 3"},
		"siblings disagree": {
			build(group(repeated, "s", stored(format.Int32, 1, 2).levels("01", "11"), leaf(required, "d", format.Int32, 1).levels("0", "1"))),
			ErrCorrupt, "beside it",
		},
		"null key": {
			build(group(required, "m", group(repeated, "e", leaf(optional, "k", format.Int32).levels("0", "1"),
				stored(format.Int32, 1).levels("0", "1"))).as(deprecated.Map)),
			ErrMismatch, "null key",
		},
		"checksum":        {rawFile{editPage: func(_ *format.PageHeader, body *[]byte) { (*body)[0]++ }}.build(ints), ErrCorrupt, "checksum"},
		"page too large":  {withCodec(format.Zstd, MaxPageBytes+1).build(ints), ErrLimit, "a page of"},
		"absurd ratio":    {withCodec(format.Snappy, MaxPageBytes).build(ints), ErrCorrupt, "cannot hold"},
		"not gzip":        {withCodec(format.Gzip, 12).build(ints), ErrCorrupt, "GZIP"},
		"LZO":             {withCodec(format.LZO, 12).build(ints), ErrUnsupported, "LZO"},
		"no dictionary":   {withBody(format.RLEDictionary, "\x01\x06\x00").build(ints), ErrCorrupt, "dictionary"},
		"vast dictionary": {vastDictionary.build(stored(format.ByteArray, "a")), ErrCorrupt, "fewer values"},
		"absurd deltas":   {withBody(format.DeltaBinaryPacked, "\x80\x01\x04\xff\xff\xff\xff\x07\x00").build(ints), ErrCorrupt, "delta"},
		"absurd length":   {withBody(format.Plain, "\xff\xff\xff\xffa").build(stored(format.ByteArray, "a")), ErrCorrupt, "fewer values"},
		"future encoding": {withBody(77, "abc").build(ints), ErrUnsupported, "encoding"},
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := readRows(t, c.data, nil, nil)
			runtime.ReadMemStats(&after)
			expectError(t, err, c.kind, c.reason)
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 4<<20 {
				t.Errorf("allocated %d bytes", allocated)
			}
		})
	}
}

func TestEndlessRowIsRefused(t *testing.T) {
	const count = math.MaxInt32
	run := func(n uint64, level byte) string { return string(append(binary.AppendUvarint(nil, n<<1), level)) }
	body := plainBytes(format.ByteArray, run(1, 0)+run(count-1, 1), run(count, 1))
	r := withRows(1, count)
	r.editPage = func(h *format.PageHeader, b *[]byte) {
		withBody(format.Plain, string(body)).editPage(h, b)
		h.DataPageHeader.V.NumValues = count
	}
	nulls := leaf(optional, "c", format.Int32).logical(decimalOf(5, 0)).levels("0", "1")
	_, err := readRows(t, r.build(group(repeated, "l", nulls)), nil, nil)
	expectError(t, err, ErrLimit, "a row of more than")
}

// checkAnyBytes holds the reader to its contract on arbitrary input: whole,
// valid rows or an error about the file, without needing to catch a panic.
func checkAnyBytes(t *testing.T, data []byte) {
	err := readAnyBytes(t, data)
	kinds := []error{ErrCorrupt, ErrLimit, ErrUnsupported, ErrMismatch}
	if err != nil && (!slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) }) || strings.Contains(err.Error(), "decoder failed")) {
		t.Fatal(err)
	}
}

func readAnyBytes(t *testing.T, data []byte) error {
	f, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	want, err := f.Schema()
	if err != nil {
		return err
	}
	for _, field := range want.Fields() {
		f.Stats(0, want, []string{field.Name}, false)
		f.Empty(0, field.Name)
	}
	var rows int64
	for batch, err := range f.Read(t.Context(), want, nil) {
		if err != nil {
			return err
		}
		if err := array.ValidateRecord(batch); err != nil {
			t.Fatal(err)
		}
		rowsOf(batch)
		if rows += batch.NumRows(); rows > 1<<16 {
			return nil
		}
	}
	if rows != f.NumRows() {
		t.Fatalf("read %d of %d rows", rows, f.NumRows())
	}
	return nil
}

func TestRandomDamage(t *testing.T) {
	for seed := range uint64(25) {
		rng := rand.New(rand.NewPCG(seed, 7))
		_, good := randomFile(t, rng, 20)
		for range 200 {
			data := slices.Clone(good)
			for range 1 + rng.IntN(2) {
				data[rng.IntN(len(data))] ^= byte(1 + rng.IntN(255))
			}
			checkAnyBytes(t, data)
		}
		if _, err := readRows(t, good[:rng.IntN(len(good))], nil, nil); !errors.Is(err, ErrCorrupt) {
			t.Fatalf("seed %d: a cut file gave %v", seed, err)
		}
	}
}

func TestFileShorterThanItsStatedSize(t *testing.T) {
	data := build(stored(format.Int32, 1))
	_, err := Open(bytes.NewReader(data), int64(len(data))+1)
	expectError(t, err, ErrCorrupt, "cut short")
}

func FuzzRead(f *testing.F) {
	for seed := range uint64(16) {
		_, data := randomFile(f, rand.New(rand.NewPCG(seed, 9)), 10)
		f.Add(data)
	}
	f.Add(build(stored(format.Int96, int96(epochJulianDay, 1))))
	f.Add(bySpark("version=2.4.0").build(stored(format.Int32, -719164).as(deprecated.Date)))
	f.Fuzz(checkAnyBytes)
}
