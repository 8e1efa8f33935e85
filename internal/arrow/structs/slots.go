package structs

import (
	"reflect"
	"unsafe"
)

// chunkRows is how many structs are worked on at a time. They stay in the
// processor's cache while one column after another passes over them.
const chunkRows = 256

// slots are evenly spaced Go values of one type, such as a field of each struct in a slice.
type slots struct {
	base   unsafe.Pointer
	stride uintptr
}

func slotsOf[T any](values []T) slots {
	return slots{unsafe.Pointer(unsafe.SliceData(values)), unsafe.Sizeof(values[0])}
}

// newSlots allocates zero values of a shape's type.
func (s *shape) newSlots(count int) slots {
	return slots{reflect.MakeSlice(s.sliceType, count, count).UnsafePointer(), s.goType.Size()}
}

func (s slots) at(i int) unsafe.Pointer { return unsafe.Add(s.base, uintptr(i)*s.stride) }

// field gives what lies at an offset in each value.
func (s slots) field(offset uintptr) slots { return slots{unsafe.Add(s.base, offset), s.stride} }

// slot gives a value as a V, which must have the layout of its type. Named types
// have that of the type under them, and kindOfStruct vouches for times and decimals.
func slot[V any](s slots, i int) *V { return (*V)(s.at(i)) }

// A sliceHeader has the layout of any slice.
type sliceHeader struct {
	data             unsafe.Pointer
	length, capacity int
}
