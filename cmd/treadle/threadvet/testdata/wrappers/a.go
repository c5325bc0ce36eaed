// Package wrappers reaches C functions through their addresses, as treadle bind does.
package wrappers

/*
#include <dlfcn.h>
struct args { void *p; };
static void shim_close(void *v) { dlclose(((struct args *)v)->p); }
static void shim_error(void *v) { ((struct args *)v)->p = dlerror(); }
static void *address_of_close(void) { return (void *)shim_close; }
static void *address_of_error(void) { return (void *)shim_error; }
static void *cgo_error(void) { struct args a = {0}; shim_error(&a); return a.p; }
void direct(void *v) { dlclose(v); }
*/
import "C"

import "github.com/treadle/treadle/ccall"

var (
	closeFunc = ccall.Func(C.address_of_close())
	errorFunc = ccall.Func(C.address_of_error())
)

func Close() { ccall.Leaf(closeFunc, new(C.struct_args)) }

func Error() bool {
	var args C.struct_args
	ccall.Leaf(errorFunc, &args)
	return args.p != nil
}

func Leaves() bool {
	Close()
	return Error() // want `C.dlerror may read another thread's error: .* called C.dlclose`
}

func Mixed() bool {
	ccall.Leaf(ccall.Func(C.direct), new(C.struct_args))
	return C.cgo_error() != nil // want `C.dlerror may read .* called C.dlclose`
}
