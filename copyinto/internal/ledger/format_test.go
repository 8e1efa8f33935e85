package ledger

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/format/manifest"
	"github.com/levee/levee/storage"
)

func sealed(body []byte) []byte {
	return binary.BigEndian.AppendUint32(bytes.Clone(body), manifest.Checksum(body))
}

// Tables hold these bytes, so they can never change. docs/compatibility.md explains them.
func TestStoredFormat(t *testing.T) {
	const (
		wantSegment  = "27011cedc108d4dfc3aeaf219e45773d592c21e7000000000000012c161078e4010203040506070827011cedc108d4dfc3aeaf219e45773d592c21e7757777a9"
		wantManifest = "4c4556454543505900000002000000000000002a000000000000002a0000000000000001b8b9938e03b0b033"
	)
	ctx, table := t.Context(), scopeOn(t, storage.NewMemory())
	entries := sortedEntries([]File{{URL: "s3://in/a%20b/1.csv", Size: 300, ETag: `"v1"`, Digest: 0x0102030405060708}})
	var s segment
	if err := writeSegment(ctx, table, 0x2a, nil, entries, func(written segment) error { s = written; return nil }); err != nil {
		t.Fatal(err)
	}
	if got := hex.EncodeToString(must(table.ReadFile(ctx, "_levee/copyinto/000000000000002a.segment"))(t)); got != wantSegment {
		t.Errorf("segment is %s, want %s", got, wantSegment)
	}
	if got := hex.EncodeToString(manifest.Encode(0x2a, []segment{s})); got != wantManifest {
		t.Errorf("manifest is %s, want %s", got, wantManifest)
	}
}

// storeFormat1 lays out a ledger of one segment for each batch as format 1 did.
func storeFormat1(t *testing.T, table *credentials.Scope, id int64, batches ...[]File) {
	var segments []segment
	for i, files := range batches {
		var data, index []byte
		for block := range slices.Chunk(sortedEntries(files), blockEntries) {
			start := len(data)
			for _, e := range block {
				data = append(data, e[:32]...)
			}
			index = binary.BigEndian.AppendUint32(append(index, block[0][:keySize]...), manifest.Checksum(data[start:]))
		}
		segments = append(segments, segment{ID: int64(i + 1), Entries: int64(len(files)), IndexChecksum: manifest.Checksum(index)})
		must(0, table.Put(t.Context(), manifest.SegmentName(int64(i+1)), append(data, index...)))(t)
	}
	body := manifest.Encode(id, segments)
	body[11] = 1
	must(0, table.Put(t.Context(), manifest.Name(id), sealed(body[:len(body)-manifest.ChecksumSize])))(t)
}

func TestFormat1IsReadAndMigrated(t *testing.T) {
	ctx, table := t.Context(), scopeOn(t, storage.NewMemory())
	old, fresh := numbered("a", 0, 9300), numbered("b", 0, 1)
	old[2].Size = 0
	storeFormat1(t, table, 7, old[:9000], old[9000:])
	migrated := must(must(Open(ctx, table, 7))(t).Append(ctx, fresh))(t)

	old[0].ETag, old[1].Size, old[2].Size = "b", 99, 99
	old[3].ChangeTime = time.Unix(1, 0) // which no digest could settle
	for id, last := range map[int64]Record{7: {}, migrated.ID(): {State: Unchanged, Digest: fresh[0].Digest}} {
		want := slices.Concat([]Record{{State: Touched}, {State: Changed}, {}}, slices.Repeat([]Record{{State: Unchanged}}, len(old)-3), []Record{last})
		if got := must(lookup(ctx, table, id, slices.Concat(old, fresh)))(t); !slices.Equal(got, want) {
			t.Errorf("ledger %x gives %v … %v", id, got[:4], got[len(got)-2:])
		}
	}
}

func TestDamageIsAnError(t *testing.T) {
	for _, n := range []int{3, 9000} { // a segment that is read whole, and one read in ranges
		ctx, table := t.Context(), scopeOn(t, storage.NewMemory())
		files := numbered("a", 0, n)
		l := must(Empty(table).Append(ctx, files))(t)
		for _, name := range []string{manifest.Name(l.ID()), manifest.SegmentName(l.ID())} {
			refused := func(damage string, at int) {
				t.Helper()
				_, err := lookup(ctx, table, l.ID(), files)
				if !errors.Is(err, ErrCorrupt) || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), name) {
					t.Fatalf("%s %s at %d: lookup gave %v", name, damage, at, err)
				}
				if name == manifest.SegmentName(l.ID()) {
					if _, err := l.Append(ctx, numbered("b", 0, n)); !errors.Is(err, ErrCorrupt) {
						t.Fatalf("%s %s at %d: merging gave %v", name, damage, at, err)
					}
				}
			}
			good := must(table.ReadFile(ctx, name))(t)
			for at := len(good) - 1; at >= 0; at -= 1 + len(good)/1000*100 {
				flipped := bytes.Clone(good)
				flipped[at] ^= 0x10
				must(0, table.Put(ctx, name, flipped))(t)
				refused("flipped", at)
				must(0, table.Put(ctx, name, good[:at]))(t)
				refused("cut", at)
			}
			must(0, table.Delete(ctx, name))(t)
			refused("deleted", 0)
			must(0, table.Put(ctx, name, good))(t)
		}
	}
}

func TestManifestUnderAnotherNameIsRefused(t *testing.T) {
	if _, err := manifest.Decode(2, manifest.Encode(1, []segment{{ID: 1, Entries: 1}})); !errors.Is(err, ErrCorrupt) {
		t.Fatalf("got %v", err)
	}
}

func TestNewerFormatIsRefusedByName(t *testing.T) {
	_, err := manifest.Decode(1, sealed([]byte("LEVEECPY\x00\x00\x00\x03any layout at all")))
	if !errors.Is(err, ErrNewerFormat) || errors.Is(err, ErrCorrupt) || !strings.Contains(err.Error(), "format version 3") {
		t.Fatalf("got %v", err)
	}
}

// The input gets a valid checksum, or the fuzzer would never pass it.
func FuzzManifest(f *testing.F) {
	good := manifest.Encode(1, []segment{{ID: 1, Entries: 1 << 20, IndexChecksum: 7}, {ID: 2, Entries: 3, IndexChecksum: 4}}, Move{From: "s3://a", To: "s3://b"})
	f.Add(good[:len(good)-manifest.ChecksumSize])
	f.Fuzz(func(t *testing.T, body []byte) {
		ctx, table := t.Context(), scopeOn(t, storage.NewMemory())
		segments, moves, err := manifest.DecodeAll(1, sealed(body))
		if err != nil {
			if !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrNewerFormat) {
				t.Fatal(err)
			}
			return
		}
		if !segments[0].NoDigests && !bytes.Equal(manifest.Encode(1, segments, moves...), sealed(body)) {
			t.Fatalf("%v does not encode to what it was decoded from", segments)
		}
		must(0, table.Put(ctx, manifest.SegmentName(segments[0].ID), []byte("short")))(t)
		l := &Ledger{table: table, segments: segments}
		if _, err := l.Lookup(ctx, numbered("a", 0, 1)); !errors.Is(err, ErrCorrupt) {
			t.Fatalf("lookup gave %v", err)
		}
	})
}

func FuzzSegment(f *testing.F) {
	files := numbered("a", 0, blockEntries+5)
	table := scopeOn(f, storage.NewMemory())
	l := must(Empty(table).Append(f.Context(), files))(f)
	good := must(table.ReadFile(f.Context(), manifest.SegmentName(l.ID())))(f)
	f.Add(uint16(0), uint16(0), []byte{})
	f.Add(uint16(blockSize), uint16(2), []byte{1, 2})
	f.Fuzz(func(t *testing.T, at, drop uint16, insert []byte) {
		from := int(at) % len(good)
		data := slices.Concat(good[:from], insert, good[min(from+int(drop), len(good)):])
		must(0, table.Put(t.Context(), manifest.SegmentName(l.ID()), data))(t)
		states, err := l.Lookup(t.Context(), files)
		if !errors.Is(err, ErrCorrupt) && count(states, Unchanged) != len(files) {
			t.Fatalf("a changed segment gave a wrong answer and error %v", err)
		}
	})
}
