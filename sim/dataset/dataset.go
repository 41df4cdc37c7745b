// Package dataset makes and reads the tasks that networks learn.
//
// A [Set] pairs inputs with targets. Its matrices hold one column per item,
// so that a linear network's output is W₂ W₁ X. Files hold one row per item,
// as spreadsheets do, and [Load] transposes them.
//
// The built-in makers, such as [Tree], panic on an impossible size. Functions
// that take the user's data return errors.
package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"
)

// MaxValues is the most numbers that one matrix made or read by this package may hold (2 GiB).
const MaxValues = 1 << 28

// A Set is a task: the network is shown each column of X and should answer with that column of Y.
// Its fields may be edited; training checks them again.
type Set struct {
	Name string
	X    *mat.Dense // input × item
	Y    *mat.Dense // feature × item
	// Items names the columns, Features the rows of Y and Inputs the rows of X.
	// An empty list stands for numbered names.
	Items, Features, Inputs []string
}

// New returns a set with copies of the inputs x and the targets y, which hold one column per item.
func New(x, y mat.Matrix) (*Set, error) {
	if isEmpty(x) || isEmpty(y) {
		return nil, errEmpty
	}
	s := (&Set{Name: "data", X: mat.DenseCopyOf(x), Y: mat.DenseCopyOf(y)}).numbered()
	if err := s.Check(); err != nil {
		return nil, err
	}
	return s, nil
}

var errEmpty = errors.New("dataset: the inputs X and the targets Y must each hold at least one number")

func isEmpty(m mat.Matrix) bool {
	if d, ok := m.(*mat.Dense); m == nil || ok && d == nil {
		return true
	}
	r, c := m.Dims()
	return r == 0 || c == 0
}

// Check reports the first thing that makes s unfit to train on: a missing matrix,
// shapes that disagree, a value that is not finite, or a wrong count of names.
func (s *Set) Check() error {
	if s == nil {
		return errors.New("dataset: the data set is nil")
	}
	if isEmpty(s.X) || isEmpty(s.Y) {
		return errEmpty
	}
	inputs, items := s.X.Dims()
	features, targets := s.Y.Dims()
	if items != targets {
		hint := ""
		if inputs == features {
			hint = "; if items are in rows, transpose both with T()"
		}
		return fmt.Errorf("dataset: X is %d×%d and Y is %d×%d, but each needs one column per item%s", inputs, items, features, targets, hint)
	}
	for _, list := range []struct {
		field, unit string
		names       []string
		want        int
	}{
		{"Items", "columns in X and Y", s.Items, items},
		{"Features", "rows in Y", s.Features, features},
		{"Inputs", "rows in X", s.Inputs, inputs},
	} {
		if n := len(list.names); n != 0 && n != list.want {
			return fmt.Errorf("dataset: %s has %d names, but there are %d %s", list.field, n, list.want, list.unit)
		}
	}
	if err := checkFinite("X", s.X); err != nil {
		return err
	}
	return checkFinite("Y", s.Y)
}

func checkFinite(name string, m *mat.Dense) error {
	rows, _ := m.Dims()
	for i := range rows {
		for j, v := range m.RawRowView(i) {
			if math.IsNaN(v) || math.IsInf(v, 0) {
				return fmt.Errorf("dataset: %s.At(%d, %d) is %v, and must be a finite number", name, i, j, v)
			}
		}
	}
	return nil
}

// Clone returns a copy that shares nothing with s, and in which empty lists of names are numbered.
// It panics if X or Y is nil.
func (s *Set) Clone() *Set {
	return (&Set{
		Name: s.Name, X: mat.DenseCopyOf(s.X), Y: mat.DenseCopyOf(s.Y),
		Items: slices.Clone(s.Items), Features: slices.Clone(s.Features), Inputs: slices.Clone(s.Inputs),
	}).numbered()
}

// String gives the set's name and size.
func (s *Set) String() string {
	if err := s.Check(); err != nil {
		return err.Error()
	}
	inputs, items := s.X.Dims()
	features, _ := s.Y.Dims()
	return fmt.Sprintf("%s: %d items, %d inputs, %d features", s.Name, items, inputs, features)
}

// numbered fills the empty lists of names, and returns s.
func (s *Set) numbered() *Set {
	inputs, items := s.X.Dims()
	features, _ := s.Y.Dims()
	if len(s.Items) == 0 {
		s.Items = numberedNames("item", items)
	}
	if len(s.Features) == 0 {
		s.Features = numberedNames("feature", features)
	}
	if len(s.Inputs) == 0 {
		s.Inputs = numberedNames("input", inputs)
	}
	return s
}

func numberedNames(kind string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = kind + " " + strconv.Itoa(i+1)
	}
	return names
}

// oneHot returns the set whose targets are y and whose inputs each name one item.
func oneHot(name string, y *mat.Dense, items, features []string) *Set {
	_, n := y.Dims()
	x := mat.NewDense(n, n, nil)
	for i := range n {
		x.Set(i, i, 1)
	}
	s := (&Set{Name: name, X: x, Y: y, Items: items, Features: features}).numbered()
	s.Inputs = slices.Clone(s.Items)
	return s
}
