package canvas

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"strconv"
	"strings"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// pdf embeds fonts with their Unicode tables, where gonum's canvas knows Western European letters only.
// fpdf measures y from the top of the page and transforms in PDF's own space, which is also vg's.
type pdf struct {
	doc           *fpdf.Fpdf
	width, height vg.Length
	pen           pen
	saved         []pen
	fonts         map[string]bool
	images        int
}

type pen struct {
	color  color.NRGBA
	width  float64
	dashes []float64
	offset float64
}

func newPDF(width, height vg.Length) *pdf {
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: width.Points(), Ht: height.Points()}})
	doc.SetCatalogSort(true)
	doc.AddPage()
	doc.SetLineJoinStyle("round")
	c := &pdf{doc: doc, width: width, height: height, fonts: map[string]bool{}}
	c.Push()
	vg.Initialize(c)
	return c
}

func (c *pdf) Size() (w, h vg.Length) { return c.width, c.height }

func (c *pdf) SetLineWidth(w vg.Length) { c.pen.width = w.Points() }

func (c *pdf) SetLineDash(dashes []vg.Length, offset vg.Length) {
	c.pen.dashes, c.pen.offset = nil, offset.Points()
	for _, d := range dashes {
		c.pen.dashes = append(c.pen.dashes, d.Points())
	}
}

func (c *pdf) SetColor(ink color.Color) {
	if ink == nil {
		ink = color.Black
	}
	c.pen.color = color.NRGBAModel.Convert(ink).(color.NRGBA)
}

func (c *pdf) Rotate(radians float64) {
	sin, cos := math.Sincos(radians)
	c.doc.Transform(fpdf.TransformMatrix{A: cos, B: sin, C: -sin, D: cos})
}

func (c *pdf) Translate(by vg.Point) {
	c.doc.Transform(fpdf.TransformMatrix{A: 1, D: 1, E: by.X.Points(), F: by.Y.Points()})
}

func (c *pdf) Scale(x, y float64) { c.doc.Transform(fpdf.TransformMatrix{A: x, D: y}) }

func (c *pdf) Push() {
	c.saved = append(c.saved, c.pen)
	c.doc.TransformBegin()
}

func (c *pdf) Pop() {
	last := len(c.saved) - 1
	c.pen, c.saved = c.saved[last], c.saved[:last]
	c.doc.TransformEnd()
}

func (c *pdf) Stroke(p vg.Path) {
	if c.pen.width > 0 && len(p) > 0 {
		c.doc.SetLineWidth(c.pen.width)
		c.doc.SetDashPattern(c.pen.dashes, c.pen.offset)
		c.paint(p, "D")
	}
}

func (c *pdf) Fill(p vg.Path) {
	if len(p) > 0 {
		c.paint(p, "F")
	}
}

func (c *pdf) useColor() {
	r, g, b := int(c.pen.color.R), int(c.pen.color.G), int(c.pen.color.B)
	c.doc.SetDrawColor(r, g, b)
	c.doc.SetFillColor(r, g, b)
	c.doc.SetTextColor(r, g, b)
	c.doc.SetAlpha(float64(c.pen.color.A)/255, "Normal")
}

func (c *pdf) xy(p vg.Point) (x, y float64) { return p.X.Points(), (c.height - p.Y).Points() }

func (c *pdf) paint(p vg.Path, style string) {
	c.useColor()
	for i, part := range p {
		x, y := c.xy(part.Pos)
		switch part.Type {
		case vg.MoveComp:
			c.doc.MoveTo(x, y)
		case vg.LineComp:
			c.doc.LineTo(x, y)
		case vg.ArcComp:
			const steps = 32
			for k := range steps + 1 {
				sin, cos := math.Sincos(part.Start + part.Angle*float64(k)/steps)
				to := c.doc.LineTo
				if i == 0 && k == 0 {
					to = c.doc.MoveTo
				}
				to(x+cos*part.Radius.Points(), y-sin*part.Radius.Points())
			}
		case vg.CurveComp:
			x0, y0 := c.xy(part.Control[0])
			x1, y1 := c.xy(part.Control[len(part.Control)-1])
			if len(part.Control) == 1 {
				fromX, fromY := c.doc.GetXY()
				x0, y0, x1, y1 = (fromX+2*x0)/3, (fromY+2*y0)/3, (x+2*x1)/3, (y+2*y1)/3
			}
			c.doc.CurveBezierCubicTo(x0, y0, x1, y1, x, y)
		case vg.CloseComp:
			c.doc.ClosePath()
		}
	}
	c.doc.DrawPath(style)
}

func (c *pdf) FillString(face font.Face, at vg.Point, s string) {
	if face.Font.Size == 0 {
		return
	}
	name := face.Name()
	if !c.fonts[name] {
		var file bytes.Buffer
		if _, err := face.Face.WriteSourceTo(nil, &file); err != nil {
			c.doc.SetError(err)
		}
		c.doc.AddUTF8FontFromBytes(name, "", file.Bytes())
		c.fonts[name] = true
	}
	c.useColor()
	c.doc.SetFont(name, "", face.Font.Size.Points())
	x, y := c.xy(at)
	c.doc.Text(x, y, strings.Map(func(r rune) rune {
		if r > math.MaxUint16 { // fpdf's font tables end here
			return '?'
		}
		return r
	}, printable(s)))
}

func (c *pdf) DrawImage(to vg.Rectangle, img image.Image) {
	var file bytes.Buffer
	if err := png.Encode(&file, enlarged(img, to)); err != nil {
		c.doc.SetError(err)
	}
	c.images++
	name, options := strconv.Itoa(c.images), fpdf.ImageOptions{ImageType: "png", AllowNegativePosition: true}
	c.doc.RegisterImageOptionsReader(name, options, &file)
	c.doc.SetAlpha(1, "Normal")
	x, y := c.xy(vg.Point{X: to.Min.X, Y: to.Max.Y})
	c.doc.ImageOptions(name, x, y, to.Size().X.Points(), to.Size().Y.Points(), false, options, 0, "")
}

func (c *pdf) Bytes() ([]byte, error) {
	c.Pop()
	var file bytes.Buffer
	err := c.doc.Output(&file)
	return file.Bytes(), err
}
