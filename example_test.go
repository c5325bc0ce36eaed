package treadle_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/treadle/treadle"
)

func Example() {
	t, err := treadle.Start(treadle.Config{Name: "render"})
	if err != nil {
		log.Fatal(err)
	}
	defer t.Close()

	// From any goroutine; it runs on the render thread.
	err = t.Do(func() { fmt.Println("on the thread:", t.IsCurrent()) })
	fmt.Println(err)
	// Output:
	// on the thread: true
	// <nil>
}

func ExampleCall() {
	t, err := treadle.Start(treadle.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer t.Close()

	type size struct{ w, h int }
	area, err := treadle.Call(t, func(s size) int { return s.w * s.h }, size{640, 480})
	fmt.Println(area, err)
	// Output: 307200 <nil>
}

func ExampleThread_Loop() {
	// These stand for a native loop's, such as glfw.PostEmptyEvent and WaitEvents.
	events := make(chan struct{}, 1)
	waitEvents := func() { <-events }
	postEmptyEvent := func() {
		select {
		case events <- struct{}{}:
		default:
		}
	}

	t, err := treadle.Start(treadle.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer t.Close()
	ctx := context.Background()
	err = t.Go(func() { _ = t.Loop(ctx, waitEvents, postEmptyEvent) }) // until Close
	if err != nil {
		log.Fatal(err)
	}

	err = t.Do(func() { fmt.Println("served from inside the loop") })
	fmt.Println(err)
	// Output:
	// served from inside the loop
	// <nil>
}

func ExampleThread_TryGo() {
	render, err := treadle.Start(treadle.Config{Backlog: 2})
	if err != nil {
		log.Fatal(err)
	}
	defer render.Close()

	stuck, resume := make(chan struct{}), make(chan struct{})
	defer close(resume)
	_ = render.Go(func() { close(stuck); <-resume })
	<-stuck

	drawFrame, dropped := func() {}, 0
	for range 5 {
		if err := render.TryGo(drawFrame); errors.Is(err, treadle.ErrFull) {
			dropped++
		}
	}
	fmt.Println(dropped, "frames dropped")
	// Output: 3 frames dropped
}

func ExampleConfig_watchdog() {
	reports := make(chan string, 8) // A slow machine may add some.
	t, err := treadle.Start(treadle.Config{
		StallAfter: 50 * time.Millisecond,
		OnStall: func(waited time.Duration, thread, sender []byte) {
			reports <- fmt.Sprintf("waited %v behind:\n%s\nsent by:\n%s", waited, thread, sender)
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer t.Close()

	var report string
	_ = t.Go(func() { report = <-reports }) // It keeps the thread until the next call is reported.
	_ = t.Do(func() {})
	fmt.Println(strings.Contains(report, "ExampleConfig_watchdog"))
	// Output: true
}

func ExamplePool() {
	pool, err := treadle.NewPool(treadle.PoolConfig[*strings.Builder]{
		Min:  1,
		Max:  4,
		Init: func() (*strings.Builder, error) { return new(strings.Builder), nil },
		Exit: (*strings.Builder).Reset,
	})
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()

	// Two calls that need the same thread.
	ctx := context.Background()
	err = pool.Lease(ctx, func(l treadle.Lease[*strings.Builder]) error {
		if err := l.Do(ctx, func(b *strings.Builder) error { return b.WriteByte('x') }); err != nil {
			return err
		}
		return l.Do(ctx, func(b *strings.Builder) error { fmt.Println(b); return nil })
	})
	fmt.Println(err)
	// Output:
	// x
	// <nil>
}
