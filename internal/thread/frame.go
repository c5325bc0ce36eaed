package thread

import "context"

// A frame holds a typed function's argument and result on the heap, where both
// sides can reach them. They cannot stay on the caller's stack, which may move
// while the caller waits.
type frame interface {
	run()
	bind(run func())
}

type frameBase struct {
	fn func() // the frame's run method, bound once

	// With this a frame has 512 bytes or more, and the allocator starts it on a cache line.
	_ [480]byte
}

func (b *frameBase) bind(run func()) { b.fn = run }

// frameOf returns the call's frame of type F.
func frameOf[F any, P interface {
	*F
	frame
}](c *call) P {
	for _, have := range c.frames {
		if fr, ok := have.(P); ok {
			return fr
		}
	}
	fr := P(new(F))
	fr.bind(fr.run)
	c.frames = append(c.frames, fr)
	return fr
}

type callFrame[A, R any] struct {
	callValues[A, R]
	frameBase
}

type callValues[A, R any] struct {
	f      func(A) R
	arg    A
	result R
}

func (fr *callFrame[A, R]) run() { fr.result = fr.f(fr.arg) }

// Call runs f(arg) on t and returns its result.
func Call[A, R any](ctx context.Context, t *Thread, f func(A) R, arg A) (result R, err error) {
	if err := precheck(ctx, f == nil); err != nil {
		return result, err
	}
	if s := t.inside(); s != nil {
		s.beginInline()
		result = f(arg)
		s.endInline()
		return result, nil
	}
	c := t.calls.get()
	fr := frameOf[callFrame[A, R]](c)
	fr.f, fr.arg, c.fn = f, arg, fr.fn
	t.submit(ctx, c)
	result, fr.callValues = fr.result, callValues[A, R]{}
	return result, t.calls.settle(c)
}

type valueFrame[R any] struct {
	f      func() R
	result R
	frameBase
}

func (fr *valueFrame[R]) run() { fr.result = fr.f() }

// Value runs f on t and returns its result. Going through Call would take a
// generic adapter, and that allocates.
func Value[R any](t *Thread, f func() R) (result R, err error) {
	if f == nil {
		return result, ErrNilFunc
	}
	if s := t.inside(); s != nil {
		s.beginInline()
		result = f()
		s.endInline()
		return result, nil
	}
	c := t.calls.get()
	fr := frameOf[valueFrame[R]](c)
	fr.f, c.fn = f, fr.fn
	t.submit(context.Background(), c)
	result, fr.result, fr.f = fr.result, result, nil
	return result, t.calls.settle(c)
}
