package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/treadle/treadle/cmd/treadle/internal/bench"
)

type benchFlags struct {
	bench.Options
	quick, full, all, list bool
	json, benchstat        bool
	html                   string
}

func init() {
	var f benchFlags
	cmd := &cobra.Command{
		Use:   "bench [NAME...]",
		Short: "Measure Treadle against its baselines, or repeat a published experiment",
		Long: `Bench runs each workload with Treadle and with a baseline, in turns, and prints
the ratio. With no NAME it runs the default table in about a minute: unmodified
programs, then the library, each with its losses. The first run also compiles
the runtime of "treadle build".
A NAME is a row, such as thread/do, or a group, such as thread.

A NAME may also be a published experiment, which bench repeats on this machine:
alloc-steps, gui-heap, handle-designs, cgo-latency, spawn, reuse, http,
hotpotato or regex. Each takes under two minutes, and ends with a conclusion.

--workers, --size and --load set other sizes, and every combination is measured.
--list says what they mean to each NAME. Ctrl-C prints what has been measured.`,
		Example: `  treadle bench
  treadle bench --quick --json
  treadle bench thread/do handle --time 10s
  treadle bench program/build-sleep --workers 8,500 --size 20,2000
  treadle bench spawn cgo-latency --html report.html
  treadle bench reuse --workers 2,64 --size 100 --load 0,4
  treadle bench regex --input access.log --pattern 'GET /\w+'
  treadle bench http --benchstat > http.txt && benchstat -col /variant http.txt`,
		ValidArgsFunction: func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
			for _, e := range bench.All() {
				names = append(names, e.Name)
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, names []string) error { return f.run(cmd, names) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&f.list, "list", false, "list the names and their baselines")
	flags.BoolVar(&f.all, "all", false, "run everything that --list shows")
	flags.BoolVar(&f.quick, "quick", false, "take rough figures, in seconds")
	flags.BoolVar(&f.json, "json", false, "write JSON instead of a table")
	flags.BoolVar(&f.benchstat, "benchstat", false, "write Go's benchmark format instead of a table")
	flags.StringVar(&f.html, "html", "", "also write a page with plots to this `file`")
	flags.IntSliceVar(&f.Workers, "workers", nil, "a `list` of numbers of goroutines or connections")
	flags.IntSliceVar(&f.Sizes, "size", nil, "a `list` of sizes of the work, in the unit that --list shows")
	flags.IntSliceVar(&f.Load, "load", nil, "a `list` of numbers of busy goroutines to run beside")
	flags.IntVar(&f.Rounds, "rounds", 0, "the `number` of rounds; a 95% interval takes 6")
	flags.DurationVar(&f.Time, "time", 0, "rows: spend about this long on each, in place of --rounds")
	flags.BoolVar(&f.full, "full", false, "published experiments: use the published sizes")
	flags.StringVar(&f.Input, "input", "", "regex: search this `file` in place of a generated one")
	flags.StringVar(&f.Pattern, "pattern", "", "regex: search for this `regexp` in place of mail addresses")
	flags.Uint64Var(&f.Seed, "seed", 0, "regex: generate the file from this `number`")

	root.AddCommand(cmd)
}

// check refuses flags that contradict each other or would do nothing.
func (f *benchFlags) check(experiments []*bench.Experiment) error {
	switch {
	case f.quick && f.full:
		return errors.New("choose one of --quick and --full")
	case f.json && f.benchstat:
		return errors.New("choose one of --json and --benchstat")
	}
	if err := f.Check(experiments); err != nil || f.html == "" {
		return err
	}
	// Find out now, and not after minutes of measuring.
	file, err := os.OpenFile(f.html, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	defer file.Close()
	info, _ := file.Stat() // SameFile takes nil for no match.
	if input, _ := os.Stat(f.Input); os.SameFile(info, input) {
		return errors.New("--html would overwrite --input")
	}
	return nil
}

func (f *benchFlags) run(cmd *cobra.Command, names []string) error {
	experiments, err := bench.Select(names)
	if err != nil {
		return err
	}
	if f.all || f.list && len(names) == 0 {
		experiments = bench.All()
	}
	if f.list {
		_, err := io.WriteString(cmd.OutOrStdout(), bench.List(experiments))
		return err
	}
	switch {
	case f.quick:
		f.Scale = bench.Quick
	case f.full:
		f.Scale = bench.Full
	default:
		f.Scale = bench.Default
	}
	if err := f.check(experiments); err != nil {
		return err
	}

	ctx, stop := untilEndSignal(cmd.Context())
	defer stop()
	report, err := runBench(ctx, experiments, f.Options)
	if err == nil {
		err = f.write(cmd, report)
	}
	switch {
	case err != nil:
		return err
	case report.Interrupted:
		fmt.Fprintln(cmd.ErrOrStderr(), "treadle: interrupted; the output holds what had been measured")
		return exitCode(130)
	case report.Failed() > 0:
		return fmt.Errorf("%d of %d benchmarks failed", report.Failed(), len(experiments))
	}
	return nil
}

func (f *benchFlags) write(cmd *cobra.Command, report *bench.Report) (err error) {
	if f.html != "" { // First, since a closed pipe ends the process.
		command := strings.Join(append([]string{"treadle"}, os.Args[1:]...), " ")
		err = report.Page(command).WriteFile(f.html)
	}
	write := report.WriteText
	switch {
	case f.json:
		write = report.WriteJSON
	case f.benchstat:
		write = report.WriteBenchmarks
		for _, line := range report.Remarks() {
			fmt.Fprintln(cmd.ErrOrStderr(), "treadle:", line)
		}
	}
	return errors.Join(err, write(cmd.OutOrStdout()))
}
