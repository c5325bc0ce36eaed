package wrappers

import "example.com/cases/stubs/purego"

var (
	Open, LastError func() int
	grab, drop      func()
	api             struct{ ensure, release func() }
	attach, detach  uintptr
)

func load(fn any, name string) { purego.RegisterLibFunc(fn, 0, name) }

func find(name string) uintptr {
	address, _ := purego.Dlsym(0, name)
	return address
}

func init() {
	purego.RegisterLibFunc(&Open, 0, "db_open")
	address, _ := purego.Dlsym(0, "db_last_error")
	purego.RegisterFunc(&LastError, address)
	load(&grab, "pthread_mutex_lock")
	load(&drop, "pthread_mutex_unlock")
	for name, fn := range map[string]any{"PyGILState_Ensure": &api.ensure, "PyGILState_Release": &api.release} {
		load(fn, name)
	}
	attach, detach = find("vm_attach_thread"), find("vm_detach_thread")
}

func Pairs() {
	grab() // want `pthread_mutex_lock sets up`
	defer drop()
	api.ensure() // want `PyGILState_Ensure sets up`
	defer api.release()
	purego.SyscallN(attach) // want `vm_attach_thread sets up`
	defer purego.SyscallN(detach)
}

var storeOpen, storeLastError func() int

func LoadAll(names []string) {
	load(&storeOpen, names[0])
	load(&storeLastError, names[1])
}

func OpenStore() int {
	storeOpen()
	return storeLastError() // want `storeLastError may read another thread's error`
}
