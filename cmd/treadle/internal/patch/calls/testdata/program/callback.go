package main

import "C"

//export calledBack
func calledBack() {}
