package control

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/treadle/treadle/internal/placement/affinity"
	"github.com/treadle/treadle/internal/placement/policy"
	"github.com/treadle/treadle/internal/sys"
	"github.com/treadle/treadle/internal/test/testutil"
)

// firstTrial runs a controller until it tries a narrower step, and returns that step.
func firstTrial(t *testing.T) (trial Decision) {
	began := time.Now()
	micros := func() uint64 { return uint64(time.Since(began).Microseconds()) }
	err := Run(Config{
		Progress: micros,
		Usage:    func() policy.Usage { return policy.Usage{Handoffs: micros(), HasHandoffs: true} },
		Sleep:    func(d time.Duration) bool { time.Sleep(d); return trial.Kind == "" && time.Since(began) < time.Minute },
		Report: func(d Decision) {
			if d.Kind == string(policy.Try) {
				trial = d
			}
		},
	})
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return trial
}

func TestAvoidsACPUThatIsClaimed(t *testing.T) {
	testutil.SpareThreads(8)
	if allowed, err := affinity.Allowed(); err != nil || allowed.Len() < 2 {
		t.Skip("needs two CPUs")
	}
	defer func() { claimCPU = sys.ClaimCPU }()
	var asked []int // Another process has the first.
	held := 0
	claimCPU = func(cpu int) (release func(), ok bool) {
		if asked = append(asked, cpu); len(asked) == 1 {
			return nil, false
		}
		held++
		return func() { held-- }, true
	}
	synctest.Test(t, func(t *testing.T) {
		got := slices.Collect(firstTrial(t).CPUs.All())
		if len(asked) == 1 {
			t.Skip("only one CPU is of the fastest kind")
		}
		if len(asked) != 2 || !slices.Equal(got, asked[1:]) || held != 0 {
			t.Errorf("it asked for CPUs %v, tried %v, and still has %d claims", asked, got, held)
		}
	})
}
