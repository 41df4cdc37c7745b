package vec

// Images, rectified activity and its errors are half zeros or more, but which ones changes with every batch. So a
// large product has a second form, which finds the zeros of A as it runs and skips their rows of B. It takes
// the rows of A in pairs, and is about a tenth slower than the first form if it finds none. A row's terms are
// added in an order that depends on the other row, so products are only ever cut between pairs.

const (
	maskBits     = 64 // the most of K that is summed at a time
	stripVectors = 12 // the most of a row of C that is summed at a time
	// highWords is the distance in bytes between the halves of a mask in float32: see gen/skip.go.
	highWords = 1024
	maskRows  = highWords / 4
	// leastToSkip is the number of multiplications of vectors from which looking at A pays.
	leastToSkip = 6000
	// leastVectors is the width from which a pair of rows has enough sums under way.
	leastVectors = 4
	leastZeros   = 0.2
)

// strip returns the most vectors in a strip.
func (e *encoder) strip() int {
	vectors := stripVectors
	for e.skipAlongRows[vectors-1] == 0 {
		vectors--
	}
	return vectors
}

// masks holds those of some rows of A. A kernel reads those of one pair too many.
type masks [maskRows + 2]uint64

// skips reports whether w is a product that should look for zeros.
func (w Work) skips(lanes int) bool {
	vectors := ceilDiv(w.N, lanes)
	large := w.M > 1 && w.K >= 16 && w.M*w.K*vectors >= leastToSkip
	return w.Fn == Product && w.Zeros >= leastZeros && vectors >= leastVectors && large
}

// encodeSkipping is encodeProduct for the form that skips zeros.
func (e *encoder) encodeSkipping(o Op) {
	paired := o.M - o.M%2
	for i := 0; i < paired; i += maskRows {
		rows := o.part(i, 0, min(maskRows, paired-i), o.N)
		for k := 0; k < o.K; k += o.depth {
			e.encodeStrips(rows.stretchFrom(k))
		}
	}
	if paired < o.M {
		e.encodeProduct(o.part(paired, 0, 1, o.N))
	}
}

// encodeStrips encodes one stretch of K.
func (e *encoder) encodeStrips(o Op) {
	e.encodeMasks(o)
	kernels := &e.skipDownColumns
	if o.A.Col == 1 {
		kernels = &e.skipAlongRows
	}
	j := 0
	for _, across := range spans(ceilDiv(o.N, e.lanes), e.strip()) {
		for range across.count {
			e.add(kernels[across.size-1], o.part(0, j, o.M, o.N-j), o.M/2, 0, 0).masks = e.masks
			j += across.size * e.lanes
		}
	}
}

// encodeMasks fills e.masks from A.
func (e *encoder) encodeMasks(o Op) {
	if e.masks == nil {
		e.masks = new(masks)
	}
	if o.A.Col == 1 {
		vectors := ceilDiv(o.K, e.lanes)
		o.A = o.A.From(0, (vectors-1)*e.lanes)
		e.add(e.masksAlongRows, o, o.M, vectors, 1<<o.K-1).masks = e.masks
		return
	}
	low := min(o.K, 8*e.Size())
	e.add(e.masksDownColumns, o, ceilDiv(o.M, e.lanes), o.K-low, low).masks = e.masks
}
