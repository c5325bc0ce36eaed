package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/metrics"
	"syscall"
)

func mask() string {
	status, _ := os.ReadFile("/proc/thread-self/status")
	return string(regexp.MustCompile(`Cpus_allowed_list:\s*(.*)`).FindSubmatch(status)[1])
}

func procs() uint64 {
	s := []metrics.Sample{{Name: "/sched/gomaxprocs:threads"}}
	metrics.Read(s)
	return s[0].Value.Uint64()
}

// placed keeps a channel busy until the vote has taken the process to one CPU.
func placed(then string) {
	if then == "mask" {
		fmt.Println("new program:", mask())
		return
	}
	wide, wideProcs := mask(), runtime.GOMAXPROCS(0)
	fmt.Println("start:", wide)
	for mask() == wide || procs() > 1 {
		bounce(early, 10000)
	}
	switch then {
	case "spawn":
		fmt.Println("GOMAXPROCS as before:", runtime.GOMAXPROCS(0) == wideProcs)
		out, _ := exec.Command(os.Args[0], "mask").Output()
		fmt.Print(string(out))
		syscall.Exec(os.Args[0], []string{os.Args[0], "mask"}, nil)
	case "ceiling":
		runtime.GOMAXPROCS(1)
		fallthrough
	case "claim":
		any(runtime.Frame{}).(counters).TreadleClaim()
		fmt.Println("mask as before:", mask() == wide)
		fmt.Println("Ps as before:", procs() == uint64(wideProcs))
	default:
		end(then)
	}
}

// clogStderr makes writes to standard error wait for ever.
func clogStderr() {
	var pipe [2]int
	syscall.Pipe2(pipe[:], syscall.O_NONBLOCK)
	for n := 1; n > 0; {
		n, _ = syscall.Write(pipe[1], make([]byte, 4096))
	}
	syscall.SetNonblock(pipe[1], false)
	syscall.Dup3(pipe[1], 2, 0)
}

// breakStdout makes standard output a pipe with no reader.
func breakStdout() {
	var pipe [2]int
	syscall.Pipe(pipe[:])
	syscall.Close(pipe[0])
	syscall.Dup3(pipe[1], 1, 0)
}
