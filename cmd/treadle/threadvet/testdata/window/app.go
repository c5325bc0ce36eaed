package window

import "example.com/cases/stubs/objc"

func Show() {
	objc.GetClass("NSApplication").Send(objc.RegisterName("sharedApplication")) // want `but Show neither locks`
}
