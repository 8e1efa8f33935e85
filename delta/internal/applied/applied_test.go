package applied

import (
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/credentials"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEncodedValuesKeepTheirOrderAndComeBack(t *testing.T) {
	pair := arrow.StructOf(arrow.Field{Name: "a", Type: arrow.BinaryTypes.String}, arrow.Field{Name: "b", Type: arrow.PrimitiveTypes.Int8})
	for values, kind := range map[string]arrow.DataType{
		`-5, -1, 0, 256`: arrow.PrimitiveTypes.Int32,
		`"-Inf", -2.5, -1, 0, 0.5, "+Inf", "NaN"`:            arrow.PrimitiveTypes.Float64,
		`"", "\u0000", "\u0000\u0000", "a", "a\u0000", "ab"`: arrow.BinaryTypes.String,
		`"-99999999999999999999.5", "-0.1", "0", "7.5"`:      &arrow.Decimal128Type{Precision: 30, Scale: 1},
		`false, true`:             arrow.FixedWidthTypes.Boolean,
		`-1, 0, 1767225600000000`: arrow.FixedWidthTypes.Timestamp_us,
		`{"a":"x","b":9}, {"a":"x\u0000","b":1}, {"a":"y","b":0}`: pair,
	} {
		arr, _, err := array.FromJSON(memory.DefaultAllocator, kind, strings.NewReader("["+values+"]"))
		must(t, err)
		back, last := array.NewBuilder(memory.DefaultAllocator, kind), ""
		for row := range arr.Len() {
			encoded, _ := NewEncoder(arr, false)(nil, row)
			if rest, ok := Decode(back, string(encoded)); !ok || rest != "" || string(encoded) <= last {
				t.Errorf("value %d of %s is %x, after %x", row, values, encoded, last)
			}
			last = string(encoded)
		}
		if got := back.NewArray(); got.String() != arr.String() {
			t.Errorf("%s came back as %s", arr, got)
		}
	}
}

func TestALedgerFindsWhatWasAdded(t *testing.T) {
	for _, history := range []bool{false, true} {
		ctx, scope, random := t.Context(), credentials.Local(t.TempDir()), rand.New(rand.NewPCG(1, 2))
		someKey := func() Key { return KeyOf(fmt.Append(nil, random.IntN(8000))) }
		id, model := Empty, map[Key][]Entry{}
		for round := range 20 {
			ledger, err := Open(ctx, scope, id)
			must(t, err)
			if n := len(ledger.Files()); n > bits.Len(uint(round))+1 {
				t.Errorf("%d files after %d rounds", n, round)
			}
			key := someKey()
			keys := slices.Compact(slices.SortedFunc(slices.Values([]Key{key, someKey(), someKey()}), Key.Compare))
			found, err := ledger.Find(ctx, keys)
			must(t, err)
			found = slices.DeleteFunc(found, func(e Entry) bool { return e.Key != key })
			want := slices.Compact(model[key])
			if !history {
				found, want = found[max(0, len(found)-1):], want[max(0, len(want)-1):]
			}
			if !slices.Equal(found, want) {
				t.Fatalf("round %d: found %v, want %v", round, found, want)
			}
			entries := make([]Entry, 1000)
			for i := range entries {
				entries[i] = Entry{someKey(), Order([]byte{byte(round), byte(Delete)})}
				model[entries[i].Key] = append(model[entries[i].Key], entries[i])
			}
			slices.SortFunc(entries, Entry.Compare)
			id = NewID()
			must(t, ledger.Add(ctx, id, Layout{History: history}, entries))
		}
	}
}

func TestAnyDamagedByteIsFound(t *testing.T) {
	ctx, scope, key := t.Context(), credentials.Local(t.TempDir()), KeyOf(nil)
	must(t, (&Ledger{scope: scope}).Add(ctx, 1, Layout{}, []Entry{{key, "ab"}}))
	data, err := scope.ReadFile(ctx, Name(1))
	must(t, err)
	for i := range data {
		damaged := slices.Clone(data)
		damaged[i] ^= 0x40
		must(t, scope.Put(ctx, Name(1), damaged))
		ledger, err := Open(ctx, scope, 1)
		if err == nil {
			_, err = ledger.Find(ctx, []Key{key})
		}
		if !errors.Is(err, ErrDamaged) {
			t.Errorf("byte %d: %v", i, err)
		}
	}
}
