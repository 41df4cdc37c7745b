package randprog

import (
	"fmt"
	"slices"
	"strings"
)

type kind int

const (
	integer kind = iota
	float
	complexNumber
	boolean
	text
	array
	structure
	slice
	mapping
	pointer
	funcValue // from key to elem, and pure
	iface
	emptyIface // holds only plain values
)

type typ struct {
	kind      kind
	name      string
	bits      int
	unsigned  bool
	length    int
	key, elem *typ
	fields    []field
	twin      *typ        // another type of the same structure
	own       []*function // methods declared on it or on its pointer
	methods   []string    // its method set, of the shared methods
	holds     []*typ      // the types that implement it
}

type field struct {
	name     string
	typ      *typ
	embedded bool
}

func (t *typ) String() string { return t.name }

func (t *typ) numeric() bool { return t.kind == integer || t.kind == float }
func (t *typ) ordered() bool { return t.numeric() || t.kind == text }

// plain reports whether t's values are comparable, and its zero value is fit for any use.
func (t *typ) plain() bool { return t.madeOf(structure) }

// printable reports whether fmt prints t's values without addresses.
func (t *typ) printable() bool { return t.kind == emptyIface || t.madeOf(mapping) }

func (t *typ) madeOf(last kind) bool {
	return t.kind <= last && (t.elem == nil || t.elem.madeOf(last)) &&
		!slices.ContainsFunc(t.fields, func(f field) bool { return !f.typ.madeOf(last) })
}

var basics = []typ{
	{kind: integer, name: "int", bits: 32}, {kind: integer, name: "int8", bits: 8}, {kind: integer, name: "int16", bits: 16},
	{kind: integer, name: "int32", bits: 32}, {kind: integer, name: "int64", bits: 64},
	{kind: integer, name: "uint", bits: 32, unsigned: true}, {kind: integer, name: "uint8", bits: 8, unsigned: true},
	{kind: integer, name: "uint16", bits: 16, unsigned: true}, {kind: integer, name: "uint32", bits: 32, unsigned: true},
	{kind: integer, name: "uint64", bits: 64, unsigned: true},
	{kind: float, name: "float32"}, {kind: float, name: "float64"}, {kind: complexNumber, name: "complex128"},
	{kind: boolean, name: "bool"}, {kind: text, name: "string"}, {kind: emptyIface, name: "any"},
}

// intern returns the one *typ of t's name.
func (g *generator) intern(t typ) *typ {
	if g.interned[t.name] == nil {
		g.interned[t.name] = &t
	}
	return g.interned[t.name]
}

func (g *generator) basic(name string) *typ {
	return g.intern(basics[slices.IndexFunc(basics, func(t typ) bool { return t.name == name })])
}

func (g *generator) sliceOf(t *typ) *typ {
	return g.intern(typ{kind: slice, name: "[]" + t.name, elem: t})
}

func (g *generator) pointerTo(t *typ) *typ {
	return g.intern(typ{kind: pointer, name: "*" + t.name, elem: t})
}

func (g *generator) typeWhere(ok func(*typ) bool) *typ { return pick(g, filter(g.types, ok)...) }

func (g *generator) typeOfKind(k kind) *typ {
	return g.typeWhere(func(t *typ) bool { return t.kind == k })
}

func (g *generator) anyType() *typ   { return pick(g, g.types...) }
func (g *generator) plainType() *typ { return g.typeWhere((*typ).plain) }

// declareTypes fills the program's pool of types, with at least one of each kind but complex.
func (g *generator) declareTypes() {
	add := func(t *typ) {
		if !slices.Contains(g.types, t) {
			g.types = append(g.types, t)
		}
	}
	for _, name := range []string{"int", "float64", "string", "bool", "any"} {
		add(g.basic(name))
	}
	for range 3 {
		add(g.intern(pick(g, basics...)))
	}
	for range 2 {
		from, to := g.plainType(), g.plainType()
		g.shared = append(g.shared, g.intern(typ{kind: funcValue, name: fmt.Sprintf("func(%s) %s", from, to), key: from, elem: to}))
	}
	add(g.shared[0])
	add(g.defined(*g.typeWhere((*typ).ordered)))
	kinds := []kind{array, structure, structure, slice, mapping, pointer, pick(g, array, structure, slice, mapping, pointer)}
	for _, i := range g.rng.Perm(len(kinds)) {
		t := g.composite(kinds[i])
		add(t)
		if t.twin != nil {
			add(t.twin)
		}
	}
	add(g.declareInterface("M0"))
	if t := g.declareInterface("M0", "M1"); t != nil {
		add(t)
	}
	add(g.sliceOf(g.typeOfKind(iface)))
}

func (g *generator) composite(k kind) *typ {
	switch k {
	case array:
		elem, n := g.anyType(), 2+g.rng.IntN(2)
		return g.intern(typ{kind: array, name: fmt.Sprintf("[%d]%s", n, elem), elem: elem, length: n})
	case slice:
		if t := g.sliceOf(g.anyType()); g.oneIn(3) {
			return g.defined(*t)
		}
		return g.sliceOf(g.anyType())
	case mapping:
		key, elem := g.typeWhere(func(t *typ) bool { return t.kind == integer || t.kind == text }), g.plainType()
		return g.intern(typ{kind: mapping, name: fmt.Sprintf("map[%s]%s", key, elem), key: key, elem: elem})
	case pointer:
		return g.pointerTo(g.typeWhere(func(t *typ) bool { return t.kind <= structure }))
	}
	return g.structType()
}

func (g *generator) structType() *typ {
	if g.oneIn(5) {
		a, b := g.anyType(), g.anyType()
		return g.intern(typ{
			kind: structure, name: fmt.Sprintf("Pair[%s, %s]", a, b),
			fields: []field{{name: "First", typ: a}, {name: "second", typ: b}},
		})
	}
	t := typ{kind: structure}
	var lines []string
	if inner := filter(g.types, func(t *typ) bool { return t.kind == structure && t.own != nil }); len(inner) > 0 && !g.oneIn(3) {
		e := pick(g, inner...)
		t.fields = append(t.fields, field{e.name, pick(g, e, e, g.pointerTo(e)), true})
		lines = append(lines, t.fields[0].typ.name)
	}
	for range 1 + g.rng.IntN(3) {
		f := field{name: g.fresh(pick(g, "a", "A")), typ: pick(g, g.anyType, g.plainType, g.plainType)()}
		t.fields = append(t.fields, f)
		lines = append(lines, f.name+" "+f.typ.name)
	}
	t.name = "struct{ " + strings.Join(lines, "; ") + " }"
	if g.oneIn(8) {
		return g.intern(t)
	}
	named := g.defined(t)
	if g.oneIn(3) {
		named.twin = g.defined(t)
		named.twin.twin = named
	}
	return named
}

// defined declares a type with methods, whose underlying type is t.
func (g *generator) defined(t typ) *typ {
	underlying := t.name
	t.name = g.fresh(pick(g, "T", "t"))
	named := g.intern(t)
	ptr := g.pointerTo(named)
	g.declarations = append(g.declarations, fmt.Sprintf("type %s %s", named, underlying))
	if t.kind == integer && g.oneIn(2) {
		g.declarations = append(g.declarations,
			fmt.Sprintf("func (x %s) String() string { return fmt.Sprint(\"#\", %s(x)) }", named, underlying))
	}
	for i, sig := range g.shared {
		name := fmt.Sprint("M", i)
		byValue, byPointer := named.promotes(g, name)
		if (i == 0 && !byPointer) || g.oneIn(2) {
			m := &function{name: name, receiver: pick(g, named, ptr), params: []*typ{sig.key}, results: []*typ{sig.elem}, pure: true}
			named.own = append(named.own, m)
			byValue, byPointer = m.receiver == named, true
		}
		if byValue {
			named.methods = append(named.methods, name)
		}
		if byPointer {
			ptr.methods = append(ptr.methods, name)
		}
	}
	if g.oneIn(2) {
		named.own = append(named.own, &function{name: g.fresh("Set"), receiver: pick(g, named, ptr, ptr), params: []*typ{g.plainType()}})
	}
	return named
}

// promotes reports whether t, and a pointer to t, get a method from an embedded field.
func (t *typ) promotes(g *generator, method string) (byValue, byPointer bool) {
	if len(t.fields) == 0 || !t.fields[0].embedded {
		return false, false
	}
	e := t.fields[0].typ
	byValue = slices.Contains(e.methods, method)
	return byValue, byValue || e.kind != pointer && slices.Contains(g.pointerTo(e).methods, method)
}

// declareInterface returns nil if no type has all the methods.
func (g *generator) declareInterface(methods ...string) *typ {
	t := typ{kind: iface, name: g.fresh("I"), methods: methods}
	for _, named := range filter(g.types, func(t *typ) bool { return t.kind < pointer }) {
		t.holds = append(t.holds, filter([]*typ{named, g.pointerTo(named)}, func(c *typ) bool { return c.implements(&t) })...)
	}
	if len(t.holds) == 0 {
		return nil
	}
	var lines []string
	for i, name := range methods {
		lines = append(lines, name+strings.TrimPrefix(g.shared[i].name, "func"))
	}
	g.declarations = append(g.declarations, fmt.Sprintf("type %s interface{ %s }", t.name, strings.Join(lines, "; ")))
	return g.intern(t)
}

func (t *typ) implements(i *typ) bool {
	return !slices.ContainsFunc(i.methods, func(m string) bool { return !slices.Contains(t.methods, m) })
}
