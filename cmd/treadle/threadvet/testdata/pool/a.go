package pool

// static void step(int *machine) {}
import "C"

import (
	"context"

	"github.com/treadle/treadle"
)

type State struct {
	machine *C.int
	id      int
}

func advance(s *State)  { C.step(s.machine) }
func name(s *State) int { return s.id }

func PassedOn(ctx context.Context, p *treadle.Pool[*State]) int {
	var kept *State
	p.Do(ctx, func(s *State) error { kept = s; advance(s); return nil })
	advance(kept) // want `the state of one of the pool's threads`
	return name(kept)
}

func Part(ctx context.Context, p *treadle.Pool[*State]) {
	machines := make(chan *C.int, 1)
	p.Do(ctx, func(s *State) error { machines <- s.machine; return nil })
	C.step(<-machines) // want `the state of one`
}

func Returned(ctx context.Context, p *treadle.Pool[*State]) {
	s, _ := treadle.PoolCall(ctx, p, func(s *State, _ int) *State { return s }, 0)
	C.step(s.machine) // want `the state of one`
}

func Spawned(ctx context.Context, p *treadle.Pool[*State]) {
	p.Do(ctx, func(s *State) error {
		go func() { C.step(s.machine) }() // want `the state of one`
		func() { C.step(s.machine) }()
		return nil
	})
}

var last *State

func Keep(ctx context.Context, p *treadle.Pool[*State]) {
	p.Do(ctx, func(s *State) error { last = s; return nil })
}

func Later() { C.step(last.machine) } // want `kept from the call on line`
