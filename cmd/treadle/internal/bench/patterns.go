package bench

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/treadle/treadle"
	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/internal/rt"
)

// A tally counts the calls that ran, on a cache line of its own.
type tally struct {
	_     [rt.CacheLine]byte
	calls int
	_     [rt.CacheLine]byte
}

// job returns a function that computes for so many steps, and counts itself.
func (t *tally) job(steps int) func() {
	if steps == 0 {
		return func() { t.calls++ }
	}
	return func() { measure.Compute(steps); t.calls++ }
}

func (t *tally) expect(n int) error {
	if t.calls != n {
		return fmt.Errorf("%d of %d calls ran", t.calls, n)
	}
	return nil
}

// repeat calls send(f) n times.
func repeat(n int, send func(func()) error, f func()) error {
	for range n {
		if err := send(f); err != nil {
			return err
		}
	}
	return nil
}

// fanOut divides n operations evenly among goroutines, and measures them.
func fanOut(m *measure.Meter, goroutines, n int, work func(i, n int) error) error {
	errs := make([]error, goroutines)
	var wg sync.WaitGroup
	m.Start()
	for i := range goroutines {
		wg.Go(func() { errs[i] = work(i, (n+i)/goroutines) })
	}
	wg.Wait()
	m.Stop()
	return errors.Join(errs...)
}

// callers makes calls back to back from each of several goroutines.
func callers(goroutines, steps int) pattern {
	return func(s server, m *measure.Meter, n int) error {
		t := new(tally)
		f := t.job(steps)
		err := fanOut(m, goroutines, n, func(_, n int) error { return repeat(n, s.Do, f) })
		return errors.Join(err, t.expect(n))
	}
}

// sustained makes calls back to back for a fixed time, and reports their mean.
// Under load a fixed count would end just inside or just outside one of the
// scheduler's time slices, and that chance would decide the result.
func sustained(s server, m *measure.Meter, n int) error {
	t, length := new(tally), 240*time.Millisecond
	if m.Quick {
		length /= 2
	}
	f, calls := t.job(0), 0
	m.Start()
	for began := time.Now(); time.Since(began) < length; calls += 10 {
		if err := repeat(10, s.Do, f); err != nil {
			return err
		}
	}
	m.Stop()
	m.Scale(n, calls)
	return t.expect(calls)
}

// longestCall is like callers, but reports the longest time that any goroutine
// went without finishing a call.
func longestCall(goroutines int) pattern {
	return func(s server, m *measure.Meter, n int) error {
		t := new(tally)
		f := t.job(0)
		longest := make([]int64, goroutines)
		began := sync.OnceValue(rt.Nanotime)
		err := fanOut(m, goroutines, n, func(i, n int) error {
			last := began()
			return repeat(n, func(f func()) error {
				err := s.Do(f)
				now := rt.Nanotime()
				longest[i], last = max(longest[i], now-last), now
				return err
			}, f)
		})
		m.Report(float64(slices.Max(longest)))
		return errors.Join(err, t.expect(n))
	}
}

// posts measures until the last post has run.
func posts(s server, m *measure.Meter, n int) error {
	t := new(tally)
	f := t.job(0)
	m.Start()
	err := errors.Join(repeat(n, s.Go, f), s.Do(f))
	m.Stop()
	return errors.Join(err, t.expect(n+1))
}

// spaced makes n calls, size at a time with a pause before each burst, and
// returns how long each burst took.
func spaced(s server, m *measure.Meter, n, size int, pause time.Duration) ([]time.Duration, error) {
	t := new(tally)
	f, do := t.job(0), s.Do
	took := make([]time.Duration, n/size)
	m.Start()
	defer m.Stop()
	for i := range took {
		time.Sleep(pause)
		began := time.Now()
		if err := repeat(size, do, f); err != nil {
			return nil, err
		}
		took[i] = time.Since(began)
	}
	return took, t.expect(n)
}

// frames reports the mean time of a call, the wake-up in each frame included.
func frames(s server, m *measure.Meter, n int) error {
	took, err := spaced(s, m, n, 200, time.Second/60)
	var total time.Duration
	for _, d := range took {
		total += d
	}
	m.Report(float64(total) / float64(n))
	return err
}

func sporadic(latency bool) pattern {
	return func(s server, m *measure.Meter, n int) error {
		took, err := spaced(s, m, n, 1, time.Millisecond)
		if err == nil && latency {
			m.Report(percentile(took, 0.5))
		}
		return err
	}
}

// pingPong is the least that a round trip between two cores can cost.
func pingPong(m *measure.Meter, n int) error {
	if runtime.GOMAXPROCS(0) < 2 || runtime.NumCPU() < 2 {
		return fmt.Errorf("it needs two CPUs: %w", errors.ErrUnsupported)
	}
	ball := &new(struct {
		_ [rt.CacheLine]byte
		atomic.Int64
		_ [rt.CacheLine]byte
	}).Int64
	play := func(from, to int) {
		for i := int64(from); i < int64(to); i += 2 {
			for ball.Load() != i {
				rt.Pause()
			}
			ball.Store(i + 1)
		}
	}
	go play(1, 2*n+4)
	play(0, 4) // Both are running once this returns.
	m.Start()
	play(4, 2*n+4)
	m.Stop()
	return nil
}

type rect struct{ x, y, w, h int }

func (r rect) moved() rect { return rect{r.x + 1, r.y, r.w, r.h} }

// structCalls passes a struct to the thread and back. The baseline does so
// through one closure that it reuses, and so does not allocate either.
func structCalls(s server, m *measure.Meter, n int) (err error) {
	var r rect
	f := func() { r = r.moved() }
	m.Start()
	if t, ok := s.(*treadle.Thread); ok {
		for i := 0; i < n && err == nil; i++ {
			r, err = treadle.Call(t, rect.moved, r)
		}
	} else {
		err = repeat(n, s.Do, f)
	}
	m.Stop()
	return errors.Join(err, (&tally{calls: r.x}).expect(n))
}
