package sys

// Affinity. "treadle build --adapt" carries this file, affinity_linux_unsafe.go and
// cputime_unix.go into other programs, so they use no other file here and no
// other module.
//
// A task is an OS thread of this process. A mask is a bitmap in which CPU n is
// bit n%8 of byte n/8. Each OS supplies:
//
//	TaskID() int                               the calling thread
//	Tasks() ([]int, error)                     every thread
//	ProbeTasks() ([]int, error)                Tasks, with no file and perhaps slowly
//	TaskMask(id int) ([]byte, error)
//	SetTaskMask(id int, mask []byte) error     may grant only a part
//	SetProcessMask(mask []byte) error          nothing, where tasks are all there is
//	ManyGroups() bool                          whether a mask cannot name every CPU
//	ClaimCPU(cpu int) (release func(), ok bool)
//	ReadUsage() Usage

import (
	"errors"
	"time"
)

// ErrTaskGone means that a thread has exited since it was listed.
var ErrTaskGone = errors.New("the thread has exited")

// Usage is what the process has used so far. What the OS does not tell is zero.
type Usage struct {
	CPU       time.Duration
	IOCalls   uint64 // reads and writes, those of stream sockets at least
	Threads   int    // at present
	Sleeps    uint64 // times that a thread has blocked
	HasSleeps bool
}
