package doctor

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/mitchellh/go-wordwrap"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/treadle/treadle/internal/timing"
)

// WriteJSON writes the report as one JSON object.
func (r *Report) WriteJSON(w io.Writer) error {
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	return enc.Encode(r)
}

// A Style says how to write for a terminal.
type Style struct {
	Top   int // the most findings to show; zero shows all
	Width int // wrap at this column; zero does not wrap
	Bold  bool
}

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer, style Style) error {
	var b strings.Builder
	bold := func(s string) string {
		if style.Bold {
			return "\x1b[1m" + s + "\x1b[0m"
		}
		return s
	}
	if r.Warning != "" {
		fmt.Fprintln(&b, bold(r.Warning))
	}
	if r.Events > 0 {
		fmt.Fprintf(&b, "%s\n%s\n", r.overview(), r.verdict())
	}
	for i, f := range r.Findings {
		if i == style.Top && i > 0 {
			fmt.Fprintf(&b, "\n%s not shown; --top 0 shows all.\n", count(len(r.Findings)-i, "smaller finding"))
			break
		}
		fmt.Fprintf(&b, "\n%s\n   %s\n", bold(f.headline(i)), f.Site)
		for _, line := range append(f.Evidence[:len(f.Evidence):len(f.Evidence)], "Remedy: "+f.Remedy) {
			fmt.Fprintln(&b, wrap(line, style.Width))
		}
	}
	if r.Events > 0 {
		verdict, command, notes := r.advice()
		fmt.Fprintf(&b, "\n%s\n", bold(verdict))
		if command != "" {
			fmt.Fprintf(&b, "   %s\n", command) // It is not wrapped, so that it can be pasted.
		}
		for _, note := range notes {
			fmt.Fprintln(&b, note)
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// wrap returns an indented paragraph. A width of zero does not wrap.
func wrap(text string, width int) string {
	const first, later = "   ", "     "
	if width > len(later) {
		text = wordwrap.WrapString(text, uint(width-len(later)))
	}
	return first + strings.ReplaceAll(text, "\n", "\n"+later)
}

func (r *Report) overview() string {
	callbacks := callFigures{callbacks: r.Callbacks, exported: r.Exported}
	return fmt.Sprintf("Traced %s on %s: %s, %s, %s, %s.", duration(r.Duration), count(r.Procs, "P"),
		count(r.Threads, "thread"), count(r.Goroutines, "goroutine"), count(r.CCalls, "C call"), callbacks.calledBack())
}

func (r *Report) verdict() string {
	if len(r.Findings) == 0 {
		return "No findings."
	}
	return count(len(r.Findings), "finding") + ". Time lost is summed over Ps, or for a wait over goroutines."
}

func (f *Finding) headline(index int) string {
	return fmt.Sprintf("%d. %s: %s", index+1, f.Title, f.loss())
}

func (f *Finding) loss() string {
	switch {
	case f.Peak > 0:
		return count(f.Peak, "thread")
	case f.LostHigh == 0:
		return duration(f.Lost) + " lost"
	case f.LostLow == 0:
		return "up to " + duration(f.LostHigh) + " lost"
	}
	return duration(f.LostLow) + " to " + duration(f.LostHigh) + " lost"
}

func (l Latency) summary() string {
	return fmt.Sprintf("p50 %s, p99 %s, max %s", duration(l.P50), duration(l.P99), duration(l.Max))
}

func duration(d time.Duration) string { return timing.Duration(float64(d)) }

// count returns a phrase such as "1 call" or "1,200 calls".
func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return commas(int64(n)) + " " + noun
}

var english = message.NewPrinter(language.English)

func commas(n int64) string { return english.Sprint(n) }
