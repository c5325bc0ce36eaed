package thread

// A goroutine that is locked to a thread can run only if another thread hands it
// a P, and it hands the P back when it sleeps. Such a hand-off is two switches in
// the kernel, and costs far more than most calls. There are three ways to wait:
//
//	way     an idle thread  a caller                  hand-offs       needs
//	park    sleeps          wakes it, and parks       one a call      nothing
//	spin    polls           polls                     none            a P that nobody else wants
//	gather  sleeps          parks; it is woken later  one for many    other callers about to run
//
// Parking is what a channel does, and is the default. Either of the others is a
// loss where its need is not met, and nothing that the runtime reports settles
// that beforehand. So both go by results, under one rule. Each has an account in
// nanoseconds, earns the hand-offs that it avoids, pays for the time that it
// takes, and is used only while it is in credit. The only other income is a share
// of the time between wake-ups that follow each other closely, which pays for
// trying again. A way can thus waste what it has saved, plus that share.
//
// Neither account holds as much as a time slice, so a way that has ceased to pay
// ends within one. Nor does a deficit outlast its cause by that long: a small one is
// made up by then, spinning runs up no other, and gathering has a larger one
// cleared once a probe shows that the load has gone.
//
// Three changes of load take longer to follow, since a time slice shows only once it
// has been lost. When goroutines start to compute, the calls that are being gathered
// wait for one round of their slices. Where callers never let the run queue empty, as
// on one P, no probe gets through, and maxGatherDeficit takes 0.8 s to make up. And
// a spin that has lost its CPU to another process stops offering it for up to 0.3 s.
//
// The two do not compete. The more goroutines wait for a P, the more calls would
// share a hand-off, and the less a spin is paid for avoiding it. So a few busy
// callers get spinning (spin.go), and many get gathering (gather.go).
//
// All times are in nanoseconds.
const (
	// A hand-off is measured, and taken to lie within these bounds. With a lower
	// minimum, a few quick wake-ups would end a run of spins. With a higher
	// maximum, a wait for a P would pass for a reason to spin.
	minHandoff = 10_000
	maxHandoff = 100_000

	// handoffWakeUps is how many threads a hand-off wakes: the locked one, the
	// next to get its P, and with each of them one for an idle P. Only the first
	// can be timed. A lower count spins too seldom, and a higher one wastes CPU.
	handoffWakeUps = 4

	// closeGap is the longest time between wake-ups that pays for trials. If it
	// were longer, rare calls would be tried on; if shorter, slow machines not.
	closeGap = 200_000

	// trialShare is the part of that time which is paid: one in so many. More
	// follows a change of load sooner, and loses more where trials always fail.
	trialShare = 32

	// smallDeficit is one that trial credit alone makes up. With more, the next trial
	// could be over a time slice away. With less, trials that fail badly would cost more.
	smallDeficit = 100_000
)

// timeSlice is how long Go lets a goroutine compute while others wait for its P. It is the
// runtime's number, and not tuned here.
const timeSlice = 10_000_000

// trialCredit returns what a gap between two wake-ups earns towards a trial.
func trialCredit(gap int64) int64 {
	if gap >= closeGap {
		return 0
	}
	return gap / trialShare
}
