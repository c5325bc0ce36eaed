package dump_test

import (
	"testing"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/patchtest"
)

func TestDumps(t *testing.T) {
	patchtest.NeedLinux(t)
	patchtest.NeedCgo(t)
	p := patchtest.Build(t, "testdata/program")
	for _, kind := range []string{"stacks", "heap"} {
		t.Run(kind, func(t *testing.T) { p.Run(t, kind, "", "GOMAXPROCS=4") })
	}
}
