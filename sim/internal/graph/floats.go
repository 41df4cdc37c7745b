package graph

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
)

// Floats are numbers that JSON holds exactly, infinities and NaN included: as
// the base64 of their little-endian bytes.
type Floats []float64

// MarshalText implements [encoding.TextMarshaler].
func (f Floats) MarshalText() ([]byte, error) {
	raw, err := binary.Append(nil, binary.LittleEndian, []float64(f))
	return base64.StdEncoding.AppendEncode(nil, raw), err
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (f *Floats) UnmarshalText(text []byte) error {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil || len(raw)%8 != 0 {
		return errors.New("a list of numbers is malformed")
	}
	*f = make(Floats, len(raw)/8)
	_, err = binary.Decode(raw, binary.LittleEndian, []float64(*f))
	return err
}
