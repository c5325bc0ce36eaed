package doctor

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
)

// A Crash is what a program printed as it died for want of threads. Its trace
// lacks the last second, which may be all of it, but the runtime prints every stack.
type Crash struct {
	sites   siteTable
	threads map[*site]int // goroutines that had a thread to themselves
}

var (
	exhaustion   = regexp.MustCompile(`^(fatal error: thread exhaustion|runtime: failed to create new OS thread|runtime/cgo: pthread_create failed)`)
	holdsThread  = regexp.MustCompile(`^goroutine \d+ .*\[(syscall|.*locked to thread)`)
	functionLine = regexp.MustCompile(`^(?:created by (\S+).*|(\S+)\(.*\))$`)
	positionLine = regexp.MustCompile(`^\t(.*):(\d+)( |$)`)
)

// deepestFrames bounds a stack. The runtime prints 100 frames at most.
const deepestFrames = 200

// ReadCrash reads a program's standard error to its end. It returns nil unless
// the program ran out of threads.
func ReadCrash(stderr io.Reader) *Crash {
	var (
		c       *Crash
		frames  []Frame
		counted bool
	)
	for lines := bufio.NewReader(stderr); ; {
		text, _, err := lines.ReadLine() // It splits a line that is too long to be part of a stack.
		if c == nil && exhaustion.Match(text) {
			c = &Crash{sites: newSiteTable(), threads: map[*site]int{}}
		}
		switch line := string(text); {
		case c == nil:
		case line == "":
			c.add(frames)
			frames, counted = nil, false
		case holdsThread.MatchString(line):
			counted = true
		case counted && len(frames) < deepestFrames:
			if m := functionLine.FindStringSubmatch(line); m != nil {
				frames = append(frames, Frame{Function: printable(m[1] + m[2])})
			} else if m := positionLine.FindStringSubmatch(line); m != nil && len(frames) > 0 {
				f := &frames[len(frames)-1]
				f.File = printable(m[1])
				f.Line, _ = strconv.Atoi(m[2]) // It is all digits.
			}
		}
		if err != nil {
			return c
		}
	}
}

func (c *Crash) add(frames []Frame) {
	if i, by := c.sites.blame(frames); by > byTool {
		at := c.sites.site(frames[i])
		at.common = &stack{frames: frames}
		c.threads[at]++
	}
}

// explain puts the crash first among the findings, in place of the pile-up that led to it.
func (c *Crash) explain(r *Report) {
	if c == nil || len(c.sites.all) == 0 {
		return
	}
	at := slices.MaxFunc(c.sites.all, func(a, b *site) int { return c.threads[a] - c.threads[b] })
	f, n := at.finding(PileUp, new(histogram), ""), c.threads[at]
	name, inC := callee(f.Stack)
	f.Count, f.Peak, f.Title, f.Remedy = int64(n), n, "The program died of thread exhaustion", boundCalls(inC)
	f.Evidence = []string{fmt.Sprintf("As it died, %s held a thread each, in %s.", count(n, "goroutine"), name)}
	if !inC && find(f.Stack, "Syscall") < 0 {
		f.Evidence = []string{fmt.Sprintf("As it died, %s were waiting here, each locked to a thread.", count(n, "goroutine"))}
		f.Remedy = "Lock fewer goroutines at a time, or have them share the threads of a treadle.Pool."
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(g Finding) bool { return g.Kind == PileUp && g.Site == f.Site })
	r.Findings = slices.Insert(r.Findings, 0, f)
}
