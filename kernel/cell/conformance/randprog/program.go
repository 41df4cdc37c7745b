// Package randprog writes random, well-typed Go programs whose output the
// language specification determines.
//
// These rules keep unspecified behaviour out:
//   - An expression never panics and never changes a variable that another can
//     read. It may print, since calls happen in the order in which they are written.
//     A call with any other effect is a statement of its own.
//   - Slices are never empty, and pointers, maps, functions and interfaces are
//     never nil, except inside an idiom that expects it.
//   - No address or grown capacity is printed, and nothing depends on a map's order.
//   - Every floating-point product is rounded by a conversion, which forbids fusing.
//   - A float is brought into range before it becomes an integer.
package randprog

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A Program is a random program, in parts.
type Program struct {
	imports      []string
	declarations []string
	statements   []string          // of main
	order        []int             // of the declarations in Source
	drafts       map[string]string // of the declarations that have one
}

// New returns the program of a seed.
func New(seed uint64) Program {
	g := &generator{rng: rand.New(rand.NewPCG(seed, 0)), interned: map[string]*typ{}}
	g.frame = frame{repeat: 1, cost: new(int)}
	g.declareTypes()
	g.declareGlobals()
	g.declareMethods()
	for range 2 + g.rng.IntN(3) {
		g.declareFunction()
	}
	p := Program{drafts: map[string]string{}}
	for _, d := range g.declarations {
		if header, _, isFunction := strings.Cut(d, ") {\n"); isFunction && strings.HasPrefix(d, "func") {
			p.drafts[d] = header + `) { panic("draft") }`
		}
	}
	for range 8 + g.rng.IntN(8) {
		p.statements = append(p.statements, g.statement())
	}
	p.statements = append(p.statements, g.showFrom(0))

	text := strings.Join(slices.Concat(g.declarations, p.statements), "\n")
	helpers := helpersOf(text)
	p.imports = importsOf(text + strings.Join(helpers, "\n"))
	p.declarations = append(helpers, g.declarations...)
	p.order = g.rng.Perm(len(p.declarations))
	return p
}

// Source returns the program as a file of package main, with its declarations shuffled.
func (p Program) Source() string {
	parts := []string{"package main", p.importBlock()}
	for _, i := range p.order {
		parts = append(parts, p.declarations[i])
	}
	return strings.Join(parts, "\n\n") + "\n\nfunc main() {\n" + strings.Join(p.statements, "\n") + "\n}\n"
}

// Cells returns the program as a notebook, which prints what Source prints. The
// first cell has the declarations, with drafts for the program's own functions and
// methods. Cells that redefine those follow, and then main's statements at the top level.
func (p Program) Cells() []string {
	cells := []string{p.importBlock()}
	for _, d := range p.declarations {
		cells[0] += "\n" + cmp.Or(p.drafts[d], d)
	}
	for _, i := range p.order {
		if p.drafts[p.declarations[i]] != "" {
			cells = append(cells, p.declarations[i])
		}
	}
	for statements := range slices.Chunk(p.statements, 3) {
		cells = append(cells, strings.Join(statements, "\n"))
	}
	return cells
}

func (p Program) importBlock() string {
	return "import (\n\"" + strings.Join(p.imports, "\"\n\"") + "\"\n)"
}

type generator struct {
	rng          *rand.Rand
	names        int
	declarations []string

	interned map[string]*typ
	types    []*typ // those that variables may have
	shared   []*typ // the signatures of the methods M0, M1, ...
	vars     []variable
	funcs    []*function
	frame
}

type variable struct {
	name     string
	typ      *typ
	readOnly bool
	result   bool
}

// A frame says what the code now being written may do.
type frame struct {
	pure     bool // it may change only variables from floor on, and not through pointers
	floor    int
	quiet    bool // it may not print
	mayPanic bool
	inside   *function // nil where neither return nor defer is allowed
	loops    []*loop
	depth    int
	repeat   int  // how often it runs in one call
	cost     *int // statements run by one call
}

type function struct {
	name            string
	receiver        *typ
	params, results []*typ
	variadic        bool
	named           bool // its results
	pure, mayPanic  bool
	generic         bool // its parameters and result are of one integer type
	cost            int
}

func (g *generator) fresh(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) oneIn(n int) bool { return g.rng.IntN(n) == 0 }

func pick[T any](g *generator, from ...T) T { return from[g.rng.IntN(len(from))] }

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(x T) bool { return !keep(x) })
}

// list joins n items with commas.
func list(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ", ")
}

// scope returns a function that restores the frame and forgets the names declared meanwhile.
func (g *generator) scope() (leave func()) {
	frame, vars, funcs, types := g.frame, len(g.vars), len(g.funcs), len(g.types)
	return func() {
		g.frame, g.vars, g.funcs, g.types = frame, g.vars[:vars], g.funcs[:funcs], g.types[:types]
	}
}

func (g *generator) declare(t *typ) string {
	v := variable{name: g.fresh(pick(g, "v", "v", "γ")), typ: t}
	g.vars = append(g.vars, v)
	return v.name
}

// declareGlobals gives each variable a value that depends on no other, and prints nothing.
func (g *generator) declareGlobals() {
	g.quiet = true
	types := []*typ{g.basic("int"), g.basic("float64"), g.basic("string"), g.anyType(), g.anyType(), g.anyType()}
	values := make([]string, len(types))
	for i, t := range types {
		values[i] = g.literal(t, 0)
	}
	for i, t := range types {
		g.declarations = append(g.declarations, fmt.Sprintf("var %s = %s", g.declare(t), values[i]))
	}
	g.quiet = false
}

func (g *generator) declareMethods() {
	for _, t := range g.types {
		for _, m := range t.own {
			leave := g.scope()
			receiver := g.declare(m.receiver)
			code := fmt.Sprintf("func (%s %s) %s%s", receiver, m.receiver, m.name, g.function(m))
			leave()
			g.declarations = append(g.declarations, code)
			g.funcs = append(g.funcs, m)
		}
	}
}

func (g *generator) declareFunction() {
	f, typeParams := g.signature("f"), ""
	leave := g.scope()
	if g.oneIn(4) {
		t := &typ{kind: integer, name: "T", bits: 7, unsigned: true}
		g.types = append(g.types, t)
		f = &function{name: f.name, params: []*typ{t, t}, results: []*typ{t}, pure: true, generic: true}
		typeParams = "[T Integer]"
	}
	code := "func " + f.name + typeParams + g.function(f)
	leave()
	g.declarations = append(g.declarations, code)
	g.funcs = append(g.funcs, f)
}

func (g *generator) signature(prefix string) *function {
	f := &function{name: g.fresh(prefix), pure: g.oneIn(3)}
	for range g.rng.IntN(4) {
		f.params = append(f.params, g.anyType())
	}
	for range g.rng.IntN(3) {
		f.results = append(f.results, pick(g, g.anyType, g.plainType)())
	}
	if f.pure && len(f.results) != 1 {
		f.results = []*typ{g.anyType()}
	}
	f.variadic = len(f.params) > 0 && g.oneIn(4)
	f.mayPanic = !f.pure && g.oneIn(4)
	return f
}

// function writes the parameters, results and body of f, and notes its cost.
func (g *generator) function(f *function) string {
	defer g.scope()()
	first := len(g.vars)
	g.frame = frame{
		pure: f.pure, floor: first, quiet: g.quiet, mayPanic: f.mayPanic,
		inside: f, depth: g.depth + 1, repeat: 1, cost: &f.cost,
	}
	var body []string
	params := list(len(f.params), func(i int) string {
		if f.variadic && i == len(f.params)-1 {
			return g.declare(g.sliceOf(f.params[i])) + " ..." + f.params[i].name
		}
		return g.declare(f.params[i]) + " " + f.params[i].name
	})
	f.named = len(f.results) > 0 && len(filter(f.results, (*typ).plain)) == len(f.results) && !g.oneIn(3)
	results := list(len(f.results), func(i int) string {
		if !f.named {
			return f.results[i].name
		}
		name := g.declare(f.results[i])
		g.vars[len(g.vars)-1].result = true
		return name + " " + f.results[i].name
	})
	if !g.quiet {
		if !f.pure && (f.named || len(f.results) == 0) && g.oneIn(2) {
			body = append(body, g.recovery())
			g.mayPanic = true
		}
		locals := len(g.vars)
		size := 2 + g.rng.IntN(3)
		if f.pure {
			size, g.depth = g.rng.IntN(3), g.depth+1
		}
		for range size {
			body = append(body, g.statement())
		}
		body = append(body, g.showFrom(locals))
	}
	return fmt.Sprintf("(%s) (%s) {\n%s\n%s\n}", params, results, strings.Join(body, "\n"), g.returnStatement())
}

func (g *generator) returnStatement() string {
	f := g.inside
	if f.named && g.oneIn(2) {
		return "return"
	}
	return "return " + list(len(f.results), func(i int) string { return g.operand(f.results[i], 2) })
}
