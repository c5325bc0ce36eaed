package agent

import (
	"strings"
	"testing"
)

// idleRuntime is that of a program that does nothing, and then ends the controller.
// Calling a method that it lacks fails the test.
type idleRuntime struct {
	Runtime
	library    bool
	stderr     strings.Builder
	controlled bool
}

func (*idleRuntime) Go(f func())                              { go f() }
func (*idleRuntime) Report() (on, json bool)                  { return false, false }
func (*idleRuntime) Setting(string) string                    { return "" }
func (*idleRuntime) SleepWhileIdle(int64, int64, uint64) bool { return false }
func (r *idleRuntime) InLibrary() bool                        { return r.library }
func (r *idleRuntime) Control(f func())                       { r.controlled = true; f() }
func (r *idleRuntime) Write(_ bool, data []byte) bool         { r.stderr.Write(data); return true }

func TestNoControllerInACLibrary(t *testing.T) {
	r := &idleRuntime{library: true}
	if Start(r, func(func(func())) {}); r.controlled || !strings.Contains(r.stderr.String(), "a C library must not move") {
		t.Errorf("controlled is %v, and it said %q", r.controlled, &r.stderr)
	}
}

// A controller that had started would call Sleep.
func TestControllerWaitsForWork(t *testing.T) {
	r := new(idleRuntime)
	if Start(r, func(func(func())) {}); !r.controlled || r.stderr.Len() > 0 {
		t.Errorf("controlled is %v, and it said %q", r.controlled, &r.stderr)
	}
}
