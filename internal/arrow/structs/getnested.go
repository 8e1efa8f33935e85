package structs

import (
	"cmp"
	"errors"
	"iter"
	"reflect"
	"sort"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// blockBytes bounds an allocation that several values share, and so what a caller
// who keeps one of them keeps from the garbage collector.
const blockBytes = 4 << 10

// blocks splits rows into runs whose elements, each of some size, may share an allocation.
func blocks(offsets, rows []int32, size uintptr) iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		for len(rows) > 0 {
			start := offsets[rows[0]]
			count := max(1, sort.Search(len(rows), func(i int) bool { return uint64(offsets[rows[i]+1]-start)*uint64(size) > blockBytes }))
			if !yield(rows[:count]) {
				return
			}
			rows = rows[count:]
		}
	}
}

func spanOf(offsets, rows []int32) (start, end int32) {
	return offsets[rows[0]], offsets[rows[len(rows)-1]+1]
}

func getPointers(target *shape, get getter) getter {
	most := int32(blockBytes / max(1, target.goType.Size()))
	var shifted []int32
	return func(dst slots, first int, rows []int32) error {
		for len(rows) > 0 {
			start, count := rows[0], 1
			for shifted = append(shifted[:0], 0); count < len(rows) && rows[count]-start < most; count++ {
				shifted = append(shifted, rows[count]-start)
			}
			targets := target.newSlots(int(shifted[count-1]) + 1)
			for _, row := range shifted {
				*slot[unsafe.Pointer](dst, int(start+row)) = targets.at(int(row))
			}
			if err := get(targets, first+int(start), shifted); err != nil {
				return err
			}
			rows = rows[count:]
		}
		return nil
	}
}

func getValid(validOffset uintptr, get getter) getter {
	return func(dst slots, first int, rows []int32) error {
		for _, row := range rows {
			*slot[bool](dst.field(validOffset), int(row)) = true
		}
		return get(dst, first, rows)
	}
}

func planReadStruct(s *shape, t *arrow.StructType, at path) (readPlan, error) {
	places, err := s.match(t.Fields(), at)
	if err != nil {
		return nil, err
	}
	plan, err := planReadFields(s, pick(places, t.Field), at)
	return func(arr arrow.Array) getter { return plan(pick(places, arr.(*array.Struct).Field)) }, err
}

func pick[E any](places []int, at func(int) E) []E {
	picked := make([]E, len(places))
	for i, place := range places {
		picked[i] = at(place)
	}
	return picked
}

// An elementReader reads the elements of lists, or the keys or the values of maps.
type elementReader struct {
	*shape
	get    getter
	places []int32
}

// read gives new slots for the span of some rows. Only the rows' own elements are set.
func (r *elementReader) read(offsets, rows []int32) (slots, error) {
	start, end := spanOf(offsets, rows)
	r.places = r.places[:0]
	for _, row := range rows {
		for place := offsets[row]; place < offsets[row+1]; place++ {
			r.places = append(r.places, place-start)
		}
	}
	elements := r.newSlots(int(end - start))
	if len(r.places) == 0 {
		return elements, nil
	}
	return elements, r.get(elements, int(start), r.places)
}

func planReadList(s *shape, t *arrow.ListType, at path) (readPlan, error) {
	plan, err := planRead(s.elem, t.Elem(), at.child("element"))
	return func(arr arrow.Array) getter {
		reader := elementReader{shape: s.elem, get: plan(arr.(*array.List).ListValues())}
		return func(dst slots, first int, rows []int32) error {
			offsets := arrow.GetOffsets[int32](arr.Data(), 1)[first:]
			for rows := range blocks(offsets, rows, s.elem.goType.Size()) {
				elements, err := reader.read(offsets, rows)
				if err != nil {
					return err
				}
				for _, row := range rows {
					length, data := int(offsets[row+1]-offsets[row]), elements.base
					if length > 0 { // no pointer may pass the end of its allocation
						data = elements.at(int(offsets[row] - offsets[rows[0]]))
					}
					*slot[sliceHeader](dst, int(row)) = sliceHeader{data, length, length}
				}
			}
			return nil
		}
	}, err
}

func planReadMap(s *shape, t *arrow.MapType, at path) (readPlan, error) {
	keyPlan, keyErr := planRead(s.key, t.KeyType(), at.child("key"))
	valuePlan, valueErr := planRead(s.elem, t.ItemType(), at.child("value"))
	return func(arr arrow.Array) getter {
		keyReader := elementReader{shape: s.key, get: keyPlan(arr.(*array.Map).Keys())}
		valueReader := elementReader{shape: s.elem, get: valuePlan(arr.(*array.Map).Items())}
		return func(dst slots, first int, rows []int32) error {
			offsets := arrow.GetOffsets[int32](arr.Data(), 1)[first:]
			for rows := range blocks(offsets, rows, s.key.goType.Size()+s.elem.goType.Size()) {
				keySlots, keyErr := keyReader.read(offsets, rows)
				valueSlots, valueErr := valueReader.read(offsets, rows)
				if err := cmp.Or(keyErr, valueErr); err != nil {
					return err
				}
				start, end := spanOf(offsets, rows)
				keys, values := reflect.SliceAt(s.key.goType, keySlots.base, int(end-start)), reflect.SliceAt(s.elem.goType, valueSlots.base, int(end-start))
				for _, row := range rows {
					place, length := int(offsets[row]-start), int(offsets[row+1]-offsets[row])
					entries := reflect.MakeMapWithSize(s.goType, length)
					for i := range length {
						if entries.SetMapIndex(keys.Index(place+i), values.Index(place+i)); entries.Len() == i {
							return at.errorf("it has the key %#v twice", keys.Index(place+i))
						}
					}
					*slot[unsafe.Pointer](dst, int(row)) = entries.UnsafePointer()
				}
			}
			return nil
		}
	}, errors.Join(keyErr, valueErr)
}
