package randprog

import (
	"fmt"
	"slices"
	"strings"
)

// expression returns an expression of type t exactly. Depth limits its nesting.
func (g *generator) expression(t *typ, depth int) string {
	if g.oneIn(4) {
		return g.literal(t, depth)
	}
	return g.varying(t, depth)
}

// operand is like expression, for a context that converts to t.
func (g *generator) operand(t *typ, depth int) string {
	switch {
	case t.kind <= text && g.oneIn(3):
		return g.constant(t)
	case t.kind == iface && g.oneIn(2):
		return g.expression(pick(g, t.holds...), depth)
	case t.kind == emptyIface && g.oneIn(2):
		return g.expression(g.plainType(), depth)
	}
	return g.expression(t, depth)
}

// constant returns an untyped constant that t can represent.
func (g *generator) constant(t *typ) string {
	switch t.kind {
	case integer:
		switch {
		case g.oneIn(8) && t.unsigned:
			return fmt.Sprintf("(1<<%d - 1)", t.bits)
		case g.oneIn(8) && !t.unsigned:
			return fmt.Sprintf(pick(g, "(1<<%d - 1)", "(-1 << %d)"), t.bits-1)
		case g.oneIn(4) && !t.unsigned:
			return fmt.Sprintf("(-%d)", g.rng.IntN(100))
		case g.oneIn(6):
			return pick(g, "'a'", "2.0", "1e2", "(7 / 2)", "0x1f", "0b101", "Steps", "Third")
		}
		return fmt.Sprint(g.rng.IntN(12))
	case float:
		if g.oneIn(3) {
			return pick(g, "0", "1", "0.1", "(25 / Steps)", "(7 / 2.0)", "(1.0 / 3)", "1e-3", "1e20", "math.Pi", "(1 << 24 + 1)")
		}
		return fmt.Sprintf("(%g)", float64(g.rng.IntN(200)-100)/8)
	case complexNumber:
		return fmt.Sprintf("(%d + %di)", g.rng.IntN(9), g.rng.IntN(9))
	case boolean:
		return pick(g, "true", "false", "(Steps > 3)")
	}
	return pick(g, `""`, `"a"`, `"b"`, `"η"`, `"hebb"`, `"x\ty"`, "`r\\n`", `"𝐖₁"`, `("a" + "b")`)
}

// literal returns a new value of type t, which may be a constant.
func (g *generator) literal(t *typ, depth int) string {
	element := func(t *typ) string {
		if depth <= 0 {
			return g.literal(t, 0)
		}
		return g.operand(t, depth-1)
	}
	elements := func(n int) string { return list(n, func(int) string { return element(t.elem) }) }
	switch t.kind {
	case array:
		if t.plain() && g.oneIn(4) {
			return fmt.Sprintf("%s{1: %s}", t, element(t.elem))
		}
		return fmt.Sprintf("%s{%s}", t, elements(t.length))
	case slice:
		return fmt.Sprintf("%s{%s}", t, elements(1+g.rng.IntN(3)))
	case structure:
		if g.oneIn(2) {
			return fmt.Sprintf("%s{%s}", t, list(len(t.fields), func(i int) string { return element(t.fields[i].typ) }))
		}
		given := filter(g.rng.Perm(len(t.fields)), func(i int) bool { return !t.fields[i].typ.plain() || !g.oneIn(3) })
		return fmt.Sprintf("%s{%s}", t, list(len(given), func(i int) string {
			return t.fields[given[i]].name + ": " + element(t.fields[given[i]].typ)
		}))
	case mapping:
		return fmt.Sprintf("%s{%s}", t, list(g.rng.IntN(4), func(i int) string { return keys(t.key)[i] + ": " + element(t.elem) }))
	case pointer:
		if t.elem.kind >= array && t.elem.kind <= mapping && !g.oneIn(3) {
			return "(&" + g.literal(t.elem, depth) + ")"
		}
		return pick(g, "new", "pointerTo") + "(" + g.literal(t.elem, depth) + ")"
	case funcValue:
		if depth <= 0 {
			return fmt.Sprintf("func(%s) %s { return %s }", t.key, t.elem, element(t.elem))
		}
		return "func" + g.function(&function{params: []*typ{t.key}, results: []*typ{t.elem}, pure: true})
	case iface:
		return fmt.Sprintf("%s(%s)", t, g.literal(pick(g, t.holds...), depth))
	case emptyIface:
		return fmt.Sprintf("any(%s)", g.literal(g.plainType(), depth))
	}
	return fmt.Sprintf("%s(%s)", t, g.constant(t))
}

// varying is like expression, but never returns a constant. So no operation on it can fail to compile.
func (g *generator) varying(t *typ, depth int) string {
	if depth > 0 && !g.quiet {
		if code := pick(g, g.operation, g.operation, g.operation, g.call, g.genericCall)(t, depth-1); code != "" {
			return code
		}
	}
	if code, found := g.place(read, depth, is(t)); found != nil {
		return code
	}
	if t.kind > text || t.name == "T" {
		return g.literal(t, depth)
	}
	return fmt.Sprintf("same(%s)", g.literal(t, depth))
}

// operation applies an operator, conversion or built-in function, or returns "".
func (g *generator) operation(t *typ, depth int) string {
	switch t.kind {
	case integer:
		return g.integerOperation(t, depth)
	case float:
		return g.floatOperation(t, depth)
	case boolean:
		return g.condition(depth)
	case text:
		return g.textOperation(t, depth)
	case complexNumber:
		if f := g.basic("float64"); g.oneIn(2) {
			return fmt.Sprintf("complex(%s, %s)", g.varying(f, depth), g.operand(f, depth))
		}
		return g.binary(t, depth, "+", "-")
	case slice:
		return g.sliceOperation(t, depth)
	case pointer:
		if code, found := g.place(address, depth, is(t.elem)); found != nil {
			return "(&" + code + ")"
		}
	case structure:
		if t.twin != nil {
			return fmt.Sprintf("%s(%s)", t, g.varying(t.twin, depth))
		}
	case funcValue:
		return g.methodValue(0, depth)
	}
	return ""
}

func (g *generator) binary(t *typ, depth int, operators ...string) string {
	a, b := g.varying(t, depth), g.operand(t, depth)
	if g.oneIn(4) {
		a, b = b, a
	}
	return fmt.Sprintf("(%s %s %s)", a, pick(g, operators...), b)
}

func (g *generator) extreme(t *typ, depth int) string {
	return fmt.Sprintf("%s(%s, %s)", pick(g, "min", "max", "larger"), g.varying(t, depth), g.operand(t, depth))
}

func (g *generator) divisor(t *typ, depth int) string {
	return pick(g, "("+g.varying(t, depth)+" | 1)", "3", "8")
}

func (g *generator) shiftCount(depth int) string {
	return pick(g, "("+g.varying(g.typeOfKind(integer), depth)+" & 71)", "1", "5")
}

func (g *generator) integerOperation(t *typ, depth int) string {
	switch g.rng.IntN(12) {
	case 0:
		return fmt.Sprintf("(%s %s %s)", g.varying(t, depth), pick(g, "/", "%"), g.divisor(t, depth))
	case 1:
		return fmt.Sprintf("(%s %s %s)", g.varying(t, depth), pick(g, "<<", ">>"), g.shiftCount(depth))
	case 2:
		return fmt.Sprintf("%s(1 << (%s & 15))", t, g.varying(g.basic("int"), depth))
	case 3:
		return fmt.Sprintf("(%s%s)", pick(g, "-", "^", "+"), g.varying(t, depth))
	case 4, 5:
		return fmt.Sprintf("%s(%s)", t, g.varying(g.typeOfKind(integer), depth))
	case 6:
		return fmt.Sprintf("%s(bounded(float64(%s)))", t, g.varying(g.typeOfKind(float), depth))
	case 7:
		return fmt.Sprintf("%s(len(%s))", t, g.varying(g.typeOfKind(pick(g, text, slice, mapping)), depth))
	case 8:
		return g.extreme(t, depth)
	}
	return g.binary(t, depth, "+", "+", "-", "*", "&", "|", "^", "&^")
}

func (g *generator) floatOperation(t *typ, depth int) string {
	switch g.rng.IntN(9) {
	case 0:
		return t.name + g.binary(t, depth, "*")
	case 1:
		return fmt.Sprintf("%s(%s / %s)", t, g.varying(t, depth), pick(g, g.varying(t, depth), "3", "0.5"))
	case 2:
		return "(-" + g.varying(t, depth) + ")"
	case 3, 4:
		return fmt.Sprintf("%s(%s)", t, g.varying(g.typeWhere((*typ).numeric), depth))
	case 5:
		return fmt.Sprintf("%s(%s(float64(%s)))", t, pick(g, "math.Abs", "math.Floor", "math.Sqrt"), g.varying(t, depth))
	case 6:
		return g.extreme(t, depth)
	}
	return g.binary(t, depth, "+", "-")
}

func (g *generator) condition(depth int) string {
	b := g.basic("bool")
	switch g.rng.IntN(7) {
	case 0:
		return g.binary(b, depth, "&&", "||")
	case 1:
		return "(!" + g.varying(b, depth) + ")"
	case 2:
		return g.binary(g.typeWhere(func(t *typ) bool { return t.plain() || t.kind == pointer || t.kind == emptyIface }), depth, "==", "!=")
	case 3:
		return fmt.Sprintf("(%s&1 == 0)", g.varying(g.typeOfKind(integer), depth))
	}
	return g.binary(g.typeWhere((*typ).ordered), depth, "<", "<=", ">", ">=", "!=")
}

func (g *generator) textOperation(t *typ, depth int) string {
	switch g.rng.IntN(6) {
	case 0:
		return fmt.Sprintf("%s(short(fmt.Sprint(%s)))", t, g.expression(g.plainType(), depth))
	case 1:
		return fmt.Sprintf("%s(rune(%s&63) + 'A')", t, g.varying(g.typeOfKind(integer), depth))
	case 2:
		return fmt.Sprintf("%s(%s(%s + \"ab\")[1:])", t, pick(g, "[]rune", "[]byte"), g.varying(t, depth))
	case 3:
		return g.extreme(t, depth)
	}
	return "short" + g.binary(t, depth, "+")
}

func (g *generator) sliceOperation(t *typ, depth int) string {
	if g.oneIn(3) && t == g.sliceOf(t.elem) {
		if code, found := g.place(address, depth, func(a *typ) bool { return a.kind == array && a.elem == t.elem }); found != nil {
			return code + pick(g, "[:]", "[1:]", "[:1]", "[0:1:2]")
		}
	}
	code, found := g.place(read, depth, is(t))
	switch {
	case found == nil:
		return ""
	case g.oneIn(2):
		return fmt.Sprintf("append(%s[:len(%[1]s):len(%[1]s)], %s)", code, g.operand(t.elem, depth))
	case g.oneIn(2):
		return fmt.Sprintf("%s[%s:]", code, g.index(code, t, depth))
	}
	return "slices.Clone(" + code + ")"
}

// The cost of a call through an interface or function value, and the most that a loop may spend on one call.
const (
	dynamicCost = 20
	callBudget  = 150
)

// afford reports whether a call of that cost may stand here, and charges it if so.
func (g *generator) afford(cost int) bool {
	if g.repeat*cost > callBudget {
		return false
	}
	*g.cost += g.repeat * cost
	return true
}

// methodValue binds the shared method i. Pure code binds none, so that nothing recurses.
func (g *generator) methodValue(i, depth int) string {
	name := fmt.Sprint("M", i)
	has := func(t *typ) bool { return slices.Contains(t.methods, name) }
	if g.pure {
		return ""
	}
	if code, found := g.place(address, depth, func(t *typ) bool { return has(g.pointerTo(t)) }); found != nil && g.oneIn(2) {
		return code + "." + name
	}
	if types := filter(g.types, has); len(types) > 0 {
		return "(" + g.varying(pick(g, types...), depth) + ")." + name
	}
	return ""
}

// call calls a pure function that returns a t, or returns "".
func (g *generator) call(t *typ, depth int) string {
	if i := g.rng.IntN(len(g.shared)); g.shared[i].elem == t && !g.pure && g.afford(dynamicCost) {
		callee := g.methodValue(i, depth)
		if i == 0 && g.oneIn(2) {
			callee = g.varying(g.shared[0], depth)
		}
		if callee != "" {
			return fmt.Sprintf("%s(%s)", callee, g.operand(g.shared[i].key, depth))
		}
	}
	funcs := filter(g.funcs, func(f *function) bool { return f.pure && (f.results[0] == t || f.generic && t.kind == integer) })
	if len(funcs) == 0 {
		return ""
	}
	f := pick(g, funcs...)
	switch {
	case !g.afford(f.cost):
		return ""
	case f.generic:
		return fmt.Sprintf("%s%s(%s, %s)", f.name, pick(g, "", "["+t.name+"]"), g.expression(t, depth), g.operand(t, depth))
	}
	return g.invoke(f, depth)
}

func (g *generator) invoke(f *function, depth int) string {
	callee := f.name
	var args []string
	if f.receiver != nil {
		receiver := g.varying(f.receiver, depth)
		callee = "(" + receiver + ")." + f.name
		if g.oneIn(4) {
			callee, args = "("+f.receiver.name+")."+f.name, []string{receiver}
		}
	}
	for i, p := range f.params {
		switch {
		case !f.variadic || i < len(f.params)-1:
			args = append(args, g.operand(p, depth))
		case g.oneIn(2):
			args = append(args, g.expression(g.sliceOf(p), depth)+"...")
		default:
			args = append(args, g.operand(p, depth), g.operand(p, depth))
		}
	}
	return callee + "(" + strings.Join(args, ", ") + ")"
}

// genericCall passes a t through generic code or an interface.
func (g *generator) genericCall(t *typ, depth int) string {
	switch g.rng.IntN(8) {
	case 0:
		return fmt.Sprintf("either[%s](%s, %s, %s)", t, g.condition(depth), g.operand(t, depth), g.operand(t, depth))
	case 1:
		return fmt.Sprintf("pair(%s, %s).swap().First", g.expression(g.anyType(), depth), g.expression(t, depth))
	case 2:
		return fmt.Sprintf("any(%s).(%s)", g.expression(t, depth), t)
	case 3, 4:
		return fmt.Sprintf("trace(%q, %s)", g.fresh("e"), g.expression(t, depth))
	}
	return ""
}
