package adapt_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os/exec"
	"sync"
	"sync/atomic"

	"github.com/treadle/treadle/adapt"
)

func Example() {
	var done atomic.Uint64 // The program adds 1 for each unit of work.

	ctx, stop := context.WithCancel(context.Background())
	var controller sync.WaitGroup
	controller.Go(func() {
		err := adapt.Run(ctx, adapt.Config{Progress: done.Load, Policy: adapt.Batch, Logger: slog.Default()})
		if err != nil {
			log.Print("running without placement: ", err)
		}
	})
	defer controller.Wait()
	defer stop()

	var (
		mu      sync.Mutex
		total   int
		workers sync.WaitGroup
	)
	for range 8 {
		workers.Go(func() {
			for range 1000 {
				mu.Lock()
				total++
				mu.Unlock()
				done.Add(1)
			}
		})
	}
	workers.Wait()
	fmt.Println(total)
	// Output: 8000
}

func ExampleUnconfined() {
	cmd := exec.Command("make", "-j8")
	if err := adapt.Unconfined(cmd.Start); err != nil {
		log.Fatal(err)
	}
	fmt.Println(cmd.Wait())
}
