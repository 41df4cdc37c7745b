package check

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// hints are advice for the errors that people who know NumPy or MATLAB meet first.
var hints = []struct {
	fault  *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`operator \S+ not defined on .*rule\.Expr\)|mismatched types (rule\.Expr and|.* and rule\.Expr)`), "use the methods Add, Sub, Mul, MulElem, DivElem or Scale"},
	{regexp.MustCompile(`constant\) as rule\.Expr value`), "use Scale to multiply by a number, or n.Const to make it an Expr"},
	{regexp.MustCompile(`cannot index .*mat\.(Vec|Sym)?Dense\)`), "use At(i, j), or Set(i, j, value)"},
	{regexp.MustCompile(`operator \S+ not defined on .*mat\.Dense\)|mismatched types \*mat\.Dense and untyped`), "a matrix has methods in place of operators: var c mat.Dense; c.Mul(a, b)"},
}

var (
	uncalled = regexp.MustCompile(`of type func\(\) (\S+?)\) as (\S+) value`)
	unspread = regexp.MustCompile(`of type \[\](\S+?)\) as (\S+) value in argument`)
)

// hint returns advice on an error of the type checker, or nothing.
func (c *Cell) hint(err types.Error) string {
	for _, h := range hints {
		if h.fault.MatchString(err.Msg) {
			return h.advice
		}
	}
	if m := uncalled.FindStringSubmatch(err.Msg); m != nil && m[1] == m[2] {
		return "add () to call it"
	}
	if m := unspread.FindStringSubmatch(err.Msg); m != nil && m[1] == m[2] && c.endsVariadicCall(err.Pos) {
		return "add ... after it to pass its elements"
	}
	return ""
}

// endsVariadicCall reports whether the last argument of a variadic function starts at pos.
func (c *Cell) endsVariadicCall(pos token.Pos) bool {
	for _, root := range c.nodes() {
		for n := range ast.Preorder(root) {
			if call, ok := n.(*ast.CallExpr); ok && len(call.Args) > 0 && call.Args[len(call.Args)-1].Pos() == pos {
				signature, ok := c.last.info.TypeOf(call.Fun).(*types.Signature)
				return ok && signature.Variadic() && len(call.Args) == signature.Params().Len()
			}
		}
	}
	return false
}

// Notes returns a warning for each division of whole numbers, such as 1/100, that drops
// a remainder and is then used as a float. It is valid Go, but seldom what was meant.
func (c *Cell) Notes() (notes []string) {
	if c.Program {
		return nil
	}
	for _, root := range c.nodes() {
		ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
			if division, ok := n.(*ast.BinaryExpr); ok && c.truncates(division) && c.becomesFloat(append(stack, n)) {
				line, _, _ := c.At(n.Pos()).Line()
				left, right := types.ExprString(division.X), types.ExprString(division.Y)
				if _, literal := division.X.(*ast.BasicLit); literal && !strings.ContainsAny(left, "xXbBoO'") {
					left += ".0"
				} else {
					left = "float64(" + left + ")"
				}
				notes = append(notes, fmt.Sprintf("%s is %v in line %d, since Go divides whole numbers to a whole number; write %s / %s",
					types.ExprString(division), c.last.info.Types[division].Value, line, left, right))
			}
			return true
		})
	}
	return notes
}

func (c *Cell) truncates(e *ast.BinaryExpr) bool {
	whole := func(e ast.Expr) bool {
		operand := c.last.info.Types[e]
		return operand.Value != nil && operand.Type == types.Typ[types.UntypedInt]
	}
	return e.Op == token.QUO && whole(e.X) && whole(e.Y) &&
		constant.Sign(constant.BinaryOp(c.last.info.Types[e.X].Value, token.REM, c.last.info.Types[e.Y].Value)) != 0
}

// becomesFloat reports whether the last of the nodes, or a constant expression around it, is a float.
func (c *Cell) becomesFloat(path []ast.Node) bool {
	for _, n := range slices.Backward(path) {
		e, _ := n.(ast.Expr)
		value := c.last.info.Types[e]
		if value.Value == nil {
			break
		}
		if basic, ok := value.Type.Underlying().(*types.Basic); ok && basic.Info()&types.IsFloat != 0 {
			return true
		}
	}
	return false
}
