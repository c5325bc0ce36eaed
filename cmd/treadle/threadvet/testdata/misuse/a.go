package main

import (
	"bytes"
	"context"
	"runtime"

	"github.com/treadle/treadle"
	"github.com/treadle/treadle/mainthread"

	"example.com/cases/toolkit"
)

func main() {
	go mainthread.Init(run) // want `mainthread.Init panics in a new goroutine`
}

func run() {
	mainthread.Call(toolkit.Init)
	mainthread.Call(func() {
		go toolkit.Poll() // want `must run on the main thread`
	})
	go mainthread.AssertCurrent() // want `mainthread.AssertCurrent must run on the main thread`

	var t *treadle.Thread
	t, _ = treadle.Start(treadle.Config{
		Init: func() error { toolkit.Clear(); return nil },
		Wake: func() { t.Go(func() {}) }, // want `Wake sends a call`
	})
	t.Do(toolkit.Clear)
	t.Go(func() { t.Loop(context.Background(), func() {}, toolkit.Wake) })
	go t.Loop(context.Background(), func() {}, toolkit.Wake) // want `treadle.Thread.Loop panics in a new goroutine`
	t.Do(func() { runtime.UnlockOSThread() })                // want `unlocks the thread that Treadle has locked`
	t.Do(func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
	})

	var zero treadle.Thread
	zero.Do(func() {}) // want `the zero Thread panics`
}

func Pool(ctx context.Context, p *treadle.Pool[*bytes.Buffer]) {
	var kept *bytes.Buffer
	var text string
	p.Do(ctx, func(b *bytes.Buffer) error {
		kept, text = b, b.String()
		return nil
	})
	kept.WriteString(text) // want `the state of one of the pool's threads, kept from the call on line 46`
}
