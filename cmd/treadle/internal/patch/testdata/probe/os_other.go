//go:build !linux

package main

func placed(string) { panic("needs Linux") }
func clogStderr()   { panic("needs Linux") }
func breakStdout()  {}
