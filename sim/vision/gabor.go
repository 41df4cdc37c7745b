package vision

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// None stands for zero in a setting whose zero value takes a default: Gabor.Noise and Options.Momentum.
const None = -1

// A Gabor is a grating under a Gaussian window. With x right and y down from its centre, a pixel is
//
//	Background + window × ((1 + Contrast × cos(2π Cycles u/227 + Phase))/2 − Background) + noise
//
// where u = x cos(Orientation) + y sin(Orientation). It is grey, not clipped,
// and reaches the network without ImageNet's normalisation. The zero value is the study's patch.
type Gabor struct {
	// Orientation is in degrees clockwise from vertical bars, and Phase in degrees too.
	Orientation, Phase float64
	// Cycles is the number of cycles across the image; 20.
	Cycles float64
	// Sigma is the window's standard deviation in pixels; 227/6.
	Sigma float64
	// Contrast is 1 for bars from black to white; 1.
	Contrast float64
	// Background is what the patch fades to: 0 for black, as in the study, or 0.5 for grey.
	Background float64
	// X and Y move the patch from the middle of the image, in pixels right and down.
	X, Y float64
	// Noise is the standard deviation of each pixel's Gaussian noise; 0.02, or [None].
	Noise float64
}

func (g Gabor) withDefaults() Gabor {
	g.Cycles, g.Sigma = cmp.Or(g.Cycles, 20), cmp.Or(g.Sigma, Size/6.0)
	g.Contrast, g.Noise = cmp.Or(g.Contrast, 1), cmp.Or(g.Noise, 0.02)
	return g
}

func (g Gabor) check() error {
	switch sum := g.Orientation + g.Phase + g.Cycles + g.Sigma + g.Contrast + g.Background + g.X + g.Y + g.Noise; {
	case !finite(sum):
		return fmt.Errorf("the patch has a setting that is not finite: %+v", g)
	case g.Cycles < 0 || g.Cycles > Size/2.0:
		return fmt.Errorf("the patch has %g cycles across the image, and %d pixels can show from 0 to %g", g.Cycles, Size, Size/2.0)
	case g.Sigma < 0 || g.Contrast < 0 || g.Noise < 0 && g.Noise != None:
		return fmt.Errorf("the patch's Sigma, Contrast and Noise cannot be negative: %+v", g)
	}
	return nil
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// Rotated returns g turned clockwise by so many degrees.
func (g Gabor) Rotated(degrees float64) Gabor {
	g.Orientation += degrees
	return g
}

// Pixels returns the patch as the network sees it, with noise from the given seed.
func (g Gabor) Pixels(seed int64) *mat.Dense {
	pixels, m := make([]float32, Size*Size), mat.NewDense(Size, Size, nil)
	stimulus{Gabor: g.withDefaults(), noise: uint64(seed)}.draw(pixels)
	for i, p := range pixels {
		m.Set(i/Size, i%Size, float64(p))
	}
	return m
}

// Image returns [Gabor.Pixels] as a picture, clipped to black and white.
func (g Gabor) Image(seed int64) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, Size, Size))
	for i, p := range g.Pixels(seed).RawMatrix().Data {
		img.Pix[i] = greyLevel(p)
	}
	return img
}

func greyLevel(x float64) uint8 { return uint8(math.Round(255 * min(max(x, 0), 1))) }

// A Transfer is how the test's patches differ from the trained ones. The zero value doubles the frequency.
type Transfer struct {
	// Frequency multiplies Cycles. Where another field is set, zero leaves it as it was.
	Frequency float64
	// Rotate turns the reference, and the targets with it, in degrees.
	Rotate float64
	// X and Y move the patch, in pixels.
	X, Y float64
}

func (t Transfer) withDefaults() Transfer {
	if t == (Transfer{}) {
		t.Frequency = 2
	}
	t.Frequency = cmp.Or(t.Frequency, 1)
	return t
}

// Of returns the test's reference, given the trained one.
func (t Transfer) Of(g Gabor) Gabor {
	t, g = t.withDefaults(), g.withDefaults()
	g.Cycles, g.X, g.Y = g.Cycles*t.Frequency, g.X+t.X, g.Y+t.Y
	return g.Rotated(t.Rotate)
}

// A stimulus is a patch with one draw of its noise.
type stimulus struct {
	Gabor
	noise uint64
	slot  int // its place among a pool's images of this patch
}

// quantiles holds 65,536 equally likely values of a standard normal variable, so that 16 random bits make one draw.
var quantiles = sync.OnceValue(func() *[1 << 16]float32 {
	var q [1 << 16]float32
	for i := range q {
		q[i] = float32(distuv.UnitNormal.Quantile((float64(i) + 0.5) / float64(len(q))))
	}
	return &q
})

// draw writes the pixels. The window and the wave each split into a factor for the row and one for the column.
func (s stimulus) draw(pixels []float32) {
	type factor struct{ window, cos, sin float32 }
	factors := func(shift, slope, phase float64) (f [Size]factor) {
		for i := range f {
			d := float64(i) - (Size-1)/2 - shift
			window := math.Exp(-d * d / (2 * s.Sigma * s.Sigma))
			if window < 1e-12 {
				continue // Products of such numbers would be subnormal, and slow.
			}
			sin, cos := math.Sincos(2*math.Pi*s.Cycles/Size*slope*d + phase)
			f[i] = factor{float32(window), float32(window * cos), float32(window * sin)}
		}
		return f
	}
	sin, cos := math.Sincos(s.Orientation * math.Pi / 180)
	cols, rows := factors(s.X, cos, s.Phase*math.Pi/180), factors(s.Y, sin, 0)
	background, amplitude, sd := float32(s.Background), float32(s.Contrast/2), float32(max(s.Noise, 0))
	normal, rng := quantiles(), rand.NewPCG(s.noise, s.noise)
	var bits uint64
	for y, r := range rows {
		line := (*[Size]float32)(pixels[y*Size:])
		r = factor{r.window * (0.5 - background), r.cos * amplitude, r.sin * amplitude}
		for x := range line {
			if bits >>= 16; x%4 == 0 {
				bits = rng.Uint64()
			}
			c := &cols[x]
			line[x] = background + r.window*c.window + r.cos*c.cos - r.sin*c.sin + sd*normal[uint16(bits)]
		}
	}
}
