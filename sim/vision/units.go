package vision

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"

	"rulelab/sim/internal/convnet"
)

// A Tap is a layer that the readout sees.
type Tap struct {
	Name                    string
	Channels, Height, Width int
}

// A Unit is one channel of a tap at one place. All three numbers count from 0.
type Unit struct {
	Tap               string
	Channel, Row, Col int
}

// String returns, for example, "conv2[17, 13, 12]".
func (u Unit) String() string { return fmt.Sprintf("%s[%d, %d, %d]", u.Tap, u.Channel, u.Row, u.Col) }

// A layout places the taps' units in one vector of features, each tap in the order in which the net stores it.
type layout struct {
	taps   []span
	pieces []span // the taps, cut small enough to stay in the cache
	units  int
}

// A span is the features from lo up to hi, which are a layer's units from first on.
type span struct {
	name          string
	shape         convnet.Shape
	layer         int
	lo, hi, first int
}

const pieceSize = 1 << 13

func newLayout(arch convnet.Arch) layout {
	var l layout
	for i, shape := range arch.Shapes(Size, Size) {
		if arch.Layers[i].Tap == "" {
			continue
		}
		tap := span{name: arch.Layers[i].Tap, shape: shape, layer: i, lo: l.units, hi: l.units + shape.Len()}
		l.taps, l.units = append(l.taps, tap), tap.hi
		for lo := tap.lo; lo < tap.hi; lo += pieceSize {
			l.pieces = append(l.pieces, span{layer: i, lo: lo, hi: min(lo+pieceSize, tap.hi), first: lo - tap.lo})
		}
	}
	return l
}

// of returns the span's part of a vector of all features.
func (s span) of(features []float32) []float32 { return features[s.lo:s.hi] }

func (l *layout) tapOf(feature int) *span {
	i := 0
	for feature >= l.taps[i].hi {
		i++
	}
	return &l.taps[i]
}

func (l *layout) unit(feature int) Unit {
	tap := l.tapOf(feature)
	channel, row, col := tap.shape.Unit(feature - tap.lo)
	return Unit{tap.name, channel, row, col}
}

// torchPlace returns where a feature comes if each tap is flattened by channel, row and column.
func (l *layout) torchPlace(feature int) int {
	tap := l.tapOf(feature)
	channel, row, col := tap.shape.Unit(feature - tap.lo)
	return tap.lo + (channel*tap.shape.Height+row)*tap.shape.Width + col
}

// features returns the place of each unit.
func (n *Network) features(units []Unit) ([]int, error) {
	places := make([]int, len(units))
	for i, u := range units {
		t := slices.IndexFunc(n.taps, func(s span) bool { return s.name == u.Tap })
		if t < 0 {
			return nil, fmt.Errorf("vision: unit %v: %s has no tap %q", u, n.name, u.Tap)
		}
		s := n.taps[t].shape
		if min(u.Channel, u.Row, u.Col) < 0 || u.Channel >= s.Channels || u.Row >= s.Height || u.Col >= s.Width {
			return nil, fmt.Errorf("vision: unit %v is outside its tap, which is %d × %d × %d", u, s.Channels, s.Height, s.Width)
		}
		places[i] = n.taps[t].lo + s.Index(u.Channel, u.Row, u.Col)
	}
	return places, nil
}

// Taps lists the layers that the readout sees, from the first to the last.
func (n *Network) Taps() []Tap {
	var taps []Tap
	for _, t := range n.taps {
		taps = append(taps, Tap{t.name, t.shape.Channels, t.shape.Height, t.shape.Width})
	}
	return taps
}

// Units returns the number of units in all taps: 580,416 for AlexNet and 1,445,632 for ResNet-18.
func (n *Network) Units() int { return n.units }

// RandomUnits draws so many different units, as a control for [Learner.Top].
func (n *Network) RandomUnits(count int, seed int64) []Unit {
	var units []Unit
	for _, feature := range stream(seed, forUnits, 0).Perm(n.units)[:min(max(count, 0), n.units)] {
		units = append(units, n.unit(feature))
	}
	return units
}

// A purpose keeps apart the random numbers that one seed gives for different things.
type purpose uint64

const (
	forTrials purpose = iota
	forTests
	forReference
	forStart
	forPool
	forUnits
	forPhotos
	forPictures
	forStandIn
)

func stream(seed int64, p purpose, index uint64) *rand.Rand {
	var key [32]byte
	for i, word := range []uint64{uint64(seed), uint64(p), index} {
		binary.LittleEndian.PutUint64(key[8*i:], word)
	}
	return rand.New(rand.NewChaCha8(key))
}
