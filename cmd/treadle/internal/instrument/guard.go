package instrument

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/treadle/treadle/cmd/treadle/internal/cmdline"
)

// The guard stops a go command that bypasses the Shim from making a stock build.
//
// It is that command's build cache, through GOCACHEPROG, which no flag overrides and which
// scripts have no habit of setting. It has nothing in it. So a build has to compile the
// runtime and offer it to the cache before it can link, and there the guard ends it.
// Commands that compile nothing, such as go list and go mod, work.

// GuardArg is the first argument of this executable when it is the guard.
const GuardArg = "--exec-guard"

// guardSetting returns the setting that installs the guard. The user's own
// GOCACHEPROG is kept in it, for removeGuard.
func guardSetting() (string, error) {
	self, err := os.Executable()
	return "GOCACHEPROG=" + cmdline.Quote(self) + " " + GuardArg + " " + hex.EncodeToString([]byte(os.Getenv("GOCACHEPROG"))), err
}

func removeGuard() {
	_, kept, guarded := strings.Cut(os.Getenv("GOCACHEPROG"), " "+GuardArg)
	if own, _ := hex.DecodeString(strings.TrimSpace(kept)); len(own) > 0 {
		os.Setenv("GOCACHEPROG", string(own))
	} else if guarded {
		os.Unsetenv("GOCACHEPROG")
	}
}

var errBypassed = errors.New(`under "treadle exec", a go command was started by a path of its own, and would build without Treadle. ` +
	`Have the tool run the "go" that is first in the PATH that it was given, as with "make GO=go"`)

// ServeGuard speaks the protocol of "go help cacheprog" until the go command is done,
// or has compiled something.
func ServeGuard(in io.Reader, out io.Writer) error {
	type response struct {
		ID            int64
		KnownCommands []string `json:",omitempty"`
		DiskPath      string   `json:",omitempty"`
	}
	requests, responses := json.NewDecoder(in), json.NewEncoder(out)
	for next := (response{KnownCommands: []string{"put"}}); ; {
		if err := responses.Encode(next); err != nil {
			return err
		}
		var put struct{ ID, BodySize int64 }
		var body []byte
		err := requests.Decode(&put)
		if err == nil && put.BodySize > 0 {
			err = requests.Decode(&body)
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case bytes.HasPrefix(body, []byte("!<arch>\n")):
			return errBypassed
		}
		next = response{ID: put.ID, DiskPath: os.DevNull}
	}
}
