package vec

// A product is cut three ways: into pieces of C that a core takes on its own
// (see cut.go), into stretches of K that keep a panel of B in the first
// cache, and into tiles of C that fill the registers.
const depthBlock = 128

// A span is count tiles of one size, side by side.
type span struct{ size, count int }

// spans covers n with the fewest tiles of at most limit, as evenly as possible.
func spans(n, limit int) [2]span {
	tiles := ceilDiv(n, limit)
	size, larger := n/tiles, n%tiles
	return [2]span{{size + 1, larger}, {size, tiles - larger}}
}

// tileCycles estimates the time of a tile. Each step along K waits for the
// slowest of its multiplications, its loads and the latency of one FMA.
func tileCycles(rows, vectors, depth int) float64 {
	step := max(float64(rows*vectors)/2, float64(rows+vectors)/1.5, 4.5) + 0.3
	return step*float64(depth) + float64(10+2*rows)
}

// tallest returns the most rows of a tile that is the given number of vectors wide.
func (e *encoder) tallest(vectors int) int {
	rows := maxTileRows
	for e.product[rows-1][vectors-1] == 0 {
		rows--
	}
	return rows
}

// widest returns the width of tile, in vectors, that covers a result soonest.
func (e *encoder) widest(rows, vectors, depth int) int {
	if rows == 1 {
		// The widest has the most sums under way, and reads B most nearly in the order of its memory.
		width := maxTileVectors
		for e.product[0][width-1] == 0 {
			width--
		}
		return width
	}
	best, least := 0, 0.0
	// Earlier widths win near ties. Whole cache lines of B are worth a little, and so are fewer loads.
	widths := []int{2, 4, 3}
	if e.tallest(4) >= 6 {
		widths = []int{4, 2, 3}
	}
	for _, width := range widths {
		cycles := 0.0
		for _, across := range spans(vectors, width) {
			if across.count == 0 {
				continue
			}
			for _, down := range spans(rows, e.tallest(across.size)) {
				cycles += float64(across.count*down.count) * tileCycles(down.size, across.size, depth)
			}
		}
		if best == 0 || cycles < 0.97*least {
			best, least = width, cycles
		}
	}
	return best
}

// A product that is thin in M or K does little with each element of its one
// large matrix, so it waits on memory. It then goes through that matrix a few
// rows at a time, an order that the processor can fetch ahead.
const (
	thin          = 32
	largeElements = 1 << 15
	streamedRows  = 12
	// streamedElements is the size from which a B is unlikely to stay in the second cache.
	streamedElements = 1 << 16
	// nearElements is about how much of B stays in the first cache, while several strips pass over its rows.
	nearElements = 6 << 10
)

// stretch returns how much of K a product sums at a time.
func (o *Op) stretch() int {
	depth := ceilDiv(o.K, ceilDiv(o.K, depthBlock))
	if o.skips {
		depth = RoundUp(ceilDiv(o.K, ceilDiv(o.K, maskBits)), CacheLine) // so that no load of A spans two
	}
	if o.M <= thin/2 && o.K*o.N >= min(streamedElements, 3*nearElements*o.M) {
		return min(depth, max(streamedRows, o.M, nearElements/o.N))
	}
	return depth
}

// stretchFrom returns the product that adds the stretch which begins at k to those before.
func (o Op) stretchFrom(k int) Op {
	o = o.terms(k, min(k+o.depth, o.K))
	if k > 0 {
		o.D, o.Beta = o.C, 1
	}
	return o
}

func (e *encoder) encodeProduct(o Op) {
	if o.K <= thin && o.M*o.N >= largeElements && o.M > streamedRows {
		for i := 0; i < o.M; i += streamedRows {
			e.encodeProduct(o.part(i, 0, min(streamedRows, o.M-i), o.N))
		}
		return
	}
	vectors := ceilDiv(o.N, e.lanes)
	columns := spans(vectors, e.widest(o.M, vectors, o.depth))
	for k := 0; k < o.K; k += o.depth {
		stretch := o.stretchFrom(k)
		j := 0
		for _, across := range columns {
			if across.count > 0 {
				width := across.size * e.lanes
				end := j + across.count*width
				ahead := width
				if end >= o.N {
					ahead = stretch.K*o.B.Row - (end - width) // the next stretch's first strip
				}
				e.encodeTiles(stretch.part(0, j, o.M, o.N-j), across, ahead)
				j = end
			}
		}
	}
}

// encodeTiles covers some strips of o. The strip of B that follows their last begins so many elements ahead of it.
func (e *encoder) encodeTiles(o Op, across span, ahead int) {
	i, fetches := 0, 0
	if o.K > thin && o.C.Len() > largeElements {
		fetches = isFar
	}
	if o.B.Len() > nearElements {
		fetches |= fetchesB
	}
	for _, down := range spans(o.M, e.tallest(across.size)) {
		if down.count > 0 {
			kernel := e.product[down.size-1][across.size-1]
			s := e.add(kernel, o.part(i, 0, o.M-i, o.N), down.count, across.count, o.K)
			s.flags |= fetches
			s.b.next = ahead * e.Size()
			s.advance = down.size*s.a.row - o.K*s.a.col
			i += down.count * down.size
		}
	}
}
