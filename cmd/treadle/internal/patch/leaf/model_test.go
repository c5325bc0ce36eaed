package leaf

import (
	"errors"
	"testing"

	"github.com/treadle/treadle/internal/test/interleave"
)

// leafModel is the protocol in _std/runtime/treadle_leaf.go. A goroutine makes
// leaf calls while two threads each try twice to suspend it, as suspendG does.
type leafModel struct {
	state    string // m.treadleLeaf.state
	status   string // the goroutine's
	recorded bool   // it has a frame to be scanned from, and runs no Go code
	at       [3]string
	left     [3]int
}

func (s leafModel) then(actor int, next string) []leafModel {
	if next == "" {
		s.left[actor]--
	}
	s.at[actor] = next
	return []leafModel{s}
}

func (s leafModel) caller(fault string) []leafModel {
	switch s.at[0] {
	case "":
		s.recorded = fault != "records late"
		return s.then(0, "treadleBeLazy")
	case "treadleBeLazy":
		s.state = "lazy"
		return s.then(0, "in C")
	case "in C":
		s.recorded = true
		return s.then(0, "treadleExitLeaf")
	case "treadleExitLeaf":
		if s.state != "lazy" && fault != "leaves without a CAS" {
			return s.then(0, "treadleEndEntered")
		}
		s.state = "none"
		return s.then(0, "back in Go")
	case "treadleEndEntered":
		if s.state != "entered" && fault != "does not wait" {
			return nil
		}
		s.state = "none"
		return s.then(0, "exitsyscall")
	case "exitsyscall":
		if s.status == "scan" {
			return nil
		}
		s.status = "running"
		return s.then(0, "back in Go")
	}
	s.recorded = false
	return s.then(0, "")
}

func (s leafModel) other(i int, fault string) []leafModel {
	switch s.at[i] {
	case "":
		if s.state != "lazy" {
			return s.then(i, "suspendG")
		}
		return s.then(i, "treadleEnterFor")
	case "treadleEnterFor":
		if s.state != "lazy" && fault != "enters without a CAS" {
			return s.then(i, "suspendG")
		}
		s.state = "entering"
		if fault == "says entered early" {
			s.state = "entered"
		}
		return s.then(i, "casgstatus")
	case "casgstatus":
		if s.status != "running" {
			return nil
		}
		s.status = "syscall"
		return s.then(i, "entered")
	case "entered":
		s.state = "entered"
		return s.then(i, "suspendG")
	case "suspendG":
		if s.status != "syscall" {
			return s.then(i, "")
		}
		s.status = "scan"
		return s.then(i, "resumeG")
	}
	s.status = "syscall"
	return s.then(i, "")
}

func checkLeafModel(fault string) (states int, err error) {
	return interleave.Model[leafModel]{
		Init:   leafModel{state: "none", status: "running", left: [3]int{3, 2, 2}},
		Actors: 3,
		Step: func(s leafModel, actor int) []leafModel {
			switch {
			case s.left[actor] == 0:
				return nil
			case actor == 0:
				return s.caller(fault)
			}
			return s.other(actor, fault)
		},
		Always: func(s leafModel) error {
			if s.status != "running" && !s.recorded {
				return errors.New("the stack can be scanned while Go code runs on it")
			}
			return nil
		},
		AtRest: func(s leafModel) error {
			if s != (leafModel{state: "none", status: "running"}) {
				return errors.New("a call was left unfinished")
			}
			return nil
		},
	}.Check()
}

func TestLeafModel(t *testing.T) {
	if states, err := checkLeafModel(""); err != nil || states < 1000 {
		t.Errorf("got %d states and %v", states, err)
	}
	for _, fault := range []string{"records late", "leaves without a CAS", "does not wait", "enters without a CAS", "says entered early"} {
		if _, err := checkLeafModel(fault); err == nil {
			t.Errorf("the model lets through a protocol that %s", fault)
		}
	}
}
