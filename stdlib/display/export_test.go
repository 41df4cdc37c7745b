package display

// Forget removes the front end, as if none had ever been attached.
func Forget() { attached.Store(nil) }
