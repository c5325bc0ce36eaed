package thread

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestPollEndsALongInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startHook(&newThread(0).waker.hook, func() {})
		defer h.stop()
		r := &h.reminder
		r.interval = lastReminder
		r.wakeMayBeLost()
		synctest.Wait()
		r.cancel()
		r.wakeMayBeLost()
		time.Sleep(3 * firstReminder)
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.mayBeLost {
			t.Errorf("a reason is still waiting after %v", 3*firstReminder)
		}
	})
}
