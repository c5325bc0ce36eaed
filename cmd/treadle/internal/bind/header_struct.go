package bind

import (
	"debug/dwarf"
	"go/build"
	"go/types"
	"math"
	"slices"
)

// describeStructs gives Go fields to the library's own structs: those defined
// beside functions, or in a header that the input includes. Others, such as FILE,
// differ between platforms and are left to cgo unless the input lists their
// fields. So is any struct that Go would not lay out as C does.
func (b *builder) describeStructs() {
	for i := 0; i < len(b.types); i++ { //nolint:intrange // Fields bring further types.
		t := b.types[i]
		if file := b.header.typeFiles[t.c]; t.listed {
			b.faults.try(t.line, func() { b.describe(t) })
		} else if b.header.calling[file] || b.header.direct[file] {
			attempt(func() { b.describe(t) })
		}
	}
}

// describe gives t its fields, or fails.
func (b *builder) describe(t *named) {
	const advice = "leave out the fields of this struct, and use it only through a pointer"
	if t.fields != nil {
		return
	}
	if t.record == nil || t.extern && !t.listed || b.header.refused[t.c] != "" || !b.layout(t.record, t.listed).ok || len(t.record.Field) > maxParams {
		fail("Go has no bit-fields, packed structs or empty ones, and bind takes %d fields; %s", maxParams, advice)
	}
	b.line = t.line
	var fields []field
	for _, member := range t.record.Field {
		f := field{name: member.Name, goName: camel(member.Name), typ: b.convert(member.Type)}
		if f.typ.kind == kindVoid && f.typ.elem != nil {
			f.typ, f.length = f.typ.elem, f.typ.length
		}
		if f.typ.kind == kindVoid || f.name == "" || plain(f.name, "") != f.name || slices.ContainsFunc(fields, func(g field) bool { return g.goName == f.goName }) {
			fail("field %s has no Go form, or none of its own; %s", f.name, advice)
		}
		if t.listed {
			b.checkCopy(f.typ)
			b.convertAndAlias(member.Type)
		} else if f.typ.kind == kindNamed {
			b.describe(f.typ.named)
		}
		fields = append(fields, f)
	}
	t.fields = fields
}

// A layout is a type's alignment in Go, and whether Go lays it out as C does.
type layout struct {
	align int64
	ok    bool
}

type layoutKey struct {
	dwarf.Type
	allowUnions bool
}

// layout returns t's. A union is an array of bytes to Go, so it passes only if the fields need not be seen.
func (b *builder) layout(t dwarf.Type, allowUnions bool) (l layout) {
	key := layoutKey{t, allowUnions}
	if l, ok := b.layouts[key]; ok { // Without this, nested structs take exponential time.
		return l
	}
	defer func() { b.layouts[key] = l }()
	switch t := underlying(t).(type) {
	case *dwarf.ArrayType:
		l = b.layout(t.Type, allowUnions)
		return layout{l.align, l.ok && t.Count > 0 && t.Count <= maxArray}
	case *dwarf.StructType:
		if t.Kind == "union" {
			return layout{1, allowUnions && t.Size() > 0}
		}
		var align, end int64 = 1, 0
		for _, f := range t.Field {
			l := b.layout(f.Type, allowUnions)
			misplaced := f.ByteOffset%l.align != 0 || !allowUnions && (f.ByteOffset != roundUp(end, l.align) || f.Name == "")
			if !l.ok || misplaced || f.BitSize != 0 {
				return layout{1, false}
			}
			align, end = max(align, l.align), f.ByteOffset+f.Type.Size()
		}
		return layout{align, end > 0 && end <= math.MaxInt32 && t.Size()%align == 0 && (allowUnions || t.Size() == roundUp(end, align))}
	default:
		return layout{min(max(t.Size(), 1), wordSize()), t.Size() > 0}
	}
}

// wordSize is the greatest alignment that Go gives a number on the target.
func wordSize() int64 {
	return types.SizesFor("gc", build.Default.GOARCH).Alignof(types.Typ[types.Int64])
}

func roundUp(n, align int64) int64 { return (n + align - 1) / align * align }

// checkCopy refuses a type that Go would not copy whole.
func (b *builder) checkCopy(t *ctype) {
	if t.kind == kindVoid && !t.isVoid {
		refuseType(t.c)
	}
	if t.kind != kindNamed {
		return
	}
	record := t.named.record
	if t.named.copied = b.layout(record, true).ok; t.named.copied {
		return
	}
	switch {
	case record.Incomplete:
		fail("the headers do not define %s, so it can be used only through a pointer", t.c)
	case slices.ContainsFunc(record.Field, func(f *dwarf.StructField) bool { return f.BitSize != 0 }):
		fail("Go has no bit-fields, and may drop them from a copy of %s; use it only through a pointer", t.c)
	}
	fail("Go cannot lay out %s as C does; use it only through a pointer", t.c)
}
