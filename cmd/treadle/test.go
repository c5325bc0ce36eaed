package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/treadle/treadle/cmd/treadle/internal/instrument"
)

func init() {
	root.AddCommand(goLike(&cobra.Command{
		Use:   "test [--adapt] [--leaf PATTERN]... [go test flags] [packages] [test flags]",
		Short: "Run tests and benchmarks on the runtime that build gives a program",
		Long: "Test takes the arguments of \"go test\". While a TREADLE_ variable is set, it\n" +
			"neither uses nor keeps cached results.\n\n" + instrumentedHelp,
		Example: `  treadle test ./...
  treadle test -run '^$' -bench . -count 10 ./parser`,
	}, func(ctx context.Context, b *instrument.Builder, args []string) error {
		ctx, stop := untilEndSignal(ctx)
		defer stop()
		return b.Test(ctx, args...)
	}))
}
