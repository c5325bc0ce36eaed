package thread

import (
	"sync"
	"sync/atomic"

	"github.com/treadle/treadle/internal/rt"
)

// A waitNode is a node in the wait-for graph: something that others may wait for while
// it waits itself. That is a Thread, or a goroutine that holds a lease.
type waitNode struct {
	// Guarded by graphMu.
	waitsFor *call
	awaited  int       // nodes blocked on a call to this one's Thread
	search   uint64    // the last that reached this node
	next     *waitNode // in that search's list of those to visit, or of those visited
}

// graphMu guards each node. One that has set waitsFor does nothing until it has
// cleared it, so whoever holds the lock sees a graph that only loses edges. The
// node that completes a cycle is the one that finds it.
var (
	graphMu   sync.Mutex
	searches  uint64
	poolWaits int // nodes blocked on a Pool, whose servers come and go
)

// leaseHolders lists the goroutines that hold a lease and are not on a Thread.
var leaseHolders = nodeTable{byGoroutine: map[uintptr]*waitNode{}}

// A nodeTable is not a sync.Map, which allocates for each entry.
type nodeTable struct {
	used        atomic.Bool // spares the lock while the table is empty
	mu          sync.Mutex  // guards byGoroutine, and stores to used
	byGoroutine map[uintptr]*waitNode
}

// set records n for goroutine g, or with nil removes the record.
func (t *nodeTable) set(g uintptr, n *waitNode) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n != nil {
		t.byGoroutine[g] = n
	} else {
		delete(t.byGoroutine, g)
	}
	t.used.Store(len(t.byGoroutine) > 0)
}

// currentNode returns the caller's node, or nil if nobody can wait for it.
func currentNode() *waitNode {
	if t := current(); t != nil {
		return &t.node
	}
	if !leaseHolders.used.Load() {
		return nil
	}
	g := rt.Goroutine()
	leaseHolders.mu.Lock()
	defer leaseHolders.mu.Unlock()
	return leaseHolders.byGoroutine[g]
}

// beginWait records that n is about to block on c. If that completes a cycle,
// it refuses one call in the cycle: c if it can, since c's caller came last.
// There is always one that has not begun, or each would have begun before the
// one that it waits for.
func (n *waitNode) beginWait(c *call) {
	graphMu.Lock()
	defer graphMu.Unlock()
	n.waitsFor = c
	*waitCount(c)++
	// There is no cycle through one that nobody waits for, which is the usual case.
	if n.awaited+poolWaits == 0 || !n.stuck() || c.refuse(ErrDeadlock) {
		return
	}
	for u := n.next; u != nil; u = u.next {
		if u.waitsFor.refuse(ErrDeadlock) {
			return
		}
	}
}

func (n *waitNode) endWait() {
	graphMu.Lock()
	defer graphMu.Unlock()
	*waitCount(n.waitsFor)--
	n.waitsFor = nil
}

// waitCount returns the counter of the waits for c's owner.
func waitCount(c *call) *int {
	if t, ok := c.owner.(*Thread); ok {
		return &t.node.awaited
	}
	return &poolWaits
}

// stuck reports whether everyone that n waits for, however indirectly, is blocked.
// If so, it leaves them listed from n.next. It visits each once, and depth first,
// which finds one that is running without going through every worker of a pool.
func (n *waitNode) stuck() bool {
	searches++
	n.search, n.next = searches, nil
	var visited *waitNode
	for todo := n; todo != nil; {
		u := todo
		if todo, u.next = u.next, visited; u != n {
			visited = u
		}
		c := u.waitsFor
		if c == nil || c.is(finished|refused) {
			return false
		}
		servers := c.owner.servers(c)
		if len(servers) == 0 {
			return false
		}
		for _, s := range servers {
			if s.search != searches {
				s.search, s.next, todo = searches, todo, s
			}
		}
	}
	n.next = visited
	return true
}
