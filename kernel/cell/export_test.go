package cell

// Value returns the value of a variable.
func (s *Session) Value(name string) any { return s.scope.Variable(name).Value().Interface() }
