package items

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/vec"
)

// A coder gives a byte to each different value. It finds
// them by a hash that is chosen so that no two collide, which leaves nothing to branch on.
type coder struct {
	count  int
	bits   [256]uint64 // of each code's value
	factor uint64      // of the hash
	codes  [1 << hashBits]byte
}

const (
	hashBits = 14
	// together is how many rows are coded side by side.
	together = 4
)

// encode fills in the codes, and reports whether there were enough of them. The first items nearly always have all
// the values, so after a look at those the cores share the tiles, and only look values up. Any that hold a new one are
// then done in order.
func (t *Table) encode(m *mat.Dense) bool {
	size := t.Rows * t.Cols
	c, codes := new(coder), vec.Format{}.Aligned(size/8 + 1).Bytes()[:size]
	if !c.encodeTile(codes, m, 0, true) {
		return false
	}
	// Evenly spaced values are gathered sooner if their codes are in order.
	slices.SortFunc(c.bits[:c.count], func(a, b uint64) int {
		return cmp.Compare(math.Float64frombits(a), math.Float64frombits(b))
	})
	c.tryHash(c.factor)
	done := make([]bool, t.tiles())
	t.eachTile(func(n int) { done[n] = c.encodeTile(codes, m, n, false) })
	for n := range done {
		if !done[n] && !c.encodeTile(codes, m, n, true) {
			return false
		}
	}
	for _, bits := range c.bits[:c.count] {
		t.Values = append(t.Values, math.Float64frombits(bits))
	}
	t.Codes = codes
	return true
}

// encodeTile reports whether all values of a tile have codes. It gives codes to new ones if add is set.
func (c *coder) encodeTile(codes []byte, m *mat.Dense, n int, add bool) bool {
	height, width := m.Dims()
	first, end := n*tile, min((n+1)*tile, width)
	for top := 0; top < height; top += together {
		top = min(top, height-together) // the last rows may overlap those before
		var rows [together][]float64
		for i := range rows {
			rows[i] = m.RawRowView(top + i)[first:end]
		}
		for c.count == 0 || !c.encodeRows(codes[first*height+top:], height, &rows) {
			if !add || !c.add(&rows) {
				return false
			}
		}
	}
	return true
}

// encodeRows writes the codes of each column of the rows, stride apart, and reports whether they all had one.
func (c *coder) encodeRows(dst []byte, stride int, rows *[together][]float64) bool {
	var wrong uint64
	factor := c.factor
	code := func(x float64) byte {
		bits := math.Float64bits(x)
		code := c.codes[bits*factor>>(64-hashBits)]
		wrong |= bits ^ c.bits[code]
		return code
	}
	r0 := rows[0]
	r1, r2, r3 := rows[1][:len(r0)], rows[2][:len(r0)], rows[3][:len(r0)]
	for j := range r0 {
		to := dst[j*stride : j*stride+together]
		to[0] = code(r0[j])
		to[1] = code(r1[j])
		to[2] = code(r2[j])
		to[3] = code(r3[j])
	}
	return wrong == 0
}

// add gives codes to the new values in the rows, and reports whether there were enough.
func (c *coder) add(rows *[together][]float64) bool {
	for _, row := range rows {
		for _, x := range row {
			if bits := math.Float64bits(x); !slices.Contains(c.bits[:c.count], bits) {
				if c.count == len(c.bits) {
					return false
				}
				c.bits[c.count] = bits
				c.count++
			}
		}
	}
	for random := rand.NewPCG(1, 1); ; {
		if c.tryHash(random.Uint64() | 1) { // about one in eight succeeds
			return true
		}
	}
}

// tryHash reports whether no two values collide under the hash with the given factor, which it adopts.
func (c *coder) tryHash(factor uint64) bool {
	c.factor = factor
	for code, bits := range c.bits[:c.count] {
		c.codes[bits*factor>>(64-hashBits)] = byte(code)
	}
	for code, bits := range c.bits[:c.count] {
		if c.codes[bits*factor>>(64-hashBits)] != byte(code) {
			return false
		}
	}
	return true
}
