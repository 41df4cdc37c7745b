package vec

import "unsafe"

// A Matrix has its element (i, j) at index i*Row+j*Col of Data, or of Data32 in float32.
//
// The A of a product may have any strides. Elsewhere Col is 1, and rows are
// padded as [Format.Stride] pads them. An element-wise operand repeats one row if Row
// is 0, and one column if Col is 0; that column fills a whole vector of each row.
// A product's D may repeat a row.
type Matrix struct {
	Data     []float64
	Data32   []float32
	Row, Col int
}

// Empty reports whether m has no memory, and so stands for no matrix.
func (m Matrix) Empty() bool { return m.Data == nil && m.Data32 == nil }

// Len returns the number of elements in m's memory.
func (m Matrix) Len() int { return len(m.Data) + len(m.Data32) }

// Slice returns m on n elements of its memory, from the given one on.
func (m Matrix) Slice(offset, n int) Matrix {
	if m.Data32 != nil {
		m.Data32 = m.Data32[offset:][:n]
	} else if m.Data != nil {
		m.Data = m.Data[offset:][:n]
	}
	return m
}

// From returns the part of m that starts at row i and column j.
func (m Matrix) From(i, j int) Matrix {
	m.moveTo(i, j)
	return m
}

// moveTo is From in place.
func (m *Matrix) moveTo(i, j int) {
	if offset := i*m.Row + j*m.Col; m.Data32 != nil {
		m.Data32 = m.Data32[offset:]
	} else if m.Data != nil {
		m.Data = m.Data[offset:]
	}
}

// Like returns m with the strides of another matrix.
func (m Matrix) Like(other Matrix) Matrix {
	m.Row, m.Col = other.Row, other.Col
	return m
}

// T returns the transpose of m, on the same memory.
func (m Matrix) T() Matrix {
	m.Row, m.Col = m.Col, m.Row
	return m
}

// At returns an element, or 0 if m is empty.
func (m *Matrix) At(i, j int) float64 {
	switch {
	case m.Data != nil:
		return m.Data[i*m.Row+j*m.Col]
	case m.Data32 != nil:
		return float64(m.Data32[i*m.Row+j*m.Col])
	}
	return 0
}

// Set sets an element.
func (m Matrix) Set(i, j int, x float64) {
	if m.Data32 != nil {
		m.Data32[i*m.Row+j*m.Col] = float32(x)
	} else {
		m.Data[i*m.Row+j*m.Col] = x
	}
}

// Clear sets all of m's memory to zero.
func (m Matrix) Clear() {
	clear(m.Data)
	clear(m.Data32)
}

// CopyFrom copies as much of src's memory as fits. Both have the same type of element.
func (m Matrix) CopyFrom(src Matrix) {
	copy(m.Data, src.Data)
	copy(m.Data32, src.Data32)
}

// Bytes returns m's memory.
func (m Matrix) Bytes() []byte { return unsafe.Slice((*byte)(m.address()), m.Len()*m.size()) }

// size returns the number of bytes in an element.
func (m Matrix) size() int {
	if m.Data32 != nil {
		return 4
	}
	return 8
}

// address returns that of the first element, or nil if m is empty.
func (m Matrix) address() unsafe.Pointer {
	if m.Data32 != nil {
		return unsafe.Pointer(unsafe.SliceData(m.Data32))
	}
	return unsafe.Pointer(unsafe.SliceData(m.Data))
}
