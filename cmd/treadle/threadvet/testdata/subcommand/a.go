package main

import (
	"os"

	"example.com/cases/toolkit"
)

var commands = map[string]func(){"show": show, "confine": confine}

func show() {
	toolkit.Poll() // want `nothing keeps show there; call runtime.LockOSThread in an init`
}

func confine() {
	os.WriteFile("/proc/self/attr/current", nil, 0) // want `nothing keeps confine there; use /proc/`
}

func main() { commands[os.Args[1]]() }
