package weights

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"strings"

	"github.com/nlpodyssey/gopickle/pickle"
	"github.com/nlpodyssey/gopickle/pytorch"
	"github.com/nlpodyssey/gopickle/types"
	"github.com/nlpodyssey/safetensors"
)

// An element is a type of number. If it is not a float, it has no decode.
type element struct {
	size   int
	decode func([]byte) float32
}

var order = binary.LittleEndian

// elements go by PyTorch's names.
var elements = map[string]element{
	"Double":   {8, func(b []byte) float32 { return float32(math.Float64frombits(order.Uint64(b))) }},
	"Float":    {4, func(b []byte) float32 { return math.Float32frombits(order.Uint32(b)) }},
	"Half":     {2, func(b []byte) float32 { return math.Float32frombits(pytorch.FloatBits16to32(order.Uint16(b))) }},
	"BFloat16": {2, func(b []byte) float32 { return math.Float32frombits(uint32(order.Uint16(b)) << 16) }},
	"Long":     {size: 8}, "Int": {size: 4}, "Short": {size: 2}, "Char": {size: 1}, "Byte": {size: 1}, "Bool": {size: 1},
}

func readSafetensors(raw []byte) (map[string]tensor, error) {
	file, err := safetensors.Deserialize(raw)
	if err != nil {
		return nil, damaged(err)
	}
	kinds := map[safetensors.DType]string{safetensors.F64: "Double", safetensors.F32: "Float", safetensors.F16: "Half", safetensors.BF16: "BFloat16"}
	tensors := map[string]tensor{}
	for _, named := range file.Tensors() {
		view := named.TensorView
		t := tensor{shape: make([]int, len(view.Shape())), strides: make([]int, len(view.Shape()))}
		t.storage = &storage{elements[kinds[view.DType()]], func() ([]byte, error) { return view.Data(), nil }}
		for axis, stride := len(t.shape)-1, 1; axis >= 0; axis-- {
			t.shape[axis], t.strides[axis] = int(view.Shape()[axis]), stride
			stride *= t.shape[axis]
		}
		tensors[named.Name] = t
	}
	return tensors, nil
}

// readZipped reads what torch.save writes today: an archive of a pickle and a file for each storage.
func readZipped(raw []byte) (map[string]tensor, error) {
	archive, err := zip.NewReader(bytes.NewReader(raw), int64(len(raw)))
	if err != nil {
		return nil, damaged(err)
	}
	for _, member := range archive.File {
		if path.Base(member.Name) != "data.pkl" {
			continue
		}
		index, err := fs.ReadFile(archive, member.Name)
		if err != nil {
			return nil, damaged(err)
		}
		tensors, storages, err := unpickle(bytes.NewReader(index))
		for key, s := range storages {
			s.load = func() ([]byte, error) { return fs.ReadFile(archive, path.Join(path.Dir(member.Name), "data", key)) }
		}
		return tensors, err
	}
	return nil, errors.New("it is a zip archive, but not one from torch.save")
}

// readLegacy reads what torch.save wrote before PyTorch 1.6: five pickles, of
// which the fourth is the object and the fifth lists the storages that follow.
func readLegacy(raw []byte) (map[string]tensor, error) {
	r := bytes.NewBuffer(raw)
	plain := pickle.NewUnpickler(r)
	for range 3 {
		if _, err := plain.Load(); err != nil {
			return nil, damaged(err)
		}
	}
	tensors, storages, err := unpickle(r)
	if err != nil {
		return nil, err
	}
	keys, err := plain.Load()
	if err != nil {
		return nil, damaged(err)
	}
	for _, key := range *keys.(*types.List) {
		s := storages[key.(string)]
		var count int64
		if err := binary.Read(r, order, &count); err != nil || count < 0 || count > int64(r.Len()/s.size) {
			return nil, damaged(io.ErrUnexpectedEOF)
		}
		data := r.Next(int(count) * s.size)
		s.load = func() ([]byte, error) { return data, nil }
	}
	return tensors, nil
}

// A builder stands in for one of the Python functions that a pickle of tensors names.
type builder func(args ...any) any

func (b builder) Call(args ...any) (any, error) { return b(args...), nil }

var builders = map[string]builder{
	"torch._utils._rebuild_parameter": func(args ...any) any { return args[0] },
	"torch._utils._rebuild_tensor_v2": func(args ...any) any {
		ints := func(tuple any) (list []int) {
			for _, n := range *tuple.(*types.Tuple) {
				list = append(list, n.(int))
			}
			return list
		}
		return tensor{args[0].(*storage), args[1].(int), ints(args[2]), ints(args[3])}
	},
}

// unpickle returns a pickle's state dictionary, and its storages by key, which cannot load yet.
func unpickle(r io.Reader) (map[string]tensor, map[string]*storage, error) {
	var foreign string
	storages, u := map[string]*storage{}, pickle.NewUnpickler(r)
	u.FindClass = func(module, name string) (any, error) {
		if e, ok := elements[strings.TrimSuffix(name, "Storage")]; ok && module == "torch" {
			return e, nil
		}
		if b, ok := builders[module+"."+name]; ok {
			return b, nil
		}
		foreign = module + "." + name
		return nil, errors.ErrUnsupported
	}
	u.PersistentLoad = func(id any) (any, error) {
		fields := *id.(*types.Tuple)
		key := fields[2].(string)
		if storages[key] == nil {
			storages[key] = &storage{fields[1].(element), func() ([]byte, error) { return nil, io.ErrUnexpectedEOF }}
		}
		return storages[key], nil
	}
	root, err := u.Load()
	if foreign != "" {
		return nil, nil, fmt.Errorf("it asks for Python's %q, and nothing in a file is run: save the weights alone, with torch.save(model.state_dict(), path)", foreign)
	}
	if err != nil {
		return nil, nil, damaged(err)
	}
	entries := entriesOf(root)
	for _, key := range []string{"state_dict", "model_state_dict", "model"} {
		if checkpoint := entriesOf(entries[key]); len(checkpoint) > 0 {
			entries = checkpoint
		}
	}
	tensors := map[string]tensor{}
	for name, value := range entries {
		if t, ok := value.(tensor); ok {
			tensors[name] = t
		}
	}
	return tensors, storages, nil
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
