package npz

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/mat"
)

// An Array is numbers in row-major order, with their shape.
type Array struct {
	Shape []int
	Data  []float64
}

// IsArray reports whether data begins as a .npy file does.
func IsArray(data []byte) bool { return bytes.HasPrefix(data, npy.Magic[:]) }

// Decode reads a .npy file of any real type.
func Decode(data []byte) (Array, error) {
	r := bytes.NewReader(data)
	header, err := readHeader(r)
	if err != nil {
		return Array{}, fmt.Errorf("its NumPy header is damaged: %w", err)
	}
	dtype := strings.Trim(header.Descr.Type, `'"`)
	decode, ok := decoders[strings.TrimLeft(dtype, "<>|=")]
	if !ok {
		return Array{}, fmt.Errorf("it holds NumPy type %s; save it with .astype(float)", header.Descr.Type)
	}
	var order binary.ByteOrder = binary.LittleEndian
	if dtype[0] == '>' {
		order = binary.BigEndian
	}
	a := Array{Shape: header.Descr.Shape}
	size := 1.0
	for _, n := range a.Shape {
		size *= float64(n)
	}
	if size > float64(r.Len()) || slices.ContainsFunc(a.Shape, func(n int) bool { return n < 0 }) {
		return Array{}, errShort
	}
	if a.Data, err = decode(data[len(data)-r.Len():], order, int(size)); err != nil {
		return Array{}, errShort
	}
	if header.Descr.Fortran && len(a.Shape) > 1 && size > 0 {
		if len(a.Shape) > 2 {
			return Array{}, fmt.Errorf("it has %d dimensions in Fortran order", len(a.Shape))
		}
		a.Data = mat.DenseCopyOf(mat.NewDense(a.Shape[1], a.Shape[0], a.Data).T()).RawMatrix().Data
	}
	return a, nil
}

var errShort = errors.New("it ends before its array does")

// readHeader turns npy's panics on a malformed header into errors.
func readHeader(r io.Reader) (header npy.Header, err error) {
	defer func() {
		if recover() != nil {
			err = npy.ErrInvalidNumPyFormat
		}
	}()
	reader, err := npy.NewReader(r)
	if err != nil {
		return header, err
	}
	return reader.Header, nil
}

var decoders = map[string]func([]byte, binary.ByteOrder, int) ([]float64, error){
	"f8": decodeAs[float64], "f4": decodeAs[float32], "b1": decodeAs[uint8],
	"i1": decodeAs[int8], "i2": decodeAs[int16], "i4": decodeAs[int32], "i8": decodeAs[int64],
	"u1": decodeAs[uint8], "u2": decodeAs[uint16], "u4": decodeAs[uint32], "u8": decodeAs[uint64],
}

type number interface {
	float32 | float64 | int | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

func decodeAs[T number](data []byte, order binary.ByteOrder, n int) ([]float64, error) {
	values := make([]T, n)
	_, err := binary.Decode(data, order, values)
	return convert[float64](values), err
}

func convert[To, From number](values []From) []To {
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = To(v)
	}
	return out
}

// writeHeader starts a .npy file. The npy package's own writer knows no shape beyond two dimensions.
func writeHeader(w io.Writer, dtype string, shape []int) error {
	var sizes strings.Builder
	for _, n := range shape {
		fmt.Fprintf(&sizes, "%d, ", n)
	}
	const preamble, alignment = 10, 64
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", dtype, sizes.String())
	text += strings.Repeat(" ", alignment-1-(preamble+len(text))%alignment) + "\n"
	header := binary.LittleEndian.AppendUint16(append(npy.Magic[:], 1, 0), uint16(len(text)))
	_, err := w.Write(append(header, text...))
	return err
}

func writeFloats(w io.Writer, values []float64) error {
	buffer := make([]byte, 0, 8*min(len(values), 1<<12))
	for part := range slices.Chunk(values, 1<<12) {
		buffer = buffer[:0]
		for _, v := range part {
			buffer = binary.LittleEndian.AppendUint64(buffer, math.Float64bits(v))
		}
		if _, err := w.Write(buffer); err != nil {
			return err
		}
	}
	return nil
}
