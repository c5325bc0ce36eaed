//go:build 386 || arm || mips || mipsle

package handle

import (
	"fmt"
	"strings"
	"testing"

	"github.com/treadle/treadle/internal/sys"
	"github.com/treadle/treadle/internal/test/testutil"
)

// refusesPointers checks that, after use has taken what Pointer needs, a new
// chunk is refused and an old one still works.
func refusesPointers(t *testing.T, want string, use func()) {
	out, code := testutil.InChild(t, func() {
		old := newExtent(pageBits, 21).base()
		p := old.Pointer()
		use()
		if got := testutil.Recovered(func() { (old + chunkSize).Pointer() }); !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("panicked with %v, want %q", got, want)
		}
		if old.Pointer() != p || FromPointer(p) != old {
			t.Error("an earlier pointer changed")
		}
	})
	if code != 0 {
		t.Error(out)
	}
}

func TestPointerRefusesAtItsLimit(t *testing.T) {
	refusesPointers(t, "1 GiB", func() { reserved.n = maxChunks })
}

func TestPointerRefusesWhenTheSystemDoes(t *testing.T) {
	refusesPointers(t, "reserving address space", func() {
		reserveAddresses = func(uintptr) (uintptr, error) { return sys.ReserveAddresses(1<<32 - chunkSize) }
	})
}
