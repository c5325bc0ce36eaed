package neverunlocks

import "runtime"

func Show(f func()) { runtime.LockOSThread(); f() } // want `Show never .* sets up nothing`
func Hide(f func()) { runtime.LockOSThread(); f() } // want `Hide never .* sets up nothing`
func Move(f func()) { runtime.LockOSThread(); f() } // want `Move never .* sets up nothing`
func Size(f func()) { runtime.LockOSThread(); f() } // want `Size never .* sets up nothing`
