// The setting threads=N, added to the runtime by "treadle build".
//
// Each C call that blocks needs another thread to take over its P, and the runtime
// starts those one at a time as they are needed. Here they are started with the
// program. They go on the idle list, as does any thread that has run out of work.

package runtime

func treadleStartThreads() {
	for range treadleTune.threads {
		systemstack(func() { newm(treadleStartIdle, nil, -1) })
	}
}

// treadleStartIdle is the first half of stopm. Its caller, mstart1, does the rest.
//
//go:nowritebarrierrec
func treadleStartIdle() {
	lock(&sched.lock)
	mput(getg().m)
	unlock(&sched.lock)
	mPark()
}
