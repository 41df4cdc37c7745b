package vec

// A Work describes an operation well enough to estimate its time.
type Work struct {
	Fn      Fn
	M, N, K int
	// Nonzero counts the elements of a sparse product's A.
	Nonzero int
	// Zeros is a guess at the share of zeros in any other product's A.
	Zeros float64
}

// Cycles estimates how long w takes with vectors of the given number of lanes.
// Only comparisons between estimates matter.
func (w Work) Cycles(lanes int) float64 {
	const call = 15
	m, k, vectors := float64(w.M), float64(w.K), float64(ceilDiv(w.N, lanes))
	switch w.Fn {
	case Product:
		if w.skips(lanes) {
			return w.skippingCycles(lanes)
		}
		perFMA := 0.5
		if w.M == 1 {
			perFMA = 0.7
		} else if vectors == 1 {
			perFMA = 0.6
		}
		return call + k*max(4, m*vectors*perFMA) + m*vectors
	case SparseProduct:
		return call + float64(w.Nonzero)*max(2.5, 0.8*vectors) + m*(2+vectors)
	case ColumnDots, ColumnMax:
		return call + k*max(4, vectors)
	case RowDots:
		return call + m*(12+float64(ceilDiv(w.K, lanes)))
	case Transpose:
		return call + 1.6*float64(RoundUp(w.M, 4))*vectors
	case Div, Sqrt:
		return call + m*(2+6*vectors)
	case Exp, Log, Tanh, Sigmoid, Sin:
		return call + m*(2+10*vectors)
	}
	return call + m*(2+1.5*vectors)
}

// skippingCycles is Cycles for a product that skips the zeros of A.
func (w Work) skippingCycles(lanes int) float64 {
	const perStretch, perMaskedVector = 25, 2.5
	vectors := ceilDiv(w.N, lanes)
	strips := ceilDiv(vectors, 8) // as narrow as any format has them
	perElement := max(3*float64(strips), 0.56*float64(vectors))
	perRow := perStretch*float64(strips*ceilDiv(w.K, maskBits)) + perMaskedVector*float64(ceilDiv(w.K, lanes))
	return float64(w.M) * ((1-w.Zeros)*float64(w.K)*perElement + perRow)
}

func (o *Op) work() Work { return Work{Fn: o.Fn, M: o.M, N: o.N, K: o.K, Zeros: o.Zeros} }

// Cycles estimates the time of some operations, which need no memory for that.
func (f Format) Cycles(ops ...Op) (total float64) {
	lanes := f.Lanes()
	for _, o := range ops {
		o.settle(lanes)
		w := o.work()
		if o.skips {
			total += w.skippingCycles(lanes)
			continue
		}
		w.Zeros = 0 // a part takes the form that was settled for the whole
		for _, row := range o.Sparse {
			w.Nonzero += len(row)
		}
		total += w.Cycles(lanes)
		if o.Fn.Elementwise() && o.M*o.N*f.Size() >= leastFar {
			total += 2 * float64(o.M*ceilDiv(o.N, lanes)) // it waits for the second cache
		}
	}
	return total
}
