package tray

import (
	"runtime"
	"syscall"
)

var (
	user32      = syscall.NewLazyDLL("user32.dll")
	create, get = user32.NewProc("CreateWindowExW"), user32.NewProc("GetMessageW")
)

func init() { runtime.LockOSThread() }

func Run() {
	create.Call() // want `no lock held until GetMessageW`
	get.Call()
}

func Add() { create.Call() }
