package vec

import (
	"math"

	"rulelab/sim/internal/isa"
)

// A Format is an instruction set and a type of element, which together decide how matrices lie in memory.
type Format struct {
	Set     isa.Set
	Float32 bool // or else float64
}

const (
	// CacheLine is the best alignment for a matrix of either type, in elements.
	CacheLine = 16

	lineBytes = 64
	// blockBytes is how much of a row Transpose reads at a time.
	blockBytes = 32
)

// Size returns the number of bytes in an element.
func (f Format) Size() int {
	if f.Float32 {
		return 4
	}
	return 8
}

// Lanes returns the number of elements in a vector.
func (f Format) Lanes() int { return max(1, f.Set.Bytes()/f.Size()) }

// Block returns the multiple to which both matrices of a Transpose need their rows and columns padded.
func (f Format) Block() int { return max(f.Lanes(), f.blockRows()) }

// blockRows returns how many rows Transpose writes at a time.
func (f Format) blockRows() int { return blockBytes / f.Size() }

// Lines returns the number of cache lines that n elements fill.
func (f Format) Lines(n int) float64 { return float64(n*f.Size()) / lineBytes }

// Stride returns the distance between rows of the given length.
func (f Format) Stride(cols int) int {
	bytes := RoundUp(cols, f.Block()) * f.Size()
	if bytes%512 == 0 {
		// Such rows would crowd into a few cache sets.
		bytes += lineBytes
	}
	return bytes / f.Size()
}

// Aligned returns a row of n zeros that begins on a cache line, with room to read a vector past its end.
func (f Format) Aligned(n int) Matrix {
	m := Matrix{Row: n, Col: 1}
	if f.Float32 {
		m.Data32 = make([]float32, n+2*CacheLine)
	} else {
		m.Data = make([]float64, n+2*CacheLine)
	}
	preferHugePages(m.Bytes())
	skip := -int(uintptr(m.address())) & (lineBytes - 1)
	return m.Slice(skip/f.Size(), n)
}

// Floats returns n zeros. If they are many, they are far quicker to fill than those of make.
func Floats(n int) []float64 { return Format{}.Aligned(n).Data }

// NewMatrix returns a matrix of zeros that suits any operation.
func (f Format) NewMatrix(rows, cols int) Matrix {
	m := f.Aligned(RoundUp(rows, f.Block()) * f.Stride(cols))
	m.Row = f.Stride(cols)
	return m
}

// bits returns x as a kernel reads it from the start of a word.
func (f Format) bits(x float64) uint64 {
	if f.Float32 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// RoundUp returns the least multiple of unit that is at least n.
func RoundUp(n, unit int) int { return ceilDiv(n, unit) * unit }

func ceilDiv(n, d int) int { return (n + d - 1) / d }
