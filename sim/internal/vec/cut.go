package vec

// Large work is cut into pieces, which cores take one at a time. No cut changes the order in which an element is summed.

const (
	// pieceCycles is the least work that is worth handing to another core.
	pieceCycles = 1e4
	// shortCycles is the most work that a core does without offering a part of it to others.
	shortCycles = 1e6
	// cacheBytes is about how much a piece can keep in a core's second cache.
	cacheBytes = 256 << 10
	// A piece of a product has at most this many rows, so that its part of A stays in the second cache.
	pieceRows = 96
)

// cut takes as many of ops as can be cut together, as a band or as a chain. It returns those, and
// the operations of each of their pieces.
func (f Format) cut(ops []Op, cycles []float64, cores int, rooms scratches) (group []Op, pieces [][]Op) {
	chain := longestChain(ops)
	if b := longestBand(ops, cycles); len(b.ops) > len(chain) {
		return b.ops, b.pieces(f, cores, rooms)
	}
	return chain, f.chainPieces(chain, sum(cycles[:len(chain)]), cores)
}

// piecesWanted returns into how many pieces to cut some work: at least the given number, and as many for each core.
func piecesWanted(cycles float64, least, cores int) int {
	cores = max(1, min(cores, int(cycles/pieceCycles)))
	return RoundUp(max(least, int(cycles/callCycles)+1), cores)
}

// chainPieces cuts a chain both ways into pieces of about equal size.
func (f Format) chainPieces(chain []Op, cycles float64, cores int) (pieces [][]Op) {
	o := &chain[0]
	least := 1
	if o.Fn == Product && o.M*max(o.depth, maskBits)*f.Size() > cacheBytes/2 {
		least = ceilDiv(o.M, pieceRows)
	}
	wanted := piecesWanted(cycles, least, cores)
	if wanted == 1 {
		return [][]Op{chain}
	}
	rows := f.cutRows(o, wanted, least, cores)
	across, colUnit := ceilDiv(wanted, len(rows)), CacheLine
	if strip := 8 * f.Lanes(); o.N >= across*strip {
		colUnit = max(colUnit, strip/2)
	}
	for _, r := range rows {
		for j := range across {
			c := evenStripe(o.N, j, across, colUnit)
			if r.first == r.end || c.first == c.end {
				continue
			}
			parts := make([]Op, len(chain))
			for n, o := range chain {
				parts[n] = o.part(r.first, c.first, r.end-r.first, c.end-c.first)
			}
			pieces = append(pieces, parts)
		}
	}
	return pieces
}

// cutRows cuts the rows of o into at least so many stripes, and into the number wanted if they are enough.
func (f Format) cutRows(o *Op, wanted, least, cores int) []stripe {
	// Rows are cut by choice, since cores then write far apart. But a product needs many to pay for fetching B.
	const wideBytes = 1024
	leastRows := 12
	if o.Fn == Product && o.N*f.Size() >= wideBytes {
		leastRows = pieceRows / 2
	}
	count := wanted
	if o.M < wanted*leastRows {
		count = max(least, o.M/leastRows/cores*cores)
	}
	unit := 4 // which keeps the pairs of a product that skips zeros
	switch {
	case o.M >= 4*count*CacheLine:
		unit = CacheLine // so that vectors down the columns of A are aligned
	case o.Fn == Transpose:
		unit = f.blockRows()
	}
	rows := make([]stripe, count)
	for i := range rows {
		rows[i] = evenStripe(o.M, i, count, unit)
	}
	return rows
}

// A stripe is some neighbouring rows, or columns.
type stripe struct{ first, end int }

// evenStripe returns part i, when n is cut at multiples of unit into parts of about equal size.
func evenStripe(n, i, parts, unit int) stripe {
	units := ceilDiv(n, unit)
	return stripe{min(n, units*i/parts*unit), min(n, units*(i+1)/parts*unit)}
}

// part returns the operation that computes m×n elements of C, from row i and column j.
func (o Op) part(i, j, m, n int) Op {
	switch o.Fn {
	case SparseProduct:
		o.Sparse = o.Sparse[i:][:m]
		o.B.moveTo(0, j)
	case Product, RowDots:
		o.A.moveTo(i, 0)
		o.B.moveTo(0, j)
	case Transpose:
		o.A.moveTo(j, i)
	default:
		o.A.moveTo(i, j)
		o.B.moveTo(i, j)
	}
	o.C.moveTo(i, j)
	o.D.moveTo(i, j)
	o.M, o.N = m, n
	return o
}
