package procself

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"example.com/cases/netns"
)

func New() {
	runtime.LockOSThread()
	os.Open("/proc/self/ns/net") // want `may be the one that this package changes`
	unix.Unshare(unix.CLONE_NEWNET)
	os.Open("/proc/self/ns/net")                                                 // want `Open of /proc/self/ns/net shows the namespace of the process's first thread`
	unix.Mount(fmt.Sprintf("/proc/%d/ns/net", os.Getpid()), "/run/a", "", 0, "") // want `first thread`
	os.Open("/proc/self/mountinfo")
}

func WithFallback() {
	runtime.LockOSThread()
	unix.Unshare(unix.CLONE_NEWNET)
	if _, err := os.Open("/proc/thread-self/ns/net"); err != nil {
		os.Open("/proc/self/ns/net")
	}
}

func GoBack() {
	runtime.LockOSThread()
	unix.Unshare(unix.CLONE_NEWNET)
	host, _ := os.Open("/proc/self/ns/net") // want `may be the one that this package changes`
	unix.Setns(int(host.Fd()), unix.CLONE_NEWNET)
}

func sockets() { os.ReadFile("/proc/net/tcp") }

func Inside(ns netns.NS, port string, own *http.Client) error {
	return ns.Do(func() error {
		sockets()                                                 // want `ReadFile of /proc/net/tcp`
		net.Dial("tcp", "localhost:80")                           // want `net.Dial uses the network from another goroutine`
		new(net.Dialer).Dial("tcp", net.JoinHostPort("db", port)) // want `another goroutine`
		net.LookupHost("db")                                      // want `another goroutine`
		(&http.Client{Timeout: 1}).Get("http://127.0.0.1/")       // want `another goroutine`
		(&net.Dialer{FallbackDelay: -1}).Dial("tcp", "localhost:80")
		net.Dial("tcp4", "localhost:80")
		net.Dial("tcp", "127.0.0.1:"+port)
		own.Get("http://127.0.0.1/")
		return nil
	})
}

func OwnMounts() {
	runtime.LockOSThread()
	unix.Unshare(unix.CLONE_NEWNS)
	net.Dial("tcp", "localhost:80")
}

func namespaceOf(pid int) { os.Open(fmt.Sprintf("/proc/%d/ns/net", pid)) }

func ByID(other int) {
	runtime.LockOSThread()
	unix.Unshare(unix.CLONE_NEWNET)
	namespaceOf(os.Getpid()) // want `first thread`
	namespaceOf(other)
}

func visit(leave func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	unix.Setns(0, unix.CLONE_NEWNET)
	defer leave()
}

func AfterVisit(leave func()) {
	visit(leave)
	os.Open("/proc/self/ns/net") // want `may be the one that this package changes`
}

func ThereAndBack(target int) {
	runtime.LockOSThread()
	host, _ := unix.Open("/proc/self/ns/net", 0, 0) // want `no sure way back`
	unix.Setns(target, unix.CLONE_NEWNET)
	if unix.Setns(host, unix.CLONE_NEWNET) == nil {
		runtime.UnlockOSThread()
	}
}
