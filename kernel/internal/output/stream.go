package output

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// A stream is a cell's standard output or standard error.
type stream struct {
	*Batcher
	name string
}

func (s stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := p
	if start, ok := s.partial[s.name]; ok {
		text = append(start, p...)
		delete(s.partial, s.name)
	}
	if n := whole(text); n < len(text) {
		text, s.partial[s.name] = text[:n], slices.Clone(text[n:])
	}

	u := &s.used
	if room := maxText - u.text; len(text) > room {
		n := whole(text[:room])
		s.addText(s.name, text[:n])
		u.text = maxText
		s.drop(text[n:])
		return len(p), nil
	}
	u.text += len(text)
	s.addText(s.name, text)
	return len(p), nil
}

// whole returns the length of text without an unfinished character at its end.
func whole(text []byte) int {
	for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) {
			if !utf8.FullRune(text[i:]) {
				return i
			}
			break
		}
	}
	return len(text)
}

// drop counts text that is past the limit, and remembers its end.
func (s stream) drop(text []byte) {
	u := &s.used
	if u.dropped == 0 {
		s.notice("This cell has printed %d MB. Of the rest, only the last lines are shown, when the cell ends.", maxText>>20)
	}
	u.dropped += len(text)
	u.tailName = s.name
	u.tail = append(u.tail, last(text, tailSize)...)
	if len(u.tail) > 2*tailSize {
		u.tail = append(u.tail[:0], last(u.tail, tailSize)...)
	}
}

func last(text []byte, n int) []byte { return text[max(0, len(text)-n):] }

// addTail shows the end of the text that was dropped, from the start of a line if it has one.
func (b *Batcher) addTail() {
	u := &b.used
	tail := last(u.tail, tailSize)
	if len(tail) == 0 {
		return
	}
	if len(tail) < u.dropped {
		if _, lines, _ := bytes.Cut(tail, []byte("\n")); len(lines) > 0 {
			tail = lines
		}
		tail = bytes.ToValidUTF8(tail, nil)
		b.notice("%d bytes left out", u.dropped-len(tail))
	}
	b.add(Event{Kind: Stream, Name: u.tailName, Text: tail})
	u.tail, u.dropped = nil, 0
}
