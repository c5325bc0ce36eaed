package thread

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

// gathered makes a pool with one idle worker, and leaves a call of f among its waiters, as
// if the dispatcher had yet to run. It runs in a synctest bubble.
func gathered(t *testing.T, config PoolConfig[int], f func(int) error) (p *Pool[int], result <-chan error) {
	p, err := NewPool(config)
	if err == nil {
		err = p.Do(t.Context(), func(int) error { return nil })
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Close() })
	synctest.Wait()
	p.mu.Lock()
	p.gatherer.credit, p.gathering = maxGatherCredit, true
	p.mu.Unlock()
	done := make(chan error, 1)
	go func() { done <- p.Do(context.Background(), f) }()
	if synctest.Wait(); p.Stats().Idle != 1 || p.Stats().Queued != 1 {
		t.Fatalf("the call is not being gathered: %+v", p.Stats())
	}
	return p, done
}

func TestEachDoesNotOvertakeAGatheredCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		order := ""
		p, _ := gathered(t, PoolConfig[int]{Min: 1, Max: 1}, func(int) error { order += "Do, "; return nil })
		if err := p.Each(t.Context(), func(int) error { order += "Each"; return nil }); err != nil || order != "Do, Each" {
			t.Errorf("the order was %q, and Each returned %v", order, err)
		}
	})
}

func TestGatheredCallKeepsItsWorkerFromExpiring(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, result := gathered(t, PoolConfig[int]{Max: 1}, func(int) error { return nil })
		time.Sleep(defaultIdleTimeout)
		if err := <-result; err != nil || p.Stats().Started != 1 {
			t.Errorf("the call returned %v, and %+v", err, p.Stats())
		}
	})
}

func TestGatheredCallIsSparedAFailedInit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var failure error
		config := PoolConfig[int]{Min: 1, Max: 2, Init: func() (int, error) { return 0, failure }}
		p, result := gathered(t, config, func(int) error { return nil })
		failure = io.EOF
		p.mu.Lock()
		p.spawn()
		p.mu.Unlock()
		synctest.Wait()
		p.dispatch()
		if err := <-result; err != nil || p.Stats().InitsFailed != 1 {
			t.Errorf("the call returned %v, and %+v", err, p.Stats())
		}
	})
}
