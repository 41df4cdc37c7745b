package vec

import "math"

// Scalar returns an element-wise function of single elements. Only Select reads d.
func (f Fn) Scalar(a, b, d, gamma float64) float64 {
	switch f {
	case Add:
		return a + gamma*b
	case Mul:
		return a * b
	case Slope:
		return a * ((1 - b) * (gamma + b))
	case Gate:
		return a * Select.Scalar(b, 1, 0, 0)
	case Div:
		return a / b
	case Max:
		return max(a, b)
	case Min:
		return min(a, b)
	case Select:
		if a > 0 {
			return b
		}
		return d
	case Abs:
		return math.Abs(a)
	case Sqrt:
		return math.Sqrt(a)
	case Exp:
		return math.Exp(a)
	case Log:
		return math.Log(a)
	case Tanh:
		return math.Tanh(a)
	case Sigmoid:
		return 1 / (1 + math.Exp(-a))
	case Sin:
		if math.Abs(a) > maxAngle {
			return math.NaN()
		}
		return math.Sin(a)
	}
	return a
}

// runInGo carries out o without assembly.
func (o *Op) runInGo() {
	if o.C.Data32 != nil {
		twin[float32]{o, o.A.Data32, o.B.Data32, o.C.Data32, o.D.Data32}.run()
	} else {
		twin[float64]{o, o.A.Data, o.B.Data, o.C.Data, o.D.Data}.run()
	}
}

// A twin is an operation with the memory of its operands.
type twin[T float] struct {
	*Op
	a, b, c, d []T
}

func (o twin[T]) run() {
	alpha, beta := T(o.Alpha), T(o.Beta)
	const width = 64
	var buffer [width]T
	for j := 0; j < o.N; j += width {
		f := buffer[:min(width, o.N-j)]
		for i := range o.M {
			o.function(f, i, j)
			c := o.c[i*o.C.Row+j:][:len(f)]
			switch {
			case !o.Fn.Accumulates():
				copy(c, f)
			case o.d == nil:
				for n, v := range f {
					c[n] = alpha * v
				}
			default:
				d := o.d[i*o.D.Row+j*o.D.Col:]
				for n, v := range f {
					c[n] = alpha*v + beta*d[n*o.D.Col]
				}
			}
		}
	}
}

// function fills dst with the elements of Fn(A, B) from row i and column j onwards.
func (o twin[T]) function(dst []T, i, j int) {
	clear(dst)
	switch o.Fn {
	case Product:
		for k := range o.K {
			addScaled(dst, o.a[i*o.A.Row+k*o.A.Col], o.b[k*o.B.Row+j:])
		}
	case SparseProduct:
		for _, a := range o.Sparse[i] {
			addScaled(dst, T(a.Value), o.b[a.Column*o.B.Row+j:])
		}
	case ColumnDots:
		for k := range o.K {
			a := o.a[k*o.A.Row+j:]
			for n, b := range o.b[k*o.B.Row+j:][:len(dst)] {
				dst[n] += a[n] * b
			}
		}
	case ColumnMax:
		copy(dst, o.a[j:])
		for k := range o.K {
			for n, a := range o.a[k*o.A.Row+j:][:len(dst)] {
				dst[n] = max(dst[n], a)
			}
		}
	case RowDots:
		a := o.a[i*o.A.Row:]
		for k, b := range o.b[:o.K] {
			dst[0] += a[k] * b
		}
	case Transpose:
		for n := range dst {
			dst[n] = o.a[(j+n)*o.A.Row+i]
		}
	default:
		for n := range dst {
			a := o.A.At(i, j+n)
			if o.Fn == Sin && o.A.Data32 != nil && math.Abs(a) > maxAngle32 {
				a = math.NaN()
			}
			dst[n] = T(o.Fn.Scalar(a, o.B.At(i, j+n), o.D.At(i, j+n), o.Gamma))
		}
	}
}

func addScaled[T float](dst []T, scale T, src []T) {
	for n, x := range src[:len(dst)] {
		dst[n] += scale * x
	}
}
