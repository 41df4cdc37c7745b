package vision

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"math"
	"math/rand/v2"

	"rulelab/sim/internal/convnet"
	"rulelab/sim/internal/f32"
	"rulelab/sim/work"
)

// PictureOptions are the settings of [Network.Preferred].
type PictureOptions struct {
	// Steps is the number of steps of Adam; 512.
	Steps int
	// Rate is Adam's learning rate; 0.05.
	Rate float64
	// Steady leaves out the random shift (up to 5 pixels) and turn (up to 10°)
	// at each step, which keep a picture from exploiting single pixels.
	Steady bool
	Seed   int64
	// Context cancels the work.
	Context context.Context
}

// A Picture is a grey image that excites a unit.
type Picture struct {
	Unit Unit
	// Image covers the unit's receptive field and a margin. Its bounds are its place in the whole image.
	Image *image.Gray
	// Response is the unit's response to it, before the ReLU.
	Response float64
}

// Preferred finds each unit's preferred feature by gradient ascent on a grey
// image, after Olah, Mordvintsev and Schubert (doi:10.23915/distill.00007).
// The image is normalised as for ImageNet, and its levels are kept between black and white.
func (n *Network) Preferred(units []Unit, o PictureOptions) ([]Picture, error) {
	o.Steps, o.Rate = cmp.Or(o.Steps, 512), cmp.Or(o.Rate, 0.05)
	if o.Steps < 0 || o.Rate < 0 || !finite(o.Rate) {
		return nil, fmt.Errorf("vision: pictures need positive Steps and Rate, not %d and %g", o.Steps, o.Rate)
	}
	places, err := n.features(units)
	if err != nil {
		return nil, err
	}
	task := work.Start(o.Context, "Finding preferred features", int64(len(units))*int64(o.Steps))
	defer task.End()
	pictures := make([]Picture, len(units))
	err = inParallel(task, len(units), func(i int, team *convnet.Team) error {
		p := n.newPainter(units[i], n.tapOf(places[i]).layer, team)
		pictures[i] = p.paint(task, o, stream(o.Seed, forPictures, uint64(places[i])))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return pictures, nil
}

// maxShift is the farthest that a picture is moved.
const maxShift = 5

// A painter runs the network on one unit's receptive field alone, which gives that unit the response that the whole image would.
type painter struct {
	unit         Unit
	net          *convnet.Net
	layer, index int
	crop, canvas image.Rectangle // what the net sees, and what is painted
	x, y         float64         // the field's centre
	levels       []float64       // of the canvas
	sources      []source        // for each pixel of the crop
}

// A source is the canvas's pixel above and to the left of where a point falls, and how far beyond it the point is.
type source struct {
	at          int // negative outside the canvas
	right, down float64
}

func (n *Network) newPainter(u Unit, layer int, team *convnet.Team) *painter {
	size, stride, pad := n.model.Field(layer)
	field := image.Rect(0, 0, size, size).Add(image.Pt(u.Col*stride-pad, u.Row*stride-pad))
	whole := image.Rect(0, 0, Size, Size)
	p := &painter{unit: u, layer: layer, crop: field.Intersect(whole), canvas: field.Intersect(whole).Inset(-maxShift - 1)}
	p.x, p.y = float64(field.Min.X+field.Max.X-1)/2, float64(field.Min.Y+field.Max.Y-1)/2
	skipped := p.crop.Min.Div(stride)
	p.crop.Min = skipped.Mul(stride)
	model, input := n.model.Through(layer), convnet.Shape{Channels: 3, Height: p.crop.Dy(), Width: p.crop.Dx()}
	p.net = convnet.New(model, convnet.Config{Input: input, Images: 1, InputGradient: true}, team)
	p.index = model.Shapes(input.Height, input.Width)[layer].Index(u.Channel, u.Row-skipped.Y, u.Col-skipped.X)
	p.levels, p.sources = make([]float64, p.canvas.Dx()*p.canvas.Dy()), make([]source, input.Height*input.Width)
	return p
}

func (p *painter) paint(task *work.Task, o PictureOptions, rng *rand.Rand) Picture {
	n := len(p.levels)
	logits, gradient, first, second := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range logits {
		logits[i] = 0.01 * rng.NormFloat64()
		p.levels[i] = sigmoid(logits[i])
	}
	shift := func() float64 { return float64(rng.IntN(8) + rng.IntN(4) - maxShift) }
	for step := 1.0; step <= float64(o.Steps) && task.Err() == nil; step++ {
		var dx, dy, turn float64
		if !o.Steady {
			dx, dy, turn = shift(), shift(), float64(rng.IntN(21)-10)
		}
		// Following the rectified response lets a picture choose a phase, where shifts would average it away.
		// A small slope below zero gets a silent unit started.
		slope := float32(1)
		if p.respond(dx, dy, turn) <= 0 {
			slope = 0.05
		}
		p.backward(gradient, slope)
		const beta1, beta2 = 0.9, 0.999
		rate := o.Rate * math.Sqrt(1-math.Pow(beta2, step)) / (1 - math.Pow(beta1, step))
		for i, g := range gradient {
			g *= p.levels[i] * (1 - p.levels[i])
			first[i], second[i] = beta1*first[i]+(1-beta1)*g, beta2*second[i]+(1-beta2)*g*g
			logits[i] += rate * first[i] / (math.Sqrt(second[i]) + 1e-8)
			p.levels[i] = sigmoid(logits[i])
		}
		task.Add(1)
	}
	img := image.NewGray(p.canvas)
	for i, level := range p.levels {
		img.Pix[i] = greyLevel(level)
		p.levels[i] = float64(img.Pix[i]) / 255
	}
	return Picture{p.unit, img, p.respond(0, 0, 0)}
}

// corners returns the four pixels of the canvas around a source, with their weights.
func (p *painter) corners(s source) (pixels [4]int, weights [4]float64) {
	below := s.at + p.canvas.Dx()
	return [4]int{s.at, s.at + 1, below, below + 1},
		[4]float64{(1 - s.right) * (1 - s.down), s.right * (1 - s.down), (1 - s.right) * s.down, s.right * s.down}
}

// respond shows the canvas, shifted and turned about the field's centre, on a middle grey.
func (p *painter) respond(dx, dy, degrees float64) float64 {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	planes := p.net.Image(0)
	for i := range p.sources {
		x, y := float64(p.crop.Min.X+i%p.crop.Dx())-p.x, float64(p.crop.Min.Y+i/p.crop.Dx())-p.y
		x, y = cos*x-sin*y+dx+p.x-float64(p.canvas.Min.X), sin*x+cos*y+dy+p.y-float64(p.canvas.Min.Y)
		level := 0.5
		if p.sources[i].at = -1; x >= 0 && y >= 0 && int(x) < p.canvas.Dx()-1 && int(y) < p.canvas.Dy()-1 {
			p.sources[i], level = source{int(y)*p.canvas.Dx() + int(x), x - math.Floor(x), y - math.Floor(y)}, 0
			pixels, weights := p.corners(p.sources[i])
			for k, pixel := range pixels {
				level += weights[k] * p.levels[pixel]
			}
		}
		for c := range 3 {
			planes[c*len(p.sources)+i] = (float32(level) - imageNetMean[c]) / imageNetSD[c]
		}
	}
	p.net.Forward(1)
	return float64(p.net.Activity(p.layer, 0)[p.index])
}

// backward sets gradient to that of slope times the last response, by the canvas's levels.
func (p *painter) backward(gradient []float64, slope float32) {
	p.net.Backward(func(layer, _ int, g []float32) {
		if clear(g); layer == p.layer {
			g[p.index] = slope
		}
	}, f32.Step{})
	clear(gradient)
	planes := p.net.ImageGradient(0)
	for i, s := range p.sources {
		if s.at < 0 {
			continue
		}
		var g float32
		for c := range 3 {
			g += planes[c*len(p.sources)+i] / imageNetSD[c]
		}
		pixels, weights := p.corners(s)
		for k, pixel := range pixels {
			gradient[pixel] += weights[k] * float64(g)
		}
	}
}
