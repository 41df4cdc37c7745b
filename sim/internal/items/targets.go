package items

import (
	"math"
	"slices"
)

// targets is what is known of the targets of a set.
type targets struct {
	squares float64
	largest []float64 // of each step of each item, or NaN if it has no target
	// bounded is set if all lie from 0 to 1, binary if all are 0 or 1, and shares if those of each step also add up to
	// 1.
	bounded, binary, shares bool
}

// eachStep calls visit with the targets of each step of each item. The first is in the given row of Y.
func (s *Set) eachStep(visit func(item, row int, y []float64)) {
	_, outputs := s.Sizes()
	scratch := make([]float64, s.Y.Rows)
	for item := range s.Y.Cols {
		y := s.Y.Item(item, scratch)
		for row := 0; row < len(y); row += outputs {
			visit(item, row, y[row:][:outputs])
		}
	}
}

func (s *Set) findTargets() targets {
	_, outputs := s.Sizes()
	t := targets{bounded: outputs > 0, binary: outputs > 0, shares: outputs > 1}
	s.eachStep(func(_, _ int, y []float64) {
		sum, known := 0.0, 0
		for _, x := range y {
			if !math.IsNaN(x) {
				t.squares, sum, known = t.squares+x*x, sum+x, known+1
				t.bounded = t.bounded && 0 <= x && x <= 1
				t.binary = t.binary && (x == 0 || x == 1)
			}
		}
		t.largest = append(t.largest, slices.Max(y))
		t.shares = t.shares && (known == 0 || known == outputs && math.Abs(sum-1) < 1e-6)
	})
	t.shares = t.shares && t.bounded
	return t
}

// TargetSquares returns the sum of the squares of the targets.
func (s *Set) TargetSquares() float64 { return s.targets().squares }

// Bounded reports whether all targets lie from 0 to 1.
func (s *Set) Bounded() bool { return s.targets().bounded }

// Shares reports whether each item's targets are the probabilities of several classes.
func (s *Set) Shares() bool { return s.targets().shares }

// OneHot reports whether each item belongs to one of several classes.
func (s *Set) OneHot() bool { return s.Shares() && s.targets().binary }

// Correct returns the share of items, or of steps with a target, whose largest output is at their class. If the targets
// are not Shares, it is the share of them whose output is on their side of one half. The outputs lie row by row.
func (s *Set) Correct(outputs []float64) float64 {
	if s.Shares() {
		return s.classified(outputs)
	}
	right, all := 0, 0
	s.eachStep(func(item, row int, y []float64) {
		for i, target := range y {
			if !math.IsNaN(target) {
				if all++; outputs[(row+i)*s.Y.Cols+item] > 0.5 == (target > 0.5) {
					right++
				}
			}
		}
	})
	return float64(right) / float64(all)
}

// classified is Correct for targets that are Shares.
func (s *Set) classified(outputs []float64) float64 {
	_, classes := s.Sizes()
	right, all, steps := 0, 0, max(1, s.Steps)
	for n, largest := range s.targets().largest {
		if math.IsNaN(largest) {
			continue
		}
		item, first := n/steps, n%steps*classes
		chosen := first + firstLargest(outputs[first*s.Y.Cols+item:], s.Y.Cols, classes)
		if all++; s.Y.at(item*s.Y.Rows+chosen) == largest {
			right++
		}
	}
	return float64(right) / float64(all)
}

// firstLargest returns which of count numbers, that lie stride apart, is the largest.
//
//go:noinline
func firstLargest(xs []float64, stride, count int) (chosen int) {
	// Go chooses between integers without a branch, unless this is inlined where chosen is an index.
	most := math.Float64bits(xs[0])
	for i := 1; i < count; i++ {
		x := xs[i*stride]
		if bits := math.Float64bits(x); x > math.Float64frombits(most) {
			chosen, most = i, bits
		}
	}
	return chosen
}
