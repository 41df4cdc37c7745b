// Package cell runs the cells of a notebook.
package cell

import (
	"context"

	"github.com/traefik/yaegi/interp"

	"rulelab/stdlib/display"
)

// A Session holds what the cells run so far have declared.
type Session struct{ yaegi *interp.Interpreter }

// New returns an empty session.
func New() (*Session, error) { return &Session{interp.New(interp.Options{})}, nil }

// Close ends the session.
func (s *Session) Close() error { return nil }

// Reset forgets all that the cells have declared.
func (s *Session) Reset() { s.yaegi = interp.New(interp.Options{}) }

func (s *Session) run(ctx context.Context, code string, f display.Frontend) error {
	v, err := s.yaegi.EvalWithContext(ctx, code)
	if err != nil {
		return &Error{Name: "Error", Message: err.Error(), Traceback: []string{err.Error()}}
	}
	if v.IsValid() {
		f.Result(display.Of(v.Interface()))
	}
	return nil
}
