//go:build cgo

package duck

/*
#include <stdlib.h>

void levee_duck_bind(void *);
void levee_duck_init(void *);
void levee_duck_init_thread(void *);
void levee_duck_scan(void *, void *);
void levee_duck_kernel(void *, void *, void *);
void levee_duck_init_kernel(void *);
void levee_duck_forget(void *);

// The Go bindings lack these functions of the C API.
void duckdb_scalar_function_set_init(void *, void *);
void duckdb_scalar_function_init_set_state(void *, void *, void *);
void *duckdb_scalar_function_get_state(void *);
*/
import "C"

import (
	"runtime/cgo"
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/levee/levee/query/internal/duck/wire"
)

// The functions that DuckDB calls, on any of its threads.
var (
	bindCallback       = unsafe.Pointer(C.levee_duck_bind)
	initCallback       = unsafe.Pointer(C.levee_duck_init)
	initThreadCallback = unsafe.Pointer(C.levee_duck_init_thread)
	scanCallback       = unsafe.Pointer(C.levee_duck_scan)
	kernelCallback     = unsafe.Pointer(C.levee_duck_kernel)
	forgetCallback     = unsafe.Pointer(C.levee_duck_forget)
)

// lend makes a token by which DuckDB holds a Go value, until it passes the
// token to forgetCallback. The token is C memory, as cgo's rules demand.
func lend(value any) unsafe.Pointer {
	token := C.malloc(C.size_t(unsafe.Sizeof(cgo.Handle(0))))
	*(*cgo.Handle)(token) = cgo.NewHandle(value)
	return token
}

func lent[T any](token unsafe.Pointer) T { return (*cgo.Handle)(token).Value().(T) }

//export levee_duck_forget
func levee_duck_forget(token unsafe.Pointer) {
	if closer, ok := lent[any](token).(interface{ forgotten() }); ok {
		_ = wire.Guard(func() error { closer.forgotten(); return nil }) // there is nobody to tell
	}
	(*cgo.Handle)(token).Delete()
	C.free(token)
}

//export levee_duck_bind
func levee_duck_bind(p unsafe.Pointer) {
	info := duckdb.BindInfo{Ptr: p}
	e := lent[*execution](duckdb.BindGetExtraInfo(info))
	if err := wire.Guard(func() error { return e.bindInput(info) }); err != nil {
		duckdb.BindSetError(info, e.failures.ticket(err))
	}
}

//export levee_duck_init
func levee_duck_init(p unsafe.Pointer) {
	info := duckdb.InitInfo{Ptr: p}
	e := lent[*execution](duckdb.InitGetExtraInfo(info))
	if err := wire.Guard(func() error { e.initScan(info); return nil }); err != nil {
		duckdb.InitSetError(info, e.failures.ticket(err))
	}
}

//export levee_duck_init_thread
func levee_duck_init_thread(p unsafe.Pointer) {
	info := duckdb.InitInfo{Ptr: p}
	duckdb.InitSetInitData(info, lend(newPuller(lent[*execution](duckdb.InitGetExtraInfo(info)))), forgetCallback)
}

//export levee_duck_scan
func levee_duck_scan(p, output unsafe.Pointer) {
	info := duckdb.FunctionInfo{Ptr: p}
	s := lent[*scan](duckdb.FunctionGetInitData(info))
	thread := lent[*puller](duckdb.FunctionGetLocalInitData(info))
	if err := wire.Guard(func() error { return s.fill(thread, duckdb.DataChunk{Ptr: output}) }); err != nil {
		duckdb.FunctionSetError(info, s.execution.failures.ticket(err))
	}
}

// trackCallSites gives each place that calls a function a callSite.
func trackCallSites(f duckdb.ScalarFunction) {
	C.duckdb_scalar_function_set_init(f.Ptr, C.levee_duck_init_kernel)
}

//export levee_duck_init_kernel
func levee_duck_init_kernel(p unsafe.Pointer) {
	C.duckdb_scalar_function_init_set_state(p, lend(new(callSite)), forgetCallback)
}

//export levee_duck_kernel
func levee_duck_kernel(p, input, output unsafe.Pointer) {
	info := duckdb.FunctionInfo{Ptr: p}
	k, site := lent[*kernel](duckdb.ScalarFunctionGetExtraInfo(info)), lent[*callSite](C.duckdb_scalar_function_get_state(p))
	if err := wire.Guard(func() error { return k.call(site, duckdb.DataChunk{Ptr: input}, duckdb.Vector{Ptr: output}) }); err != nil {
		duckdb.ScalarFunctionSetError(info, k.failures.ticket(err))
	}
}
