package cell

import (
	"errors"
	"fmt"
	"go/token"
	"strings"

	"rulelab/kernel/cell/internal/editor"
	"rulelab/kernel/cell/internal/source"
	"rulelab/sim/rule"
)

// equations returns the lines after a %%rule, numbered as they are in the cell.
func (x execution) equations(c editor.Chunk) string {
	header, _, _ := strings.Cut(x.code[c.Start:], "\n")
	return x.part(c.Start+len(header), c.End)
}

func (x execution) checkRule(c editor.Chunk) error {
	name := x.argument(c)
	if !token.IsIdentifier(name) || name == "_" {
		return x.failAt(source.SyntaxError, c.Start, `%%rule needs a Go name for its variable, as in "%%rule hebb", and its equations on the lines below`)
	}
	_, err := rule.Parse(name, x.equations(c))
	if mistake, ok := errors.AsType[*rule.SyntaxError](err); ok {
		return x.failAt(source.SyntaxError, max(c.Start, offsetOf(x.code, mistake.Line, mistake.Col)), mistake.Message)
	}
	return nil
}

// offsetOf returns where in text a line and a column are, both counted from 1 and the column in characters.
func offsetOf(text string, line, column int) int {
	for offset, r := range text {
		switch {
		case line <= 1 && (column <= 1 || r == '\n'):
			return offset
		case line <= 1:
			column--
		case r == '\n':
			line--
		}
	}
	return len(text)
}

// declareRule runs the Go that a %%rule stands for.
func (x execution) declareRule(c editor.Chunk) error {
	const path = "rulelab/sim/rule"
	pkg, prefix := "rule", x.part(c.Start, c.Start)
	if x.scope.Packages()[pkg] != path { // the name stands for something of the user's
		pkg = "rulelab_rule"
		prefix += fmt.Sprintf("import %s %q; ", pkg, path)
	}
	return x.run(x.ctx, prefix+fmt.Sprintf("%s := %s.Parse(%[1]q, %[3]q); %[1]s", x.argument(c), pkg, x.equations(c)), x.front)
}
