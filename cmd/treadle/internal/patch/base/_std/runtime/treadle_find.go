// Two parts of findRunnable that the changes need on their own, added to the runtime by "treadle build".

package runtime

// treadlePollNetwork queues the goroutines that the network has ready, as findRunnable would
// at a later point. The caller is on the system stack, and holds a P.
func treadlePollNetwork() {
	if netpollinited() && netpollAnyWaiters() && sched.pollingNet.Swap(1) == 0 {
		list, delta := netpoll(0)
		sched.pollingNet.Store(0)
		injectglist(&list)
		netpollAdjustWaiters(delta)
	}
}

// treadleFinalizersWait reports whether a goroutine must be woken to run finalizers or cleanups.
func treadleFinalizersWait() bool {
	return fingStatus.Load()&(fingWait|fingWake) == fingWait|fingWake || gcCleanups.needsWake()
}
