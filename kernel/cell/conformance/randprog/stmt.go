package randprog

import (
	"fmt"
	"slices"
	"strings"
)

// maxDepth limits the nesting of blocks and function literals.
const maxDepth = 3

// statement returns one or more statements, which declare their names in the present scope.
func (g *generator) statement() string {
	*g.cost += g.repeat
	forms := []func() string{
		g.declaration, g.declaration, g.assignment, g.assignment, g.tupleAssignment, g.update, g.update,
		g.commaOK, g.builtin, g.callStatement, g.callStatement, g.jump, g.jump, g.deferStatement, g.panicStatement,
	}
	if g.depth < maxDepth && (g.depth == 0 || g.oneIn(2)) {
		forms = append(forms, g.ifStatement, g.switchStatement, g.typeSwitch, g.loopStatement, g.loopStatement, g.loopStatement,
			g.shadow, g.closure, g.guarded, g.gotoStatement, g.idiom, g.idiom, g.idiom)
	}
	for {
		if code := pick(g, forms...)(); code != "" {
			return code
		}
	}
}

// body returns the statements of a block, which end by printing the given variables and the block's own.
func (g *generator) body(given ...variable) string {
	defer g.scope()()
	g.depth++
	first := len(g.vars)
	g.vars = append(g.vars, given...)
	var lines []string
	for range 1 + g.rng.IntN(2) {
		lines = append(lines, g.statement())
	}
	return "\n" + strings.Join(lines, "\n") + "\n" + g.showFrom(first) + "\n"
}

func (g *generator) declaration() string {
	t, u := g.anyType(), g.anyType()
	switch g.rng.IntN(6) {
	case 0:
		t = g.plainType()
		return fmt.Sprintf("var %s %s", g.declare(t), t)
	case 1:
		value := g.operand(t, 3)
		return fmt.Sprintf("var %s %s = %s", g.declare(t), t, value)
	case 2:
		values := g.expression(t, 2) + ", " + g.expression(u, 2)
		return fmt.Sprintf(pick(g, "%s, %s := %s", "var %s, %s = %s"), g.declare(t), g.declare(u), values)
	case 3: // the second := assigns to a, and so changes what p points to
		first := g.expression(t, 1)
		a := g.declare(t)
		values := g.expression(t, 2) + ", " + g.expression(u, 2)
		return fmt.Sprintf("%s := %s\n%s := &%[1]s\n%[1]s, %[4]s := %s", a, first, g.declare(g.pointerTo(t)), g.declare(u), values)
	}
	value := g.expression(t, 3)
	return g.declare(t) + " := " + value
}

func anything(*typ) bool { return true }

func (g *generator) assignment() string {
	code, t := g.place(write, 2, anything)
	if t == nil {
		return ""
	}
	return code + " = " + g.operand(t, 3)
}

func (g *generator) tupleAssignment() string {
	a, t := g.place(write, 1, anything)
	if t == nil {
		return ""
	}
	if b := g.target(t); b != "_" && g.oneIn(2) {
		return fmt.Sprintf(pick(g, "%s, %s = %[2]s, %[1]s", "%s, %s = same(%[2]s), same(%[1]s)", "%s, %s = swapped(%[1]s, %[2]s)"), a, b)
	}
	b, u := g.place(write, 1, anything)
	c := g.anyType()
	return fmt.Sprintf("%s, %s, %s = %s, %s, %s", a, b, g.target(c), g.operand(t, 2), g.operand(u, 2), g.expression(c, 2))
}

func (g *generator) update() string {
	code, t := g.place(write, 2, (*typ).ordered)
	switch {
	case t == nil:
		return ""
	case t.kind == text:
		return fmt.Sprintf("%s += short(%s)", code, g.expression(t, 2))
	case g.oneIn(4):
		return code + pick(g, "++", "--")
	case t.kind == float:
		return code + pick(g, " += ", " -= ") + g.operand(t, 2)
	case g.oneIn(5):
		return code + pick(g, " /= ", " %= ") + g.divisor(t, 1)
	case g.oneIn(5):
		return code + pick(g, " <<= ", " >>= ") + g.shiftCount(1)
	}
	return code + pick(g, " += ", " -= ", " *= ", " &= ", " |= ", " ^= ", " &^= ") + g.operand(t, 2)
}

func (g *generator) commaOK() string {
	t, ok := g.plainType(), g.basic("bool")
	value := fmt.Sprintf("%s.(%s)", g.varying(g.basic("any"), 1), t)
	if m := g.typeOfKind(mapping); g.oneIn(2) {
		t, value = m.elem, fmt.Sprintf("%s[%s]", g.varying(m, 1), g.key(m.key, 1))
	}
	if g.oneIn(2) {
		return fmt.Sprintf("%s, %s = %s", g.target(t), g.target(ok), value)
	}
	return fmt.Sprintf("%s, %s := %s", g.declare(t), g.declare(ok), value)
}

func (g *generator) builtin() string {
	code, t := g.place(read, 1, isKind(pick(g, slice, mapping)))
	switch {
	case t == nil || g.pure:
		return ""
	case t.elem.plain() && g.oneIn(6):
		return "clear(" + code + ")"
	case t.kind == mapping:
		return fmt.Sprintf("delete(%s, %s)", code, g.key(t.key, 1))
	case (t.elem.kind == integer || t.elem.kind == text) && g.oneIn(2):
		return "slices.Sort(" + code + ")"
	case g.oneIn(3):
		return "slices.Reverse(" + code + ")"
	}
	return fmt.Sprintf("copy(%s, %s)", code, g.expression(t, 1))
}

// effect returns a call that may change variables, and its function: nil if there is none.
func (g *generator) effect() (string, *function) {
	funcs := filter(g.funcs, func(f *function) bool { return !f.pure && (g.mayPanic || !f.mayPanic) })
	if g.pure || len(funcs) == 0 {
		return "", nil
	}
	if f := pick(g, funcs...); g.afford(f.cost) {
		return g.invoke(f, 1), f
	}
	return "", nil
}

func (g *generator) callStatement() string {
	call, f := g.effect()
	switch {
	case f == nil || len(f.results) == 0:
		return call
	case g.oneIn(2):
		return list(len(f.results), func(i int) string { return g.declare(f.results[i]) }) + " := " + call
	}
	// Only bare variables are assigned: the call might change an index.
	return list(len(f.results), func(i int) string {
		if vars := filter(g.usable(write), func(v variable) bool { return v.typ == f.results[i] }); len(vars) > 0 {
			return pick(g, vars...).name
		}
		return "_"
	}) + " = " + call
}

func (g *generator) closure() string {
	if g.pure {
		return ""
	}
	f := g.signature("c")
	code := fmt.Sprintf("%s := func%s\n_ = %[1]s", f.name, g.function(f))
	g.funcs = append(g.funcs, f)
	return code + "\n" + g.callStatement()
}

// literalBody returns the body of a function literal that has no results and does not panic.
func (g *generator) literalBody(given ...variable) string {
	defer g.scope()()
	g.inside, g.loops, g.mayPanic = &function{}, nil, false
	return g.body(given...)
}

func (g *generator) deferStatement() string {
	switch t := g.anyType(); {
	case g.inside == nil:
		return ""
	case g.oneIn(3):
		return "defer " + g.print("("+g.varying(t, 1)+")", t)
	case g.oneIn(2) && g.depth < maxDepth:
		v := variable{name: g.fresh("d"), typ: t}
		return fmt.Sprintf("defer func(%s %s) {%s}(%s)", v.name, t, g.literalBody(v), g.operand(t, 1))
	}
	if call, f := g.effect(); f != nil {
		return "defer " + call
	}
	return ""
}

func (g *generator) recovery() string {
	if g.oneIn(3) {
		return "defer rescue()"
	}
	return fmt.Sprintf("defer func() {\nreport(recover())%s}()", g.literalBody())
}

// guarded returns a block in which panics happen and are recovered.
func (g *generator) guarded() string {
	if g.pure {
		return ""
	}
	defer g.scope()()
	recovery := g.recovery()
	g.inside, g.loops, g.mayPanic = &function{}, nil, true
	return fmt.Sprintf("func() {\n%s\n{%s}\n%s%s}()", recovery, g.body(), g.panicStatement(), g.body())
}

func (g *generator) panicStatement() string {
	if !g.mayPanic {
		return ""
	}
	return fmt.Sprintf("if (%s) {\n%s\n}", g.condition(1), g.expand(pick(g, panics...)))
}

func (g *generator) shadow() string {
	vars := filter(g.usable(read), func(v variable) bool { return !v.result })
	v := pick(g, vars...)
	return fmt.Sprintf("{\n%s := %s%s}", v.name, pick(g, v.name, g.expression(v.typ, 2)), g.body(variable{name: v.name, typ: v.typ}))
}

func (g *generator) ifStatement() string {
	defer g.scope()()
	code := "if "
	if t := g.anyType(); g.oneIn(3) {
		value := g.expression(t, 2)
		name := g.declare(t)
		return fmt.Sprintf("if %s := (%s); (%s) {%s} else {\n%s\n}", name, value, g.condition(2), g.body(), g.print(name, t))
	}
	for g.oneIn(4) {
		code += fmt.Sprintf("(%s) {%s} else if ", g.condition(2), g.body())
	}
	code += fmt.Sprintf("(%s) {%s}", g.condition(2), g.body())
	if g.oneIn(2) {
		code += " else {" + g.body() + "}"
	}
	return code
}

func (g *generator) switchStatement() string {
	t := g.typeOfKind(pick(g, integer, integer, text))
	tag, cases := "("+g.key(t, 2)+")", keys(t)
	if t.kind == integer {
		tag = "(" + g.varying(t, 2) + " & 3)"
	}
	for i := range cases {
		if g.oneIn(2) {
			cases[i] += ", " + g.varying(t, 1)
		}
	}
	if t.kind == text {
		tag = t.name + tag
	}
	if g.oneIn(3) {
		tag, cases = "", []string{g.condition(1), g.condition(1) + ", " + g.condition(1)}
	}
	return g.breakable(false, func() string {
		var b strings.Builder
		order := g.rng.Perm(len(cases) + g.rng.IntN(2))
		for n, i := range order {
			if i < len(cases) {
				b.WriteString("case " + cases[i] + ":")
			} else {
				b.WriteString("default:")
			}
			b.WriteString(g.body())
			if n < len(order)-1 && g.oneIn(4) {
				b.WriteString("fallthrough\n")
			}
		}
		return fmt.Sprintf("switch %s {\n%s}", tag, b.String())
	})
}

func (g *generator) typeSwitch() string {
	t := g.typeOfKind(pick(g, iface, emptyIface))
	cases := filter(g.types, func(c *typ) bool { return c.kind == iface && c != t || t.kind == emptyIface && c.plain() })
	cases = slices.Concat(cases, t.holds)
	g.rng.Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
	name, subject := g.fresh("s"), g.varying(t, 2)
	return g.breakable(false, func() string {
		clauses := []string{"default:" + g.body(variable{name: name, typ: t})}
		for orNil := "nil, "; len(cases) > 0 && len(clauses) < 4; {
			if len(cases) > 1 && g.oneIn(3) {
				clauses = append(clauses, fmt.Sprintf("case %s, %s%s:%s", cases[0], orNil, cases[1], g.body(variable{name: name, typ: t})))
				cases, orNil = cases[2:], ""
				continue
			}
			clauses = append(clauses, fmt.Sprintf("case %s:%s", cases[0], g.body(variable{name: name, typ: cases[0]})))
			cases = cases[1:]
		}
		g.rng.Shuffle(len(clauses), func(i, j int) { clauses[i], clauses[j] = clauses[j], clauses[i] })
		return fmt.Sprintf("switch %s := (%s).(type) {\n%s}", name, subject, strings.Join(clauses, ""))
	})
}
