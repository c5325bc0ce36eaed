package thread

import "testing"

// A group is an owner that counts how often it is searched.
type group struct {
	members  []*waitNode
	searched *int
}

func (g *group) servers(*call) []*waitNode { *g.searched++; return g.members }

func waitingFor(g *group, n int) []*waitNode {
	all := make([]*waitNode, n)
	for i := range all {
		all[i] = &waitNode{waitsFor: &call{owner: g}}
	}
	return all
}

func TestSearchVisitsEachNodeOnce(t *testing.T) {
	graphMu.Lock()
	defer graphMu.Unlock()
	const n = 200_000 // A quadratic search would take minutes.
	var searched int
	last := new(waitNode)
	first := last
	for range n {
		first = waitingFor(&group{[]*waitNode{first}, &searched}, 1)[0]
	}
	if first.stuck() || searched != n {
		t.Errorf("a chain is stuck, or took %d steps for %d nodes", searched, n)
	}

	last.waitsFor, searched = &call{owner: &group{[]*waitNode{first}, &searched}}, 0
	if !last.stuck() {
		t.Fatal("a ring is not stuck")
	}
	listed := 0
	for u := last.next; u != nil; u = u.next {
		listed++
	}
	if listed != n || searched != n+1 {
		t.Errorf("a ring of %d listed %d others in %d steps", n+1, listed, searched)
	}
}

func TestNoSearchFromOneThatNobodyWaitsFor(t *testing.T) {
	first, second, third := newThread(0), newThread(0), newThread(0)
	before := searches
	first.node.beginWait(second.calls.get())
	third.node.beginWait(first.calls.get())
	if searches != before {
		t.Error("there was a search")
	}
	closing := third.calls.get()
	if second.node.beginWait(closing); !closing.is(refused) {
		t.Error("the call that closes the cycle was not refused")
	}
	all := []*waitNode{&first.node, &second.node, &third.node}
	for _, w := range all {
		w.endWait()
	}
	for _, w := range all {
		if w.awaited != 0 {
			t.Errorf("a count was left at %d", w.awaited)
		}
	}
}

func TestSearchDoesNotGoThroughWholePools(t *testing.T) {
	graphMu.Lock()
	defer graphMu.Unlock()
	var searched int
	g := &group{[]*waitNode{new(waitNode)}, &searched}
	for range 3 {
		g = &group{waitingFor(g, 1000), &searched}
	}
	if waitingFor(g, 1)[0].stuck() || searched != 4 {
		t.Errorf("three pools that wait for a running thread are stuck, or took %d steps", searched)
	}
}
