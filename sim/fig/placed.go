package fig

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A placedPanel is a panel whose margins and legend have been worked out for one drawing.
type placedPanel struct {
	*panel
	x, y          extent
	titleOverhang vg.Length
	corner        *vg.Point // of the legend, from (0, 0) to (1, 1); nil: beside the panel
	bar           *colorBar
}

// plotFor returns a copy of the plot that is ready to be drawn with a data area of the given size.
func (p *panel) plotFor(size vg.Point) *plot.Plot {
	q := *p.plot
	p.x.repair(&q.X)
	p.y.repair(&q.Y)
	if p.equal && !isLog(&q.X) && !isLog(&q.Y) {
		unit := max((q.X.Max-q.X.Min)/float64(size.X), (q.Y.Max-q.Y.Min)/float64(size.Y))
		widen := func(a *plot.Axis, length vg.Length) {
			middle, half := (a.Min+a.Max)/2, unit*float64(length)/2
			a.Min, a.Max = middle-half, middle+half
		}
		widen(&q.X, size.X)
		widen(&q.Y, size.Y)
	}
	chooseTicks(&q.X, size.X, true)
	chooseTicks(&q.Y, size.Y, false)
	if p.y.unlabelled {
		ticks := slices.Clone(q.Y.Tick.Marker.Ticks(q.Y.Min, q.Y.Max))
		for i, t := range ticks {
			if !t.IsMinor() {
				ticks[i].Label = " "
			}
		}
		q.Y.Tick.Marker = plot.ConstantTicks(ticks)
	}
	return &q
}

// takeTexts removes the title and the centred axis labels from q, for us to draw. gonum centres
// a title on the labels too, and on a log axis makes room for a label where it does not draw it.
func takeTexts(q *plot.Plot) (title, xLabel, yLabel string) {
	title, q.Title.Text = q.Title.Text, ""
	if q.X.Label.Position == draw.PosCenter {
		xLabel, q.X.Label.Text = q.X.Label.Text, ""
	}
	if q.Y.Label.Position == draw.PosCenter {
		yLabel, q.Y.Label.Text = q.Y.Label.Text, ""
	}
	return title, xLabel, yLabel
}

// frame returns the rectangle on which q must be drawn for its data to fall on area.
func frame(q *plot.Plot, area vg.Rectangle) vg.Rectangle {
	outer := vg.Rectangle{Min: area.Min.Sub(vg.Point{X: 200, Y: 200}), Max: area.Max.Add(vg.Point{X: 10, Y: 40})}
	for range 8 { // gonum's padding depends a little on the size
		got := q.DataCanvas(draw.Canvas{Rectangle: outer})
		low, high := area.Min.Sub(got.Min), area.Max.Sub(got.Max)
		outer.Min, outer.Max = outer.Min.Add(low), outer.Max.Add(high)
		if math.Sqrt(float64(low.Dot(low)+high.Dot(high))) < 0.05 {
			break
		}
	}
	return outer
}

func (p *panel) place() *placedPanel {
	q := p.plotFor(p.area)
	title, xLabel, yLabel := takeTexts(q)
	outer := frame(q, vg.Rectangle{Max: p.area})
	placed := &placedPanel{
		panel: p,
		x:     extent{-outer.Min.X, p.area.X, outer.Max.X - p.area.X},
		y:     extent{max(3, outer.Max.Y-p.area.Y), p.area.Y, -outer.Min.Y},
	}
	if xLabel != "" {
		placed.y.after += q.X.Label.TextStyle.Height(xLabel) + q.X.Label.Padding
		over := (q.X.Label.TextStyle.Width(xLabel) - p.area.X) / 2
		placed.x = placed.x.union(extent{before: over, after: over})
	}
	if yLabel != "" {
		placed.x.before = max(placed.x.before, -outer.Min.X+q.Y.Label.TextStyle.Height(yLabel)+q.Y.Label.Padding+1)
		over := (q.Y.Label.TextStyle.Width(yLabel) - p.area.Y) / 2
		placed.y = placed.y.union(extent{before: over, after: over})
	}
	var beside vg.Length
	if p.heat != nil && !p.heat.noBar {
		placed.bar = p.heat.colorBar(p.area.Y)
		beside = placed.bar.width()
	}
	if len(p.legend) > 0 && !p.legendBelow {
		if placed.corner = p.clearCorner(q); placed.corner == nil {
			size := p.legend.size(p.area.Y)
			beside += legendInset + size.X
		}
	}
	placed.x.after = max(placed.x.after, beside)
	if title != "" {
		placed.y.before = max(placed.y.before, q.Title.TextStyle.Height(title)+q.Title.Padding+1)
		placed.titleOverhang = max(0, q.Title.TextStyle.Width(title)-p.area.X) / 2
		placed.x = placed.x.union(extent{before: placed.titleOverhang, after: placed.titleOverhang})
	}
	return placed
}

func (p *placedPanel) draw(c draw.Canvas) {
	if p.rigid {
		size := p.area.Scale(min(c.Size().X/p.area.X, c.Size().Y/p.area.Y))
		c.Min = vg.Point{X: c.Center().X - size.X/2, Y: c.Max.Y - size.Y}
		c.Max = c.Min.Add(size)
	}
	q := p.plotFor(c.Size())
	title, xLabel, yLabel := takeTexts(q)
	outer := frame(q, c.Rectangle)
	q.Draw(within(c, outer))
	upright := q.Y.Label.TextStyle
	upright.Rotation += math.Pi / 2
	write(c, q.Title.TextStyle, vg.Point{X: c.Center().X, Y: c.Max.Y + q.Title.Padding}, draw.XCenter, draw.YBottom, title)
	write(c, q.X.Label.TextStyle, vg.Point{X: c.Center().X, Y: outer.Min.Y - q.X.Label.Padding}, draw.XCenter, draw.YTop, xLabel)
	write(c, upright, vg.Point{X: outer.Min.X - q.Y.Label.Padding - 1, Y: c.Center().Y}, draw.XCenter, draw.YBottom, yLabel)
	right := c.Max.X
	if p.bar != nil {
		p.bar.draw(c)
		right += p.bar.width()
	}
	if len(p.legend) > 0 && !p.legendBelow {
		at := vg.Point{X: right + legendInset, Y: c.Max.Y}
		if p.corner != nil {
			box := legendBox(c.Size(), p.legend.size(p.area.Y), *p.corner)
			at = c.Min.Add(vg.Point{X: box.Min.X, Y: box.Max.Y})
		}
		p.legend.draw(c, at, p.area.Y)
	}
}
