// Package mathml turns the LaTeX that notebooks use into MathML Core, which
// browsers set without scripts or downloaded fonts.
//
// It covers symbols, scripts, fractions, roots, accents, fonts, delimiters,
// matrices and aligned equations. An unknown command is shown by name, marked as an error.
package mathml

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxDepth bounds nesting, and so the stack.
const maxDepth = 200

// Convert returns a math element for LaTeX without its delimiters. A block stands on a line of its own.
func Convert(latex string, block bool) string {
	p := &parser{rest: latex}
	rows := p.rows("")
	body := rows[0][0]
	if len(rows) > 1 || len(rows[0]) > 1 {
		body = table(rows, environments["aligned"])
	}
	display := "inline"
	if block {
		display = "block"
	}
	return fmt.Sprintf(`<math display="%s" alttext="%s">%s</math>`, display, html.EscapeString(latex), body)
}

type parser struct {
	rest  string
	font  font
	depth int
}

// peek returns the next command or character, or "" at the end. It passes over spaces and comments.
func (p *parser) peek() string {
	for p.rest = strings.TrimSpace(p.rest); strings.HasPrefix(p.rest, "%"); p.rest = strings.TrimSpace(p.rest) {
		_, p.rest, _ = strings.Cut(p.rest, "\n")
	}
	_, n := utf8.DecodeRuneInString(p.rest)
	if strings.HasPrefix(p.rest, `\`) {
		name := len(p.rest[1:]) - len(strings.TrimLeft(p.rest[1:], "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"))
		if name == 0 {
			_, name = utf8.DecodeRuneInString(p.rest[1:])
		}
		n += name
	}
	return p.rest[:n]
}

func (p *parser) next() string {
	token := p.peek()
	p.rest = p.rest[len(token):]
	return token
}

func (p *parser) accept(token string) bool { return p.peek() == token && p.next() == token }

// verbatim returns the source of the next argument.
func (p *parser) verbatim() string {
	if !p.accept("{") {
		return p.next()
	}
	end := 0
	for depth := 1; end < len(p.rest); end++ {
		switch p.rest[end] {
		case '\\':
			end++
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 {
			break
		}
	}
	text := p.rest[:min(end, len(p.rest))]
	p.rest = p.rest[min(end+1, len(p.rest)):]
	return text
}

// rows reads the cells of a table up to and including the token end. There is at least one cell.
func (p *parser) rows(end string) [][]string {
	var rows [][]string
	var cells []string
	for {
		cells = append(cells, p.row(end, "&", `\\`))
		switch p.next() {
		case "&":
		case `\\`:
			rows, cells = append(rows, cells), nil
			if strings.HasPrefix(p.rest, "[") { // extra space
				_, p.rest, _ = strings.Cut(p.rest, "]")
			}
			if p.accept(end) {
				return rows
			}
		default:
			return append(rows, cells)
		}
	}
}

// row reads up to, and not including, the first of ends.
func (p *parser) row(ends ...string) string {
	defer func(outer font) { p.font = outer }(p.font)
	var b strings.Builder
	previous := ""
	for token := p.peek(); token != "" && !slices.Contains(ends, token); token = p.peek() {
		item := p.scripted()
		if b.Len() == 0 && strings.HasPrefix(item, "<mo>=") { // as after the & of aligned equations
			b.WriteString("<mrow></mrow>")
		}
		if token == "-" && strings.HasPrefix(previous, "<mo") && !strings.ContainsAny(previous, ")]}|‖⟩!") && !strings.HasPrefix(previous, "<mover") {
			item = strings.Replace(item, "<mo>", `<mo form="prefix">`, 1) // a sign, set close
		}
		b.WriteString(item)
		previous = item
	}
	return "<mrow>" + b.String() + "</mrow>"
}

// scripted reads an atom with its subscript and superscript.
func (p *parser) scripted() string {
	first := p.peek()
	base := "<mrow></mrow>"
	if first != "_" && first != "^" {
		base = p.atom(true)
	}
	limits := slices.Contains(withLimits, first)
	var below, above string
	for {
		switch token := p.peek(); token {
		case `\limits`, `\nolimits`:
			limits = p.next() == `\limits`
		case "_":
			p.next()
			below += p.atom(false)
		case "^":
			p.next()
			above += p.atom(false)
		case "'":
			p.next()
			base = element("mrow", base, leaf(`mo lspace="0" rspace="0"`, "′")) // the character is raised already
		default:
			item := scripts(base, below, above, limits)
			if slices.Contains(functions, first) || first == `\operatorname` {
				if item = space(0.1667) + item; token != "(" && token != `\left` {
					item += space(0.1667)
				}
			}
			return item
		}
	}
}

func scripts(base, below, above string, limits bool) string {
	tags := [3]string{"msub", "msup", "msubsup"}
	if limits {
		tags = [3]string{"munder", "mover", "munderover"}
	}
	switch {
	case below != "" && above != "":
		return element(tags[2], base, element("mrow", below), element("mrow", above))
	case below != "":
		return element(tags[0], base, element("mrow", below))
	case above != "":
		return element(tags[1], base, element("mrow", above))
	}
	return base
}

// atom reads one symbol, group or command, and returns one element.
// An argument without braces takes one digit, and anything else a whole number.
func (p *parser) atom(wholeNumber bool) string {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxDepth {
		text := p.rest
		p.rest = ""
		return failure(text)
	}
	token := p.next()
	r, _ := utf8.DecodeRuneInString(token)
	switch {
	case token == "":
		return "<mrow></mrow>"
	case token == "{":
		defer p.next()
		return p.row("}")
	case r == '\\':
		return p.command(token)
	case r == '~':
		return space(0.333)
	case r >= '0' && r <= '9':
		if wholeNumber {
			n := len(p.rest) - len(strings.TrimLeft(p.rest, "0123456789."))
			token, p.rest = token+p.rest[:n], p.rest[n:]
		}
		return leaf("mn", strings.Map(p.font.restyle, token))
	case unicode.IsLetter(r):
		return p.font.identifier(r)
	}
	return operator(strings.NewReplacer("-", "−", "*", "∗").Replace(token))
}

func element(tag string, children ...string) string {
	name, _, _ := strings.Cut(tag, " ")
	return "<" + tag + ">" + strings.Join(children, "") + "</" + name + ">"
}

func leaf(tag, text string) string { return element(tag, html.EscapeString(text)) }

func failure(text string) string { return element("merror", leaf("mtext", text)) }

func space(em float64) string { return element(fmt.Sprintf(`mspace width="%gem"`, em)) }

// operator returns a symbol. As in LaTeX, brackets grow only with \left and \right.
func operator(symbol string) string {
	if strings.ContainsAny(symbol, "()[]{}|‖⟨⟩⌊⌋⌈⌉/") {
		return leaf(`mo stretchy="false" lspace="0" rspace="0"`, symbol)
	}
	return leaf("mo", symbol)
}
