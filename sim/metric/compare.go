package metric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// centred returns m less the mean of each row, scaled to a norm of 1 so that no power of it overflows.
func centred(m mat.Matrix) *mat.Dense {
	c := mat.DenseCopyOf(m)
	size := mat.Norm(c, 2)
	rows, _ := c.Dims()
	for r := range rows {
		floats.AddConst(-stat.Mean(c.RawRowView(r), nil), c.RawRowView(r))
	}
	spread := mat.Norm(c, 2)
	if !(spread > 1e-14*size) { // only rounding is left
		spread = math.NaN()
	}
	c.Scale(1/spread, c)
	return c
}

// gramNorm returns the Frobenius norm of mᵀm, which is also that of m mᵀ.
func gramNorm(m mat.Matrix) float64 {
	if rows, columns := m.Dims(); rows < columns {
		m = m.T()
	}
	return mat.Norm(gram(m), 2)
}

// ParticipationRatio is the effective number of dimensions of some activity (units × items):
// (Σλ)² / Σλ², over the eigenvalues λ of its covariance. It is NaN if all items are alike.
func ParticipationRatio(activity mat.Matrix) float64 {
	return math.Pow(gramNorm(centred(activity)), -2)
}

// CKA is the linear centred kernel alignment of two representations of the same items, each units × items.
// It is 1 if they differ only by rotation, shift and scale. See Kornblith et al. (2019), arXiv:1905.00414.
func CKA(a, b mat.Matrix) float64 {
	unitsA, items := a.Dims()
	unitsB, others := b.Dims()
	if items != others {
		misuse("CKA needs one column per item in both, and has %d×%d and %d×%d", unitsA, items, unitsB, others)
	}
	ca, cb := centred(a), centred(b)
	if items < max(unitsA, unitsB) {
		return cosine(gram(ca).RawMatrix().Data, gram(cb).RawMatrix().Data)
	}
	var cross mat.Dense
	cross.Mul(ca, cb.T())
	return math.Pow(mat.Norm(&cross, 2), 2) / gramNorm(ca) / gramNorm(cb)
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
func Dissimilarity(activity mat.Matrix, distance Distance) *mat.Dense {
	if distance < Euclidean || distance > CosineDistance {
		misuse("there is no distance %d", distance)
	}
	patterns := mat.DenseCopyOf(activity.T())
	items, _ := patterns.Dims()
	for i := range items {
		p := patterns.RawRowView(i)
		if distance == CorrelationDistance {
			floats.AddConst(-stat.Mean(p, nil), p)
		}
		if distance >= CorrelationDistance {
			// Half the squared distance between unit vectors is 1 − cos.
			floats.Scale(1/(math.Sqrt2*floats.Norm(p, 2)), p)
		}
	}
	d := mat.NewDense(items, items, nil)
	for i := range items {
		for j := range i {
			var sum float64
			other := patterns.RawRowView(j)
			for k, v := range patterns.RawRowView(i) {
				sum += (v - other[k]) * (v - other[k])
			}
			if distance == Euclidean {
				sum = math.Sqrt(sum)
			}
			d.Set(i, j, sum)
			d.Set(j, i, sum)
		}
	}
	return d
}

// Pairs returns the values that two square matrices give to each pair of different items.
// A pair's value is the mean of its two entries, or the one that is not NaN. Pairs that either lacks are left out.
func Pairs(a, b mat.Matrix) (x, y []float64) {
	n, columns := a.Dims()
	if rowsB, columnsB := b.Dims(); n != columns || rowsB != n || columnsB != n {
		misuse("the matrices must be square and of one size, and are %d×%d and %d×%d", n, columns, rowsB, columnsB)
	}
	value := func(m mat.Matrix, i, j int) float64 {
		u, v := m.At(i, j), m.At(j, i)
		if math.IsNaN(u) {
			return v
		} else if math.IsNaN(v) {
			return u
		}
		return (u + v) / 2
	}
	for i := range n {
		for j := range i {
			if u, v := value(a, i, j), value(b, i, j); !math.IsNaN(u) && !math.IsNaN(v) {
				x, y = append(x, u), append(y, v)
			}
		}
	}
	return x, y
}

// tie is the relative difference below which two values are equal but for rounding.
const tie = 1e-10

func varies(values []float64) bool {
	return len(values) > 1 && floats.Max(values)-floats.Min(values) > tie*floats.Norm(values, math.Inf(1))
}

func correlation(x, y []float64) float64 {
	for _, values := range [][]float64{x, y} {
		if !varies(values) {
			return math.NaN()
		}
		floats.AddConst(-stat.Mean(values, nil), values)
	}
	return cosine(x, y)
}

func cosine(x, y []float64) float64 {
	unit := func(v []float64) []float64 { return floats.ScaleTo(make([]float64, len(v)), 1/floats.Norm(v, 2), v) }
	if len(x) == 0 {
		return math.NaN()
	}
	return min(max(floats.Dot(unit(x), unit(y)), -1), 1)
}

// Pearson is the correlation of two matrices of items × items, over the pairs of different items.
// The diagonal is ignored, one triangle may be empty, and pairs that are NaN in either are left out.
func Pearson(a, b mat.Matrix) float64 { return correlation(Pairs(a, b)) }

// Spearman is like [Pearson], on ranks. Values that are equal, or differ only by rounding, share their mean rank.
func Spearman(a, b mat.Matrix) float64 {
	x, y := Pairs(a, b)
	return correlation(ranks(x), ranks(y))
}

// Cosine is like [Pearson] without removing the means, for distances that have a true zero.
func Cosine(a, b mat.Matrix) float64 { return cosine(Pairs(a, b)) }

func ranks(values []float64) []float64 {
	sorted, order := slices.Clone(values), make([]int, len(values))
	floats.Argsort(sorted, order)
	rank := make([]float64, len(values))
	for from := 0; from < len(sorted); {
		to := from + 1
		for to < len(sorted) && (sorted[to] == sorted[from] || sorted[to]-sorted[from] < tie*math.Abs(sorted[from])) {
			to++
		}
		for _, i := range order[from:to] {
			rank[i] = float64(from+to-1) / 2
		}
		from = to
	}
	return rank
}
