package main

import (
	"os"
	"runtime"
	"syscall"

	"example.com/cases/toolkit"
)

var commands = map[string]func(){"show": show, "confine": confine}

func show() {
	toolkit.Poll() // want `nothing keeps show there; call runtime.LockOSThread in an init`
}

func confine() {
	os.WriteFile("/proc/self/attr/current", nil, 0) // want `nothing keeps confine there; use /proc/`
}

func main() {
	run()
	commands[os.Args[1]]()
}

func run() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	syscall.Unshare(syscall.CLONE_NEWNET)
}
