// Package thread is the mechanism behind packages treadle and mainthread,
// which state the contract.
//
// A caller fills in a call (call.go), puts it in the thread's queue (queue.go)
// and waits (wait.go); a post needs no call (post.go). The thread takes it out,
// runs it and marks it done (serve.go, or poll.go in an event loop). policy.go
// says how each side waits: by parking, spinning (spin.go) or gathering
// (gather.go). A thread that parks on another looks for a cycle first
// (deadlock.go). Pools are in pool.go, worker.go and dispatch.go. What the
// main thread still runs as it ends is in grace.go.
//
// Of the OS it needs only a thread's id, a test for the main thread, and a way
// to see a thread exit; see internal/sys.
package thread
