package canvas

import (
	"image"
	"image/color"
	"math/rand/v2"
	"testing"
)

func TestIndexingKeepsTheColoursOfAreas(t *testing.T) {
	for _, c := range []struct {
		name     string
		colors   int
		spread   int
		paletted bool
		most     int
	}{
		{"few colours", 200, 256, true, 0},
		{"many close colours", 900, 16, true, areaError},
		{"many distant colours", 900, 256, false, 0},
	} {
		rng := rand.New(rand.NewPCG(1, 1))
		img := image.NewRGBA(image.Rect(0, 0, 4*c.colors, 3))
		for cell := range c.colors {
			fill := color.RGBA{R: uint8(rng.IntN(c.spread)), G: uint8(rng.IntN(c.spread)), B: uint8(rng.IntN(c.spread)), A: 255}
			for i := range 12 {
				img.SetRGBA(4*cell+i%4, i/4, fill)
			}
		}
		got := indexed(img)
		if _, paletted := got.(*image.Paletted); paletted != c.paletted {
			t.Errorf("%s: got a %T", c.name, got)
		}
		for x := range img.Rect.Dx() {
			a, b := img.RGBAAt(x, 1), got.At(x, 1).(color.RGBA)
			r, g, l := int(a.R)-int(b.R), int(a.G)-int(b.G), int(a.B)-int(b.B)
			if r*r+g*g+l*l > c.most {
				t.Fatalf("%s: %v became %v", c.name, a, b)
			}
		}
	}
}
