//go:build !linux

package runtime

func treadleThreadCPU(*m) int64 { return -1 }
func treadleProcessCPU() int64  { return -1 }
func treadleCPUQuota() float64  { return 0 }
func treadleTryExtraCalls()     {}
