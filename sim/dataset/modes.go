package dataset

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Modes is the thin singular value decomposition Y Xᵀ = U diag(S) Vᵀ, without the zero singular values.
// Where singular values repeat, the basis within them is arbitrary.
type Modes struct {
	U *mat.Dense // feature × mode
	V *mat.Dense // input × mode
	S []float64  // from largest to smallest
}

// Modes decomposes the correlation of targets with inputs. Where that is zero,
// as in XOR with inputs of ±1, there are no modes: S, U and V are empty.
func (s *Set) Modes() (*Modes, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	correlation := s.Y
	if !isIdentity(s.X) { // the product would cost as much as the decomposition, or far more
		correlation = &mat.Dense{}
		correlation.Mul(s.Y, s.X.T())
	}
	if err := checkFinite("Y Xᵀ", correlation); err != nil {
		return nil, err
	}
	var svd mat.SVD
	if !svd.Factorize(correlation, mat.SVDThin) {
		return nil, errors.New("dataset: the singular value decomposition of Y Xᵀ did not converge")
	}
	const epsilon = 0x1p-52
	features, inputs := correlation.Dims()
	rank := svd.Rank(float64(max(features, inputs)) * epsilon)
	if rank == 0 {
		return &Modes{U: &mat.Dense{}, V: &mat.Dense{}}, nil
	}
	var u, v mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	return &Modes{
		U: mat.DenseCopyOf(u.Slice(0, features, 0, rank)),
		V: mat.DenseCopyOf(v.Slice(0, inputs, 0, rank)),
		S: svd.Values(nil)[:rank],
	}, nil
}

func isIdentity(m *mat.Dense) bool {
	rows, cols := m.Dims()
	if rows != cols {
		return false
	}
	nonzero := func(v float64) bool { return v != 0 }
	for i := range rows {
		if row := m.RawRowView(i); row[i] != 1 || slices.ContainsFunc(row[:i], nonzero) || slices.ContainsFunc(row[i+1:], nonzero) {
			return false
		}
	}
	return true
}
