package headers

import (
	"strings"
	"testing"
	"unsafe"
)

func TestPatternsGiveSafeForms(t *testing.T) {
	NoteFree(NoteNew())
	equal(t, NotesLeft(), 0)

	SetTitle(unsafe.StringData("kept\x00"), nil)
	equal(t, Feed("other", 5), 'r')
	equal(t, TitleStarts(), 'k')

	equal(t, Feed("ab", 3)+Feed("ab", -1), -1)
	equal(t, strings.HasPrefix(panicOf(func() { Feed("ab", 4) }), "feed: len_ exceeds the length of s"), true)
	// These numbers are not lengths.
	equal(t, MyStrncmp("a", "a", 100)+InitVersion("1", 100), 100)

	equal(t, ReadWith(func(chunk *byte, n int32) int32 { return int32(len(unsafe.String(chunk, n))) }), 2)
}
