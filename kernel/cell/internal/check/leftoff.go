package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/types/typeutil"

	"rulelab/kernel/cell/internal/reify"
)

var errorType = types.Universe.Lookup("error").Type()

// results returns the types that an expression gives, and whether it is a call whose last result is an error.
func (r *round) results(e ast.Expr) (values []types.Type, fails bool) {
	switch t := r.info.TypeOf(e).(type) {
	case nil:
	case *types.Tuple:
		for v := range t.Variables() {
			values = append(values, v.Type())
		}
	default:
		values = []types.Type{t}
	}
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	return values, ok && len(values) > 0 && !r.info.Types[call.Fun].IsType() && types.Identical(values[len(values)-1], errorType)
}

// wrapCalls finds, outside function bodies, the calls whose error is left off where Go would
// not allow it, and passes their results through a function that checks the error.
func (c *Cell) wrapCalls() (changed bool) {
	if c.hoisted || len(c.last.errors) == 0 {
		return false
	}
	wrap := func(cursor *astutil.Cursor) bool {
		e, ok := cursor.Node().(ast.Expr)
		if _, literal := e.(*ast.FuncLit); !ok || literal {
			return !literal
		}
		values, fails := c.last.results(e)
		if n := len(values) - 1; fails && n > 0 && n <= maxValues && c.leavesOff(cursor.Parent(), e, values) {
			wrapper := call(fmt.Sprint(must, n), e.Pos(), e)
			wrapper.Lparen, wrapper.Rparen = ast.Unparen(e).(*ast.CallExpr).Lparen, e.End()-1
			cursor.Replace(wrapper)
			changed = true
		}
		return true
	}
	astutil.Apply(&ast.BlockStmt{List: c.body}, wrap, nil)
	for _, group := range c.leading {
		astutil.Apply(group, wrap, nil)
	}
	return changed
}

// leavesOff reports whether the parent of a call has room for its values only without the error.
func (c *Cell) leavesOff(parent ast.Node, e ast.Expr, values []types.Type) bool {
	n := len(values) - 1
	switch parent := parent.(type) {
	case *ast.ExprStmt, *ast.GoStmt, *ast.DeferStmt, *ast.ParenExpr:
		return false
	case *ast.AssignStmt:
		if slices.Equal(parent.Rhs, []ast.Expr{e}) {
			return len(parent.Lhs) == n
		}
	case *ast.ValueSpec:
		if len(parent.Values) == 1 {
			return len(parent.Names) == n
		}
	case *ast.CallExpr:
		if slices.Equal(parent.Args, []ast.Expr{e}) && !parent.Ellipsis.IsValid() {
			return c.takesWithout(parent, n)
		}
	}
	return n == 1
}

// takesWithout reports whether a call takes n values, and cannot take an error after them.
func (c *Cell) takesWithout(outer *ast.CallExpr, n int) bool {
	callee := c.last.info.Types[outer.Fun]
	if callee.IsType() || callee.IsBuiltin() {
		name, _ := ast.Unparen(outer.Fun).(*ast.Ident)
		return n == 1 && (name == nil || !strings.HasPrefix(name.Name, "print"))
	}
	if callee.Type == nil {
		return false // it depends on a call that has yet to be wrapped
	}
	signature, ok := callee.Type.Underlying().(*types.Signature)
	if !ok {
		return false
	}
	params := signature.Params()
	if !signature.Variadic() {
		return params.Len() == n
	}
	last := params.Len() - 1
	return n >= last && !types.AssignableTo(errorType, params.At(last).Type().(*types.Slice).Elem())
}

// keepPartial returns, for a call that gives n values and an error, statements that
// pass the values to use and then fail with the error. If there is an error, use is
// skipped, unless the first value is a pointer to what was finished before it.
func keepPartial(e *ast.CallExpr, n int, use func(values []ast.Expr) []ast.Stmt) ast.Stmt {
	pos := e.Lparen
	names := func() (values []ast.Expr) {
		for i := range n + 1 {
			values = append(values, ident(fmt.Sprint(mark, "value", i), pos))
		}
		return values
	}
	return &ast.BlockStmt{List: []ast.Stmt{
		assign(token.DEFINE, names(), e),
		&ast.IfStmt{Cond: call(Usable, pos, names()[0], names()[n]), Body: &ast.BlockStmt{List: use(names()[:n])}},
		callStmt(Fail, pos, names()[n]),
	}}
}

// unwrap returns the call inside a wrapper for one value, or nil.
func unwrap(e ast.Expr) *ast.CallExpr {
	if wrapper, ok := e.(*ast.CallExpr); ok {
		if name, ok := wrapper.Fun.(*ast.Ident); ok && name.Name == must+"1" {
			return ast.Unparen(wrapper.Args[0]).(*ast.CallExpr)
		}
	}
	return nil
}

// checkDropped makes a statement fail the cell if it drops an error of one of this
// project's functions, such as that of a save. Other dropped errors stay dropped, as in Go.
func (c *Cell) checkDropped() {
	astutil.Apply(&ast.BlockStmt{List: c.body}, func(cursor *astutil.Cursor) bool {
		if stmt, ok := cursor.Node().(*ast.ExprStmt); ok && stmt.X != c.result() {
			values, fails := c.last.results(stmt.X)
			if path, _ := c.callee(stmt.X); fails && len(values) <= maxValues+1 && strings.HasPrefix(path, "rulelab/") {
				e, check := ast.Unparen(stmt.X).(*ast.CallExpr), Fail
				if len(values) > 1 {
					check = fmt.Sprint(must, len(values)-1)
				}
				stmt.X = call(check, e.Lparen, e)
			}
		}
		_, literal := cursor.Node().(*ast.FuncLit)
		return !literal
	}, nil)
}

// callee returns the package and the name of the function that e calls, if it is known.
func (c *Cell) callee(e ast.Expr) (path, name string) {
	if e, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		if fn := typeutil.Callee(c.last.info, e); fn != nil && fn.Pkg() != nil {
			return fn.Pkg().Path(), fn.Name()
		} else if fn != nil {
			return "", fn.Name()
		}
	}
	return "", ""
}

// showResult returns the statement that displays the cell's last expression.
func (c *Cell) showResult(e ast.Expr) ast.Stmt {
	values, fails := c.last.results(e)
	path, name := c.callee(e)
	quiet := c.Quiet || path == "" && name == "copy" || fails && path != reify.UserPath && counts(name)
	if receive, ok := ast.Unparen(e).(*ast.UnaryExpr); ok && receive.Op == token.ARROW {
		quiet = quiet || types.Identical(values[0], types.NewStruct(nil, nil))
	}
	show := func(values []ast.Expr) []ast.Stmt {
		if quiet {
			return []ast.Stmt{callStmt(Ignore, e.Pos(), values...)}
		}
		return []ast.Stmt{callStmt(Show, e.Pos(), values...)}
	}
	makesError := path == "errors" || name == "Errorf" || name == "Err" || name == "Unwrap"
	switch {
	case len(values) == 0:
		return &ast.ExprStmt{X: e}
	case !fails || makesError:
		return show([]ast.Expr{e})[0]
	case len(values) == 1:
		return callStmt(Fail, ast.Unparen(e).(*ast.CallExpr).Lparen, e)
	}
	return keepPartial(ast.Unparen(e).(*ast.CallExpr), len(values)-1, show)
}

// counts reports whether a function of that name returns a count of bytes or items that nobody wants to see.
func counts(name string) bool {
	return slices.ContainsFunc([]string{"Print", "Fprint", "Write", "Scan", "Sscan", "Fscan", "Copy"}, func(prefix string) bool {
		return strings.HasPrefix(name, prefix)
	})
}
