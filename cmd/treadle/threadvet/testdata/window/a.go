// Package window binds a toolkit, and says nothing of where to call it.
package window

/*
void InitWindow(void) __attribute__((weak));
void BeginDrawing(void) __attribute__((weak));
*/
import "C"

func InitWindow() {
	C.InitWindow() // want `but InitWindow neither locks`
}

func BeginDrawing() { C.BeginDrawing() }
