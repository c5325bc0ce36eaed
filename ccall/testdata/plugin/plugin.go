// A plugin that raises on a worker a signal that nobody wants, and then one that its host does.
package main

// #include <signal.h>
// void raise_both(void *unused) { raise(SIGALRM); raise(SIGUSR1); }
import "C"

import (
	"context"

	"github.com/treadle/treadle/ccall"
)

func Raise() error {
	w, err := ccall.NewWorkers(ccall.WorkersConfig{})
	if err != nil {
		return err
	}
	defer w.Close()
	return ccall.Offload(context.Background(), w, ccall.Func(C.raise_both), new(int))
}
