// The setting TREADLE_REPORT, added to the runtime by "treadle build". Package
// internal/placement/report of the library describes and reads the JSON form.

package runtime

import (
	"internal/strconv"
	"internal/stringslite"
)

// treadleReport is constant once packages outside the runtime are initialized.
var treadleReport struct {
	on, json bool
	fd       uintptr
}

func treadleStartReport() {
	r, setting := &treadleReport, Treadle{}.Setting("TREADLE_REPORT")
	form, name, toFile := stringslite.Cut(setting, ":")
	switch {
	case setting == "" || setting == "0" || setting == "off":
	case form != "1" && form != "text" && form != "json":
		print(`treadle: TREADLE_REPORT: "`, setting, "\" is not text, json, text:FILE or json:FILE\n")
	case toFile:
		r.fd, r.on = treadleCreateFor("TREADLE_REPORT", name)
	default:
		r.fd, r.on = treadleStderr, true
	}
	if r.json = form == "json"; r.on {
		Treadle{}.AtEnd(treadleEndReport)
	}
}

// Report says whether a report was asked for, and in which form.
func (Treadle) Report() (on, json bool) { return treadleReport.on, treadleReport.json }

// Write writes to the report, or else to standard error, and reports whether it could.
func (Treadle) Write(toReport bool, data []byte) bool {
	if toReport {
		return treadleWrite(treadleReport.fd, data)
	}
	return treadleWrite(treadleStderr, data)
}

func treadleEndReport() {
	var text []byte
	for _, c := range treadleChanges {
		if treadleReport.json {
			text = append(text, c.json()...)
		} else {
			text = append(text, c.text()...)
		}
	}
	if !treadleWrite(treadleReport.fd, text) {
		print("treadle: TREADLE_REPORT: writing failed, so the report is cut short\n")
	}
}

func (c *treadleChange) text() string {
	if !c.on && c.unfit != "" {
		return "treadle: " + c.name + ": off, since " + c.unfit + "\n"
	}
	if !c.on {
		return "treadle: " + c.name + ": off\n"
	}
	line := "treadle: " + c.name + ": on"
	for _, m := range c.counts {
		line += ", " + strconv.FormatUint(m.value(), 10) + " " + treadleJoinWords(m.name, ' ')
	}
	return line + "\n"
}

// json needs no escapes, since every name is a plain word.
func (c *treadleChange) json() string {
	line := `{"change":{"name":"` + c.name + `","on":`
	if !c.on {
		return line + "false}}\n"
	}
	line += `true,"counts":{`
	for i, m := range c.counts {
		if i > 0 {
			line += ","
		}
		line += `"` + m.name + `":` + strconv.FormatUint(m.value(), 10)
	}
	return line + "}}}\n"
}
