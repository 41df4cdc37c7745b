package dataset

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// Orthonormal returns a copy of s whose inputs are a random orthonormal matrix, drawn uniformly:
// each item is then a distributed pattern that overlaps with no other.
func (s *Set) Orthonormal(seed int64) *Set {
	n := s.itemCount()
	var (
		qr   mat.QR
		q, r mat.Dense
	)
	qr.Factorize(gaussian(n, n, seed))
	qr.QTo(&q)
	qr.RTo(&r)
	q.Apply(func(_, j int, v float64) float64 { return v * math.Copysign(1, r.At(j, j)) }, &q)
	return s.withInputs("orthonormal inputs", &q, nil)
}

// Correlated returns a copy of s whose inputs have length 1, and in which the inputs of any two items have
// the given overlap (dot product). It panics unless the overlap is at least 0 and less than 1.
func (s *Set) Correlated(overlap float64) *Set {
	need(overlap >= 0 && overlap < 1, "Correlated(%v): the overlap must be at least 0 and less than 1", overlap)
	n := s.itemCount()
	// X is the symmetric square root of (1 - overlap) I + overlap 11ᵀ.
	own := math.Sqrt(1 - overlap)
	common := (math.Sqrt(1+float64(n-1)*overlap) - own) / float64(n)
	x := mat.NewDense(n, n, nil)
	x.Apply(func(i, j int, _ float64) float64 {
		if i == j {
			return own + common
		}
		return common
	}, x)
	return s.withInputs("correlated inputs", x, nil)
}

// RandomInputs returns a copy of s in which each item's input is a random direction in the given number of
// dimensions. Items then overlap unevenly, by about 1/√inputs. It panics unless inputs is positive.
func (s *Set) RandomInputs(inputs int, seed int64) *Set {
	need(inputs >= 1, "RandomInputs(%d): the number of inputs must be positive", inputs)
	n := s.itemCount()
	needRoom(float64(inputs), float64(n))
	x := gaussian(inputs, n, seed)
	for j := range n {
		column := x.ColView(j).(*mat.VecDense)
		column.ScaleVec(1/column.Norm(2), column)
	}
	return s.withInputs("random inputs", x, nil)
}

// Autoencoder returns a copy of s whose inputs are its targets, so that the network learns to reproduce each item's features.
func (s *Set) Autoencoder() *Set {
	s.itemCount()
	copied := s.Clone()
	return s.withInputs("autoencoder", copied.Y, copied.Features)
}

// itemCount panics if s fails its check.
func (s *Set) itemCount() int {
	if err := s.Check(); err != nil {
		panic(err)
	}
	_, n := s.Y.Dims()
	return n
}

func (s *Set) withInputs(variant string, x *mat.Dense, names []string) *Set {
	out := s.Clone()
	out.Name, out.X, out.Inputs = s.Name+", "+variant, x, names
	return out.numbered()
}

func gaussian(rows, cols int, seed int64) *mat.Dense {
	const stream = 0x696e70757473 // so that inputs and first weights with one seed are unrelated
	random := rand.New(rand.NewPCG(uint64(seed), stream))
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, m)
	return m
}
