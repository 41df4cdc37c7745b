package items

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim/dataset"
)

// A Set is a data set that never changes. It is safe across goroutines.
type Set struct {
	stored
	lent    *mat.Dense // large inputs, which every copy shares
	dense   func() (x, y *mat.Dense)
	hash    func() [sha256.Size]byte
	targets func() targets
}

type stored struct {
	Name                    string
	Items, Features, Inputs []string
	Steps                   int   `json:",omitempty"`
	Lengths                 []int `json:",omitempty"`
	X, Y                    *Table
}

// mostCopied is the most inputs of which each run gets a copy of its own: 64 MB.
const mostCopied = 1 << 23

// Lent reports whether a matrix of inputs is too large to copy, so that all copies of its set share it.
func Lent(inputs *mat.Dense) bool {
	return inputs.RawMatrix().Rows*inputs.RawMatrix().Cols > mostCopied
}

// Hold returns a copy of ds, whose shapes must agree.
func Hold(ds *dataset.Set) *Set {
	ds = ds.Named()
	y := cmp.Or(ds.Y, &mat.Dense{})
	s := &Set{stored: stored{
		ds.Name, ds.Items, ds.Features, ds.Inputs, ds.Steps, ds.Lengths, NewTable(ds.X), NewTable(y),
	}}
	s.begin(func() *mat.Dense { return ds.X })
	return s
}

// begin readies a set whose numbers are in place. It calls inputs if those are too large to copy.
func (s *Set) begin(inputs func() *mat.Dense) {
	if s.X.Rows*s.X.Cols > mostCopied {
		s.lent = inputs()
	}
	s.dense = sync.OnceValues(func() (x, y *mat.Dense) { return s.X.Dense(), s.Y.Dense() })
	s.targets = sync.OnceValue(s.findTargets)
	s.hash = sync.OnceValue(func() (sum [sha256.Size]byte) {
		hash := sha256.New()
		_ = json.NewEncoder(hash).Encode(s.stored) // nothing in it can fail
		return [sha256.Size]byte(hash.Sum(nil))
	})
}

// Len returns the number of items.
func (s *Set) Len() int { return s.X.Cols }

// Sizes returns the inputs and outputs of one step.
func (s *Set) Sizes() (inputs, outputs int) {
	return s.X.Rows / max(1, s.Steps), s.Y.Rows / max(1, s.Steps)
}

// ValueSum adds up the Values of both tables. If the sum is finite, so is every number of the set.
func (s *Set) ValueSum() float64 { return floats.Sum(s.X.Values) + floats.Sum(s.Y.Values) }

// Dense returns the inputs and targets as matrices, for reading.
func (s *Set) Dense() (x, y *mat.Dense) { return s.dense() }

// Hash identifies the set.
func (s *Set) Hash() [sha256.Size]byte { return s.hash() }

// Equal reports whether two sets have the same numbers.
func (s *Set) Equal(other *Set) bool {
	return s.Steps == other.Steps && s.X.Equal(other.X) && s.Y.Equal(other.Y)
}

// Copy returns the data set, which may be changed without effect on s. Large inputs
// are the matrix that was given, and not a copy.
func (s *Set) Copy() *dataset.Set {
	x := s.lent
	if x == nil {
		x = s.X.Dense()
	}
	return &dataset.Set{
		Name: s.Name, X: x, Y: s.Y.Dense(), Steps: s.Steps, Lengths: slices.Clone(s.Lengths),
		Items: slices.Clone(s.Items), Features: slices.Clone(s.Features), Inputs: slices.Clone(s.Inputs),
	}
}

// Exact is Copy, but its inputs are never a matrix that someone may have changed.
func (s *Set) Exact() *dataset.Set {
	ds := s.Copy()
	if s.lent != nil {
		ds.X = s.X.Dense()
	}
	return ds
}

// MarshalJSON implements [json.Marshaler].
func (s *Set) MarshalJSON() ([]byte, error) { return json.Marshal(s.stored) }

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Set) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, &s.stored); err != nil {
		return err
	}
	if s.X.check() != nil || s.Y.check() != nil || s.X.Rows*s.X.Cols == 0 {
		return errMalformed
	}
	s.begin(s.X.Dense)
	return s.Copy().Check()
}
