package doctor

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/page"
)

const (
	shownLanes    = 16
	shownFindings = 20 // in full; the table lists all
)

var activityNames = []string{inGo: "Go", inC: "C", inKernel: "system call"}

// Page returns the report as a page, titled with the name of the trace.
func (r *Report) Page(name string) *page.Page {
	p := page.New("treadle doctor: " + name)
	if r.Warning != "" {
		p.Note(r.Warning)
	}
	if r.Events == 0 {
		for i, f := range r.Findings { // A crash needs no trace.
			f.addTo(p, i)
		}
		return p
	}
	p.Text(r.overview())
	p.Note(r.verdict())
	verdict, command, notes := r.advice()
	p.Text(verdict)
	if command != "" {
		p.Code(command)
	}
	for _, note := range notes {
		p.Text(note)
	}
	var rows [][]string
	for i, f := range r.Findings {
		rows = append(rows, []string{strconv.Itoa(i + 1), f.loss(), f.Title, f.Site.String()})
	}
	if rows != nil {
		p.Table([]string{"#", "Loss", "Finding", "Where"}, rows)
	}
	for i, f := range r.Findings[:min(len(r.Findings), shownFindings)] {
		f.addTo(p, i)
	}
	p.Heading("Threads")
	p.Timeline(r.timeline.plot(r.Threads, r.Duration))
	p.Lines(r.timeline.levels(r.Duration))
	if r.inC.n > 0 {
		p.Heading("C calls")
		p.Histogram(r.inC.plot("All sites", "unbroken time in C, with the tracer's"))
	}
	return p
}

func (f *Finding) addTo(p *page.Page, index int) {
	p.Heading(f.headline(index))
	p.Text(strings.Join(f.Evidence, " "))
	var stack strings.Builder
	for _, frame := range f.Stack {
		mark := "  "
		if frame == f.Site {
			mark = "> "
		}
		fmt.Fprintln(&stack, mark+frame.String())
	}
	p.Code(cmp.Or(stack.String(), f.Site.String()))
	p.Note("Remedy: " + f.Remedy)
	if f.spread.n > 0 {
		p.Histogram(f.spread.plot(f.summary(), f.measure))
	}
}

func (h *histogram) plot(title, label string) page.Histogram {
	// The trace's clock cannot tell shorter times apart.
	const tick = 64 * time.Nanosecond
	var l page.Latencies
	for d, n := range h.bins() {
		l.Samples, l.Counts = append(l.Samples, float64(max(d, tick))), append(l.Counts, n)
	}
	return page.Histogram{Title: title, Label: label, Series: []page.Latencies{l}}
}

// plot draws the busiest threads. A slot is filled to the height of its use.
func (t *timeline) plot(threads int, end time.Duration) page.Timeline {
	out := page.Timeline{
		Title:  "What each thread did; the height is its share of the time",
		States: activityNames,
	}
	lanes := slices.Clone(t.lanes)
	if len(lanes) > shownLanes {
		out.Title += fmt.Sprintf(" (%d of %d threads)", shownLanes, threads)
		// Half for running Go, since a crowd of blocked threads would hide those.
		slices.SortStableFunc(lanes, func(a, b *lane) int { return cmp.Compare(b.total(inGo), a.total(inGo)) })
		slices.SortStableFunc(lanes[shownLanes/2:], func(a, b *lane) int {
			return cmp.Compare(b.total(inC)+b.total(inKernel), a.total(inC)+a.total(inKernel))
		})
		lanes = lanes[:shownLanes]
	}
	for _, l := range lanes {
		out.Lanes = append(out.Lanes, page.Lane{Name: fmt.Sprint("thread ", l.thread), Spans: l.spans(t.width(), end)})
	}
	return out
}

func (l *lane) total(a activity) (sum time.Duration) {
	for i := range l.slots {
		sum += l.slots[i][a]
	}
	return sum
}

func (l *lane) spans(width, end time.Duration) (spans []page.Span) {
	const steps = 12 // of height; rounding lets neighbours merge
	for a := range activities {
		for i, slot := range l.slots {
			if slot[a] == 0 {
				continue
			}
			var below time.Duration
			for _, d := range slot[:a] {
				below += d
			}
			start := time.Duration(i) * width
			length := max(min(width, end-start), 1)
			height := func(d time.Duration) float64 { return min(math.Round(steps*float64(d)/float64(length)), steps) }
			lo := min(height(below), steps-1)
			s := page.Span{Start: float64(start), End: float64(start + length), State: int(a), Lo: lo / steps, Hi: max(height(below+slot[a]), lo+1) / steps}
			if n := len(spans) - 1; n >= 0 && spans[n] == (page.Span{Start: spans[n].Start, End: s.Start, State: s.State, Lo: s.Lo, Hi: s.Hi}) {
				spans[n].End = s.End
			} else {
				spans = append(spans, s)
			}
		}
	}
	return spans
}

func (t *timeline) levels(end time.Duration) page.Lines {
	lines := page.Lines{Title: "All threads", X: page.Axis{Label: "time", Duration: true}, Y: page.Axis{Label: "mean number of threads"}}
	for a := range activities {
		series := page.Series{Name: activityNames[a], Steps: true}
		for i, start := 0, time.Duration(0); start < end && i < slots; i, start = i+1, start+t.width() {
			series.Points = append(series.Points, page.Point{X: float64(start), Y: float64(t.sum.slots[i][a]) / float64(min(t.width(), end-start))})
		}
		lines.Series = append(lines.Series, series)
	}
	return lines
}
