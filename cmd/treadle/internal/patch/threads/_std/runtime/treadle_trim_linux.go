package runtime

import "unsafe"

// treadleDropPages may fail, as it does for locked memory.
func treadleDropPages(p unsafe.Pointer, size uintptr) { madvise(p, size, _MADV_DONTNEED) }
