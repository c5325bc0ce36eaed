// Package thread is the mechanism behind packages treadle and mainthread,
// which state the contract.
//
// A caller fills in a call, puts it in the Thread's queue, wakes the thread and waits
// (send.go); a post needs no call. The server takes the entry out, runs it, and marks
// the call finished. A Thread is made of these parts:
//
//	part       job                                           used by             file
//	identity   tells whether the caller is on the thread     any goroutine       identity.go
//	callCache  lends each caller a call to wait on           senders             call.go
//	queue      carries calls and posts, in order             senders, server     queue.go
//	parker     puts the idle thread to sleep, and wakes it   senders, server     parker.go
//	waker      wakes a native event loop on the thread       senders, server     waker.go
//	tracer     records senders, and holds the watchdog       senders, server     trace.go
//	server     runs the entries, and outlasts their faults   the thread alone    server.go
//	eventLoop  runs them from Poll and Loop                  the thread alone    eventloop.go
//	waitNode   finds deadlocks                               whoever blocks      deadlock.go
//
// Each struct says who owns each of its fields. "The thread" is whichever goroutine
// serves it: that changes with a Goexit, but the OS thread stays (lock.go).
//
// policy.go says when the two sides spin (spin.go) or gather calls (gather.go) in
// place of parking. Two types are built on Thread: Main (main.go) and Pool (pool.go).
package thread
