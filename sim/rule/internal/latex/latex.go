// Package latex writes a traced rule as equations.
package latex

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"rulelab/sim/internal/graph"
)

// A precedence is how tightly a piece of a formula holds together.
type precedence int

const (
	additive precedence = iota
	elementwise
	multiplicative
	superscripted
	atomic
)

// A piece is part of a formula.
type piece struct {
	tex   string
	binds precedence
}

// within returns p, in brackets if it would otherwise fall apart beside an operator of the given precedence.
func (p piece) within(operator precedence) string {
	if p.binds < operator {
		return `\left(` + p.tex + `\right)`
	}
	return p.tex
}

// maxDefinitions is how many named values are shown. An unrolled loop has hundreds.
const maxDefinitions = 16

// longestPiece is the length, in bytes, from which a value gets a line of its own.
const longestPiece = 400

type printer struct {
	g           *graph.Graph
	uses        []int
	labels      map[graph.ID]string
	pieces      map[graph.ID]piece
	definitions []string
	unnamed     int
}

// Equations returns the rule's equations as an aligned environment.
func Equations(r *graph.Rule) string {
	p := newPrinter(r)
	var changes []string
	for k := 1; k <= r.Network.Depth(); k++ {
		if terms := p.terms(r, k); terms != "" {
			changes = append(changes, fmt.Sprintf(`\Delta W_{%d} &= %s`, k, terms))
		}
	}
	for _, s := range r.States {
		name := symbol(s.Name)
		line := name + ` &\leftarrow ` + p.node(s.Next).tex + `, \quad \text{from } `
		if s.Next == s.Node {
			line = name + ` &\phantom{=} \text{ is fixed at } `
		}
		changes = append(changes, line+p.node(s.First).tex)
	}
	if n := len(p.definitions); n > maxDefinitions {
		p.definitions = slices.Concat(p.definitions[:maxDefinitions/2], []string{`&\;\;\vdots`}, p.definitions[n-maxDefinitions/2:])
	}
	lines := append(p.definitions, changes...)
	var params []string
	for _, name := range slices.Sorted(maps.Keys(r.Params)) {
		params = append(params, symbol(name)+" = "+number(r.Params[name]).tex)
	}
	if len(params) > 0 {
		lines = append(lines, `&\text{with } `+strings.Join(params, `,\; `))
	}
	return "\\begin{aligned}\n" + strings.Join(lines, " \\\\\n") + "\n\\end{aligned}"
}

func newPrinter(r *graph.Rule) *printer {
	g := r.Graph.Clone()
	_, activities := r.Network.Forward(g, r.Network.X(g))
	p := &printer{g: g, uses: make([]int, len(g.Nodes)), labels: map[graph.ID]string{}, pieces: map[graph.ID]piece{}}
	for k, id := range activities[1:] {
		p.labels[id] = fmt.Sprint("H", k+1)
	}
	p.labels[activities[r.Network.Depth()]] = "Yhat"
	for _, t := range r.Terms {
		p.use(t.Node)
	}
	for _, s := range r.States {
		p.use(s.First)
		p.use(s.Next)
	}
	return p
}

func (p *printer) use(id graph.ID) {
	if p.uses[id]++; p.uses[id] > 1 {
		return
	}
	for _, arg := range slices.Compact(slices.Clone(p.g.Nodes[id].Args)) {
		p.use(arg)
	}
}

// terms returns the sum of a layer's terms, each with its name if there are several.
func (p *printer) terms(r *graph.Rule, layer int) string {
	terms := slices.DeleteFunc(slices.Clone(r.Terms), func(t graph.Term) bool { return t.Layer != layer || t.Bias })
	var parts []string
	for _, t := range terms {
		tex := p.node(t.Node).tex
		if len(terms) > 1 {
			tex = `\underbrace{` + tex + `}_{` + text(t.Name) + `}`
		}
		parts = append(parts, tex)
	}
	return strings.Join(parts, " + ")
}

// node returns a node's formula, or its name if it is defined on a line of its own.
func (p *printer) node(id graph.ID) piece {
	if done, ok := p.pieces[id]; ok {
		return done
	}
	n := p.g.Nodes[id]
	result, label := p.formula(n), n.Label
	if label == "" {
		label = p.labels[id]
	}
	if label == "" && (p.uses[id] > 1 && result.binds < superscripted && len(n.Args) > 0 || len(result.tex) > longestPiece) {
		p.unnamed++
		label = fmt.Sprint("u", p.unnamed)
	}
	if label != "" && n.Op != graph.Input && (n.Op != graph.Constant || len(n.Data) > 1) {
		if n.Op != graph.Constant {
			p.definitions = append(p.definitions, symbol(label)+" &= "+result.tex)
		}
		result = piece{symbol(label), atomic}
	}
	p.pieces[id] = result
	return result
}

func (p *printer) formula(n graph.Node) piece {
	args := make([]piece, len(n.Args))
	for i, arg := range n.Args {
		args[i] = p.node(arg)
	}
	switch n.Op {
	case graph.Input:
		return piece{input(n.Name), atomic}
	case graph.Constant:
		return constant(n)
	case graph.Transpose:
		return piece{args[0].within(atomic) + `^{\top}`, superscripted}
	case graph.Product:
		return juxtapose(args[0], args[1])
	case graph.RowSums:
		return juxtapose(args[0], piece{`\mathbf{1}`, atomic})
	case graph.ColSums:
		return juxtapose(piece{`\mathbf{1}^{\top}`, superscripted}, args[0])
	case graph.Add:
		return piece{args[0].tex + " + " + args[1].tex, additive}
	case graph.Sub:
		return piece{args[0].tex + " - " + args[1].within(elementwise), additive}
	case graph.Mul:
		return p.elementProduct(n, args[0], args[1])
	case graph.Div:
		return piece{`\dfrac{` + args[0].tex + `}{` + args[1].tex + `}`, multiplicative}
	case graph.Select:
		return piece{`\begin{cases} ` + args[1].tex + ` & \text{if } ` + args[0].tex + ` \gt 0 \\ ` + args[2].tex + ` & \text{otherwise} \end{cases}`, multiplicative}
	case graph.Abs:
		return piece{`\left|` + args[0].tex + `\right|`, atomic}
	case graph.Sqrt:
		return piece{`\sqrt{` + args[0].tex + `}`, superscripted}
	}
	list := args[0].tex
	if len(args) > 1 {
		list += ", " + args[1].tex
	}
	return piece{`\operatorname{` + strings.ToLower(string(n.Op)) + `}\left(` + list + `\right)`, superscripted}
}

// juxtapose writes a product without a sign, unless two numbers would run together.
func juxtapose(left, right piece) piece {
	l, r := left.within(multiplicative), right.within(multiplicative)
	if strings.HasSuffix(l, `\end{cases}`) {
		l = left.within(atomic)
	}
	if '0' <= r[0] && r[0] <= '9' {
		return piece{l + ` \cdot ` + r, multiplicative}
	}
	return piece{l + `\,` + r, multiplicative}
}

func (p *printer) elementProduct(n graph.Node, left, right piece) piece {
	switch {
	case n.Args[0] == n.Args[1] && n.Scalar():
		return piece{left.within(atomic) + "^{2}", superscripted}
	case n.Args[0] == n.Args[1]:
		return piece{left.within(atomic) + `^{\odot 2}`, superscripted}
	case left.tex == "-1":
		return piece{"-" + right.within(multiplicative), additive}
	case p.g.Shape(n.Args[0]).Scalar():
		return juxtapose(left, right)
	case p.g.Shape(n.Args[1]).Scalar():
		return juxtapose(right, left)
	}
	return piece{left.within(superscripted) + ` \odot ` + right.within(superscripted), elementwise}
}

func input(name string) string {
	switch kind, rest, _ := strings.Cut(name, " "); kind {
	case graph.InputRate:
		return `\mathrm{rate}`
	case graph.InputTime:
		return "t"
	case "noise":
		return symbol("xi" + rest)
	case "change":
		return `\text{a Go function}`
	case "param", "state":
		return symbol(rest)
	}
	return symbol(name)
}

func constant(n graph.Node) piece {
	switch {
	case n.Name != "":
		return piece{n.Name, atomic}
	case len(n.Data) > 1:
		return piece{fmt.Sprintf(`\mathbf{M}_{%d \times %d}`, n.Rows, n.Cols), atomic}
	case n.Scalar():
		return number(n.Data[0])
	}
	return piece{`\mathbf{` + number(n.Data[0]).tex + `}`, atomic}
}
