package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"time"

	"github.com/natefinch/atomic"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/treadle/treadle/cmd/treadle/internal/doctor"
)

// overThreshold is the exit code for --fail-over, apart from that of an error.
const overThreshold exitCode = 3

type doctorFlags struct {
	doctor.Options
	json       bool
	html, save string
	top        int
	length     time.Duration
	failOver   doctor.Threshold
	memoryMiB  int32
	try        bool
	rounds     int

	cut        error // why the recording ended early, if it did
	programErr error // how the traced program failed, if it did
	signalled  bool  // it was told to end

	// followUp, if not nil, may add to the report before it is written.
	followUp func(*doctor.Report) error
}

func init() { root.AddCommand(doctorCommand()) }

func doctorCommand() *cobra.Command {
	var f doctorFlags
	cmd := &cobra.Command{
		Use:   "doctor FILE|URL|-",
		Short: "Show what a Go program loses to threads and cgo, where, and what to do",
		Long: `Doctor reads an execution trace of any Go program (Go 1.22 or later, plain or
gzipped), and ranks by time lost: short C calls, calls that sleep or pile up
threads, cgo's pointer check, waits for a P, queues for a Thread, a Pool or a
mutex around C calls, hand-offs to locked threads, and goroutines that mostly pass
work to each other. It ends by saying whether "treadle build" would help.

The exit code is 0, or 1 if the input is unusable or damaged, or 3 if --fail-over
is exceeded.`,
		Example: `  go test -bench . -trace trace.out && treadle doctor trace.out
  treadle doctor --html report.html http://localhost:6060
  treadle doctor run ./cmd/server -port 8080
  treadle doctor --json --fail-over 5% - < trace.out.gz`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New(`doctor takes one trace: a file, a URL or "-"; see "treadle doctor --help"`)
			}
			return nil
		},
		// Without this, a command that has subcommands completes no file names.
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
		RunE:              func(cmd *cobra.Command, args []string) error { return f.examine(cmd, args[0]) },
	}
	flags := cmd.PersistentFlags()
	flags.BoolVar(&f.json, "json", false, "write the report as JSON")
	flags.StringVar(&f.html, "html", "", "also write the report, with plots, to this `file`")
	flags.IntVar(&f.top, "top", 5, "show this many findings on the terminal; 0 shows all")
	flags.Var(&f.failOver, "fail-over", "exit with 3 if more time is lost than this: 20ms, or 5% of the trace")
	flags.DurationVar(&f.Crossing, "crossing", doctor.DefaultCrossing, "the cost of an empty cgo call on the traced machine")
	flags.Int32Var(&f.memoryMiB, "max-memory", doctor.DefaultMaxMemory>>20, "refuse a trace that takes more memory than this many `MiB`")
	flags.StringVar(&f.save, "save", "", "keep the trace of a URL or a run in this `file`")
	cmd.Flags().DurationVar(&f.length, "duration", 5*time.Second, "how long to trace a URL")
	cmd.PersistentPreRunE = func(*cobra.Command, []string) error { return f.check() }
	cmd.AddCommand(doctorRunCommand(&f))
	return cmd
}

func (f *doctorFlags) check() error {
	switch {
	case f.top < 0:
		return errors.New("--top cannot be negative")
	case f.Crossing <= 0 || f.Crossing > time.Millisecond:
		return errors.New("--crossing must be between 1ns and 1ms")
	case f.memoryMiB <= 0:
		return errors.New("--max-memory must be positive")
	case f.rounds < 1 || f.rounds > maxTryRounds:
		return fmt.Errorf("--rounds must be from 1 to %d", maxTryRounds)
	case f.length <= 0:
		return errors.New("--duration must be positive")
	case f.html != "" && (f.html == f.save || sameFile(f.html, f.save)):
		return errors.New("--html and --save name the same file")
	}
	f.MaxMemory = int64(f.memoryMiB) << 20
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

var hostAndPort = regexp.MustCompile(`^[\w.-]+:\d+(/|$)`)

func (f *doctorFlags) examine(cmd *cobra.Command, arg string) error {
	switch {
	case doctor.IsURL(arg):
		return f.fetch(cmd, arg)
	case f.save != "":
		return errors.New("--save is for a URL or a run; this trace is recorded already")
	case arg == "-":
		return f.report(cmd, "standard input", os.Stdin)
	case sameFile(arg, f.html):
		return errors.New("--html would overwrite the trace")
	}
	file, err := os.Open(arg)
	if err != nil {
		if hostAndPort.MatchString(arg) {
			return fmt.Errorf("%w; for an endpoint, write http://%s", err, arg)
		}
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return fmt.Errorf(`%s is a directory; to trace the package in it, use "treadle doctor run"`, arg)
	}
	return f.report(cmd, arg, file)
}

func (f *doctorFlags) fetch(cmd *cobra.Command, address string) error {
	u, err := doctor.Endpoint(address, f.length)
	if err != nil {
		return err
	}
	name := u.Redacted()
	return f.record(cmd, name, func(signals <-chan os.Signal, trace *os.File) error {
		_ = os.Remove(trace.Name()) // Where that works on an open file, even SIGKILL leaves nothing.
		ctx, stop := cancelOnSignal(cmd.Context(), signals)
		defer stop()
		bar := traceProgress("tracing", -1)
		n, err := doctor.Fetch(ctx, io.MultiWriter(trace, bar), u, f.Options)
		bar.done()
		if err != nil && n == 0 {
			return fmt.Errorf("%s: %w", name, err)
		}
		f.cut = err
		return nil
	})
}

// record has fill write a trace to a temporary file, and reports on it. The
// signals that would end the process go to fill, so that it can clean up.
func (f *doctorFlags) record(cmd *cobra.Command, name string, fill func(signals <-chan os.Signal, trace *os.File) error) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, endSignals()...)
	defer signal.Stop(signals)
	file, err := os.CreateTemp("", "treadle-*.trace")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := fill(signals, file); err != nil {
		return err
	}
	// Where an open file can be removed, a signal now leaves nothing behind.
	_ = os.Remove(file.Name())
	signal.Stop(signals)
	if f.programErr != nil {
		cmd.PrintErrln("treadle: the program ended with", f.programErr)
	}
	var saveErr error
	if f.save != "" {
		saveErr = saveTrace(f.save, file) // The report is still worth having.
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return cmp.Or(saveErr, f.report(cmd, name, file))
}

func saveTrace(name string, trace *os.File) error {
	if _, err := trace.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if info, err := os.Lstat(name); err != nil || info.Mode().IsRegular() {
		return atomic.WriteFile(name, trace)
	}
	file, err := os.Create(name) // A device, a pipe or a link must not be replaced.
	if err != nil {
		return err
	}
	_, err = io.Copy(file, trace)
	return cmp.Or(err, file.Close())
}

func (f *doctorFlags) report(cmd *cobra.Command, name string, trace *os.File) error {
	if os.Getenv("GOGC") == "" {
		// The heap is two seconds' worth of the trace, and holds few pointers,
		// so collecting often costs little and nearly halves the memory.
		defer debug.SetGCPercent(debug.SetGCPercent(10))
	}
	size := int64(-1)
	if info, err := trace.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		size = info.Size()
	}
	bar := traceProgress("reading", size)
	r, err := doctor.Analyze(io.TeeReader(trace, bar), f.Options)
	bar.done()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if f.cut != nil {
		r.Cut(f.cut)
	}
	var followErr error
	if f.followUp != nil {
		followErr = f.followUp(r) // The report is worth having without it.
	}

	// The page comes first, since a pipe that closes early ends the process.
	var pageErr error
	if f.html != "" {
		pageErr = r.Page(name).WriteFile(f.html)
	}
	if f.json {
		err = r.WriteJSON(cmd.OutOrStdout())
	} else {
		style := doctor.Style{Top: f.top}
		if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil {
			style.Width, style.Bold = min(width, 110), os.Getenv("NO_COLOR") == ""
		}
		err = r.WriteText(cmd.OutOrStdout(), style)
	}
	if err := cmp.Or(err, pageErr, followErr); err != nil {
		return err
	}
	if r.Damaged {
		return fmt.Errorf("%s: the trace is damaged, so the report is incomplete", name)
	}
	if reason := f.failOver.Exceeded(r); reason != "" {
		cmd.PrintErrln("treadle: --fail-over:", reason)
		return overThreshold
	}
	return nil
}

// A byteBar shows how many bytes it has been given. The zero value shows nothing.
type byteBar struct{ bar *progressbar.ProgressBar }

// traceProgress returns a bar for size bytes, or -1 if that is unknown.
func traceProgress(what string, size int64) byteBar {
	if !term.IsTerminal(int(os.Stderr.Fd())) || os.Getenv("NO_COLOR") != "" {
		return byteBar{}
	}
	return byteBar{progressbar.NewOptions64(size,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription(what),
		progressbar.OptionShowBytes(true),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish())}
}

// Write never fails: a file that outgrows its bar is still to be read.
func (b byteBar) Write(p []byte) (int, error) {
	if b.bar != nil {
		_ = b.bar.Add(len(p))
	}
	return len(p), nil
}

func (b byteBar) done() {
	if b.bar != nil {
		_ = b.bar.Finish()
	}
}
