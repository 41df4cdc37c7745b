//go:build !amd64 || noasm

package vec

// A Mode is held on amd64 alone.
type Mode struct{}

// HoldMode does nothing here.
func HoldMode() Mode { return Mode{} }

// Release does nothing here.
func (Mode) Release() {}
