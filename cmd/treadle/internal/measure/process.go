// Package measure has what a trial needs around it: fresh processes, programs built
// both ways, busy goroutines, HTTP clients, and a judgement of the machine's noise.
package measure

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// Output runs cmd, which must come from [exec.CommandContext], and returns its
// standard output. If the context ends, whatever cmd has started is ended with
// it. The error of a failed command holds its standard error.
func Output(cmd *exec.Cmd) ([]byte, error) {
	var out, complaint bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &complaint
	cmd.WaitDelay = 5 * time.Second
	if !isRole { // What a role starts stays in its group, to be ended with it.
		endAsGroup(cmd)
	}
	err := cmd.Run() // Descendants hold the pipes too, so this waits for them as well.
	if text := strings.TrimSpace(complaint.String()); err != nil && text != "" {
		err = fmt.Errorf("%w: %s", err, text)
	}
	return out.Bytes(), err
}

// Interrupted reports whether ctx ends now or very soon. Ctrl-C may reach a
// child too, and end it before we hear.
func Interrupted(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return true
	case <-time.After(100 * time.Millisecond):
		return false
	}
}
