// The settings in the environment, added to the runtime by "treadle build".

package runtime

// Treadle is how the packages that "treadle build" adds or changes reach the runtime.
type Treadle struct{}

// Setting returns a variable of the environment. A setuid or setgid program cannot
// trust its caller's, so there every setting is empty.
func (Treadle) Setting(name string) string {
	if isSecureMode() {
		return ""
	}
	return gogetenv(name)
}

// treadleTune is constant once treadleReadTune has returned.
var treadleTune treadleTuning

// treadleReadTune switches the changes on, before any package but the runtime is
// initialized. Until then all are off.
func treadleReadTune() {
	for _, c := range treadleChanges {
		c.on = c.unfit == ""
	}
	for _, word := range treadleTune.apply(treadleDefaultTune + "," + Treadle{}.Setting("TREADLE_TUNE")) {
		print(`treadle: TREADLE_TUNE: "`, word, `" is ignored: `, treadleTune.words(), "\n")
	}
}

// treadleStart acts on the other settings, once the runtime is ready. A wrong one gets
// a message, and never stops the program.
func treadleStart() {
	if policy := (Treadle{}).Setting("TREADLE_ADAPT"); !treadleHasAdapt && policy != "" && policy != "off" {
		print("treadle: TREADLE_ADAPT is ignored: to get the affinity controller, rebuild with \"treadle build --adapt\"\n")
	}
	treadleStartTrace()
	treadleStartReport()
}
