package cpu

import (
	"github.com/treadle/treadle/internal/placement/affinity"
	"github.com/treadle/treadle/internal/placement/chanstat"
)

// The controller that --adapt adds to a program must know of our pins.
func init() { affinity.Join(chanstat.Shared()) }

// PinThread locks the calling goroutine to its thread, as
// [runtime.LockOSThread] does, and binds that thread to the CPUs of s.
// [PinProcess] and package adapt leave the thread alone until unpin is called.
//
// It fails, and changes nothing, if s is empty or the OS does not grant every
// CPU of s. On Windows, the CPUs must be in one processor group.
//
// If something else widens the thread's mask, as "taskset -a" or a change of
// cpuset may, the pin is restored within about a second while the process is
// busy. If it takes CPUs of s away and gives others, that is logged.
//
// The same goroutine must call unpin, even if it is about to exit. That gives
// the thread back the CPUs it had, or those of the process if they changed
// meanwhile, and undoes the lock. Pins nest, and end in reverse order. On
// Windows with over 64 CPUs, the thread gets back only the group it began in.
func PinThread(s Set) (unpin func() error, err error) { return affinity.PinThread(s.bits) }

// PinProcess binds every thread of the process to the CPUs of s: those that C
// code started, and those that start during or after the call. The exceptions
// are threads that [PinThread] holds. Child processes inherit s.
//
// It fails, and changes nothing, if s is empty or the OS does not grant every
// CPU of s to every thread. It does not set GOMAXPROCS, but the runtime's default
// follows the new set within about a second on Linux.
func PinProcess(s Set) error { return affinity.PinProcess(s.bits) }

// ThreadCPUs returns the CPUs that the calling thread may run on at present.
// Unless the goroutine is locked to its thread, the answer may be another's.
func ThreadCPUs() (Set, error) {
	s, err := affinity.Thread()
	return Set{s}, err
}

// Allowed returns the CPUs that the process may use, as set by taskset, a
// cpuset or [PinProcess]. Neither [PinThread] nor package adapt narrows it.
// Where the OS has no affinity, it is every CPU.
func Allowed() (Set, error) {
	s, err := affinity.Allowed()
	return Set{s}, err
}
