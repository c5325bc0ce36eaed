package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/treadle/treadle/cmd/treadle/internal/bench"
	"github.com/treadle/treadle/cmd/treadle/internal/study"
)

type benchFlags struct {
	study                  study.Options
	time                   time.Duration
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
the ratio. With no NAME it runs the default table in about two minutes: whole
programs, then single operations, with each group's worst case. The first run
also compiles the runtime of "treadle build".
A NAME is a row, such as thread/do, or a group, such as thread.

A NAME may also be a published experiment, which bench repeats on this machine:
alloc-steps, gui-heap, handle-designs, cgo-latency, spawn, reuse, http,
hotpotato or regex. Each takes under two minutes, and ends with a conclusion.

Ctrl-C prints what has been measured so far.`,
		Example: `  treadle bench
  treadle bench --quick --json
  treadle bench thread/do handle --time 10s
  treadle bench spawn cgo-latency --html report.html
  treadle bench reuse --workers 2,64 --size 100 --load 0,4
  treadle bench regex --input access.log --pattern 'GET /\w+'
  treadle bench http --benchstat > http.txt && benchstat -col /variant http.txt`,
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return benchNames(), cobra.ShellCompDirectiveNoFileComp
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
	flags.DurationVar(&f.time, "time", 0, "rows: spend about this long on each")
	flags.BoolVar(&f.full, "full", false, "experiments: use the published sizes")
	flags.IntSliceVar(&f.study.Workers, "workers", nil, "experiments: a `list` of numbers of workers")
	flags.IntSliceVar(&f.study.Load, "load", nil, "experiments: a `list` of numbers of busy goroutines to run beside")
	flags.IntSliceVar(&f.study.Sizes, "size", nil, "experiments: a `list` of numbers of frames, handles, hashes, operations or lines")
	flags.IntVar(&f.study.Rounds, "rounds", 0, "experiments: the `number` of rounds; a verdict takes 6")
	flags.StringVar(&f.study.Input, "input", "", "regex: search this `file` in place of a generated one")
	flags.StringVar(&f.study.Pattern, "pattern", "", "regex: search for this `regexp` in place of mail addresses")
	flags.Uint64Var(&f.study.Seed, "seed", 0, "regex: generate the file from this `number`")

	root.AddCommand(cmd)
}

func benchNames() (names []string) {
	for _, c := range bench.Cases() {
		names = append(names, c.Name)
	}
	for _, s := range study.Studies() {
		names = append(names, s.Name)
	}
	return names
}

// A benchPlan is what one run of the command measures.
type benchPlan struct {
	cases   []bench.Case
	studies []*study.Study
}

// planBench returns what names pick. No name picks the default table.
func planBench(names []string, all bool) (p benchPlan, err error) {
	p.studies = slices.DeleteFunc(study.Studies(), func(s *study.Study) bool { return !all && !slices.Contains(names, s.Name) })
	rows := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return study.Named(name) != nil })
	if all || len(rows) > 0 || len(names) == 0 {
		if p.cases, err = bench.Select(rows, all); err != nil {
			err = fmt.Errorf("%w; the known ones are:\n  %s", err, strings.Join(benchNames(), "\n  "))
		}
	}
	return p, err
}

// check refuses flags that contradict each other or would do nothing.
func (f *benchFlags) check(p benchPlan) error {
	switch {
	case f.quick && f.full:
		return errors.New("choose one of --quick and --full")
	case f.json && f.benchstat:
		return errors.New("choose one of --json and --benchstat")
	case f.time < 0:
		return fmt.Errorf("--time %v is negative", f.time)
	case f.time > 0 && len(p.cases) == 0:
		return errors.New("--time applies to rows, and none is named; experiments take --rounds")
	}
	if err := f.study.Check(p.studies); err != nil || f.html == "" {
		return err
	}
	// Find out now, and not after minutes of measuring.
	page, err := os.OpenFile(f.html, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	defer page.Close()
	info, _ := page.Stat() // SameFile takes nil for no match.
	if input, _ := os.Stat(f.study.Input); os.SameFile(info, input) {
		return errors.New("--html would overwrite --input")
	}
	return nil
}

func (f *benchFlags) run(cmd *cobra.Command, names []string) error {
	plan, err := planBench(names, f.all || f.list && len(names) == 0)
	if err != nil {
		return err
	}
	if f.list {
		return plan.list(cmd.OutOrStdout())
	}
	switch {
	case f.quick:
		f.study.Scale = study.Quick
	case f.full:
		f.study.Scale = study.Full
	default:
		f.study.Scale = study.Default
	}
	if err := f.check(plan); err != nil {
		return err
	}
	if f.time == 0 {
		f.time = bench.Share(len(plan.cases), f.quick)
	}

	ctx, stop := untilEndSignal(cmd.Context())
	defer stop()
	report, err := plan.measure(ctx, bench.Options{Quick: f.quick, Time: f.time}, f.study)
	if err == nil {
		err = f.write(cmd, report)
	}
	switch steps := len(plan.cases) + len(plan.studies); {
	case err != nil:
		return err
	case report.Interrupted:
		fmt.Fprintln(cmd.ErrOrStderr(), "treadle: interrupted; the output holds what had been measured")
		return exitCode(130)
	case report.Failed() > 0:
		return fmt.Errorf("%d of %d benchmarks failed", report.Failed(), steps)
	}
	return nil
}

func (f *benchFlags) write(cmd *cobra.Command, report *study.Report) (err error) {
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
		for _, line := range report.Omissions() {
			fmt.Fprintln(cmd.ErrOrStderr(), "treadle:", line)
		}
	}
	return errors.Join(err, write(cmd.OutOrStdout()))
}

func (p benchPlan) list(w io.Writer) error {
	tw := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if len(p.cases) > 0 {
		fmt.Fprintln(tw, "NAME\tRUNS\tOPERATION\tBASELINE")
	}
	for _, c := range p.cases {
		runs := "by default"
		if c.Extra {
			runs = "when named"
		}
		fmt.Fprintf(tw, "%s\t%s\t%s\t%s\n", c.Name, runs, c.Op, c.Against)
	}
	if len(p.cases) > 0 && len(p.studies) > 0 {
		fmt.Fprintln(tw)
	}
	if len(p.studies) > 0 {
		fmt.Fprintln(tw, "EXPERIMENT\tRUNS\tQUESTION")
	}
	for _, s := range p.studies {
		fmt.Fprintf(tw, "%s\twhen named\t%s\n", s.Name, s.Asks)
	}
	return tw.Flush()
}
