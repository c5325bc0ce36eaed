// Package toolkit is a thin binding of stand-ins for GLFW and OpenGL, which care about the calling thread.
package toolkit

/*
static void glfwInit(void) {}
static void glfwPollEvents(void) {}
static void glfwPostEmptyEvent(void) {}
static void glfwDestroyWindow(void *w) {}
static void glfwMakeContextCurrent(void *w) {}
static void glClear(void) {}
*/
import "C"

import "unsafe"

type Window struct{ p unsafe.Pointer }

func Init()                    { C.glfwInit() }
func Poll()                    { C.glfwPollEvents() }
func Wake()                    { C.glfwPostEmptyEvent() }
func Clear()                   { C.glClear() }
func (w *Window) Destroy()     { defer C.glfwDestroyWindow(w.p) }
func (w *Window) MakeCurrent() { C.glfwMakeContextCurrent(w.p) }
