package vec

// Transfer copies so many rows and columns of src into dst. Each may have any strides, and either type of element.
func Transfer(dst, src *Matrix, rows, cols int) {
	switch {
	case dst.Data32 == nil && src.Data32 == nil:
		transfer(dst.grid64(), src.grid64(), rows, cols, move)
	case dst.Data32 == nil:
		transfer(dst.grid64(), src.grid32(), rows, cols, convert)
	case src.Data32 == nil:
		transfer(dst.grid32(), src.grid64(), rows, cols, convert)
	default:
		transfer(dst.grid32(), src.grid32(), rows, cols, move)
	}
}

// SetRow copies src to the start of row i.
func (m Matrix) SetRow(i int, src []float64) {
	m = m.From(i, 0)
	Transfer(&m, &Matrix{Data: src, Col: 1}, 1, len(src))
}

type float interface{ float32 | float64 }

// A grid is a matrix of one type.
type grid[T float] struct {
	data     []T
	row, col int
}

func (m *Matrix) grid32() *grid[float32] { return &grid[float32]{m.Data32, m.Row, m.Col} }
func (m *Matrix) grid64() *grid[float64] { return &grid[float64]{m.Data, m.Row, m.Col} }

// transfer is Transfer, with copyRun for each run of elements that lie together on both sides. It changes the grids.
func transfer[To, From float](dst *grid[To], src *grid[From], rows, cols int, copyRun func([]To, []From)) {
	if dst.col != 1 && dst.row == 1 {
		dst.row, dst.col = dst.col, dst.row
		src.row, src.col = src.col, src.row
		rows, cols = cols, rows
	}
	switch {
	case dst.col == 1 && src.col == 1:
		if dst.row == cols && src.row == cols {
			rows, cols = 1, rows*cols
		}
		for i := range rows {
			copyRun(dst.data[i*dst.row:][:cols], src.data[i*src.row:][:cols])
		}
	case dst.col == 1 && src.row == 1 && cols >= turned:
		turnOver(dst, src, rows, cols)
	default:
		for i := range rows {
			for j := range cols {
				dst.data[i*dst.row+j*dst.col] = To(src.data[i*src.row+j*src.col])
			}
		}
	}
}

// turned is how many columns turnOver copies side by side.
const turned = 8

// turnOver is transfer from a matrix that is stored down its columns to one that is stored along its rows.
func turnOver[To, From float](dst *grid[To], src *grid[From], rows, cols int) {
	const band = 256 // so many rows stay in the second cache while their columns are filled
	for top := 0; top < rows; top += band {
		height := min(band, rows-top)
		for j := 0; j < cols; j += turned {
			j = min(j, cols-turned) // the last columns may overlap those before
			turnColumns(dst.data[top*dst.row+j:], dst.row, src.data[top+j*src.col:], src.col, height)
		}
	}
}

// turnColumns copies some rows, which lie row apart in dst, of the first columns, which lie col apart in src.
func turnColumns[To, From float](dst []To, row int, src []From, col, height int) {
	a := src[:height]
	column := func(j int) []From { return src[j*col:][:len(a)] }
	b, c, d, e, f, g, h := column(1), column(2), column(3), column(4), column(5), column(6), column(7)
	for i := range a {
		to := dst[i*row : i*row+turned : i*row+turned]
		to[0] = To(a[i])
		to[1] = To(b[i])
		to[2] = To(c[i])
		to[3] = To(d[i])
		to[4] = To(e[i])
		to[5] = To(f[i])
		to[6] = To(g[i])
		to[7] = To(h[i])
	}
}

func move[T float](dst, src []T) { copy(dst, src) }

func convert[To, From float](dst []To, src []From) {
	for i, x := range src[:len(dst)] {
		dst[i] = To(x)
	}
}
