package fig

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Contours draws lines of equal value on every heat map and map, and marks them on the colour
// bar. With no levels, it takes round numbers. Lines stop at cells without a value.
func (f *Figure) Contours(levels ...float64) *Figure {
	return f.eachHeat("Contours", func(p *panel) { p.heat.contoured, p.heat.levels = true, slices.Clone(levels) })
}

func (h *heat) contourLevels() []float64 {
	if !h.contoured || len(h.levels) > 0 {
		return h.levels
	}
	var levels []float64
	scale := h.scale()
	for _, t := range (autoTicks{most: 6, log: h.log}).Ticks(scale.Min, scale.Max) {
		if at := scale.Norm(t.Value); at > 0.02 && at < 0.98 && !t.IsMinor() {
			levels = append(levels, t.Value)
		}
	}
	return levels
}

// contourStyle is dark on a light colour and light on a dark one.
func (h *heat) contourStyle(scale plot.Axis, level float64) draw.LineStyle {
	if color.GrayModel.Convert(h.palette.At(scale.Norm(level))).(color.Gray).Y < 135 {
		return draw.LineStyle{Color: color.White, Width: 0.6}
	}
	return draw.LineStyle{Color: ink, Width: 0.6}
}

func (h *heat) drawContours(c draw.Canvas, p *plot.Plot) {
	for _, level := range h.contourLevels() {
		var path vg.Path
		for _, ends := range h.contour(level) {
			from, _ := locate(c, p, ends[0][0], ends[0][1])
			to, _ := locate(c, p, ends[1][0], ends[1][1])
			if c.Contains(from) && c.Contains(to) {
				path.Move(from)
				path.Line(to)
			}
		}
		c.SetLineStyle(h.contourStyle(h.scale(), level))
		c.Stroke(path)
	}
}

// contour returns the segments of one level by marching squares, as pairs of (column, row).
func (h *heat) contour(level float64) [][2][2]float64 {
	var segments [][2][2]float64
	corners := [5][2]int{{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}}
	for row := range h.rows - 1 {
	squares:
		for column := range h.columns - 1 {
			var v [5]float64
			for k, corner := range corners {
				i := (row+corner[1])*h.columns + column + corner[0]
				if h.states[i] != cellValue {
					continue squares
				}
				v[k] = h.values[i] - level
			}
			var cuts [][2]float64
			for k := range 4 {
				if (v[k] >= 0) != (v[k+1] >= 0) {
					t, a, b := v[k]/(v[k]-v[k+1]), corners[k], corners[k+1]
					cuts = append(cuts, [2]float64{float64(column+a[0]) + t*float64(b[0]-a[0]), float64(row+a[1]) + t*float64(b[1]-a[1])})
				}
			}
			// At a saddle, the centre's side decides which corners are cut off.
			if len(cuts) == 4 && (v[0]+v[1]+v[2]+v[3] >= 0) != (v[0] >= 0) {
				cuts = append(cuts[1:], cuts[0])
			}
			for pair := range slices.Chunk(cuts, 2) {
				segments = append(segments, [2][2]float64(pair))
			}
		}
	}
	return segments
}
