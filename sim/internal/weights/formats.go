package weights

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/nlpodyssey/gopickle/pickle"
	"github.com/nlpodyssey/gopickle/pytorch"
	"github.com/nlpodyssey/gopickle/types"
	"github.com/nlpodyssey/safetensors"
)

func readSafetensors(path string) (map[string]tensor, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := safetensors.Deserialize(raw)
	if err != nil {
		return nil, damaged(err)
	}
	tensors := map[string]tensor{}
	for _, named := range file.Tensors() {
		view := named.TensorView
		t := tensor{shape: make([]int, len(view.Shape())), strides: make([]int, len(view.Shape()))}
		for axis, stride := len(t.shape)-1, 1; axis >= 0; axis-- {
			t.shape[axis], t.strides[axis] = int(view.Shape()[axis]), stride
			stride *= t.shape[axis]
		}
		data, order := view.Data(), binary.LittleEndian
		switch view.DType() {
		case safetensors.F64:
			t.at = func(i int) float32 { return float32(math.Float64frombits(order.Uint64(data[8*i:]))) }
		case safetensors.F32:
			t.at = func(i int) float32 { return math.Float32frombits(order.Uint32(data[4*i:])) }
		case safetensors.F16:
			t.at = func(i int) float32 { return math.Float32frombits(pytorch.FloatBits16to32(order.Uint16(data[2*i:]))) }
		case safetensors.BF16:
			t.at = func(i int) float32 { return math.Float32frombits(uint32(order.Uint16(data[2*i:])) << 16) }
		}
		tensors[named.Name] = t
	}
	return tensors, nil
}

// readZipped verifies the archive's checksums, which the decoder does not read far enough to see.
func readZipped(path string) (map[string]tensor, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, damaged(err)
	}
	defer archive.Close()
	for _, member := range archive.File {
		r, err := member.Open()
		if err == nil {
			_, err = io.Copy(io.Discard, r)
		}
		if err != nil {
			return nil, damaged(fmt.Errorf("%s: %w", member.Name, err))
		}
	}
	return readPickled(path)
}

// parameter unpickles a torch.nn.Parameter as its tensor.
type parameter struct{}

func (parameter) Call(args ...any) (any, error) { return args[0], nil }

func readPickled(path string) (map[string]tensor, error) {
	var foreign string
	root, err := pytorch.LoadWithUnpickler(path, func(r io.Reader) pickle.Unpickler {
		u := pickle.NewUnpickler(r)
		u.FindClass = func(module, name string) (any, error) {
			if module == "torch._utils" && name == "_rebuild_parameter" {
				return parameter{}, nil
			}
			foreign = module + "." + name
			return nil, errors.ErrUnsupported
		}
		return u
	})
	if foreign != "" {
		return nil, fmt.Errorf("it asks for Python's %q, and nothing in a file is run: save the weights alone, with torch.save(model.state_dict(), path)", foreign)
	}
	if err != nil {
		return nil, damaged(err)
	}
	entries := entriesOf(root)
	for _, key := range []string{"state_dict", "model_state_dict", "model"} {
		if checkpoint := entriesOf(entries[key]); len(checkpoint) > 0 {
			entries = checkpoint
		}
	}
	tensors := map[string]tensor{}
	for name, value := range entries {
		if t, ok := value.(*pytorch.Tensor); ok {
			tensors[name] = fromPickle(t)
		}
	}
	return tensors, nil
}

func entriesOf(dictionary any) map[string]any {
	entries := map[string]any{}
	switch d := dictionary.(type) {
	case *types.OrderedDict:
		for key, entry := range d.Map {
			entries[fmt.Sprint(key)] = entry.Value
		}
	case *types.Dict:
		for _, entry := range *d {
			entries[fmt.Sprint(entry.Key)] = entry.Value
		}
	}
	return entries
}

func fromPickle(t *pytorch.Tensor) tensor {
	var data []float32
	switch s := t.Source.(type) {
	case *pytorch.FloatStorage:
		data = s.Data
	case *pytorch.HalfStorage:
		data = s.Data
	case *pytorch.BFloat16Storage:
		data = s.Data
	case *pytorch.DoubleStorage:
		for _, v := range s.Data {
			data = append(data, float32(v))
		}
	}
	if len(data) == 0 {
		return tensor{shape: t.Size}
	}
	// A view that reaches outside its storage panics here, where Open recovers.
	data, last := data[t.StorageOffset:], 0
	for axis, n := range t.Size {
		reach := max(n-1, 0) * t.Stride[axis]
		last, _ = last+reach, data[reach]
	}
	_ = data[last]
	return tensor{t.Size, t.Stride, func(i int) float32 { return data[i] }}
}
