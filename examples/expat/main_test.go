//go:build cgo

package main

import (
	"encoding/binary"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"
)

const (
	document = `<list kind="a &amp; b" empty=""><item>café &lt;1&gt;</item> tail <item/></list>`
	want     = "list kind=\"a & b\" empty=\"\"\n\titem\n\t\t\"café <1>\"\n\t\"tail\"\n\titem\n"
)

func TestOutline(t *testing.T) {
	var wide []byte // Every other byte of this is a NUL.
	for _, unit := range utf16.Encode([]rune("\ufeff" + document)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	for name, r := range map[string]io.Reader{
		"whole":        strings.NewReader(document),
		"byte by byte": iotest.OneByteReader(strings.NewReader(document)),
		"UTF-16":       strings.NewReader(string(wide)),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got, err := outline(r); got != want || err != nil {
				t.Errorf("got error %v and\n%s", err, got)
			}
		})
	}
}

func TestErrorsAreExpats(t *testing.T) {
	if got, err := outline(strings.NewReader("<a>\n</b>")); got != "a\n" || err == nil || err.Error() != "line 2: XML_Parse: mismatched tag" {
		t.Errorf("got %q and error %v", got, err)
	}
}
