package main

import (
	"github.com/spf13/cobra"

	"github.com/treadle/treadle/cmd/treadle/internal/instrument"
)

func init() {
	root.AddCommand(goLike(&cobra.Command{
		Use:   "install " + instrumentedFlags + " [go install flags] [packages | package@version]",
		Short: "Install an unmodified program, on the runtime that build gives it",
		Long:  "Install takes the arguments of \"go install\".\n\n" + instrumentedHelp,
		Example: `  treadle install ./cmd/server
  treadle install --tune threads=8 example.com/server@latest`,
	}, interruptible((*instrument.Builder).Install)))
}
