package runtime

import "unsafe"

//go:cgo_import_dynamic runtime._treadleCreateFileW CreateFileW%7 "kernel32.dll"
//go:cgo_import_dynamic runtime._treadleSetEnvironmentVariableW SetEnvironmentVariableW%2 "kernel32.dll"

var _treadleCreateFileW, _treadleSetEnvironmentVariableW stdFunction

func treadleCreate(name string) (handle uintptr, ok bool) {
	const genericWrite, shareReadAndWrite, createAlways, attributeNormal = 0x40000000, 3, 2, 0x80
	wide := treadleUTF16(name)
	systemstack(func() {
		handle = stdcall(_treadleCreateFileW, uintptr(unsafe.Pointer(wide)), genericWrite, shareReadAndWrite, 0, createAlways, attributeNormal, 0)
	})
	return handle, handle != ^uintptr(0)
}

func treadleMayRetry(int32) bool { return false }

func treadleUnsetenv(name string) {
	wide := treadleUTF16(name)
	systemstack(func() { stdcall(_treadleSetEnvironmentVariableW, uintptr(unsafe.Pointer(wide)), 0) })
}

func treadleUTF16(s string) *uint16 {
	var wide []uint16
	for _, r := range s {
		if r >= 0x10000 {
			wide = append(wide, uint16(0xd800+(r-0x10000)>>10))
			r = 0xdc00 + r&0x3ff
		}
		wide = append(wide, uint16(r))
	}
	return &append(wide, 0)[0]
}
