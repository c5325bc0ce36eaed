// What joins Handle to its table, added to runtime/cgo by "treadle build".

package cgo

import "runtime"

var (
	treadleHandles table
	treadleOn      = runtime.Treadle{}.Handles(treadleHandles.count, treadleHandles.kept.Load)
)

const treadleMisuse = "runtime/cgo: misuse of an invalid Handle"

func treadleValue(h Handle) any {
	v, ok := treadleHandles.get(uintptr(h))
	if !ok {
		panic(treadleMisuse)
	}
	return v
}

func treadleDelete(h Handle) {
	if !treadleHandles.remove(uintptr(h)) {
		panic(treadleMisuse)
	}
}
