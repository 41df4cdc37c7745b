package mathml

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// command reads the arguments of a command, and returns one element.
func (p *parser) command(token string) string {
	name := token[1:]
	if r, ok := lookup(letters, name); ok {
		return p.font.identifier(r)
	}
	if r, ok := lookup(ordinary, name); ok {
		return leaf(`mi mathvariant="normal"`, string(r))
	}
	if r, ok := lookup(operators, name); ok {
		return operator(string(r))
	}
	if r, ok := lookup(accents, name); ok {
		stretchy := strings.HasPrefix(name, "wide") || strings.HasPrefix(name, "over")
		return element(`mover accent="true"`, p.atom(false), leaf(fmt.Sprintf(`mo stretchy="%t"`, stretchy), string(r)))
	}
	if em, ok := spaces[name]; ok {
		return space(em)
	}
	if f, ok := fonts[name]; ok {
		defer func(outer font) { p.font = outer }(p.font)
		p.font = f
		return p.atom(false)
	}
	if size, ok := sizes[strings.TrimRight(name, "lrm")]; ok {
		return p.delimiter(fmt.Sprintf(` minsize="%[1]gem" maxsize="%[1]gem"`, size))
	}
	if slices.Contains(functions, token) {
		return function(name, slices.Contains(withLimits, token))
	}
	return p.structure(name)
}

// structure reads a command that lays out its arguments.
func (p *parser) structure(name string) string {
	arg := func() string { return p.atom(false) }
	switch name {
	case "frac", "cfrac":
		return element("mfrac", arg(), arg())
	case "dfrac", "tfrac":
		return element(fmt.Sprintf(`mfrac displaystyle="%t"`, name == "dfrac"), arg(), arg())
	case "binom":
		return fenced("(", element(`mfrac linethickness="0"`, arg(), arg()), ")")
	case "sqrt":
		if !p.accept("[") {
			return element("msqrt", arg())
		}
		index := p.row("]")
		p.next()
		return element("mroot", arg(), index)
	case "overset", "stackrel":
		above := arg()
		return element("mover", arg(), above)
	case "underset":
		below := arg()
		return element("munder", arg(), below)
	case "underbrace":
		return element("munder", arg(), leaf(`mo stretchy="true"`, "⏟"))
	case "overbrace":
		return element("mover", arg(), leaf(`mo stretchy="true"`, "⏞"))
	case "boxed", "overline", "underline":
		return element(`mrow class="`+name+`"`, arg())
	case "phantom":
		return element("mphantom", arg())
	case "mathop", "mathbin", "mathrel", "mathord":
		return arg()
	case "not":
		return strings.Replace(arg(), "</", "\u0338</", 1)
	case "text", "textrm", "textnormal", "textit", "textbf", "textsf", "texttt", "mbox":
		return p.text(p.verbatim())
	case "operatorname":
		p.accept("*")
		return function(unescape(p.verbatim()), false)
	case "tag":
		return element("mrow", space(2), p.text("("+p.verbatim()+")"))
	case "rm", "bf", "it", "cal":
		p.font = fonts["math"+name]
	case "label", "color", "textcolor", "hspace":
		p.verbatim()
	case "displaystyle", "textstyle", "scriptstyle", "nonumber", "notag", "hline", "!":
	case "left":
		open, body := p.delimiter(""), p.row(`\right`)
		p.next()
		return element("mrow", open, body, p.delimiter(""))
	case "middle":
		return p.delimiter("")
	case "begin":
		return p.environment(strings.TrimSuffix(p.verbatim(), "*"))
	default:
		return failure(`\` + name)
	}
	return "<mrow></mrow>"
}

func function(name string, limits bool) string {
	if limits {
		return leaf(`mo movablelimits="true" lspace="0" rspace="0"`, name)
	}
	return leaf(`mi mathvariant="normal"`, name)
}

// text returns prose, which may itself hold mathematics between dollar signs.
func (p *parser) text(source string) string {
	parts := strings.Split(strings.ReplaceAll(source, `\$`, `\textdollar{}`), "$")
	for i, part := range parts {
		if i%2 == 0 {
			parts[i] = leaf("mtext", unescape(part))
		} else {
			parts[i] = (&parser{rest: part, depth: p.depth}).row()
		}
	}
	return element("mrow", parts...)
}

// unescape returns the characters that LaTeX prose stands for. Its spaces do not collapse.
func unescape(text string) string {
	return strings.NewReplacer(
		`\textbackslash{}`, `\`, `\textasciitilde{}`, "~", `\textasciicircum{}`, "^", `\textdollar{}`, "$", `\$`, "$",
		`\_`, "_", `\&`, "&", `\%`, "%", `\#`, "#", `\{`, "{", `\}`, "}", "{", "", "}", "",
		`\,`, "\u2009", `\ `, "\u00a0", "~", "\u00a0", " ", "\u00a0",
	).Replace(text)
}

// delimiter reads a bracket that grows.
func (p *parser) delimiter(attributes string) string {
	symbol := p.next()
	if r, ok := lookup(operators, strings.TrimPrefix(symbol, `\`)); ok && symbol[0] == '\\' {
		symbol = string(r)
	}
	return fence(strings.TrimPrefix(symbol, "."), attributes)
}

func fence(symbol, attributes string) string {
	return leaf(`mo stretchy="true" symmetric="true" lspace="0" rspace="0"`+attributes, symbol)
}

func fenced(left, body, right string) string {
	return element("mrow", fence(left, ""), body, fence(right, ""))
}

// A layout is how an environment sets its rows.
type layout struct {
	left, right string // brackets
	columns     string // l, c or r for each, repeated
	equations   bool
}

var environments = map[string]layout{
	"matrix": {}, "smallmatrix": {}, "array": {},
	"pmatrix": {left: "(", right: ")"}, "bmatrix": {left: "[", right: "]"}, "Bmatrix": {left: "{", right: "}"},
	"vmatrix": {left: "|", right: "|"}, "Vmatrix": {left: "‖", right: "‖"},
	"cases":   {left: "{", columns: "l"},
	"aligned": {columns: "rl", equations: true}, "align": {columns: "rl", equations: true},
	"alignat": {columns: "rl", equations: true}, "split": {columns: "rl", equations: true},
	"eqnarray": {columns: "rcl", equations: true}, "equation": {equations: true},
	"gather": {equations: true}, "gathered": {equations: true}, "multline": {equations: true},
}

func (p *parser) environment(name string) string {
	l, known := environments[name]
	switch name {
	case "array":
		l.columns = strings.NewReplacer("|", "", " ", "").Replace(p.verbatim())
	case "alignat":
		p.verbatim()
	}
	body := table(p.rows(`\end`), l)
	p.verbatim()
	if !known {
		return element("mrow", failure(`\begin{`+name+"}"), body)
	}
	return fenced(l.left, body, l.right)
}

func table(rows [][]string, l layout) string {
	columns := cmp.Or(l.columns, "c")
	var b strings.Builder
	for _, cells := range rows {
		for i, cell := range cells {
			side := map[byte]string{'l': "left", 'r': "right"}[columns[i%len(columns)]]
			cells[i] = element(`mtd class="`+side+`"`, cell)
		}
		b.WriteString(element("mtr", cells...))
	}
	if l.equations {
		return element(`mtable class="aligned" displaystyle="true"`, b.String())
	}
	return element("mtable", b.String())
}
