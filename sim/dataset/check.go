package dataset

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/finite"
)

// Check reports the first thing that makes s unfit to train on: missing inputs,
// shapes that disagree, a value that is not finite, or a wrong count of names.
func (s *Set) Check() error {
	if err := s.checkShapes(); err != nil {
		return err
	}
	if err := checkFinite("X", s.X, false); err != nil {
		return err
	}
	return checkFinite("Y", s.Y, s.Steps > 0)
}

// checkShapes is Check without a look at the values.
func (s *Set) checkShapes() error {
	switch {
	case s == nil:
		return errors.New("dataset: the data set is nil")
	case isEmpty(s.X):
		return errNoInputs
	case s.Y == nil:
		return errors.New("dataset: Y is nil; a set without targets has an empty Y, as from dataset.New(x, nil)")
	}
	xRows, items := s.X.Dims()
	yRows, targets := s.Y.Dims()
	if targets != items && !isEmpty(s.Y) {
		hint := ""
		if xRows == yRows {
			hint = "; if items are in rows, transpose both with T()"
		}
		return fmt.Errorf("dataset: X is %d×%d and Y is %d×%d, but each needs one column per item%s",
			xRows, items, yRows, targets, hint)
	}
	if err := s.checkSteps(); err != nil {
		return err
	}
	inputs, features, _ := s.Sizes()
	each := ""
	if s.Steps > 0 {
		each = " for each step"
	}
	for _, list := range []struct {
		field, unit string
		names       []string
		want        int
	}{
		{"Items", "columns in X and Y", s.Items, items},
		{"Features", "rows in Y" + each, s.Features, features},
		{"Inputs", "rows in X" + each, s.Inputs, inputs},
	} {
		if n := len(list.names); n != 0 && n != list.want {
			return fmt.Errorf("dataset: %s has %d names, but there are %d %s", list.field, n, list.want, list.unit)
		}
	}
	return nil
}

func (s *Set) checkSteps() error {
	xRows, items := s.X.Dims()
	yRows, _ := s.Y.Dims()
	if s.Steps < 0 || s.Steps > 0 && (xRows%s.Steps != 0 || yRows%s.Steps != 0) {
		return fmt.Errorf("dataset: Steps is %d, and must divide the %d rows of X and the %d of Y",
			s.Steps, xRows, yRows)
	}
	if s.Lengths != nil && len(s.Lengths) != items {
		return fmt.Errorf("dataset: Lengths has %d numbers, but there are %d items", len(s.Lengths), items)
	}
	for i, n := range s.Lengths {
		if n < 1 || n > s.Steps {
			return fmt.Errorf("dataset: Lengths[%d] is %d, and must be from 1 to Steps, which is %d", i, n, s.Steps)
		}
	}
	return nil
}

func checkFinite(name string, m *mat.Dense, allowNaN bool) error {
	rows, _ := m.Dims()
	for i := range rows {
		row := m.RawRowView(i)
		if finite.Is(floats.Sum(row)) { // then so is each term, and the sum is far quicker to find
			continue
		}
		for j, v := range row {
			if math.IsInf(v, 0) || math.IsNaN(v) && !allowNaN {
				return fmt.Errorf("dataset: %s.At(%d, %d) is %v, and must be a finite number", name, i, j, v)
			}
		}
	}
	return nil
}
