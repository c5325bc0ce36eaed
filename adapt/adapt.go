// Package adapt keeps a program on the CPUs where it runs fastest.
//
// Threads that hand work to and fro, or goroutines that contend for a lock, often
// get more done on one CPU, or within one cache, than spread over a machine. Others
// are far slower there. [Run] watches for signs of the first kind, and then tries:
// it moves the process among steps (one CPU, one core, one L3 cache, one NUMA
// node, all allowed CPUs), compares progress, and stays narrow only while that
// clearly wins and holds up no other work.
//
// It works on Linux, Windows and FreeBSD.
package adapt

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"github.com/treadle/treadle/internal/placement/affinity"
	"github.com/treadle/treadle/internal/placement/chanstat"
	"github.com/treadle/treadle/internal/placement/control"
	"github.com/treadle/treadle/internal/placement/policy"
)

// Config configures [Run].
type Config struct {
	// Progress returns how much useful work the program has done so far, such
	// as requests served. It must be quick, and safe to call from another
	// goroutine. Count small units: below 400 a second the program is taken to
	// be idle, and decisions are quickest from about 25,000.
	//
	// In a program built by "treadle build --adapt" it may be nil, and progress
	// is then the number of channel operations.
	Progress func() uint64

	// Policy chooses the placement. The default is [Measure].
	Policy Policy

	// KeepGOMAXPROCS has [Vote] move the threads but leave GOMAXPROCS at its
	// value, as the other policies always do.
	KeepGOMAXPROCS bool

	// OnDecision, if not nil, is given each decision in turn. The controller
	// waits for it, perhaps in a placement that is only on trial, so it must
	// not block.
	OnDecision func(Decision)

	// Logger, if not nil, gets each decision: trials at level Debug, a failure
	// at Warn, and the rest at Info. If Logger and OnDecision are both nil, a
	// failure goes to [slog.Default].
	Logger *slog.Logger
}

// A Policy is a way to choose a placement.
type Policy int

const (
	// Measure tries a narrower step briefly when threads often hand work to each
	// other, and keeps it only if progress there is faster beyond the noise. It
	// leaves as soon as it finds other work being held up, and it never narrows a
	// busy server. While narrow, it tries all CPUs again about five times a second.
	Measure Policy = iota

	// Vote is Hesling and Tariq's AutoAffinity. Every 500 ms, each channel in
	// use that was touched more than 800 times votes for one CPU, and a majority
	// wins. It never checks that this helps, and can halve the speed of parallel
	// workers and delay all else. It needs "treadle build --adapt".
	Vote

	// Batch is Measure for a program in which only Progress matters. It also
	// narrows goroutines that run in parallel and contend, as for a mutex. Timers
	// and requests may then wait for tens of milliseconds.
	Batch
)

// Run controls the placement of the process until ctx is done, and then
// returns nil. A process can have one controller; this one replaces any that
// "treadle build --adapt" put in.
//
// It sets the threads' CPU masks. It stays inside the allowed set and follows
// changes to it, leaves pinned threads alone, and keeps runtime.GOMAXPROCS as it
// would be without a controller. When it returns, the masks are restored.
// Child processes inherit a narrow mask; see [Unconfined].
//
// If the OS refuses a move, Run restores what it can and returns the error;
// the program is otherwise unaffected. Where the OS has no affinity, and in a C
// library, the error wraps [errors.ErrUnsupported].
func Run(ctx context.Context, c Config) error {
	config, err := c.resolve()
	if err != nil {
		c.report(ctx, control.Decision{Time: time.Now(), Kind: control.Stop, Step: "all", Reason: "cannot start", Err: err})
		return fmt.Errorf("adapt: %w", err)
	}
	chanstat.Claim()
	s := &sleeper{done: ctx.Done(), timer: time.NewTimer(time.Hour)}
	defer s.close()
	config.Sleep, config.SleepIdle = s.sleep, s.sleepIdle
	config.Report = func(d control.Decision) { c.report(ctx, d) }

	// The caller's thread may be pinned, or be one that others wait for.
	done := make(chan error, 1)
	go func() {
		err := errors.New("a callback ended the controller's goroutine")
		defer func() { done <- err }()
		err = control.Run(config)
	}()
	if err := <-done; err != nil {
		return fmt.Errorf("adapt: %w", err)
	}
	return nil
}

// readUsage is nil except in tests.
var readUsage func() policy.Usage

func (c *Config) resolve() (control.Config, error) {
	config := control.Config{Progress: c.Progress, KeepProcs: c.KeepGOMAXPROCS, Batch: c.Policy == Batch, Usage: readUsage}
	if c.Progress == nil {
		config.Progress = chanstat.Ops
	}
	switch c.Policy {
	case Measure, Batch:
		if c.Progress == nil && !chanstat.Available() {
			return config, errors.New(`no measure of progress: set Config.Progress, or build the program with "treadle build --adapt"`)
		}
	case Vote:
		if config.Tally = chanstat.Vote; !chanstat.Available() {
			return config, errors.New(`the Vote policy needs channel counters: build the program with "treadle build --adapt"`)
		}
	default:
		return config, fmt.Errorf("unknown Policy %d", c.Policy)
	}
	if inLibrary() {
		return config, fmt.Errorf("%w: a C library must not move the process that loaded it", errors.ErrUnsupported)
	}
	return config, nil
}

// inLibrary reports whether the process is another program's. It could then hold
// two controllers, and each would take the other's mask for the allowed set.
func inLibrary() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-buildmode" && (s.Value == "c-shared" || s.Value == "c-archive")
	})
}

// Unconfined calls start on a thread that has all the allowed CPUs, wherever
// [Run] has put the rest, and returns its error. A process that start creates,
// as [os/exec.Cmd.Start] does, inherits them. A pinned thread keeps its pin.
//
// Unconfined may be called whether or not Run is running. If the thread's mask
// cannot be changed, it still calls start, and adds that to the error.
func Unconfined(start func() error) (err error) {
	if maskErr := affinity.Unconfined(func() { err = start() }); maskErr != nil {
		return errors.Join(err, fmt.Errorf("adapt: %w", maskErr))
	}
	return err
}
