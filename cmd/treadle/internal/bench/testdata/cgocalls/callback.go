package main

import "C"

//export goDouble
func goDouble(n C.int) C.int { return 2 * n }

var (
	requests = make(chan chan struct{})
	serving  [32]chan struct{}
)

// nextRequest ends a thread's last request, and waits for another.
//
//export nextRequest
func nextRequest(thread C.int) {
	if done := serving[thread]; done != nil {
		close(done)
	}
	serving[thread] = <-requests
}

//export writeOutput
func writeOutput() {}
