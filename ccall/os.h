// What the package's C code needs from the operating system:
//
//	os_mutex, os_cond    as in POSIX; init returns 0 or an error
//	os_wait_until        may return early; the deadline is on the os_now clock
//	os_now               monotonic nanoseconds
//	os_start, os_join    a thread that runs an OS_THREAD function; stack 0 is the default
//	os_self              a number that no other live thread has
//	os_default_stack     the size of the stack on which a plain cgo call runs, or 0
//	os_trim              gives the allocator's free memory back to the system
//	os_notify            signals a sys.Notifier: never blocks, keeps errno, safe in a signal handler
//
// Errors are those that Go's syscall.Errno describes.
#ifndef TREADLE_OS_H
#define TREADLE_OS_H

#include <errno.h>
#include <stdint.h>

#ifdef _WIN32
#include "os_windows.h"
#else
#include "os_posix.h"
#endif

#endif
