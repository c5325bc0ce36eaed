package headers

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"unsafe"
	"weak"

	"github.com/treadle/treadle/ccall"
)

func TestErrors(t *testing.T) {
	w := newWorkers(t)
	for _, attempt := range []func(int32) error{Attempt, leafAttempt, func(code int32) error { return OffloadAttempt(t.Context(), w, code) }} {
		equal(t, attempt(0), nil)
		equal[error](t, attempt(1), &IdiomsError{"attempt", 1, "try later"})
		equal[error](t, attempt(2), &IdiomsError{"attempt", 2, ""}) // The message is NULL.
	}
	equal(t, Attempt(1).Error(), "attempt: try later")
	equal(t, errors.Is(Attempt(1), &IdiomsError{Code: 1}), true)
	equal(t, errors.Is(Attempt(1), &IdiomsError{Code: 2}), false)
	equal(t, Unchecked(1), 1)
	CountNothing()

	var b ccall.Batch
	call := AddAttempt(&b, 1)
	b.Run()
	equal(t, call.Result(), 1)

	_, err := WidgetNew(0)
	equal[error](t, err, &IdiomsError{"widget_new", 0, "bad count 0"})
	size, err := WidgetResize(newWidget(t), 4)
	equal(t, fmt.Sprint(size, err), "-6 widget_resize: too small")
}

// Both lie in a buffer that the next call on the thread overwrites.
func TestTextThatBelongsToTheThread(t *testing.T) {
	var all sync.WaitGroup
	for i := range int32(16) {
		all.Go(func() {
			want := fmt.Sprint("bad count ", -1-i)
			for range 2000 {
				if _, err := CountOrFail(-1 - i); err.Error() != "count_or_fail: "+want || Echo(-1-i) != want {
					t.Errorf("a text other than %q", want)
					return
				}
			}
		})
	}
	all.Wait()
}

func newWidget(t *testing.T) *Widget {
	w, err := WidgetNew(1)
	equal(t, err, nil)
	t.Cleanup(func() { WidgetFree(w) })
	return w
}

func TestHandlesHaveTypes(t *testing.T) {
	w := newWidget(t)
	equal(t, fmt.Sprintf("%T", WidgetToken(w)), "headers.Token")
	equal(t, TokenMemory(WidgetToken(w)), unsafe.Pointer(w))
}

func TestDataSetByAnotherCall(t *testing.T) {
	a, b := newWidget(t), newWidget(t)
	WidgetSetSize(a, 3)
	WidgetSetSize(b, 4)
	var seen [][]string
	defer WidgetOnText(a, func(words []string) { seen = append(seen, words) })()
	first := WidgetOnClick(a, func(n int32) int32 { return 10 * n })
	defer WidgetOnClick(b, func(n int32) int32 { return 100 * n })()
	runtime.GC()
	equal(t, WidgetClick(a)+WidgetClick(b), 430)
	equal(t, seen, [][]string{{"a", "", "b"}, {}})

	second := WidgetOnClick(a, func(n int32) int32 { return -n })
	first() // It has been replaced, so this must leave the second alone.
	equal(t, WidgetClick(a), -3)
	second()
	equal(t, panicOf(func() { WidgetClick(a) }), "widget_set: C called f after it was released, or with other data than w")
	defer WidgetOnClick(a, nil)()
	equal(t, WidgetClick(a), -1)
}

func TestDataInAStruct(t *testing.T) {
	alarm, job, rung := new(AlarmT), new(Job), new([4]int)
	release := AlarmStart(alarm, func(rung *[4]int) func(int32, *AlarmT) {
		return func(n int32, a *AlarmT) { equal(t, a == alarm, true); rung[n]++ }
	}(rung))
	defer JobSet(job, func() int32 { return 7 })()
	runtime.GC()
	AlarmRing(alarm)
	equal(t, rung[3]+int(JobRun(job)), 8)

	held := weak.Make(rung)
	release()
	release = nil
	runtime.GC()
	equal(t, held.Value(), nil)
}

func TestNullable(t *testing.T) {
	for n, want := range map[int32]*string{-1: nil, 0: new(""), 2: new("ab")} {
		equal(t, SameText(want), want)
		equal(t, TextSize(want), n)
		equal(t, OwnText(want), n)
		equal(t, SomeText(n), want)
		equal(t, GiveText(n), want)
		got := new("never called")
		TellText(n, func(s *string) { got = s })
		equal(t, got, want)

		var b ccall.Batch
		call := AddSameText(&b, want)
		b.Run()
		equal(t, call.Result(), want)
	}
	equal(t, panicOf(func() { SameText(new("a\x00")) }), "same_text: s contains a NUL byte")
}

func TestStructsThatAreSlices(t *testing.T) {
	data := []byte("abcd")
	equal(t, []int32{DatumSize(&data), DatumSize(new([]byte)), DatumSize(nil), DatumSizeIn(data), DatumSizeIn(nil)}, []int32{4, 0, -1, 4, 0})
	equal(t, panicOf(func() { DatumSizeIn(make([]byte, 256)) }), "datum_size: the length of d does not fit in unsigned char")
	var b ccall.Batch
	call := AddDatumSizeIn(&b, data)
	b.Run()
	equal(t, call.Result(), 4)

	short := data
	DatumShrink(&short)
	equal(t, OffloadDatumShrink(t.Context(), newWorkers(t), &short), nil)
	equal(t, len(short) == 2 && &short[0] == &data[0], true)
	equal(t, string(DatumTail(data)), "bcd")
	equal(t, DatumTail(make([]byte, 1)), nil)
	equal(t, NumbersRest([]int32{1, 2, 3}), []int32{2, 3})

	DatumFetch(&short)
	copied, view := DatumCopy(), DatumView()
	view[0] = '!'
	equal(t, fmt.Sprintf("%s %s %s %s", data, short, copied, DatumCopy()), "abcd xyz xyz !yz")
	var told []string
	DatumTell(func(d []byte) int32 { told = append(told, string(d)); return 0 })
	equal(t, told, []string{"!y", ""})
	view[0] = 'x'

	// Beside a count there are several, so they stay structs.
	equal(t, DatumTotal(&[]Datum{{Size: 1}, {Size: 2}}[0], 2), 3)
}
