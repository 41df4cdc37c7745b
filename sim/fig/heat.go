package fig

import (
	"image"
	"image/color"
	imagedraw "image/draw"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A cellState says why a cell has no colour from the palette.
type cellState uint8

const (
	cellValue cellState = iota
	cellUndefined
	cellDiverged
	cellPending
)

var cellStates = [...]struct {
	name  string
	color color.NRGBA
}{
	cellUndefined: {"undefined", rgb(0xd4d4d4)},
	cellDiverged:  {"diverged", rgb(0x737373)},
	cellPending:   {"not yet run", rgb(0xfbf5e6)},
}

// heat draws a table of values as coloured cells, centred on whole coordinates.
type heat struct {
	rows, columns int
	values        []float64 // by rows; row r is at y = r
	states        []cellState
	flipped       bool // row 0 is at the top

	palette   Palette
	low, high float64 // NaN: from the values
	log       bool
	whole     bool // the values are counts
	label     string
	noBar     bool
	contoured bool
	levels    []float64 // of the contours; none: automatic
	picture   image.Image
	classes   legend // if set, value i has the colour of swatch i
}

func isEmpty(m mat.Matrix) bool {
	if dense, ok := m.(*mat.Dense); m == nil || (ok && dense == nil) {
		return true
	}
	if sym, ok := m.(*mat.SymDense); ok && sym == nil {
		return true
	}
	rows, columns := m.Dims()
	return rows == 0 || columns == 0
}

func newHeat(m mat.Matrix) *Figure {
	h := &heat{low: math.NaN(), high: math.NaN()}
	h.rows, h.columns = m.Dims()
	h.values = mat.DenseCopyOf(m).RawMatrix().Data
	h.states = make([]cellState, len(h.values))
	for i, v := range h.values {
		if !finite(v) {
			h.states[i] = cellUndefined
		}
	}
	if s := h.span(); min(-s.low, s.high) > 0.1*max(-s.low, s.high) {
		h.palette = BlueRed
	}
	return h.figure()
}

func (h *heat) figure() *Figure {
	f := newPanel()
	p := f.panel
	p.heat, p.x.pad, p.y.pad = h, 0, 0
	p.x.add(-0.5, float64(h.columns)-0.5)
	p.y.add(-0.5, float64(h.rows)-0.5)
	p.plot.X.Width, p.plot.Y.Width = 0, 0
	if h.flipped {
		p.plot.Y.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
	}
	p.add(h)
	p.fit()
	return f
}

// Heat draws a matrix as it is written, with row 0 at the top, beside a colour bar.
// Values of both signs get a palette that is centred on zero.
func Heat(m mat.Matrix) *Figure {
	if isEmpty(m) {
		return failed("Heat needs a matrix with rows and columns")
	}
	f := newHeat(m)
	p, h := f.panel, f.panel.heat
	h.flipped = true
	p.plot.Y.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
	p.plot.X.Tick.Marker, p.plot.Y.Tick.Marker = rankTicks(count(0, h.columns)), rankTicks(count(0, h.rows))
	p.sizeCells(min(28, 1.8*vg.Inch/vg.Length(max(h.rows, h.columns))))
	return f
}

// sizeCells makes cells square with the given side, unless the panel would be a sliver.
func (p *panel) sizeCells(side vg.Length) {
	p.area = vg.Point{X: side * vg.Length(p.heat.columns), Y: side * vg.Length(p.heat.rows)}
	p.rigid = min(p.area.X, p.area.Y) >= 0.7*vg.Inch
	p.area = vg.Point{X: max(p.area.X, 0.7*vg.Inch), Y: max(p.area.Y, 0.7*vg.Inch)}
}

// Map draws z over two parameters, with z.At(i, j) at x[i] and y[j], as a sweep's
// grid holds it. Every value gets a cell of the same size, however the values are spaced.
func Map(x, y []float64, z mat.Matrix) *Figure {
	if isEmpty(z) {
		return failed("Map needs a matrix with rows and columns")
	}
	if rows, columns := z.Dims(); rows != len(x) || columns != len(y) {
		return failed("Map has %d values of x and %d of y, so z must be %d×%d, not %d×%d", len(x), len(y), len(x), len(y), rows, columns)
	}
	f := newHeat(z.T())
	p := f.panel
	p.plot.X.Tick.Marker, p.plot.Y.Tick.Marker = rankTicks(slices.Clone(x)), rankTicks(slices.Clone(y))
	p.area = inches(1.9, 1.9)
	return f
}

// Picture draws an image, without axes and without blurring its pixels.
func Picture(img image.Image) *Figure {
	if img == nil || img.Bounds().Empty() {
		return failed("Picture needs an image with pixels")
	}
	b := img.Bounds()
	own := image.NewNRGBA(image.Rect(0, 0, b.Dx(), b.Dy()))
	imagedraw.Draw(own, own.Rect, img, b.Min, imagedraw.Src)
	f := (&heat{rows: b.Dy(), columns: b.Dx(), flipped: true, noBar: true, picture: own}).figure()
	f.panel.plot.HideAxes()
	f.panel.sizeCells(1.5 * vg.Inch / vg.Length(max(b.Dx(), b.Dy())))
	return f
}

// eachHeat changes every panel that draws values as colours.
func (f *Figure) eachHeat(method string, change func(*panel)) *Figure {
	found := false
	f.each(func(p *panel) {
		if p.heat != nil && p.heat.picture == nil {
			found = true
			change(p)
		}
	})
	if !found {
		f.fail("%s needs a heat map or a map, and the figure has none", method)
	}
	return f
}

// Names labels the rows and columns of a heat map. Either list may be nil.
func (f *Figure) Names(rows, columns []string) *Figure {
	return f.eachHeat("Names", func(p *panel) {
		h := p.heat
		if (rows != nil && len(rows) != h.rows) || (columns != nil && len(columns) != h.columns) {
			f.fail("there are %d row names and %d column names for a %d×%d matrix", len(rows), len(columns), h.rows, h.columns)
			return
		}
		if rows != nil {
			p.plot.Y.Tick.Marker, p.plot.Y.Tick.Length = nameTicks(slices.Clone(rows)), 0
		}
		if columns != nil {
			p.plot.X.Tick.Marker, p.plot.X.Tick.Length, p.plot.X.Padding = nameTicks(slices.Clone(columns)), 0, 2
		}
		// Grow to give every name its line, up to a page.
		line := smallStyle.Font.Size
		if named := vg.Length(max(len(rows), len(columns))); named*line > max(p.area.X, p.area.Y) {
			p.sizeCells(min(line, 6*vg.Inch/vg.Length(max(h.rows, h.columns))))
			p.area.X = max(p.area.X, min(6*vg.Inch, line*vg.Length(len(columns))))
			p.area.Y = max(p.area.Y, min(6*vg.Inch, line*vg.Length(len(rows))))
		}
	})
}

// Colors sets the palette of every heat map and map.
func (f *Figure) Colors(palette Palette) *Figure {
	if palette < 0 || int(palette) >= len(paletteStops) {
		return f.fail("there is no palette %d", palette)
	}
	return f.eachHeat("Colors", func(p *panel) { p.heat.palette = palette })
}

// ColorRange sets the values at the ends of the colour bar. NaN leaves an end to
// the data. An end that cuts values off is drawn as an arrow.
func (f *Figure) ColorRange(low, high float64) *Figure {
	if low >= high {
		return f.fail("a range runs from low to high, not from %g to %g", low, high)
	}
	return f.eachHeat("ColorRange", func(p *panel) { p.heat.low, p.heat.high = low, high })
}

// LogColors makes the colour bar logarithmic. Values of zero or less take its lowest colour.
func (f *Figure) LogColors() *Figure {
	return f.eachHeat("LogColors", func(p *panel) { p.heat.log = true })
}

// ColorLabel names the colour bar.
func (f *Figure) ColorLabel(text string) *Figure {
	return f.eachHeat("ColorLabel", func(p *panel) { p.heat.label = text })
}

// NoColorBar removes the colour bar of every panel.
func (f *Figure) NoColorBar() *Figure {
	return f.eachHeat("NoColorBar", func(p *panel) { p.heat.noBar = true })
}

// NoAxes removes the axes and ticks of every panel.
func (f *Figure) NoAxes() *Figure { return f.each(func(p *panel) { p.plot.HideAxes() }) }

func (h *heat) span() span {
	s := emptySpan()
	for i, v := range h.values {
		if h.states[i] == cellValue {
			s.add(v)
		}
	}
	return s
}

// scale returns an axis that takes a value to its place in the palette.
func (h *heat) scale() plot.Axis {
	data := axisData{span: h.span(), fixed: &[2]float64{h.low, h.high}}
	a := plot.Axis{Scale: plot.LinearScale{}}
	if h.log {
		a.Scale = logScale{}
	} else if h.palette == BlueRed {
		data.add(-data.low, -data.high)
		if data.high <= 0 {
			data.add(-1, 1)
		}
	}
	data.fit(&a)
	data.repair(&a)
	return a
}

func (h *heat) image() image.Image {
	if h.picture != nil {
		return h.picture
	}
	scale := h.scale()
	img := image.NewRGBA(image.Rect(0, 0, h.columns, h.rows))
	for i, v := range h.values {
		fill := cellStates[h.states[i]].color
		switch {
		case h.states[i] != cellValue:
		case h.classes != nil:
			fill = faded(h.classes[int(v)].icon.(swatch).color, 1)
		default:
			fill = h.palette.At(scale.Norm(v))
		}
		y := i / h.columns
		if !h.flipped {
			y = h.rows - 1 - y
		}
		img.SetRGBA(i%h.columns, y, color.RGBA(fill))
	}
	return img
}

func (h *heat) Plot(c draw.Canvas, p *plot.Plot) {
	// Only the cells whose centres are on the axes are drawn.
	shown := func(a *plot.Axis, n int) (first, last int) {
		return int(max(0, math.Ceil(a.Min))), int(min(float64(n-1), math.Floor(a.Max)))
	}
	x0, x1 := shown(&p.X, h.columns)
	y0, y1 := shown(&p.Y, h.rows)
	if x0 > x1 || y0 > y1 {
		return
	}
	a, _ := locate(c, p, max(float64(x0)-0.5, p.X.Min), max(float64(y0)-0.5, p.Y.Min))
	b, _ := locate(c, p, min(float64(x1)+0.5, p.X.Max), min(float64(y1)+0.5, p.Y.Max))
	if !h.flipped {
		y0, y1 = h.rows-1-y1, h.rows-1-y0
	}
	cells := h.image().(interface {
		SubImage(image.Rectangle) image.Image
	}).SubImage(image.Rect(x0, y0, x1+1, y1+1))
	c.DrawImage(vg.Rectangle{Min: vg.Point{X: a.X, Y: min(a.Y, b.Y)}, Max: vg.Point{X: b.X, Y: max(a.Y, b.Y)}}, cells)
	h.drawContours(c, p)
	if h.picture == nil {
		outline(c, c.Rectangle)
	}
}

func outline(c draw.Canvas, r vg.Rectangle) {
	style := draw.LineStyle{Color: ink, Width: 0.375}
	for _, x := range []vg.Length{r.Min.X, r.Max.X} {
		c.StrokeLine2(style, x, r.Min.Y, x, r.Max.Y)
	}
	for _, y := range []vg.Length{r.Min.Y, r.Max.Y} {
		c.StrokeLine2(style, r.Min.X, y, r.Max.X, y)
	}
}

func (h *heat) covers(*plot.Plot, vg.Rectangle) bool { return true }

// key explains the colours that are not on the colour bar.
func (h *heat) key() legend {
	var key legend
	for class, e := range h.classes {
		if slices.Contains(h.values, float64(class)) {
			key = append(key, e)
		}
	}
	for state := cellUndefined; state <= cellPending; state++ {
		if slices.Contains(h.states, state) {
			key = append(key, entry{cellStates[state].name, swatch{cellStates[state].color}})
		}
	}
	return key
}
