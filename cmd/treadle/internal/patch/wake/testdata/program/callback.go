package main

import "C"

var callbacks = make(chan bool)

//export calledBack
func calledBack() { callbacks <- true }
