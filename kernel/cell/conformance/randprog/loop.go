package randprog

import (
	"fmt"
	"slices"
	"strings"
)

// A loop is a statement that break can leave.
type loop struct {
	label     string
	used      bool
	continues bool
}

// breakable writes a loop or switch, with a label if one is used inside.
func (g *generator) breakable(continues bool, write func() string) string {
	defer g.scope()()
	l := &loop{label: g.fresh("L"), continues: continues}
	g.loops = append(slices.Clip(g.loops), l)
	if continues {
		g.repeat *= 3
	}
	code := write()
	if l.used {
		return l.label + ":\n" + code
	}
	return code
}

func (g *generator) jump() string {
	var code string
	switch {
	case len(g.loops) > 0 && !g.oneIn(4):
		l := pick(g, g.loops...)
		code = "break"
		if l.continues && g.oneIn(2) {
			code = "continue"
		}
		if g.oneIn(2) {
			l.used = true
			code += " " + l.label
		}
	case g.inside != nil:
		code = g.returnStatement()
	default:
		return ""
	}
	return fmt.Sprintf("if (%s) {\n%s\n}", g.condition(1), code)
}

func (g *generator) gotoStatement() string {
	label, n := g.fresh("G"), g.fresh("n")
	if g.oneIn(2) {
		return fmt.Sprintf("{\nif (%s) {\ngoto %s\n}\n{%s}\n%[2]s:\nfmt.Println(%[2]q)\n}", g.condition(1), label, g.body())
	}
	defer g.scope()()
	g.repeat *= 2
	return fmt.Sprintf("{\n%s := 0\n%s:\n{%s}\nif %[1]s++; %[1]s < 2 {\ngoto %[2]s\n}\n}", n, label, g.body())
}

func (g *generator) loopStatement() string {
	return g.breakable(true, pick(g, g.countingLoop, g.rangeLoop, g.rangeLoop, g.assigningLoop))
}

func (g *generator) countingLoop() string {
	i := variable{name: g.fresh("i"), typ: g.typeOfKind(integer), readOnly: true}
	header := pick(g,
		"%s := %s(0); %[1]s < 3; %[1]s++",
		"%s := %s(4); %[1]s > 0; %[1]s -= 2",
		"%s, j := %s(0), %[2]s(5); %[1]s < j; %[1]s, j = %[1]s+1, j-1",
		"%s := range %s(3)")
	if i.typ.name == "T" { // a type parameter of several integer types cannot be ranged over
		header = strings.Replace(header, "range %s(3)", "%s(0); %[1]s != 3; %[1]s++", 1)
	}
	return "for " + fmt.Sprintf(header, i.name, i.typ) + " {" + g.body(i) + "}"
}

// sequence returns something to range over, with the types of its two values.
func (g *generator) sequence() (code string, key, value *typ) {
	t, index := g.typeOfKind(pick(g, array, slice, slice, text, mapping)), g.basic("int")
	code = g.varying(t, 1)
	switch {
	case t.kind == text:
		return "short(" + code + ")", index, g.basic("int32")
	case t.kind == mapping:
		return "sorted(" + code + ")", t.key, t.elem
	case t.kind == array && g.oneIn(3):
		return "pointerTo(" + code + ")", index, t.elem
	case t.kind == array:
		return code, index, t.elem
	}
	return fmt.Sprintf(pick(g, "few(%s)", "few(%s)", "slices.Backward(few(%s))", "each(few(%s))"), code), index, t.elem
}

func (g *generator) rangeLoop() string {
	code, key, value := g.sequence()
	k, v := variable{name: g.fresh("k"), typ: key}, variable{name: g.fresh("x"), typ: value}
	switch g.rng.IntN(6) {
	case 0:
		return fmt.Sprintf("for range (%s) {%s}", code, g.body())
	case 1:
		return fmt.Sprintf("for %s := range (%s) {%s}", k.name, code, g.body(k))
	case 2:
		return fmt.Sprintf("for _, %s := range (%s) {%s}", v.name, code, g.body(v))
	}
	return fmt.Sprintf("for %s, %s := range (%s) {%s}", k.name, v.name, code, g.body(k, v))
}

// assigningLoop ranges into variables that exist already.
func (g *generator) assigningLoop() string {
	code, key, value := g.sequence()
	target := func(t *typ) string {
		if code, found := g.place(write, 0, is(t)); found != nil {
			return "(" + code + ")"
		}
		return "_"
	}
	return fmt.Sprintf("for %s, %s = range (%s) {%s}", target(key), target(value), code, g.body())
}
