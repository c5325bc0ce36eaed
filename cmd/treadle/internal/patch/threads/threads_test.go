package threads_test

import (
	"testing"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/patchtest"
)

func TestThreads(t *testing.T) {
	patchtest.NeedLinux(t)
	patchtest.NeedCgo(t)
	p := patchtest.Build(t, "testdata/program")
	t.Run("start early", func(t *testing.T) {
		p.Run(t, "start", "started more: true\n", "GOMAXPROCS=1")
		p.Run(t, "start", "started more: false\n", "GOMAXPROCS=1", "TREADLE_TUNE=threads=200")
	})
	t.Run("trim", func(t *testing.T) { p.Run(t, "trim", "shrank: true\n", "TREADLE_TUNE=trim") })
}
