//go:build !unix

package instrument

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
)

// handOver runs the program as a child, since a process cannot be replaced here.
func handOver(cmd *exec.Cmd) (int, error) {
	// The console interrupts the program too, which decides what that means.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	return 0, err
}

// keep has nothing to do, since this process stays to call Close.
func (p *Program) keep() error { return nil }
