// Package items holds the data of a run: once, where no edit can reach it, and in the order in which batches read it.
package items

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/plan"
	"rulelab/sim/internal/team"
	"rulelab/sim/internal/vec"
)

// A Table is a matrix with a column for each item, which never changes. An item's numbers lie together.
// A large table with few different values, such as pixels or one-hot inputs, holds each in a byte.
type Table struct {
	graph.Shape
	// Values are the numbers or, if there are Codes, those that the codes stand for.
	Values graph.Floats
	Codes  []byte `json:",omitempty"`

	once  sync.Once
	items *vec.Items // made when first gathered
}

const (
	// leastCoded is the size from which a table tries codes.
	leastCoded = 1 << 16
	// tile is how many items are turned at a time, so that both sides stay in the cache.
	tile = 1024
	// leastShared is the number of elements that is worth a core.
	leastShared = 1 << 20
)

// NewTable returns a copy of m, which may be empty.
func NewTable(m *mat.Dense) *Table {
	t := &Table{Shape: graph.ShapeOf(m)}
	if t.Rows*t.Cols >= leastCoded && t.Rows >= together && t.encode(m) {
		return t
	}
	t.Values = vec.Floats(t.Rows * t.Cols)
	raw := m.RawMatrix()
	t.eachTile(func(n int) {
		first := n * tile
		src := vec.Matrix{Data: raw.Data[first:], Row: raw.Stride, Col: 1}
		vec.Transfer(t.valuesFrom(first), &src, t.Rows, min(tile, t.Cols-first))
	})
	return t
}

func (t *Table) tiles() int { return (t.Cols + tile - 1) / tile }

// eachTile calls job with the number of each tile, on all cores if the table is large.
func (t *Table) eachTile(job func(n int)) {
	cores := min(runtime.GOMAXPROCS(0), t.Rows*t.Cols/leastShared)
	new(team.Team).Do(cores, t.tiles(), func(n, _ int) { job(n) })
}

// valuesFrom returns the items from the given one on, of a table without codes.
func (t *Table) valuesFrom(item int) *vec.Matrix {
	return &vec.Matrix{Data: t.Values[item*t.Rows:], Row: 1, Col: t.Rows}
}

// Item returns an item's numbers, for reading. It may use scratch, which has room for them.
func (t *Table) Item(j int, scratch []float64) []float64 {
	if t.Codes == nil {
		return t.Values[j*t.Rows:][:t.Rows]
	}
	for i, code := range t.Codes[j*t.Rows:][:t.Rows] {
		scratch[i] = t.Values[code]
	}
	return scratch[:t.Rows]
}

// Zeros estimates the share of the numbers that are zero, from a few items.
func (t *Table) Zeros() float64 {
	const most = 32
	count, zeros := min(t.Cols, most), 0
	for n := range count {
		for i := range t.Rows {
			if t.at(n*t.Cols/count*t.Rows+i) == 0 {
				zeros++
			}
		}
	}
	return float64(zeros) / float64(max(1, count*t.Rows))
}

// Gather sets each column j of a plan's matrix, if that exists, to item c.Now[j]. See [plan.Plan.Gather] for when.
func (t *Table) Gather(p *plan.Plan, dst plan.Matrix, c vec.Choice) {
	if len(c.Now) == 1 && t.Codes == nil && dst.Exists() && !p.Sided() {
		dst.SetColumn(0, t.Item(c.Now[0], nil)) // a small network's update takes little longer than the calls below
		return
	}
	t.once.Do(func() { t.items = vec.NewItems(t.Rows, t.Values, t.Codes) })
	p.Gather(dst, t.items, c)
}

// Choose returns count items of an order from the first on, with those that follow them, or else themselves again.
func Choose(order []int, first, count int) vec.Choice {
	next := min(first+count, len(order)-count)
	return vec.Choice{Now: order[first:][:count], Next: order[next:][:count]}
}

// Pick returns the given items as a new matrix.
func (t *Table) Pick(order []int) *mat.Dense {
	if t.Rows == 0 {
		return &mat.Dense{}
	}
	data := make([]float64, t.Rows*len(order))
	const together = 64 // items, which stay in the cache while their rows are read
	for first := 0; first < len(order); first += together {
		some := order[first:min(first+together, len(order))]
		for i := range t.Rows {
			row := data[i*len(order)+first:]
			for j, item := range some {
				// Memory that is never written costs nothing, and one-hot inputs are nearly all zeros.
				if x := t.at(item*t.Rows + i); math.Float64bits(x) != 0 {
					row[j] = x
				}
			}
		}
	}
	return mat.NewDense(t.Rows, len(order), data)
}

func (t *Table) at(index int) float64 {
	if t.Codes != nil {
		return t.Values[t.Codes[index]]
	}
	return t.Values[index]
}

// Dense returns all items as a new matrix.
func (t *Table) Dense() *mat.Dense {
	if t.Codes != nil || t.Rows == 0 {
		return t.Pick(InOrder(t.Cols))
	}
	all := vec.Matrix{Data: vec.Floats(t.Rows * t.Cols), Row: t.Cols, Col: 1}
	vec.Transfer(&all, t.valuesFrom(0), t.Rows, t.Cols)
	return mat.NewDense(t.Rows, t.Cols, all.Data)
}

// InOrder returns the numbers from 0 to n − 1.
func InOrder(n int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	return order
}

// Equal reports whether two tables hold the same numbers.
func (t *Table) Equal(other *Table) bool {
	same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
	return t == other ||
		t.Shape == other.Shape && slices.Equal(t.Codes, other.Codes) && slices.EqualFunc(t.Values, other.Values, same)
}

// check returns an error if t, which was read from a file, is not whole.
func (t *Table) check() error {
	if t == nil || t.Rows < 0 || t.Cols < 0 || t.Rows > math.MaxInt32 || t.Cols > math.MaxInt32 {
		return errMalformed
	}
	size := t.Rows * t.Cols
	if t.Codes == nil && len(t.Values) == size ||
		size > 0 && len(t.Codes) == size && int(slices.Max(t.Codes)) < len(t.Values) {
		return nil
	}
	return errMalformed
}

var errMalformed = errors.New("the stored data is malformed")
