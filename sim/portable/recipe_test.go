package portable_test

import (
	"bytes"
	"errors"
	"runtime"
	"testing"

	"rulelab/sim/portable"
)

func adder(n int) func(int) int { return func(x int) int { return x + n } }

var portableAdder = portable.Recipe("adder", adder)

func TestRecipesTellClosuresApart(t *testing.T) {
	two, three := portableAdder(2), portableAdder(3)
	runtime.GC()
	var packed [][]byte
	for _, f := range []func(int) int{two, three, portableAdder(2)} {
		data, err := portable.Pack(f)
		if err != nil {
			t.Fatal(err)
		}
		revived, err := portable.Unpack(data)
		if err != nil || revived.(func(int) int)(10) != f(10) {
			t.Fatalf("%q revives wrongly: %v", data, err)
		}
		packed = append(packed, data)
	}
	if bytes.Equal(packed[0], packed[1]) || !bytes.Equal(packed[0], packed[2]) {
		t.Errorf("the bytes do not follow the argument: %q", packed)
	}
	if _, err := portable.Pack(adder(2)); !errors.Is(err, portable.ErrCompiled) {
		t.Errorf("a closure without a recipe gives %v", err)
	}
}
