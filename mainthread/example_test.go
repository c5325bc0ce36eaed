package mainthread_test

import (
	"fmt"
	"log"
	"sync/atomic"
	"time"

	"github.com/treadle/treadle"
	"github.com/treadle/treadle/mainthread"
)

// In a program this is the body of run, where main is
//
//	func main() { mainthread.Init(run) }
func Example() {
	mainthread.Go(func() { fmt.Println("posted") })
	mainthread.Call(func() { fmt.Println("called") })
	fmt.Println(mainthread.CallV(mainthread.Thread().IsCurrent))
	// Output:
	// posted
	// called
	// true
}

// A main function with its own frame loop defers detach, so that the last posts run.
func ExampleAttach() {
	detach, err := mainthread.Attach(treadle.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer detach()

	var done atomic.Bool
	go func() {
		defer done.Store(true)
		mainthread.Go(func() { fmt.Println("saved") })
	}()
	for ; !done.Load(); time.Sleep(time.Second / 60) {
		mainthread.Thread().PollFor(2 * time.Millisecond)
	}
}
