// Package objc stands in for github.com/ebitengine/purego/objc.
package objc

type (
	ID  uintptr
	SEL uintptr
)

func GetClass(name string) ID              { return 0 }
func RegisterName(name string) SEL         { return 0 }
func (id ID) Send(sel SEL, args ...any) ID { return 0 }
