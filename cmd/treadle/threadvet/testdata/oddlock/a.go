package oddlock

import "runtime"

func Show(f func()) { runtime.LockOSThread(); defer runtime.UnlockOSThread(); f() }
func Hide(f func()) { runtime.LockOSThread(); defer runtime.UnlockOSThread(); f() }
func Move(f func()) { runtime.LockOSThread(); defer runtime.UnlockOSThread(); f() }
func Size(f func()) { runtime.LockOSThread(); defer runtime.UnlockOSThread(); f() }
func Lift(f func()) { runtime.LockOSThread(); f() } // want `Lift never .* unlike the other functions`
