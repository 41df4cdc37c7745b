package randprog

import (
	"fmt"
	"slices"
	"strings"
)

// An access is what will be done with a place.
type access int

const (
	read access = iota
	write
	address
)

// usable returns the variables that are in scope, not shadowed, and allow the access.
func (g *generator) usable(a access) []variable {
	var vars []variable
	seen := map[string]bool{}
	for i, v := range slices.Backward(g.vars) {
		if !seen[v.name] && (a == read || !v.readOnly && (!g.pure || i >= g.floor)) {
			vars = append(vars, v)
		}
		seen[v.name] = true
	}
	return vars
}

// parts returns the types of t's fields or its element, where they allow the access.
func (g *generator) parts(t *typ, a access) []*typ {
	var parts []*typ
	for _, f := range t.fields {
		parts = append(parts, f.typ)
	}
	indirect := t.kind == slice || t.kind == pointer || t.kind == mapping && a != address
	if t.kind == array || indirect && (a == read || !g.pure) {
		parts = append(parts, t.elem)
	}
	return parts
}

// within reports whether the access can reach a wanted type inside a part of t.
func (g *generator) within(t, part *typ, a access, want func(*typ) bool) bool {
	if t.kind == mapping && a == write {
		return want(part)
	}
	return g.reaches(part, a, want)
}

func (g *generator) reaches(t *typ, a access, want func(*typ) bool) bool {
	return want(t) || slices.ContainsFunc(g.parts(t, a), func(p *typ) bool { return g.within(t, p, a, want) })
}

// place returns a variable, or a field or element inside one, and its type: nil if there is none.
func (g *generator) place(a access, depth int, want func(*typ) bool) (string, *typ) {
	vars := filter(g.usable(a), func(v variable) bool { return g.reaches(v.typ, a, want) })
	if len(vars) == 0 {
		return "", nil
	}
	v := vars[min(g.rng.IntN(len(vars)), g.rng.IntN(len(vars)))] // favour the recent
	code, t := v.name, v.typ
	for {
		parts := g.parts(t, a)
		ways := filter(g.rng.Perm(len(parts)), func(i int) bool { return g.within(t, parts[i], a, want) })
		if len(ways) == 0 || want(t) && g.oneIn(3) {
			return code, t
		}
		code = g.step(code, t, ways[0], depth)
		if t.kind == mapping && a == write {
			return code, t.elem
		}
		t = parts[ways[0]]
	}
}

// step selects part i of code, whose type is t.
func (g *generator) step(code string, t *typ, i, depth int) string {
	switch t.kind {
	case structure:
		if inner, ok := strings.CutPrefix(code, "(*"); ok && strings.HasSuffix(inner, ")") && g.oneIn(2) {
			code = "(" + inner // the selector follows the pointer itself
		} else if outer, ok := strings.CutSuffix(code, "."+t.name); ok && g.oneIn(2) {
			code = outer // the field is promoted
		}
		return code + "." + t.fields[i].name
	case pointer:
		return "(*" + code + ")"
	case mapping:
		return fmt.Sprintf("%s[%s]", code, g.key(t.key, depth))
	}
	return fmt.Sprintf("%s[%s]", code, g.index(code, t, depth))
}

func (g *generator) index(code string, t *typ, depth int) string {
	switch {
	case depth <= 0 || g.oneIn(3):
		return fmt.Sprint(g.rng.IntN(max(1, t.length)))
	case g.oneIn(3):
		return fmt.Sprintf("len(%s)-1", code)
	}
	return fmt.Sprintf("uint(%s)%%uint(len(%s))", g.varying(g.basic("int"), depth-1), code)
}

// keys are few, so that look-ups both hit and miss.
func keys(t *typ) []string {
	if t.kind == text {
		return []string{`"a"`, `"b"`, `"η"`}
	}
	return []string{"0", "1", "2"}
}

func (g *generator) key(t *typ, depth int) string {
	if depth <= 0 || g.oneIn(2) {
		return pick(g, keys(t)...)
	}
	if t.kind == text {
		return g.varying(t, depth-1)
	}
	return g.varying(t, depth-1) + "&3"
}

func is(t *typ) func(*typ) bool { return func(u *typ) bool { return u == t } }

func isKind(k kind) func(*typ) bool { return func(u *typ) bool { return u.kind == k } }

// target returns a place to assign a t to, or else the blank identifier.
func (g *generator) target(t *typ) string {
	if code, found := g.place(write, 1, is(t)); found != nil {
		return code
	}
	return "_"
}

// show returns expressions that fmt prints without addresses, and that together tell the value of code.
func (g *generator) show(code string, t *typ) string {
	switch {
	case t.printable():
		return code
	case t.kind == pointer:
		return g.show("(*"+code+")", t.elem)
	case t.kind == structure:
		return list(len(t.fields), func(i int) string { return g.show(code+"."+t.fields[i].name, t.fields[i].typ) })
	case t.kind == array || t.kind == slice:
		return fmt.Sprintf("len(%s), %s", code, g.show(fmt.Sprintf("%s[len(%[1]s)-1]", code), t.elem))
	case g.pure:
		return code + " != nil"
	case t.kind == iface:
		code += ".M0"
	}
	return fmt.Sprintf("%s(%s)", code, g.literal(g.shared[0].key, 0))
}

func (g *generator) print(code string, t *typ) string {
	if t.printable() && g.oneIn(6) {
		return fmt.Sprintf("fmt.Printf(\"%s %s\\n\", %s)", g.fresh("p"), pick(g, "%+v", "%T", "%#v"), code)
	}
	return fmt.Sprintf("fmt.Println(%q, %s)", g.fresh("p"), g.show(code, t))
}

// showFrom prints the variables declared from first on.
func (g *generator) showFrom(first int) string {
	var lines []string
	for _, v := range g.vars[first:] {
		lines = append(lines, g.print(v.name, v.typ))
	}
	return strings.Join(lines, "\n")
}
