package main

import "example.com/cases/stubs/objc"

var pool, create, drain = objc.GetClass("NSAutoreleasePool"), objc.RegisterName("new"), objc.RegisterName("drain")

func paste() {
	p := pool.Send(create) // want `NSAutoreleasePool sets up the thread's autorelease pool with no lock held until objc.drain`
	defer p.Send(drain)
}

func main() {
	go paste()
	objc.GetClass("NSApplication").Send(objc.RegisterName("sharedApplication")) // want `must run on the main thread`
}
