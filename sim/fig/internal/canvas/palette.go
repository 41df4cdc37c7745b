package canvas

import (
	"encoding/binary"
	"image"
	"image/color"
)

const (
	mostColors = 1 << 14 // past this, a picture is a photograph

	// Errors are squared distances between colours, in steps of 1/255.
	areaError = 4 * 4   // the most for a colour that fills an area, such as a cell of a map
	edgeError = 24 * 24 // the most for one that only softens edges
)

// A tint is one of a picture's colours.
type tint struct {
	color.RGBA
	pixels  int
	fills   bool  // somewhere it fills a block of pixels
	nearest uint8 // its entry in the palette
	error   int
}

// indexed returns an opaque picture with a palette of 256 colours, if that looks the same, and
// otherwise the picture itself. As a PNG it is a third of the size, and is encoded in half the time.
func indexed(img *image.RGBA) image.Image {
	var tints []tint
	known := map[uint32]uint16{}
	which, width := make([]uint16, len(img.Pix)/4), img.Rect.Dx()
	for start := 0; start < len(which); {
		value, end := binary.LittleEndian.Uint32(img.Pix[4*start:]), start+1
		for end < len(which) && binary.LittleEndian.Uint32(img.Pix[4*end:]) == value {
			end++
		}
		id, seen := known[value]
		if !seen {
			if len(tints) == mostColors {
				return img
			}
			id, known[value] = uint16(len(tints)), uint16(len(tints))
			tints = append(tints, tint{RGBA: img.RGBAAt(start%width, start/width), error: 1 << 20})
		}
		tints[id].pixels += end - start
		if end-start >= 3 && start >= width && which[start-width] == id && which[start-width+2] == id {
			tints[id].fills = true
		}
		for ; start < end; start++ {
			which[start] = id
		}
	}
	palette, faithful := choosePalette(tints)
	if !faithful {
		return img
	}
	small := image.NewPaletted(img.Rect, palette)
	for i, id := range which {
		small.Pix[i] = tints[id].nearest
	}
	return small
}

// choosePalette keeps adding the tint that is worst served, and reports whether all end within their allowed error.
func choosePalette(tints []tint) (palette color.Palette, faithful bool) {
	for next := 0; len(palette) < 256 && tints[next].error > 0; {
		chosen, worst := tints[next].RGBA, 0
		faithful = true
		for i := range tints {
			t := &tints[i]
			r, g, b := int(t.R)-int(chosen.R), int(t.G)-int(chosen.G), int(t.B)-int(chosen.B)
			if distance := r*r + g*g + b*b; distance < t.error {
				t.error, t.nearest = distance, uint8(len(palette))
			}
			need := t.error
			if t.fills {
				need *= edgeError / areaError
			}
			if need > edgeError {
				faithful = false
			}
			// The colours of lines and large areas come out exact, as far as the palette's room allows.
			if need *= 1 + min(t.pixels/1000, 1000); need > worst {
				next, worst = i, need
			}
		}
		palette = append(palette, chosen)
	}
	return palette, faithful
}
