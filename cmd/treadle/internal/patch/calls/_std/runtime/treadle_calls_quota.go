// CPU quotas, for the change named sleep.
//
// A program whose sleeping threads hold no P does more at once, and can run into a quota that
// Go's way kept it under. The kernel then stops all its threads for the rest of a period. So
// sysmon keeps an account of the CPU time that the quota allows, and while that is overdrawn,
// threads keep their Ps as they do in Go.

package runtime

import "internal/runtime/atomic"

const (
	// treadleQuotaUse is the part of a quota that may be used, and treadleQuotaSpan the nanoseconds
	// of it that may be saved up or owed. With more of either, the program is throttled.
	treadleQuotaUse  = 0.94
	treadleQuotaSpan = 10e6
)

var treadleQuota struct {
	overdrawn atomic.Bool

	// These belong to sysmon.
	cpus, balance              float64
	readAt, checkedAt, usedCPU int64
}

// treadleTendQuota is called by sysmon while Ps are being released, or would be.
func treadleTendQuota(now int64) {
	q := &treadleQuota
	if now-q.readAt > 1e9 {
		q.cpus, q.readAt = treadleCPUQuota(), now
	}
	if q.cpus == 0 || q.cpus >= float64(numCPUStartup) {
		if q.overdrawn.Load() {
			q.overdrawn.Store(false)
		}
		return
	}
	if now-q.checkedAt < treadleQuotaSpan/4 {
		return
	}
	used, limit := treadleProcessCPU(), q.cpus*treadleQuotaSpan
	q.balance += float64(now-q.checkedAt)*q.cpus*treadleQuotaUse - float64(used-q.usedCPU)
	q.balance, q.checkedAt, q.usedCPU = max(-limit, min(q.balance, limit)), now, used
	q.overdrawn.Store(q.balance < 0)
}
