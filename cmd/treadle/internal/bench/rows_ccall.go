package bench

import "slices"

// cWork holds the workloads that need cgo.
type cWork struct{ leaf, batch, crowd, serial, empty, push, delivery, lateDelivery sides }

func ccallRows() []*Experiment {
	c, millisecond := cWorkloads(), microseconds(1000)
	batch := func(n int) knob { return usually("calls", 100_000, n) }
	crowd := knob{"goroutines", maxWorkers, [scales][]int{{500}, {2000}, {2000}}}
	return slices.Concat(group("ccall/", "plain cgo", []row{
		{name: "leaf", op: "a short C call with Leaf", work: c.leaf, byDefault: true},
		{name: "batch", op: "a C call in a Batch of {size}", work: c.batch, size: batch(64), byDefault: true},
		{name: "batch-1", op: "a C call in a Batch of {size}", work: c.batch, size: batch(1), byDefault: true},
		{name: "offload-empty", op: "an empty call with Offload", work: c.empty},
	}), group("ccall/", "a semaphore of 16 around cgo", []row{
		{name: "offload-loaded", op: "one of {workers} calls of {size} µs, under load", work: c.crowd, workers: crowd, size: millisecond, loaded: true, byDefault: true},
		{name: "offload-serial", op: "a call of {size} µs, one at a time", work: c.serial, size: millisecond},
	}), group("ccall/", "a cgo callback", []row{
		{name: "push-loaded", op: "p99 for which an event holds up C, under load", work: c.push.reporting("p99"), loaded: true},
		{name: "delivery-loaded", op: "p99 until Go has that event", work: c.lateDelivery.reporting("p99"), loaded: true},
		{name: "delivery-idle", op: "until Go has an event from a Queue", work: c.delivery.reporting("p50"), byDefault: true},
	}))
}
