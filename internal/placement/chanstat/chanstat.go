// Package chanstat reaches what "treadle build --adapt" adds to the runtime: the
// channel counters, and its help for a controller. In any other build it reports
// that there are none.
//
// That runtime gives [runtime.Frame] some extra methods. Asking for them with a
// type assertion needs no linkname and no build tag, so one copy of this package
// serves both kinds of build.
package chanstat

import "runtime"

// layer is implemented in cmd/treadle/internal/patch/adapt. The command refuses a
// program whose copy of this package is not its own.
type layer interface {
	TreadleOps() uint64
	TreadleHandoffs() uint64
	TreadleVote(threshold int) (touched, hot int)
	TreadleMute(channel any)
	TreadleProcs() int
	TreadleHoldProcs(limit, cpus int)
	TreadleReleaseProcs()
	TreadleClaim()
	TreadleShared() *any
}

var source, _ = any(runtime.Frame{}).(layer)

// Available reports whether this build counts channel operations.
func Available() bool { return source != nil }

// Ops returns the number of sends, receives and selects that chose a channel,
// since the program started. An operation that blocks may count before it ends.
func Ops() uint64 {
	if source == nil {
		return 0
	}
	return source.TreadleOps()
}

// Mute leaves c out of [Ops] and [Vote], and returns it. It must be fresh from make.
//
// It is for a channel that carries wake-ups and no work. The worse a placement, the
// more of those there are, so a controller that counted them would choose the worst.
func Mute[T any](c chan T) chan T {
	MuteReceiver(c)
	return c
}

// MuteReceiver is [Mute] for a channel that cannot be sent on, such as a new timer's.
func MuteReceiver[T any](c <-chan T) {
	if source != nil {
		source.TreadleMute(c)
	}
}

// Handoffs returns how often the scheduler has given a P to a locked goroutine's
// thread, and whether this build counts that.
func Handoffs() (n uint64, ok bool) {
	if source == nil {
		return 0, false
	}
	return source.TreadleHandoffs(), true
}

// Vote ends one window and opens the next, in which a channel is hot once its
// lock has been taken more than threshold times. It returns how many channels
// were touched in the window that ended, and how many of those were hot. The
// first call ends no window, so its results mean nothing. A channel is left out
// of a window if the goroutine that opened it is the first to touch it there.
func Vote(threshold int) (touched, hot int) {
	if source == nil {
		return 0, 0
	}
	return source.TreadleVote(threshold)
}

// Procs returns the number of Ps, which [HoldProcs] may have made less than
// what runtime.GOMAXPROCS returns.
func Procs() int {
	if source == nil {
		return runtime.GOMAXPROCS(0)
	}
	return source.TreadleProcs()
}

// HoldProcs stops GOMAXPROCS from following the mask, and lowers it to limit if it
// is more. The program still reads its own value, and can set another. The allowed
// set has so many cpus. It needs a build in which [Available] is true.
func HoldProcs(limit, cpus int) { source.TreadleHoldProcs(limit, cpus) }

// ReleaseProcs gives the program its own GOMAXPROCS back, with the runtime's
// updates if it had them. The masks must be wide already.
func ReleaseProcs() {
	if source != nil {
		source.TreadleReleaseProcs()
	}
}

// Claim stops for good the controller that --adapt put in the program,
// and returns once that has restored the mask and GOMAXPROCS.
func Claim() {
	if source != nil {
		source.TreadleClaim()
	}
}

// Shared returns a variable that the program's copy of the library has in
// common with the copy that --adapt put in it. In any other build there
// is only one copy, and Shared returns a fresh variable.
func Shared() *any {
	if source == nil {
		return new(any)
	}
	return source.TreadleShared()
}
