package main

import "golang.org/x/sys/unix"

var commands = map[string]func(){
	"isolate": func() {
		unix.Unshare(unix.CLONE_NEWNS) // want `not locked`
	},
}

func main() {
	unix.Setfsuid(1) // want `credentials with no lock held until the call on line 13`
	commands["isolate"]()
}
