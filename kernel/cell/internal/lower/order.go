package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"rulelab/kernel/cell/internal/rtype"
)

// The language leaves open whether a statement reads a variable before or after the
// calls in it, and go/ssa reads from left to right. The Go compiler makes the calls
// first, and programs rely on that: in
//
//	t.nodes[i].left = t.grow()
//
// the field is set in the slice as it is after the call. So this file puts the
// reads of a statement, and what is computed from them, after its calls.

// statementBounds returns the sorted positions at which a function's statements and conditions start or end.
func statementBounds(syntax ast.Node) (bounds []token.Pos) {
	ast.Inspect(syntax, func(n ast.Node) bool {
		switch n := n.(type) {
		case ast.Stmt, *ast.ValueSpec:
			bounds = append(bounds, n.Pos(), n.End())
			if clause, ok := n.(*ast.CaseClause); ok {
				for _, e := range clause.List {
					bounds = append(bounds, e.Pos())
				}
			}
		case *ast.FuncLit:
			return n == syntax
		}
		return true
	})
	slices.Sort(bounds)
	return bounds
}

// A scheduler orders the instructions of one block.
type scheduler struct {
	out, waiting []ssa.Instruction
}

// schedule returns a block's instructions in the order in which the Go compiler would run them.
func (f *function) schedule(b *ssa.BasicBlock) []ssa.Instruction {
	var s scheduler
	current := -1
	for _, in := range b.Instrs {
		if f.unevaluated(in) {
			continue
		}
		if in.Pos().IsValid() {
			if statement, _ := slices.BinarySearch(f.bounds, in.Pos()+1); statement != current {
				s.flush()
				current = statement
			}
		}
		_, value := in.(ssa.Value)
		_, call := in.(*ssa.Call)
		switch {
		case f.mayWait(in) && (in.Pos().IsValid() || slices.ContainsFunc(s.waiting, func(w ssa.Instruction) bool { return needs(in, w) })):
			s.waiting = append(s.waiting, in)
		case value && (!call || in.Pos().IsValid()):
			s.emit(in)
		default:
			s.flush()
			s.emit(in)
		}
	}
	return s.out
}

func (s *scheduler) flush() { s.out, s.waiting = append(s.out, s.waiting...), nil }

// emit adds an instruction, after those that it needs.
func (s *scheduler) emit(in ssa.Instruction) {
	for {
		i := slices.IndexFunc(s.waiting, func(w ssa.Instruction) bool { return needs(in, w) })
		if i < 0 {
			break
		}
		needed := s.waiting[i]
		s.waiting = slices.Delete(s.waiting, i, i+1)
		s.emit(needed)
	}
	s.out = append(s.out, in)
}

func needs(in, earlier ssa.Instruction) bool {
	needed, _ := earlier.(ssa.Value)
	if store, ok := earlier.(*ssa.Store); ok {
		if locatesElement(in) {
			return false
		}
		needed = literalOf(store)
	}
	return slices.ContainsFunc(in.Operands(nil), func(operand *ssa.Value) bool { return *operand == needed })
}

// locatesElement reports whether an instruction only finds where a store puts an element or a field.
func locatesElement(in ssa.Instruction) bool {
	switch in.(type) {
	case *ssa.IndexAddr, *ssa.FieldAddr:
		uses := *in.(ssa.Value).Referrers()
		if len(uses) == 1 {
			store, ok := uses[0].(*ssa.Store)
			return ok && store.Addr == in.(ssa.Value)
		}
	}
	return false
}

// literalOf returns the composite literal of which a store sets a part, or nil.
func literalOf(store *ssa.Store) *ssa.Alloc {
	if part, ok := store.Addr.(ssa.Instruction); ok && locatesElement(part) {
		return literal(*part.Operands(nil)[0])
	}
	return nil
}

func literal(v ssa.Value) *ssa.Alloc {
	const long = 64 // past which scheduling would take quadratic time
	if a, ok := v.(*ssa.Alloc); ok && (a.Comment == "slicelit" || a.Comment == "complit") && len(*a.Referrers()) <= long {
		return a
	}
	return nil
}

// mayWait reports whether the compiler leaves an instruction until the statement's calls have been made.
func (f *function) mayWait(in ssa.Instruction) bool {
	switch in := in.(type) {
	case *ssa.Store:
		return literalOf(in) != nil
	case *ssa.Slice:
		return literal(in.X) != nil
	case *ssa.UnOp:
		return in.Op != token.ARROW && !f.boxedEarly(in)
	case *ssa.BinOp:
		return !f.boxedEarly(in)
	case *ssa.Convert:
		return is(in.Type(), types.IsNumeric)
	case *ssa.Lookup:
		return !in.CommaOk && !f.boxedEarly(in)
	case *ssa.FieldAddr, *ssa.Field, *ssa.IndexAddr, *ssa.Index, *ssa.ChangeType, *ssa.MakeInterface, *ssa.ChangeInterface:
		return true
	}
	return false
}

// boxedEarly reports whether the compiler copies a value at once, in order to put it in an
// interface. It does so unless the value is of a common shape, or can be found again by its address.
func (f *function) boxedEarly(v ssa.Value) bool {
	uses := *v.Referrers()
	if len(uses) != 1 {
		return false
	}
	if _, boxed := uses[0].(*ssa.MakeInterface); !boxed {
		return false
	}
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
		switch load.X.(type) {
		case *ssa.Alloc, *ssa.FreeVar:
		default:
			return false
		}
	}
	t := f.types.Of(v.Type())
	if size := int(t.Size()); !rtype.HasPointers(t) && size > 1 && size == t.Align() {
		return false
	}
	for t.Kind() == reflect.Struct && t.NumField() == 1 {
		t = t.Field(0).Type
	}
	return t.Kind() != reflect.String && t.Kind() != reflect.Slice
}

// unevaluated reports whether an instruction only serves to find the array over whose indices
// a loop runs. Go leaves that out unless there is a call in it, so a nil pointer does no harm.
func (f *function) unevaluated(in ssa.Instruction) bool {
	switch in := in.(type) {
	case *ssa.UnOp, *ssa.IndexAddr, *ssa.FieldAddr:
		v := in.(ssa.Value)
		_, isArray := v.Type().Underlying().(*types.Array)
		if !slices.ContainsFunc(f.ranged, func(e ast.Expr) bool { return e.Pos() <= in.Pos() && in.Pos() < e.End() }) {
			return false
		}
		uses := *v.Referrers()
		return len(uses) == 0 && isArray || len(uses) == 1 && f.unevaluated(uses[0])
	}
	return false
}

// rangedOperands returns the operands of a function's range loops that have no call or receive in them.
func rangedOperands(syntax ast.Node) (operands []ast.Expr) {
	acts := func(n ast.Node) bool {
		receive, _ := n.(*ast.UnaryExpr)
		_, call := n.(*ast.CallExpr)
		return call || receive != nil && receive.Op == token.ARROW
	}
	for n := range ast.Preorder(syntax) {
		if loop, ok := n.(*ast.RangeStmt); ok && loop.Value == nil && !slices.ContainsFunc(slices.Collect(ast.Preorder(loop.X)), acts) {
			operands = append(operands, loop.X)
		}
	}
	return operands
}
