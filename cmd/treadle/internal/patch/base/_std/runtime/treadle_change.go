// The list of changes and their counts, added to the runtime by "treadle build".

package runtime

// A treadleChange is a word of TREADLE_TUNE, and the counts of what it did.
type treadleChange struct {
	_      [128]byte // It is read on hot paths.
	on     bool      // constant after treadleReadTune
	name   string
	unfit  string // why it is off unless a setting asks for it, or ""
	counts []treadleMetric
	_      [128]byte
}

// A treadleMetric is a count that only rises.
type treadleMetric struct {
	name, unit, help string

	// It is the sum of these, either of which may be nil.
	read func() uint64
	ofP  func(*p) uint64
}

var treadleChanges []*treadleChange

// add makes c known. Call it from the runtime's init.
func (c *treadleChange) add(name string, counts []treadleMetric) {
	c.name, c.counts = name, counts
	treadleChanges = append(treadleChanges, c)
	treadleTune.switches = append(treadleTune.switches, treadleSwitch{c.name, &c.on})
}

func (m *treadleMetric) value() (sum uint64) {
	if m.read != nil {
		sum = m.read()
	}
	lock(&allpLock)
	// Ps are never freed, so no count is lost when GOMAXPROCS falls.
	for _, pp := range allp[:cap(allp)] {
		if pp != nil && m.ofP != nil {
			sum += m.ofP(pp)
		}
	}
	unlock(&allpLock)
	return sum
}

// treadleEachMetric calls f with each count and its key in runtime/metrics.
func treadleEachMetric(f func(key string, m *treadleMetric)) {
	for _, c := range treadleChanges {
		for i := range c.counts {
			m := &c.counts[i]
			f("/treadle/"+c.name+"/"+treadleJoinWords(m.name, '-')+":"+m.unit, m)
		}
	}
}

// treadleJoinWords returns name with another character in place of each underscore.
func treadleJoinWords(name string, with byte) string {
	text := []byte(name)
	for i, c := range text {
		if c == '_' {
			text[i] = with
		}
	}
	return string(text)
}

// treadleAddMetrics is part of initMetrics.
func treadleAddMetrics() {
	treadleEachMetric(func(key string, m *treadleMetric) {
		metrics[key] = metricData{compute: metricReader(m.value).compute}
	})
}

// Metrics describes each count to runtime/metrics.
func (Treadle) Metrics(f func(key, description string)) {
	treadleEachMetric(func(key string, m *treadleMetric) { f(key, m.help) })
}
