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
