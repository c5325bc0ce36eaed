package calls_test

import (
	"testing"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/patchtest"
)

func TestCalls(t *testing.T) {
	patchtest.NeedLinux(t)
	patchtest.NeedCgo(t)
	p := patchtest.Build(t, "testdata/program", "-ldflags=-checklinkname=0")
	for mode, want := range map[string]string{
		"sleep": "released\nkept\nreleased\n", "callback": "released\n", "syscall": "released\n", "network": "released\n",
		"barrier": "queued\n", "brief": "passed\n", "short": "queued\nexempt\n", "quota": "released\nkept\nreleased\n",
		"timer": "released\nexact\nrounded\n",
	} {
		t.Run(mode, func(t *testing.T) {
			const on = "TREADLE_TUNE=sleep,crowd" // even if the tests run under a seccomp filter
			p.Run(t, mode, want, on, "GOMAXPROCS=1")
			p.Run(t, mode, want, on, "GOMAXPROCS=2")
		})
	}
}
