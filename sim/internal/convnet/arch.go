// Package convnet runs and trains AlexNet's and ResNet-18's convolutions in float32.
//
// A [Model] holds weights, and a [Net] holds what one goroutine needs to run
// it on a few images. Activity is stored as [image][block][row][column][32],
// a block being 32 channels; only the input is plain planes. Work is divided
// so that each number is computed by one job in one order, and so results do
// not depend on the number of cores or on which images share a batch.
package convnet

import (
	"fmt"

	"rulelab/sim/internal/f32"
)

const (
	block  = f32.Block
	square = block * block
	// none is the From of the first layer, and the Skip of a layer without a shortcut.
	none = -1
)

// A Shape is the size of one image's activity in a layer.
type Shape struct{ Channels, Height, Width int }

// Len returns the number of units.
func (s Shape) Len() int { return s.Channels * s.Height * s.Width }

// Index returns where a layer stores the given unit.
func (s Shape) Index(channel, row, col int) int {
	return ((channel/block*s.Height+row)*s.Width+col)*block + channel%block
}

// Unit is the inverse of [Shape.Index].
func (s Shape) Unit(index int) (channel, row, col int) {
	pixel := index / block
	return pixel/(s.Height*s.Width)*block + index%block, pixel / s.Width % s.Height, pixel % s.Width
}

// A Layer is a convolution or, if it has no Name, a maximum over 3×3 pixels.
type Layer struct {
	// Name and Norm are PyTorch's names for the convolution and for its batch
	// normalisation. A convolution without one has a bias.
	Name, Norm string
	// Tap names the layer's output, if the readout sees it.
	Tap string
	// From is the layer that feeds this one, and Skip one that is added before the ReLU.
	From, Skip                   int
	In, Out, Kernel, Stride, Pad int
	ReLU                         bool
}

// An Arch is a list of layers, each fed by earlier ones.
type Arch struct {
	Name   string
	Layers []Layer
}

// conv appends a rectified convolution of the last layer, and returns it for adjustment.
func (a *Arch) conv(name, tap string, out, kernel, stride, pad int) *Layer {
	l := Layer{Name: name, Tap: tap, From: len(a.Layers) - 1, Skip: none, In: 3, Out: out, Kernel: kernel, Stride: stride, Pad: pad, ReLU: true}
	if l.From != none {
		l.In = a.Layers[l.From].Out
	}
	a.Layers = append(a.Layers, l)
	return &a.Layers[len(a.Layers)-1]
}

func (a *Arch) pool(tap string, pad int) {
	a.conv("", tap, a.Layers[len(a.Layers)-1].Out, 3, 2, pad).ReLU = false
}

// AlexNet returns the convolutions of torchvision's AlexNet.
func AlexNet() Arch {
	a := Arch{Name: "AlexNet"}
	a.conv("features.0", "conv1", 64, 11, 4, 2)
	a.pool("pool1", 0)
	a.conv("features.3", "conv2", 192, 5, 1, 2)
	a.pool("pool2", 0)
	a.conv("features.6", "conv3", 384, 3, 1, 1)
	a.conv("features.8", "conv4", 256, 3, 1, 1)
	a.conv("features.10", "conv5", 256, 3, 1, 1)
	a.pool("pool3", 0)
	return a
}

// ResNet18 returns the convolutions of ResNet-18, as torchvision and timm name them.
func ResNet18() Arch {
	a := Arch{Name: "ResNet-18"}
	a.conv("conv1", "stem", 64, 7, 2, 3).Norm = "bn1"
	a.pool("pool", 1)
	for i := range 8 {
		stage, out := fmt.Sprint("layer", 1+i/2), 64<<(i/2)
		name, input := fmt.Sprintf("%s.%d.", stage, i%2), len(a.Layers)-1
		stride, skip := 1, input
		if out != a.Layers[input].Out {
			shortcut := a.conv(name+"downsample.0", "", out, 1, 2, 0)
			shortcut.Norm, shortcut.ReLU = name+"downsample.1", false
			stride, skip = 2, input+1
		}
		first := a.conv(name+"conv1", "", out, 3, stride, 1)
		first.Norm, first.From, first.In = name+"bn1", input, a.Layers[input].Out
		second := a.conv(name+"conv2", "", out, 3, 1, 1)
		second.Norm, second.Skip = name+"bn2", skip
		if i%2 == 1 {
			second.Tap = stage
		}
	}
	return a
}

// Shapes returns each layer's shape for images of the given size.
func (a Arch) Shapes(height, width int) []Shape {
	shapes := make([]Shape, len(a.Layers))
	for i, l := range a.Layers {
		in := Shape{Height: height, Width: width}
		if l.From != none {
			in = shapes[l.From]
		}
		side := func(n int) int { return (n+2*l.Pad-l.Kernel)/l.Stride + 1 }
		shapes[i] = Shape{l.Out, side(in.Height), side(in.Width)}
	}
	return shapes
}

// Field gives the receptive fields of a layer: along either axis, unit i sees
// size pixels from i×stride − pad.
func (a Arch) Field(layer int) (size, stride, pad int) {
	if layer == none {
		return 1, 1, 0
	}
	l := a.Layers[layer]
	size, stride, pad = a.Field(l.From)
	return size + (l.Kernel-1)*stride, stride * l.Stride, pad + l.Pad*stride
}

// Label names a convolution for a reader. PyTorch only numbers AlexNet's, which go by their taps.
func (l Layer) Label() string {
	if l.Norm == "" {
		return l.Tap
	}
	return l.Name
}
