package cell

import (
	"context"

	"rulelab/stdlib/display"
)

// Execute runs one cell and sends its output to f. Cancelling ctx interrupts
// the cell. The error, if any, is an [*Error]. Calls must not overlap.
func (s *Session) Execute(ctx context.Context, code string, f display.Frontend) error {
	defer display.Attach(ctx, f)()
	return s.run(ctx, code, f)
}
