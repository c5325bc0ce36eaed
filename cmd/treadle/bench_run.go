package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/treadle/treadle/cmd/treadle/internal/bench"
	"github.com/treadle/treadle/cmd/treadle/internal/measure"
)

// runBench runs the experiments until they are done or ctx ends.
func runBench(ctx context.Context, experiments []*bench.Experiment, o bench.Options) (*bench.Report, error) {
	// Progress written to a closed pipe must not end the process before it has cleaned up.
	pipe := make(chan os.Signal, 1)
	signal.Notify(pipe, syscall.SIGPIPE)
	defer signal.Stop(pipe)
	remove, err := measure.Scratch()
	if err != nil {
		return nil, err
	}
	defer remove()

	// Progress is a bar on a terminal, and otherwise a line for each experiment. It is
	// drawn only between rounds, so it takes no CPU from a measurement.
	progress := func(i, round int) {
		if round == 0 {
			fmt.Fprintf(os.Stderr, "[%d/%d] %s\n", i+1, len(experiments), experiments[i].Name)
		}
	}
	if term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("NO_COLOR") == "" {
		bar := progressbar.NewOptions(len(experiments), progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount(),
			progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionClearOnFinish())
		defer func() { _ = bar.Finish() }()
		progress = func(i, round int) {
			bar.Describe(fmt.Sprintf("%s, round %d", experiments[i].Name, round+1))
			_ = bar.Set(i) // A bar that cannot be drawn is no reason to stop.
		}
	}
	return bench.Run(ctx, experiments, o, progress), nil
}
