package base

import (
	"strings"
	"testing"
)

func TestTuneAsPeopleTypeIt(t *testing.T) {
	const both, neither, noReturn = "return handoff", "", "handoff"
	for _, c := range []struct {
		setting, want, ignored string
		threads                int
	}{
		{"", both, "", 0}, {"on", both, "", 0}, {"return", both, "", 0},
		{"off", neither, "", 0}, {"OFF\r", neither, "", 0}, {"0", neither, "", 0}, {`"off"`, neither, "", 0},
		{"-return,-handoff", neither, "", 0}, {" -Return, -handoff, ", neither, "", 0}, {"-return -handoff", neither, "", 0},
		{"-return", noReturn, "", 0}, {"return=off;handoff=1", noReturn, "", 0}, {"off,+handoff", noReturn, "", 0},
		{"-return,-hand", noReturn, "-hand", 0}, {"return=maybe", both, "return=maybe", 0},
		{"-", both, "-", 0}, {"=", both, "=", 0}, {"=off", both, "=off", 0},
		{"threads=8", both, "", 8}, {"threads=1000", both, "", 1000}, {"threads=1001", both, "threads=1001", 0},
		{"threads=-1", both, "threads=-1", 0}, {"threads=", both, "threads=", 0}, {"threads", both, "threads", 0},
	} {
		tuning := treadleTuning{switches: []treadleSwitch{{"return", new(true)}, {"handoff", new(true)}}}
		ignored := strings.Join(tuning.apply(c.setting), " ")
		var on []string
		for _, s := range tuning.switches {
			if *s.on {
				on = append(on, s.name)
			}
		}
		if strings.Join(on, " ") != c.want || ignored != c.ignored || tuning.threads != c.threads {
			t.Errorf("%q: got %q on, %q ignored and %d threads", c.setting, on, ignored, tuning.threads)
		}
		if err := CheckTune(c.setting, []string{"return", "handoff"}); (err != nil) != (c.ignored != "") {
			t.Errorf("%q: the check gave %v", c.setting, err)
		}
	}
}
