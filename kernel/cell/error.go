package cell

// An Error says why a cell failed, in the three parts that Jupyter shows.
type Error struct {
	Name      string
	Message   string
	Traceback []string
}

func (e *Error) Error() string { return e.Name + ": " + e.Message }
