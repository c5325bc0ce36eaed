package main

import (
	"github.com/spf13/cobra"

	"github.com/treadle/treadle/cmd/treadle/internal/instrument"
)

func init() {
	root.AddCommand(goLike(&cobra.Command{
		Use:   "test " + instrumentedFlags + " [go test flags] [packages] [test flags]",
		Short: "Run tests and benchmarks on the runtime that build gives a program",
		Long: "Test takes the arguments of \"go test\". While a TREADLE_ variable is set, it\n" +
			"neither uses nor keeps cached results.\n\n" + instrumentedHelp,
		Example: `  treadle test ./...
  treadle test -run '^$' -bench . -count 10 ./parser`,
	}, interruptible((*instrument.Builder).Test)))
}
