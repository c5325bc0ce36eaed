package threadvet

import "strings"

// This file is what the analyzer knows about libraries. The comment on each
// group of rules names the documentation that it follows. rules.go gives their form.

const (
	everyThread = 1 // SECCOMP_FILTER_FLAG_TSYNC, after which no thread differs from the others

	everyThreadLandlock = 8          // LANDLOCK_RESTRICT_SELF_TSYNC
	anyThread           = 0x10000000 // REG_NOTIFY_THREAD_AGNOSTIC

	opensFile  = "os.Open os.OpenFile os.Create os.ReadFile os.WriteFile os.ReadDir os.Mkdir* os.Remove* os.Rename"
	xwindows   = "golang.org/x/sys/windows"
	prctl      = "linux.Prctl linux.PrctlRetInt SYS_PRCTL C.prctl"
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
	{names: "sync.WaitGroup.Go testing.[TB].Run context.AfterFunc golang.org/x/sync/errgroup.Group.*Go", runs: inGoroutine},
	{names: "runtime.SetFinalizer runtime.AddCleanup", runs: inFinalizer},
	{names: "syscall.NewCallback* golang.org/x/sys/windows.NewCallback* github.com/ebitengine/purego.NewCallback", runs: onLocked},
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
	{names: "C.GetLastError C.WSAGetLastError C.CommDlgExtendedError C.RtlGetLastNtStatus syscall.GetLastError", role: readsError, state: windowsError},
	// rulesFromName knows other libraries' errors, if they are read with no arguments.
	{names: "C.virCopyLastError C.dpiContext_getError C.elf_errmsg C.dwarf_errmsg C.dwfl_errmsg C.__errno_location C.__error C.CPLGetLastError* C.tjGetErrorStr C.H5Ewalk* C.H5Eprint* C.gss_display_status C.WNetGetLastError C.InternetGetLastResponseInfo C.GetErrorInfo C.cupsLastError* C.perror", role: readsError, state: lastError},
	// What cgo supplies, and what turns an error into text or clears it.
	{names: "C.CString C.CBytes C.GoString C.GoStringN C.GoBytes C._CMalloc C.malloc C.calloc C.realloc C.free C.strlen C.strcpy C.strncpy C.strdup C.memcpy C.memset C.snprintf C.vsnprintf C.abort"},
	// OpenAL keeps its error in a context, which is the process's, as the errors of these others are.
	{names: "C.alGetError C.alcMakeContextCurrent C.vips_error* C.Pa_GetLastHostErrorInfo C.Pm_*HostError* C.lt_dlerror"},
	{names: "C.*ERR_* C.git_error_* C.giterr_* C.SDL_ClearError C.cudaGetError* C.strerror C.FormatMessage"},
	// These load the DLL on the way to a call, which is the one that counts.
	{names: in(xwindows, "LazyProc.Addr LazyProc.Find")},

	// setns(2), unshare(2), network_namespaces(7), proc(5).
	{names: "linux.Setns SYS_SETNS C.setns", role: changes, state: namespaces},
	{names: "linux.Unshare SYS_UNSHARE C.unshare", role: changes, state: namespaces, final: true},
	{names: "linux.Socket net.Dial* net.Listen net.Listen[A-Z]* net.Interface[A-Zs]* net.Dialer.Dial* net.ListenConfig.Listen* net/http.ListenAndServe* net/http.Server.ListenAndServe*", role: inherits, state: namespaces, kinds: netKind},
	{names: "linux.Mount linux.Unmount linux.PivotRoot linux.MoveMount", role: inherits, state: namespaces, kinds: mountKind},
	{names: opensFile, role: inherits, state: namespaces, kinds: mountKind},
	{names: "linux.Sethostname", role: inherits, state: namespaces, kinds: utsKind},
	{names: "net/http.Get net/http.Head net/http.Post* net.LookupHost net.LookupIP net.Resolver.LookupHost net.Resolver.LookupIP* net.Resolver.LookupNetIP", role: delegates, state: namespaces, kinds: netKind},
	{names: "net/http.Client.Do net/http.Client.Get net/http.Client.Head net/http.Client.Post*", when: usesDefaultTransport, role: delegates, state: namespaces, kinds: netKind},
	{names: "net.Dial net.DialTimeout net.Dialer.Dial net.Dialer.DialContext crypto/tls.Dial*", when: dialsName, role: delegates, state: namespaces, kinds: netKind},
	{names: "linux.Gettid SYS_GETTID C.gettid C.GetCurrentThreadId", role: returnsID},

	// credentials(7), setfsuid(2). The C library, and Go's syscall package, apply
	// setuid and its like to every thread; the bare system calls do not.
	{names: "SYS_SETUID SYS_SETGID SYS_SETREUID SYS_SETREGID SYS_SETRESUID SYS_SETRESGID SYS_SETGROUPS " + xunix + ".Setgroups", role: changes, state: credentials},
	{names: "syscall.Setgroups linux.Set[ug]id linux.Sete[ug]id linux.Setre[ug]id linux.Setres[ug]id", role: changesAll, state: credentials},
	{names: opensFile, role: inherits, state: credentials},
	{names: "linux.Setfs[ug]id* SYS_SETFSUID SYS_SETFSGID C.setfs[ug]id C.pthread_setugid_np C.glfs_setfs*", role: changes, state: credentials},

	// capset(2), seccomp(2), landlock_restrict_self(2), and these options of prctl(2): 1 PR_SET_PDEATHSIG,
	// 8 PR_SET_KEEPCAPS, 22 PR_SET_SECCOMP, 24 PR_CAPBSET_DROP, 28 PR_SET_SECUREBITS, 38 PR_SET_NO_NEW_PRIVS,
	// and 47 PR_CAP_AMBIENT to raise, lower or clear.
	{names: "linux.Capset SYS_CAPSET C.capset C.cap_set_proc C.capng_apply C.capng_change_id C.cap_drop_bound C.cap_set_ambient", role: changes, state: capabilities},
	{names: "linux.Capget SYS_CAPGET C.capget C.cap_get_proc", role: reads, state: capabilities},
	{names: prctl, when: argIs(0, 8, 28), role: changes, state: capabilities},
	{names: prctl, when: both(argIs(0, 47), argIs(1, 2, 3, 4)), role: changes, state: capabilities},
	{names: prctl, when: argIs(0, 24), role: changes, state: capabilities, final: true},
	{names: prctl, when: argIs(0, 38), role: changes, state: restrictions, final: true},
	{names: prctl, when: both(argIs(0, 22), argIsTrue(2)), role: changes, state: restrictions, final: true}, // With no filter, it only probes.
	{names: prctl, when: argIs(0, 21, 22, 39), role: expects, state: restrictions},
	{names: "SYS_SECCOMP SYS_LANDLOCK_RESTRICT_SELF C.seccomp_load", role: expects, state: restrictions},
	{names: "SYS_SECCOMP", when: both(argIsTrue(2), both(argIs(0, 1), argBits(1, everyThread, 0))), role: changes, state: restrictions, final: true},
	{names: "SYS_SECCOMP", when: both(argIs(0, 1), argBits(1, everyThread, everyThread)), role: closes, state: restrictions, guessed: true},
	{names: "SYS_LANDLOCK_RESTRICT_SELF", when: argBits(1, everyThreadLandlock, 0), role: changes, state: restrictions, final: true},
	{names: prctl, when: argIs(0, 1), role: opens, state: deathSignal, guessed: true},
	{names: prctl, when: argIs(0, 2), role: expects, state: deathSignal},
	{names: prctl, when: argIs(0, 15), role: opens, state: "name", guessed: true}, // PR_SET_NAME
	{names: prctl, when: argIs(0, 16), role: expects, state: "name"},

	// setexeccon(3), setfscreatecon(3), setsockcreatecon(3), setkeycreatecon(3), aa_change_profile(2),
	// and the documentation of the Go package.
	{names: "C.setcon C.setcon_raw C.aa_change_* C.aa_stack_* C.setexeccon* C.setfscreatecon* C.setsockcreatecon* C.setkeycreatecon*", role: changes, state: labels},
	{names: in("github.com/opencontainers/selinux/go-selinux", "SetExecLabel SetFSCreateLabel SetSocketLabel SetKeyLabel SetTaskLabel"), role: changes, state: labels},

	// pam_open_session(3), whose modules set the thread's login ID, keyring and labels for its children.
	{names: "C.*pam_open_session", role: changes, state: "PAM session", guessed: true},

	// sched_setaffinity(2), set_mempolicy(2), sigprocmask(2).
	{names: "linux.SchedSetaffinity* SYS_SCHED_SETAFFINITY C.sched_setaffinity C.pthread_setaffinity_np", when: argIsCaller(0), role: changes, state: affinity},
	{names: "linux.SchedGetaffinity* SYS_SCHED_GETAFFINITY C.sched_getaffinity C.pthread_getaffinity_np", when: argIsCaller(0), role: reads, state: affinity},
	{names: "C.numa_run_on_node* C.SetThreadAffinityMask C.SetThreadGroupAffinity C.SetThreadIdealProcessor* C.cpuset_setaffinity C.thread_policy_set", role: changes, state: affinity},
	{names: "linux.SetMemPolicy* SYS_SET_MEMPOLICY C.set_mempolicy C.numa_set_preferred C.numa_set_membind C.numa_bind C.numa_set_localalloc C.numa_set_interleave_mask", role: changes, state: memoryPolicy},
	{names: "linux.PthreadSigmask SYS_RT_SIGPROCMASK C.pthread_sigmask C.sigprocmask", role: changes, state: signalMask},
	{names: "linux.PthreadSigmask SYS_RT_SIGPROCMASK C.pthread_sigmask C.sigprocmask", role: reads, state: signalMask},

	// sched(7), setpriority(2) with PRIO_PROCESS, ioprio_set(2) with IOPRIO_WHO_PROCESS, and PR_SET_TIMERSLACK.
	{names: "linux.SchedSetAttr SYS_SCHED_SETATTR SYS_SCHED_SETSCHEDULER C.sched_setscheduler C.pthread_setschedparam", when: argIsCaller(0), role: changes, state: scheduling},
	{names: "linux.Setpriority SYS_SETPRIORITY", when: both(argIs(0, 0), argIsCaller(1)), role: changes, state: scheduling},
	{names: "linux.Setpriority", when: both(argIs(0, 0), argIsProcess(1)), role: changesFirst, state: scheduling},
	{names: "linux.SchedSetaffinity* SYS_SCHED_SETAFFINITY", when: argIsProcess(0), role: changesFirst, state: affinity},
	{names: "SYS_IOPRIO_SET", when: both(argIs(0, 1), argIsCaller(1)), role: changes, state: scheduling},
	{names: prctl, when: argIs(0, 29), role: changes, state: scheduling},
	{names: "C.SetThreadPriority C.AvSetMmThreadCharacteristics C.pthread_set_qos_class_self_np", role: changes, state: scheduling},
	{names: "C.GetThreadPriority", role: reads, state: scheduling},
	{names: "C.AvRevertMmThreadCharacteristics", role: closes, state: scheduling},

	// personality(2), fenv(3), perf_event_open(2), and PR_SET_TSC, PR_SET_SPECULATION_CTRL, PR_SET_IO_FLUSHER and PR_SET_SYSCALL_USER_DISPATCH.
	{names: "SYS_PERSONALITY C.personality", role: changes, state: "personality"},
	{names: "SYS_PERSONALITY C.personality", role: reads, state: "personality"},
	{names: prctl, when: argIs(0, 26, 53, 57, 59), role: changes, state: "kernel settings"},
	{names: "C.fesetround C.fesetenv C.feenableexcept C._mm_setcsr", role: changes, state: "floating-point modes"},
	{names: "C.fegetround C.fegetenv C._mm_getcsr", role: reads, state: "floating-point modes"},
	{names: "linux.PerfEventOpen SYS_PERF_EVENT_OPEN", when: argIsCaller(1), role: opens, state: "performance counters"},
	{names: "C.PAPI_start", role: opens, state: "performance counters"},
	{names: "C.PAPI_stop", role: closes, state: "performance counters"},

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
		C.PyUnicode_* C.PyBytes_* C.PyLong_* C.PyFloat_* C.PyString_* C.PyInt_* C.PyCallable_* C.PySequence_* C.PySys_* C.Py_??cRef C.Py_*CREF C.Py_BuildValue C.Py_CompileString*`, role: uses, state: gil},

	// Other interpreters keep their state, or the bounds of their stack, for the thread that starts them.
	{names: "C.Tcl_CreateInterp C.JS_NewRuntime C.JS_NewRuntime2 C.perl_alloc C.php_request_startup C.ts_resource_ex C.graal_create_isolate C.graal_attach_thread C.Py_NewInterpreter* C.ruby_init C.ruby_setup C.Rf_initEmbeddedR C.jl_init* C.scm_init_guile C.caml_startup C.mono_jit_init* C.mono_thread_attach C.PL_thread_attach_engine C.php_embed_init", role: opens, state: interpreter},
	{names: "C.Tcl_DeleteInterp C.JS_FreeRuntime C.ruby_cleanup C.Rf_endEmbeddedR C.jl_atexit_hook C.mono_thread_detach C.PL_thread_destroy_engine C.php_embed_shutdown C.php_request_shutdown C.graal_tear_down_isolate C.graal_detach_thread C.Py_EndInterpreter", role: closes, state: interpreter},
	{names: "C.Tcl_Eval* C.Tcl_DoOneEvent C.Tk_MainLoop C.JS_Eval C.JS_Call C.rb_eval_string* C.rb_funcall* C.rb_protect C.Rf_eval C.R_tryEval C.jl_eval_string C.jl_call* C.caml_callback* C.mono_runtime_invoke C.php_execute_script C.zend_eval_string* C.scm_c_eval_string C.JS_ExecutePendingJob", role: uses, state: interpreter},

	// lmdb.h and mdbx.h on transactions that write, MPI_Init_thread(3), and Apple's page on hv_vcpu_create.
	{names: "C.mdb_txn_begin C.mdbx_txn_begin*", role: opens, state: "transaction", guessed: true},
	{names: "C.mdb_txn_commit C.mdbx_txn_commit*", role: closes, state: "transaction", guessed: true},
	{names: "C.MPI_Init C.MPI_Init_thread", role: opens, state: "MPI session", guessed: true},
	{names: "C.MPI_Finalize", role: closes, state: "MPI session"},
	{names: "C.hv_vcpu_create", role: opens, state: "virtual CPU"},
	{names: "C.hv_vcpu_run* C.hv_vcpu_destroy", role: uses, state: "virtual CPU"},

	// What these libraries' manuals say is set for the calling thread, or pushed on a stack of its own.
	{names: `C.omp_set_num_threads C.mkl_set_num_threads_local C.CPLSetThreadLocalConfigOption C.xmlSetStructuredErrorFunc C.xmlSetGenericErrorFunc
		C.gss_krb5_ccache_name C.rocksdb_set_perf_level C.eglBindAPI C.alcSetThreadContext C.OSSL_LIB_CTX_set0_default C.ALooper_prepare`, role: opens, state: librarySettings},
	{names: "C.CPLPushErrorHandler* C.ncclGroupStart C.nvtxRangePush* C.MAPIInitialize", role: opens, state: "open scope"},
	{names: "C.CPLPopErrorHandler C.ncclGroupEnd C.nvtxRangePop C.MAPIUninitialize", role: closes, state: "open scope"},

	// The JNI specification. C reaches these through the members of a JavaVM or a JNIEnv.
	{names: "C.JNI_CreateJavaVM C.AttachCurrentThread*", role: opens, state: jvm},
	{names: "C.DetachCurrentThread", role: closes, state: jvm},
	{names: "C.FindClass C.GetObjectClass C.Get*MethodID C.Get*FieldID C.Call*Method C.Call*Method[AV] C.*StringUTF* C.New*alRef C.Delete*alRef C.ExceptionCheck C.ExceptionOccurred", role: uses, state: jvm},

	// ptrace(2), and Microsoft's page on WaitForDebugEvent.
	{names: "C.DebugActiveProcess", role: opens, state: tracees},
	{names: "C.CreateProcess syscall.CreateProcess " + xwindows + ".CreateProcess", when: constantArg(5, func(flags int64) bool { return flags&3 != 0 }), role: opens, state: tracees},
	{names: "C.WaitForDebugEvent* C.ContinueDebugEvent", role: uses, state: tracees},
	{names: "C.DebugActiveProcessStop", role: closes, state: tracees},
	{names: "linux.PtraceAttach linux.PtraceSeize", role: opens, state: tracees},
	{names: "SYS_PTRACE", when: argIs(0, 16, 0x4206), role: opens, state: tracees}, // PTRACE_ATTACH, PTRACE_SEIZE
	{names: "linux.PtraceDetach", role: closes, state: tracees},
	{names: "linux.Ptrace[CGIP]* linux.PtraceS[iy]* linux.PtraceSet* SYS_PTRACE", role: uses, state: tracees},

	// Microsoft's pages on RevertToSelf, CoInitializeEx, RoInitialize, OpenClipboard,
	// GetMessage, DestroyWindow, PostQuitMessage, UnregisterHotKey, UnhookWinEvent and
	// low-level hooks, and on each function that sets something for a thread. A final A or W is dropped from a name.
	{names: "C.ImpersonateSelf C.RtlImpersonateSelf C.NtImpersonateThread C.ImpersonateLoggedOnUser C.ImpersonateNamedPipeClient C.ImpersonateAnonymousToken C.ImpersonateSecurityContext C.RpcImpersonateClient C.SetThreadToken C.CoImpersonateClient", role: changes, state: impersonation},
	{names: "C.RevertToSelf C.CoRevertToSelf C.RevertSecurityContext C.RpcRevertToSelf*", role: closes, state: impersonation},
	{names: opensFile, role: inherits, state: impersonation},
	{names: "C.OpenThreadToken", role: expects, state: impersonation},
	{names: "C.SetThreadDesktop C.SetCurrentThreadCompartmentId C.SetThreadDpiAwarenessContext C.SetThreadErrorMode C.SetThreadExecutionState C.SetThreadLocale C.SetThreadUILanguage C.SetThreadPreferredUILanguages C.AttachThreadInput C.BlockInput", role: changes, state: settings},
	{names: "C.GetThreadDesktop C.GetCurrentThreadCompartmentId", role: reads, state: settings},
	{names: "C.OpenInputDesktop", role: reads, state: settings},
	{names: "C.SetThreadInformation C.SetThreadPriorityBoost C.SetThreadSelectedCpuSets C.SetThreadDpiHostingBehavior C.EventActivityIdControl C.ImpersonateDdeClientWindow", role: changes, state: settings, guessed: true},
	{names: "C.EvtQuery C.MsiOpen*", role: opens, state: "handles", guessed: true},
	{names: "C.EvtNext C.EvtSeek", role: expects, state: "handles"},
	{names: "C.MsiCloseHandle", role: closes, state: "handles", guessed: true},
	{names: "C.ActivateActCtx", role: opens, state: "activation context"},
	{names: "C.DeactivateActCtx", role: closes, state: "activation context"},
	{names: "C.Wow64DisableWow64FsRedirection", role: changes, state: "file system redirection"},
	{names: "C.Wow64RevertWow64FsRedirection", role: closes, state: "file system redirection"},
	{names: "C.CoInitialize C.OleInitialize", role: opens, state: com, kinds: singleThreaded},
	{names: "C.CoInitializeEx C.RoInitialize", role: opens, state: com},
	{names: "C.CoUninitialize C.OleUninitialize C.RoUninitialize", role: closes, state: com},
	{names: "C.CoCreateInstance* C.CoGetObject C.GetActiveObject C.RoGetActivationFactory C.RoActivateInstance C.SHBrowseForFolder C.SHOpenFolderAndSelectItems C.SHFileOperation C.CoSetProxyBlanket C.CoInitializeSecurity C.CoRegisterClassObject C.CoGetInterfaceAndReleaseStream C.CreateCoreWebView2Environment* C.SHCreateItemFromParsingName C.SHGetFileInfo C.CoGetClassObject C.RegisterDragDrop C.Ole[GS]etClipboard", role: expects, state: com},
	{names: "C.OpenClipboard", role: opens, state: clipboard},
	{names: "C.CloseClipboard", role: closes, state: clipboard},
	{names: "C.EmptyClipboard C.[GS]etClipboardData C.EnumClipboardFormats", role: uses, state: clipboard},
	{names: "C.CreateWindowEx C.CreateDialog*Param C.RegisterHotKey C.SetWinEventHook C.SetWindowsHookEx C.DdeInitialize", role: opens, state: messages},
	{names: "C.GetMessage", role: closes, state: messages},
	{names: "C.GetMessage", role: opens, state: messages, guessed: true},
	{names: "C.DispatchMessage C.MsgWaitForMultipleObjects*", role: expects, state: messages},
	{names: "C.PeekMessage C.DestroyWindow C.PostQuitMessage C.UnregisterHotKey C.UnhookWinEvent C.SetFocus C.SetActiveWindow C.SetCapture C.ReleaseCapture C.TrackPopupMenu* C.AnimateWindow C.RemoveWindowSubclass C.CreateCaret C.SetWindowSubclass", role: uses, state: messages},

	// Microsoft's pages on asynchronous procedure calls, which run on the thread that asked for them,
	// and on requests that belong to a thread: CancelIo, and RegNotifyChangeKeyValue without REG_NOTIFY_THREAD_AGNOSTIC.
	{names: "C.ReadFileEx C.WriteFileEx C.NotifyServiceStatusChange", role: opens, state: completions},
	{names: "C.SleepEx C.WaitForSingleObjectEx C.WaitForMultipleObjectsEx", role: expects, state: completions},
	{names: "C.RegNotifyChangeKeyValue " + in(xwindows, "RegNotifyChangeKeyValue"), when: both(argBits(2, anyThread, 0), argIsTrue(4)), role: opens, state: requests},
	{names: "C.WaitForSingleObject C.WaitForMultipleObjects", role: expects, state: requests},
	{names: "C.CancelIo syscall.CancelIo", role: uses, state: requests},

	// The pages on wglMakeCurrent, glXMakeCurrent and eglMakeCurrent, glfw3.h and SDL_video.h.
	// Loaders made by Glow call glFoo through a C function named glowFoo.
	{names: "C.wglMakeCurrent C.glXMakeCurrent C.glXMakeContextCurrent C.eglMakeCurrent C.CGLSetCurrentContext C.OSMesaMakeCurrent C.glfwMakeContextCurrent C.SDL_GL_MakeCurrent C.SDL_GL_CreateContext", role: opens, state: glContext},
	{names: "C.gl[A-W]* C.glow[A-W]* C.glfwSwapInterval C.eglSwapBuffers C.eglSwapInterval", role: uses, state: glContext},

	// The CUDA driver API on context management, and the runtime API on cudaSetDevice.
	{names: "C.cuCtxCreate* C.cuCtxSetCurrent C.cuCtxPushCurrent* C.aclrtSetCurrentContext", role: opens, state: cudaContext},
	{names: "C.cuCtxPopCurrent*", role: closes, state: cudaContext},
	{names: "C.cuCtxSynchronize C.cuMemAlloc C.cuMemAlloc_v2 C.cuModuleLoad* C.cuMemcpy* C.cuMemFree C.cuMemFree_v2 C.cuMemGetInfo* C.cuLaunchKernel", role: uses, state: cudaContext},
	{names: "C.cudaSetDevice C.hipSetDevice C.aclrtSetDevice", role: opens, state: gpuDevice},
	{names: "C.cudaMalloc* C.cudaMemGetInfo C.cudaStreamCreate* C.cudaEventCreate* C.cudaDeviceSynchronize C.cudaDeviceReset C.cublasCreate* C.cudnnCreate", role: expects, state: gpuDevice},

	// The functions that glfw3.h says "must only be called from the main thread".
	{names: "C.glfwInit", role: startsMain, state: "GLFW"},
	{names: "C.glfwInit", role: opens, state: "GLFW", guessed: true},
	{names: `C.glfwTerminate C.glfw*Hint* C.glfwSet*Callback C.glfwPollEvents C.glfwWaitEvents*
		C.glfw*Window C.glfw*Cursor C.glfw[GS]etCursorPos C.glfwRequestWindowAttention
		C.glfw[GS]etWindow[ACFIMOPT]* C.glfw[GS]etWindowSize* C.glfwGetFramebufferSize
		C.glfwGetMonitor[CNPWs]* C.glfwGetPrimaryMonitor C.glfwGetVideoMode* C.glfw[GS]etGamma*
		C.glfw[GS]etInputMode C.glfwRawMouseMotionSupported C.glfwGetKey C.glfwGetKeyName C.glfwGetMouseButton
		C.glfwJoystick* C.glfwGetJoystick[ABGHN]* C.glfw*Gamepad[MNS]* C.glfw[GS]etClipboardString`, role: needsMain, state: "GLFW"},

	// SDL_events.h and SDL_render.h.
	{names: "C.SDL_CreateWindow C.SDL_CreateRenderer C.SDL_CreateWindowAndRenderer", role: startsMain, state: "SDL"},
	{names: "C.SDL_Init C.SDL_InitSubSystem C.SDL_VideoInit", role: opens, state: "SDL", guessed: true},
	{names: "C.SDL_PumpEvents C.SDL_PollEvent C.SDL_WaitEvent* C.SDL_Render* C.SDL_CreateTexture* C.SDL_UpdateTexture C.SDL_DestroyTexture C.SDL_DestroyRenderer C.SDL_SetWindow[BFIMPRST]* C.SDL_DestroyWindow C.SDL_ShowWindow C.SDL_HideWindow", role: needsMain, state: "SDL"},

	// The toolkits of raylib, Allegro, EFL, OpenCV, CEF, libui, IUP, GLUT and webview run on the thread that starts them.
	{names: "C.InitWindow C.al_create_display C.elm_init C.namedWindow C.cvNamedWindow C.cef_initialize C.uiInit C.IupOpen C.glutInit C.webview_create", role: opens, state: toolkit},
	{names: "C.uiInit C.glutInit", role: startsMain, state: toolkit},
	{names: "C.BeginDrawing C.EndDrawing C.uiMain C.uiMainStep C.IupMainLoop C.glutMainLoop* C.webview_run C.elm_run C.imshow C.cvShowImage C.waitKey C.cvWaitKey C.cef_run_message_loop C.cef_do_message_loop_work C.ecore_main_loop_begin C.al_flip_display", role: uses, state: toolkit},

	// Apple's Thread Safety Summary, and TextInputSources.h.
	{names: `C.NSApplicationMain C.TISCopyCurrentKeyboard* C.TISGetInputSourceProperty objc.NSApp.run objc.NSWindow.alloc objc.sharedApplication
		objc.initWithContentRect objc.makeKeyAndOrderFront objc.systemStatusBar objc.runModal* objc.nextEventMatchingMask`, role: needsMain, state: cocoa},

	// Apple's pages on CFRunLoop and autorelease pools, and the threading sections of GTK and GLib.
	{names: "C.CFRunLoopGetCurrent", role: opens, state: runLoop},
	{names: "C.CFRunLoopRun C.CFRunLoopRunInMode", role: expects, state: runLoop},
	{names: "C.objc_autoreleasePoolPush objc.NSAutoreleasePool", role: opens, state: "autorelease pool"},
	{names: "C.objc_autoreleasePoolPop", role: closes, state: "autorelease pool"},
	{names: "objc.drain", role: closes, state: "autorelease pool", guessed: true},
	{names: "C.gtk_init C.gtk_init_check C.gtk_init_with_args C.g_application_run", role: opens, state: gtk},
	{names: `C.gtk_main C.gtk_main_iteration* C.gtk_main_quit C.gtk_widget_* C.gtk_window_* C.gtk_container_* C.gtk_box_* C.gtk_*dialog_* C.gtk_*menu_*
		C.gtk_label_* C.gtk_*button_* C.gtk_entry_* C.gtk_image_* C.gtk_text_* C.gtk_tree_view_* C.gtk_*_store_* C.gtk_progress_bar_* C.gtk_notebook_*
		C.gtk_file_chooser_* C.gtk_clipboard_* C.gtk_status_icon_* C.gdk_window_* C.gdk_display_* C.gdk_screen_* C.gdk_monitor_* C.webkit_web_view_*`, role: uses, state: gtk},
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
