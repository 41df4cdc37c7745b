package fig

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// HLine draws a thin dashed line across every panel at y.
func (f *Figure) HLine(y float64) *Figure {
	return f.each(func(p *panel) {
		at := []float64{y}
		onAxis(&p.plot.Y, at)
		p.y.add(at...)
		p.add(guide{at: at[0], horizontal: true})
	})
}

// VLine draws a thin dashed line up every panel at x.
func (f *Figure) VLine(x float64) *Figure {
	return f.each(func(p *panel) {
		at := []float64{x}
		onAxis(&p.plot.X, at)
		p.x.add(at...)
		p.add(guide{at: at[0]})
	})
}

// Note marks the point (x, y) of every panel, and writes text beside it.
func (f *Figure) Note(x, y float64, text string) *Figure {
	return f.Add(Series{X: []float64{x}, Y: []float64{y}, Labels: []string{text}, Style: Rings, Color: ink, Width: 2})
}

type guide struct {
	at         float64
	horizontal bool
}

func (g guide) Plot(c draw.Canvas, p *plot.Plot) {
	style := draw.LineStyle{Color: guideGrey, Width: 0.75, Dashes: []vg.Length{2.25, 2.25}}
	if g.horizontal {
		if y := c.Y(p.Y.Norm(g.at)); c.ContainsY(y) {
			c.StrokeLine2(style, c.Min.X, y, c.Max.X, y)
		}
	} else if x := c.X(p.X.Norm(g.at)); c.ContainsX(x) {
		c.StrokeLine2(style, x, c.Min.Y, x, c.Max.Y)
	}
}

func (g guide) covers(p *plot.Plot, box vg.Rectangle) bool {
	if g.horizontal {
		y := vg.Length(p.Y.Norm(g.at))
		return touches(vg.Point{Y: y}, vg.Point{X: 1, Y: y}, box)
	}
	x := vg.Length(p.X.Norm(g.at))
	return touches(vg.Point{X: x}, vg.Point{X: x, Y: 1}, box)
}

// crosses mark values of x along the foot of a panel.
type crosses []float64

func (xs crosses) Plot(c draw.Canvas, p *plot.Plot) {
	for _, x := range xs {
		if at := (vg.Point{X: c.X(p.X.Norm(x)), Y: c.Min.Y + 4}); c.Contains(at) {
			xs.Thumbnail(&draw.Canvas{Canvas: c, Rectangle: vg.Rectangle{Min: at, Max: at}})
		}
	}
}

func (crosses) Thumbnail(c *draw.Canvas) {
	const arm = 2
	style, at := draw.LineStyle{Color: Color(1), Width: 0.9}, c.Center()
	c.StrokeLine2(style, at.X-arm, at.Y-arm, at.X+arm, at.Y+arm)
	c.StrokeLine2(style, at.X-arm, at.Y+arm, at.X+arm, at.Y-arm)
}

func (crosses) covers(_ *plot.Plot, box vg.Rectangle) bool { return box.Min.Y < 0.1 }
