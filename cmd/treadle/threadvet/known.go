package threadvet

import "strings"

// This file is what the analyzer knows about libraries. The comment on each
// group of rules names the documentation that it follows.

// A role is the part that a function plays for some state of its thread.
type role uint8

const (
	harmless role = iota // an exception to a later pattern

	locks   // runtime.LockOSThread
	unlocks // runtime.UnlockOSThread

	callsC     // may set a thread-local error; every C function does
	readsError // reads that error

	reads     // reads the state, as one does in order to put it back
	readsByID // the same, through a path that holds the thread's ID
	changes   // changes the state in a way that harms other goroutines
	opens     // sets the state up, which harms no other goroutine
	closes    // ends what was opened or changed, on the same thread
	uses      // works only on the thread that has the state
	expects   // like uses, but may get by with a default of the process
	inherits  // works anywhere, but its result depends on the state
	delegates // like inherits, but does the work on another goroutine
	needsLock // does a whole sequence of the above, and leaves the lock to its caller

	needsMain  // works only on the main thread
	startsMain // the same, and initializes the library

	returnsID        // returns the thread's ID
	returnsPath      // returns a path that holds that ID
	buildsPath       // makes such a path from an ID that it is given
	readsProcess     // reads the state of the process whose ID it is given
	readsFirstThread // reads the state of the process's first thread

	marksChild    // asks for a signal when the parent thread dies
	startsChild   // starts a process
	replacesSelf  // execve, after which no thread is left
	endsGoroutine // runs the deferred calls, and nothing else

	sendsCall // waits for a Treadle thread, or for room in its queue
)

// active reports whether the role can lead to a finding by itself.
func (r role) active() bool {
	switch r {
	case harmless, callsC, reads, inherits, delegates, buildsPath, readsProcess, readsFirstThread, startsChild, replacesSelf, endsGoroutine:
		return false
	}
	return true
}

// A place is where a function value is run.
type place uint8

const (
	unknown place = iota
	inline        // on the goroutine that passed it

	onLocked  // on some locked thread
	onTreadle // on a thread that Treadle has locked
	onMain    // on the main thread

	inGoroutine
	inFinalizer
	inTimer
	inDialer
	inHandler

	inWake // as Treadle's Config.Wake
)

func (p place) locked() bool   { return onLocked <= p && p <= onMain }
func (p place) detached() bool { return inGoroutine <= p && p <= inHandler }

// A state is something that each thread has its own copy of.
type state struct {
	harm string // what happens if the goroutine moves
	mend string // what to do, if the lock is not the answer

	// Users of the library are expected to be on one thread anyway, so an
	// exported function that does not lock is not at fault.
	callersLock bool
	// A function that sets the state up usually returns with it, to a caller that holds the lock.
	outlasts bool
	// A package that sets the state up on a thread of its own choosing cannot
	// expect its callers to have it.
	private bool
}

const (
	namespaces    = "namespaces"
	credentials   = "credentials"
	capabilities  = "capabilities"
	restrictions  = "security restrictions"
	labels        = "SELinux labels"
	affinity      = "CPU affinity"
	memoryPolicy  = "memory policy"
	signalMask    = "signal mask"
	tracees       = "debugging session"
	impersonation = "access token"
	com           = "COM apartment"
	clipboard     = "hold on the clipboard"
	messages      = "message queue"
	glContext     = "OpenGL context"
	cudaContext   = "CUDA context"
	scheduling    = "scheduling priority"
	keyrings      = "keyrings"
	deathSignal   = "parent-death signal"
	cpuTime       = "CPU time"
	mutexes       = "mutexes"
	gil           = "hold on Python's GIL"
	jvm           = "attachment to the JVM"
	runLoop       = "run loop"
	gtk           = "GTK main loop"
	cocoa         = "Cocoa"
	procEntry     = "entry in /proc"

	dlError      = "dlerror"
	gitError     = "libgit2 error"
	sslError     = "OpenSSL error queue"
	sdlError     = "SDL error"
	glfwError    = "GLFW error"
	cudaError    = "CUDA error"
	windowsError = "Windows error code"

	treadleThread = "Treadle thread"
	treadleInit   = "mainthread.Init"
)

var states = map[string]state{
	mutexes:     {harm: "only the thread that owns a mutex may release it"},
	gil:         {harm: "Python crashes if it is entered or left on a thread that does not hold the GIL"},
	jvm:         {harm: "a JNIEnv is valid only on its own thread"},
	gtk:         {harm: "GTK works only on the thread that initialized it", callersLock: true},
	tracees:     {harm: "requests from any other thread fail, on Linux with ESRCH", outlasts: true},
	com:         {harm: "the goroutine can move to a thread where COM is not initialized", private: true},
	clipboard:   {harm: "another thread can neither use nor close it, so it can stay open"},
	messages:    {harm: "windows, hooks and their messages belong to the thread that made them", private: true, outlasts: true},
	glContext:   {harm: "the goroutine can move to a thread with no current context", callersLock: true},
	cudaContext: {harm: "the goroutine can move to a thread with another context or device"},
	procEntry:   {harm: "by then that thread may run another goroutine, in other namespaces, or be gone"},

	sdlError:  {callersLock: true},
	glfwError: {callersLock: true},
	// The runtime clears the code before each call that it makes into a DLL.
	windowsError: {mend: "use the error that Proc.Call or SyscallN returns, or with cgo lock the thread across both"},
}

// A rule describes some functions. Names are separated by spaces, and may be
// patterns as in path.Match:
//
//	C.name               a C function, called through cgo or found in a shared library
//	SYS_NAME             a Linux system call, made by number
//	linux.Name           a function of syscall or x/sys/unix, on Linux
//	path.Name            a Go function
//	path.Type.Name       a method or a field
type rule struct {
	names string
	role  role
	state string
	when  condition // if set, the arguments for which the rule holds
	runs  place     // where it runs the functions that it is given

	kinds          int64  // as in an effect
	final, guessed bool   // likewise
	via            string // for an inferred rule, the C function further in that it comes from
}

func (r rule) active() bool { return r.role.active() || r.runs.locked() }

const (
	xunix      = "golang.org/x/sys/unix"
	treadle    = "github.com/treadle/treadle"
	mainthread = treadle + "/mainthread"
)

var known = []rule{
	// Go's package documentation.
	{names: "runtime.LockOSThread", role: locks},
	{names: "runtime.UnlockOSThread", role: unlocks},
	{names: "runtime.Goexit", role: endsGoroutine},
	{names: "sync.Once.Do syscall.RawConn.*", runs: inline},
	{names: "sync.WaitGroup.Go context.AfterFunc golang.org/x/sync/errgroup.Group.*Go", runs: inGoroutine},
	{names: "runtime.SetFinalizer runtime.AddCleanup", runs: inFinalizer},
	{names: "time.AfterFunc", runs: inTimer},
	{names: "net/http.Transport.Dial*", runs: inDialer},
	{names: "net/http.HandleFunc net/http.ServeMux.HandleFunc", runs: inHandler},
	{names: "syscall.SysProcAttr.Pdeathsig", role: marksChild},
	{names: "syscall.SysProcAttr.Ptrace", role: opens, state: tracees},
	{names: "os/exec.Cmd.Start os/exec.Cmd.Run os/exec.Cmd.*Output os.StartProcess syscall.StartProcess syscall.ForkExec", role: startsChild},
	{names: "linux.Exec SYS_EXECVE SYS_EXECVEAT", role: replacesSelf},

	// dlerror(3), git2/errors.h, ERR_get_error(3), SSL_get_error(3), SDL_error.h,
	// glfw3.h, the CUDA runtime API, and Microsoft's page on GetLastError. Bindings
	// that load OpenSSL at run time put a prefix on its names.
	{names: "C.dlerror", role: readsError, state: dlError},
	{names: "C.git_error_last C.giterr_last", role: readsError, state: gitError},
	{names: "C.*ERR_get_error* C.*ERR_peek_error* C.*ERR_peek_last_error* C.*SSL_get_error", role: readsError, state: sslError},
	{names: "C.SDL_GetError C.SDL_GetErrorMsg C.IMG_GetError C.Mix_GetError C.TTF_GetError", role: readsError, state: sdlError},
	{names: "C.glfwGetError", role: readsError, state: glfwError},
	{names: "C.cudaGetLastError C.cudaPeekAtLastError", role: readsError, state: cudaError},
	{names: "C.GetLastError C.WSAGetLastError C.CommDlgExtendedError syscall.GetLastError", role: readsError, state: windowsError},
	// rulesFromName knows other libraries' errors, if they are read with no arguments.
	{names: "C.virCopyLastError C.dpiContext_getError C.elf_errmsg C.dwarf_errmsg", role: readsError, state: "last error"},
	// What cgo supplies, and what turns an error into text or clears it.
	{names: "C.CString C.CBytes C.GoString C.GoStringN C.GoBytes C._CMalloc C.malloc C.calloc C.realloc C.free C.strlen C.strcpy C.strncpy C.strdup C.memcpy C.memset C.snprintf C.vsnprintf C.abort"},
	// OpenAL keeps its error in the context.
	{names: "C.alGetError"},
	{names: "C.*ERR_* C.git_error_* C.giterr_* C.SDL_ClearError C.cudaGetError* C.strerror C.FormatMessage"},
	// These load the DLL on the way to a call, which is the one that counts.
	{names: in("golang.org/x/sys/windows", "LazyProc.Addr LazyProc.Find")},

	// setns(2), unshare(2), network_namespaces(7), proc(5).
	{names: "linux.Setns SYS_SETNS C.setns", role: changes, state: namespaces},
	{names: "linux.Unshare SYS_UNSHARE C.unshare", role: changes, state: namespaces, final: true},
	{names: "linux.Socket net.Dial* net.Listen net.Listen[A-Z]* net.Interface[A-Zs]* net.Dialer.Dial* net.ListenConfig.Listen*", role: inherits, state: namespaces, kinds: netKind},
	{names: "linux.Mount linux.Unmount linux.PivotRoot", role: inherits, state: namespaces, kinds: mountKind},
	{names: "linux.Sethostname", role: inherits, state: namespaces, kinds: utsKind},
	{names: "net/http.Get net/http.Head net/http.Post* net.LookupHost net.LookupIP net.Resolver.LookupHost net.Resolver.LookupIP* net.Resolver.LookupNetIP", role: delegates, state: namespaces, kinds: netKind},
	{names: "net/http.Client.Do net/http.Client.Get net/http.Client.Head net/http.Client.Post*", when: usesDefaultTransport, role: delegates, state: namespaces, kinds: netKind},
	{names: "net.Dial net.DialTimeout net.Dialer.Dial net.Dialer.DialContext crypto/tls.Dial*", when: dialsName, role: delegates, state: namespaces, kinds: netKind},
	{names: "linux.Gettid SYS_GETTID C.gettid", role: returnsID},

	// credentials(7), setfsuid(2). The C library, and Go's syscall package, apply
	// setuid and its like to every thread; the bare system calls do not.
	{names: "SYS_SETUID SYS_SETGID SYS_SETREUID SYS_SETREGID SYS_SETRESUID SYS_SETRESGID SYS_SETGROUPS " + xunix + ".Setgroups", role: changes, state: credentials},
	{names: "linux.Setfs[ug]id* SYS_SETFSUID SYS_SETFSGID C.setfs[ug]id", role: changes, state: credentials},

	// capset(2), seccomp(2), landlock_restrict_self(2), and these options of prctl(2): 1 PR_SET_PDEATHSIG,
	// 8 PR_SET_KEEPCAPS, 22 PR_SET_SECCOMP, 24 PR_CAPBSET_DROP, 28 PR_SET_SECUREBITS, 38 PR_SET_NO_NEW_PRIVS,
	// and 47 PR_CAP_AMBIENT to raise, lower or clear.
	{names: "linux.Capset SYS_CAPSET C.capset C.cap_set_proc C.capng_apply", role: changes, state: capabilities},
	{names: "linux.Capget SYS_CAPGET C.capget C.cap_get_proc", role: reads, state: capabilities},
	{names: "linux.Prctl SYS_PRCTL", when: argIs(0, 8, 28), role: changes, state: capabilities},
	{names: "linux.Prctl SYS_PRCTL", when: both(argIs(0, 47), argIs(1, 2, 3, 4)), role: changes, state: capabilities},
	{names: "linux.Prctl SYS_PRCTL", when: argIs(0, 24), role: changes, state: capabilities, final: true},
	{names: "linux.Prctl SYS_PRCTL", when: argIs(0, 22, 38), role: changes, state: restrictions, final: true},
	{names: "linux.Prctl SYS_PRCTL", when: argIs(0, 22), role: expects, state: restrictions},
	{names: "SYS_SECCOMP SYS_LANDLOCK_RESTRICT_SELF C.seccomp_load", role: expects, state: restrictions},
	{names: "SYS_SECCOMP", when: both(argIs(0, 0, 1), argIs(1, 0)), role: changes, state: restrictions, final: true},
	{names: "SYS_LANDLOCK_RESTRICT_SELF", role: changes, state: restrictions, final: true},
	{names: "linux.Prctl SYS_PRCTL", when: argIs(0, 1), role: opens, state: deathSignal},

	// setexeccon(3), setfscreatecon(3), setsockcreatecon(3), setkeycreatecon(3),
	// and the documentation of the Go package.
	{names: "C.setexeccon* C.setfscreatecon* C.setsockcreatecon* C.setkeycreatecon*", role: changes, state: labels},
	{names: in("github.com/opencontainers/selinux/go-selinux", "SetExecLabel SetFSCreateLabel SetSocketLabel SetKeyLabel SetTaskLabel"), role: changes, state: labels},

	// sched_setaffinity(2), set_mempolicy(2), sigprocmask(2).
	{names: "linux.SchedSetaffinity* SYS_SCHED_SETAFFINITY C.sched_setaffinity C.pthread_setaffinity_np", when: argIsCaller(0), role: changes, state: affinity},
	{names: "linux.SchedGetaffinity* SYS_SCHED_GETAFFINITY C.sched_getaffinity C.pthread_getaffinity_np", when: argIsCaller(0), role: reads, state: affinity},
	{names: "linux.SetMemPolicy* SYS_SET_MEMPOLICY C.set_mempolicy C.numa_set_preferred C.numa_set_membind C.numa_bind", role: changes, state: memoryPolicy},
	{names: "linux.PthreadSigmask SYS_RT_SIGPROCMASK C.pthread_sigmask C.sigprocmask", role: changes, state: signalMask},
	{names: "linux.PthreadSigmask SYS_RT_SIGPROCMASK C.pthread_sigmask C.sigprocmask", role: reads, state: signalMask},

	// sched(7), setpriority(2) with PRIO_PROCESS, ioprio_set(2) with IOPRIO_WHO_PROCESS, and PR_SET_TIMERSLACK.
	{names: "linux.SchedSetAttr SYS_SCHED_SETATTR SYS_SCHED_SETSCHEDULER C.sched_setscheduler C.pthread_setschedparam", when: argIsCaller(0), role: changes, state: scheduling},
	{names: "linux.Setpriority SYS_SETPRIORITY", when: both(argIs(0, 0), argIsCaller(1)), role: changes, state: scheduling},
	{names: "SYS_IOPRIO_SET", when: both(argIs(0, 1), argIsCaller(1)), role: changes, state: scheduling},
	{names: "linux.Prctl SYS_PRCTL", when: argIs(0, 29), role: changes, state: scheduling},

	// keyctl(2) on 1 KEYCTL_JOIN_SESSION_KEYRING and 8 KEYCTL_LINK, ioperm(2), uselocale(3). Even the
	// process keyring (-2) is like the thread's (-1), since threads that exist when it is made do not get it.
	{names: "linux.KeyctlJoinSessionKeyring C.keyctl_join_session_keyring", role: changes, state: keyrings, final: true},
	{names: "linux.KeyctlInt SYS_KEYCTL", when: argIs(0, 1), role: changes, state: keyrings, final: true},
	{names: "linux.AddKey", when: argIs(3, -1, -2), role: opens, state: keyrings},
	{names: "linux.KeyctlInt SYS_KEYCTL", when: both(argIs(0, 8), argIs(2, -1, -2)), role: opens, state: keyrings},
	{names: "linux.AddKey linux.RequestKey linux.Keyctl[BDIS]*", role: expects, state: keyrings},
	{names: "linux.Iopl linux.Ioperm C.iopl C.ioperm", role: changes, state: "access to I/O ports"},
	{names: "C.uselocale", role: changes, state: "locale"},
	{names: "C.uselocale", role: reads, state: "locale"},

	// Two readings of RUSAGE_THREAD or CLOCK_THREAD_CPUTIME_ID compare only on one thread.
	{names: "linux.Getrusage", when: argIs(0, 1), role: opens, state: cpuTime, guessed: true},
	{names: "linux.Getrusage", when: argIs(0, 1), role: expects, state: cpuTime},
	{names: "linux.ClockGettime", when: argIs(0, 3), role: opens, state: cpuTime, guessed: true},
	{names: "linux.ClockGettime", when: argIs(0, 3), role: expects, state: cpuTime},

	// POSIX and C11 threads, XLockDisplay(3), and Microsoft's pages on mutexes and critical sections.
	{names: "C.pthread_mutex_lock C.pthread_mutex_t*lock C.pthread_rwlock_*[dr]lock C.mtx_lock C.mtx_t*lock C.XLockDisplay C.*EnterCriticalSection", role: opens, state: mutexes},
	{names: "C.WaitForSingleObject* C.WaitForMultipleObjects* C.CreateMutex", role: opens, state: mutexes, guessed: true},
	{names: "C.pthread_mutex_unlock C.pthread_rwlock_unlock C.mtx_unlock C.XUnlockDisplay C.LeaveCriticalSection C.ReleaseMutex", role: closes, state: mutexes},
	{names: "C.pthread_setspecific C.TlsSetValue", role: opens, state: "thread-specific data", guessed: true},
	{names: "C.pthread_getspecific C.TlsGetValue", role: expects, state: "thread-specific data"},

	// Python's C API, on thread states and the global interpreter lock.
	{names: "C.PyGILState_Ensure C.Py_Initialize* C.PyEval_RestoreThread C.PyEval_AcquireThread", role: opens, state: gil},
	{names: "C.PyGILState_Release C.Py_Finalize* C.PyEval_SaveThread C.PyEval_ReleaseThread", role: closes, state: gil},
	{names: "C.PyEval_SaveThread", role: opens, state: "Python thread state", guessed: true},
	{names: "C.PyEval_RestoreThread", role: closes, state: "Python thread state", guessed: true},
	{names: `C.PyRun_* C.PyObject_* C.PyErr_* C.PyImport_Import* C.PyImport_AddModule* C.PyModule_* C.PyEval_Eval* C.PyDict_* C.PyList_* C.PyTuple_*
		C.PyUnicode_* C.PyBytes_* C.PyLong_* C.PyFloat_* C.Py_??cRef C.Py_*CREF C.Py_BuildValue C.Py_CompileString*`, role: uses, state: gil},

	// The JNI specification. C reaches these through the members of a JavaVM or a JNIEnv.
	{names: "C.JNI_CreateJavaVM C.AttachCurrentThread*", role: opens, state: jvm},
	{names: "C.DetachCurrentThread", role: closes, state: jvm},
	{names: "C.FindClass C.GetObjectClass C.Get*MethodID C.Get*FieldID C.Call*Method C.Call*Method[AV] C.*StringUTF* C.New*alRef C.Delete*alRef C.ExceptionCheck C.ExceptionOccurred", role: uses, state: jvm},

	// ptrace(2), and Microsoft's page on WaitForDebugEvent.
	{names: "C.DebugActiveProcess", role: opens, state: tracees},
	{names: "C.WaitForDebugEvent* C.ContinueDebugEvent", role: uses, state: tracees},
	{names: "C.DebugActiveProcessStop", role: closes, state: tracees},
	{names: "linux.PtraceAttach linux.PtraceSeize", role: opens, state: tracees},
	{names: "SYS_PTRACE", when: argIs(0, 16, 0x4206), role: opens, state: tracees}, // PTRACE_ATTACH, PTRACE_SEIZE
	{names: "linux.PtraceDetach", role: closes, state: tracees},
	{names: "linux.Ptrace[CGIP]* linux.PtraceS[iy]* linux.PtraceSet* SYS_PTRACE", role: uses, state: tracees},

	// Microsoft's pages on RevertToSelf, CoInitializeEx, RoInitialize, OpenClipboard,
	// GetMessage, DestroyWindow, PostQuitMessage, UnregisterHotKey, UnhookWinEvent and
	// low-level hooks, and on each function that sets something for a thread. A final A or W is dropped from a name.
	{names: "C.ImpersonateSelf C.ImpersonateLoggedOnUser C.ImpersonateNamedPipeClient C.ImpersonateAnonymousToken C.SetThreadToken C.CoImpersonateClient", role: changes, state: impersonation},
	{names: "C.RevertToSelf C.CoRevertToSelf", role: closes, state: impersonation},
	{names: "C.OpenThreadToken", role: expects, state: impersonation},
	{names: "C.SetThreadDesktop C.SetCurrentThreadCompartmentId C.SetThreadDpiAwarenessContext C.SetThreadErrorMode C.SetThreadExecutionState", role: changes, state: "Windows settings"},
	{names: "C.GetThreadDesktop C.GetCurrentThreadCompartmentId", role: reads, state: "Windows settings"},
	{names: "C.Wow64DisableWow64FsRedirection", role: changes, state: "file system redirection"},
	{names: "C.Wow64RevertWow64FsRedirection", role: closes, state: "file system redirection"},
	{names: "C.CoInitialize C.CoInitializeEx C.OleInitialize C.RoInitialize", role: opens, state: com},
	{names: "C.CoUninitialize C.OleUninitialize C.RoUninitialize", role: closes, state: com},
	{names: "C.CoCreateInstance* C.CoGetObject C.GetActiveObject C.RoGetActivationFactory C.RoActivateInstance C.SHBrowseForFolder", role: expects, state: com},
	{names: "C.OpenClipboard", role: opens, state: clipboard},
	{names: "C.CloseClipboard", role: closes, state: clipboard},
	{names: "C.EmptyClipboard C.[GS]etClipboardData", role: uses, state: clipboard},
	{names: "C.CreateWindowEx C.RegisterHotKey C.SetWinEventHook C.SetWindowsHookEx", role: opens, state: messages},
	{names: "C.GetMessage", role: closes, state: messages},
	{names: "C.PeekMessage C.DestroyWindow C.PostQuitMessage C.UnregisterHotKey C.UnhookWinEvent", role: uses, state: messages},

	// The pages on wglMakeCurrent, glXMakeCurrent and eglMakeCurrent, glfw3.h and SDL_video.h.
	// Loaders made by Glow call glFoo through a C function named glowFoo.
	{names: "C.wglMakeCurrent C.glXMakeCurrent C.eglMakeCurrent C.glfwMakeContextCurrent C.SDL_GL_MakeCurrent C.SDL_GL_CreateContext", role: opens, state: glContext},
	{names: "C.gl[A-W]* C.glow[A-W]* C.glfwSwapInterval", role: uses, state: glContext},

	// The CUDA driver API on context management, and the runtime API on cudaSetDevice.
	{names: "C.cuCtxCreate* C.cuCtxSetCurrent C.cuCtxPushCurrent* C.cudaSetDevice", role: opens, state: cudaContext},
	{names: "C.cuCtxPopCurrent*", role: closes, state: cudaContext},
	{names: "C.cuCtxSynchronize C.cuMemAlloc C.cuMemAlloc_v2 C.cuModuleLoad*", role: uses, state: cudaContext},
	{names: "C.cudaMalloc* C.cudaMemGetInfo C.cudaStreamCreate* C.cudaEventCreate* C.cudaDeviceSynchronize C.cudaDeviceReset C.cublasCreate* C.cudnnCreate", role: expects, state: cudaContext},

	// The functions that glfw3.h says "must only be called from the main thread".
	{names: "C.glfwInit", role: startsMain, state: "GLFW"},
	{names: `C.glfwTerminate C.glfw*Hint* C.glfwSet*Callback C.glfwPollEvents C.glfwWaitEvents*
		C.glfw*Window C.glfw*Cursor C.glfw[GS]etCursorPos C.glfwRequestWindowAttention
		C.glfw[GS]etWindow[ACFIMOPT]* C.glfw[GS]etWindowSize* C.glfwGetFramebufferSize
		C.glfwGetMonitor[CNPWs]* C.glfwGetPrimaryMonitor C.glfwGetVideoMode* C.glfw[GS]etGamma*
		C.glfw[GS]etInputMode C.glfwRawMouseMotionSupported C.glfwGetKey C.glfwGetKeyName C.glfwGetMouseButton
		C.glfwJoystick* C.glfwGetJoystick[ABGHN]* C.glfw*Gamepad[MNS]* C.glfw[GS]etClipboardString`, role: needsMain, state: "GLFW"},

	// SDL_events.h and SDL_render.h.
	{names: "C.SDL_CreateRenderer C.SDL_CreateWindowAndRenderer", role: startsMain, state: "SDL"},
	{names: "C.SDL_Init C.SDL_InitSubSystem C.SDL_VideoInit", role: opens, state: "SDL"},
	{names: "C.SDL_PumpEvents C.SDL_PollEvent C.SDL_WaitEvent* C.SDL_Render* C.SDL_CreateTexture* C.SDL_UpdateTexture C.SDL_DestroyTexture C.SDL_DestroyRenderer", role: needsMain, state: "SDL"},

	// AppKit; see also cocoaMessages.
	{names: "C.NSApplicationMain", role: needsMain, state: cocoa},

	// Apple's pages on CFRunLoop and autorelease pools, and the threading sections of GTK and GLib.
	{names: "C.CFRunLoopGetCurrent", role: opens, state: runLoop},
	{names: "C.CFRunLoopRun C.CFRunLoopRunInMode", role: expects, state: runLoop},
	{names: "C.objc_autoreleasePoolPush", role: opens, state: "autorelease pool"},
	{names: "C.objc_autoreleasePoolPop", role: closes, state: "autorelease pool"},
	{names: "C.gtk_init C.gtk_init_check", role: opens, state: gtk},
	{names: "C.gtk_main C.gtk_main_iteration* C.gtk_dialog_run C.gtk_widget_s* C.gtk_widget_destroy C.gtk_window_set* C.gtk_label_set*", role: uses, state: gtk},
	{names: "C.g_main_context_push_thread_default C.g_main_context_acquire", role: opens, state: "GLib context"},
	{names: "C.g_main_context_pop_thread_default C.g_main_context_release", role: closes, state: "GLib context"},

	// Treadle.
	{names: in(treadle, "Thread.Do* Thread.Go Call* Pool.Do Pool.Each PoolCall Lease.Do LeaseCall"), role: sendsCall, runs: onTreadle},
	{names: in(treadle, "Thread.TryGo *Config.Init *Config.Exit Config.OnPanic"), runs: onTreadle},
	{names: in(treadle, "Config.Wake"), runs: inWake},
	{names: in(treadle, "Pool.Lease"), runs: inline},
	{names: in(treadle, "Thread.Poll* Thread.Loop Thread.AssertCurrent Pool.Discard"), role: uses, state: treadleThread, runs: onTreadle},
	{names: in(mainthread, "Init*"), role: needsMain, state: treadleInit, runs: inGoroutine},
	{names: in(mainthread, "Serve Attach AssertCurrent"), role: needsMain, state: treadleThread},
	{names: in(mainthread, "Call* Go"), role: sendsCall, runs: onMain},
}

// in puts a package's path before each of the names.
func in(pkg, names string) string {
	return pkg + "." + strings.ReplaceAll(names, " ", " "+pkg+".")
}

// cocoaMessages are the Objective-C messages that AppKit takes only on the main thread.
var cocoaMessages = []string{"NSApp run", "NSWindow alloc", "nextEventMatchingMask"}
