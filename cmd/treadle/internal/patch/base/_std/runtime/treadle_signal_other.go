//go:build !unix

package runtime

func treadleWatchSignals()   {}
func treadleDieIfSignalled() {}
