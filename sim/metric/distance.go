package metric

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// mostSquare is the largest side of a matrix of items × items, which then takes 1 GB.
const mostSquare = 11_585

// checkSquare refuses a square matrix that would be too large.
func checkSquare(side int, kind string) {
	if side > mostSquare {
		misuse("a matrix of %d × %[1]d %s would take %.1f GB, and the limit is %d %[2]s; "+
			"measure fewer, as with run.On(ds.Only(…))", side, kind, 8e-9*float64(side)*float64(side), mostSquare)
	}
}

// A Distance is a way to say how unlike two patterns of activity are.
type Distance int

// The distances.
const (
	Euclidean           Distance = iota
	SquaredEuclidean             // the square of Euclidean
	CorrelationDistance          // 1 − Pearson's r across units
	CosineDistance               // 1 − the cosine of the angle
)

// Dissimilarity returns the distances between the columns of some activity (units × items), as items × items.
// A cosine distance from a silent item is NaN, and so is a correlation distance from one whose units are all alike.
func Dissimilarity(activity mat.Matrix, distance Distance) *mat.Dense {
	return newPatterns(activity, distance, 0).dissimilarity()
}

// patterns are the activity of items, ready to have their distances taken.
type patterns struct {
	rows     *mat.Dense // item × unit
	distance Distance
	// blur has, for each item, the squared distance that its rounding error may span.
	blur []float64
}

// newPatterns takes two patterns for one if they differ by less than the share precision of their length.
func newPatterns(activity mat.Matrix, distance Distance, precision float64) patterns {
	if distance < Euclidean || distance > CosineDistance {
		misuse("there is no distance %d", distance)
	}
	_, items := activity.Dims()
	p := patterns{rows: mat.DenseCopyOf(activity.T()), distance: distance, blur: make([]float64, items)}
	for i := range items {
		row := p.rows.RawRowView(i)
		whole := floats.Norm(row, 2)
		if distance == CorrelationDistance {
			floats.AddConst(-stat.Mean(row, nil), row)
		}
		if distance >= CorrelationDistance {
			length := floats.Norm(row, 2)
			if length <= max(precision, 1e-14)*whole {
				length = math.NaN()
			}
			// Half the squared distance between unit vectors is 1 − cos.
			floats.Scale(1/(math.Sqrt2*length), row)
			whole = 1
		}
		p.blur[i] = (precision * whole) * (precision * whole)
	}
	return p
}

func (p patterns) count() int { return len(p.blur) }

// between returns the distance of two items.
func (p patterns) between(i, j int) float64 {
	var sum float64
	other := p.rows.RawRowView(j)
	for k, v := range p.rows.RawRowView(i) {
		sum += (v - other[k]) * (v - other[k])
	}
	switch {
	case sum < p.blur[i] || sum < p.blur[j]:
		return 0
	case p.distance == Euclidean:
		return math.Sqrt(sum)
	}
	return sum
}

func (p patterns) dissimilarity() *mat.Dense {
	checkSquare(p.count(), "items")
	d := mat.NewDense(p.count(), p.count(), nil)
	p.rowSteps(p.count(), func(i int) {
		for j := range i {
			v := p.between(i, j)
			d.Set(i, j, v)
			d.Set(j, i, v)
		}
	})
	return d
}

// rowSteps calls step for each of n items, as a task that can be interrupted if comparing all such patterns takes long.
func (p patterns) rowSteps(n int, step func(i int)) {
	if length := p.rows.RawMatrix().Cols; n > 1000 || float64(n*n)*float64(length) >= leastInterrupted {
		steps("Comparing items", n, step)
		return
	}
	for i := range n {
		step(i)
	}
}

// columns returns some columns of m.
func columns(m mat.Matrix, picked []int) *mat.Dense {
	rows, _ := m.Dims()
	part := mat.NewDense(rows, len(picked), nil)
	part.Apply(func(i, j int, _ float64) float64 { return m.At(i, picked[j]) }, part)
	return part
}
