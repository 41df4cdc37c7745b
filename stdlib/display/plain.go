package display

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/gonum/mat"
)

// The limits of plain text.
const (
	maxText     = 20_000 // bytes
	maxElements = 200    // of one slice or map
	maxDepth    = 20
)

// clip shortens s to about maxText bytes.
func clip(s string) string {
	if len(s) <= maxText {
		return s
	}
	end := maxText
	for end > maxText-utf8.UTFMax && !utf8.RuneStart(s[end]) {
		end--
	}
	return fmt.Sprintf("%s… (%d more bytes)", s[:end], len(s)-end)
}

// plain formats v as the verb %v does, but follows pointers, and ends on cyclic and huge values.
func plain(v any) string {
	var p printer
	p.value(reflect.ValueOf(v), 0)
	return p.String()
}

type printer struct {
	strings.Builder
	path []reference // the pointers, maps and slices that are being printed
}

type reference struct {
	address uintptr
	typ     reflect.Type
}

func (p *printer) value(v reflect.Value, depth int) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		p.WriteString("<nil>")
		return
	}
	if v.CanInterface() && p.byMethod(v.Interface()) {
		return
	}
	if k := v.Kind(); k == reflect.Pointer || k == reflect.Map || k == reflect.Slice && v.Len() > 0 {
		ref := reference{v.Pointer(), v.Type()}
		if slices.Contains(p.path, ref) {
			p.WriteString("<cycle>")
			return
		}
		p.path = append(p.path, ref)
		defer func() { p.path = p.path[:len(p.path)-1] }()
	}
	if depth > maxDepth {
		p.WriteString("…")
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		p.WriteString("&")
		p.value(v.Elem(), depth+1)
	case reflect.Struct:
		p.list("{", "}", v.NumField(), func(i int) {
			if strings.HasPrefix(v.Type().PkgPath(), "rulelab/sim") { // options and results are long rows of numbers
				p.WriteString(v.Type().Field(i).Name + ":")
			}
			p.value(v.Field(i), depth+1)
		})
	case reflect.Slice, reflect.Array:
		p.list("[", "]", v.Len(), func(i int) { p.value(v.Index(i), depth+1) })
	case reflect.Map:
		entries := sortedEntries(v)
		p.list("map[", "]", len(entries), func(i int) {
			p.value(entries[i].key, depth+1)
			p.WriteString(":")
			p.value(entries[i].value, depth+1)
		})
	case reflect.String:
		p.WriteString(clip(v.String()))
	case reflect.Func:
		fmt.Fprintf(p, "<%s>", v.Type())
	default:
		fmt.Fprint(p, v)
	}
}

// byMethod prints v if it knows how to print itself.
func (p *printer) byMethod(v any) bool {
	switch v := byAddress(v).(type) {
	case fmt.Formatter:
		p.WriteString(clip(fmt.Sprint(v)))
	case error:
		p.WriteString(clip(v.Error()))
	case fmt.Stringer:
		p.WriteString(clip(v.String()))
	case mat.Matrix:
		p.WriteString("<" + matrixCaption(v) + ">")
	default:
		return false
	}
	return true
}

func (p *printer) list(open, end string, n int, element func(i int)) {
	p.WriteString(open)
	for i := range n {
		if i > 0 {
			p.WriteString(" ")
		}
		if i == maxElements || p.Len() > maxText {
			fmt.Fprintf(p, "… (%d more)", n-i)
			break
		}
		element(i)
	}
	p.WriteString(end)
}

type entry struct{ key, value reflect.Value }

func sortedEntries(m reflect.Value) []entry {
	entries := make([]entry, 0, m.Len())
	for key, value := range m.Seq2() {
		entries = append(entries, entry{key, value})
	}
	slices.SortFunc(entries, func(a, b entry) int { return compareKeys(a.key, b.key) })
	return entries
}

func compareKeys(a, b reflect.Value) int {
	switch {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.Kind() == reflect.String:
		return cmp.Compare(a.String(), b.String())
	case a.Kind() == reflect.Struct:
		for i := range a.NumField() {
			if c := compareKeys(a.Field(i), b.Field(i)); c != 0 {
				return c
			}
		}
		return 0
	case a.Kind() == reflect.Array:
		for i := range a.Len() {
			if c := compareKeys(a.Index(i), b.Index(i)); c != 0 {
				return c
			}
		}
		return 0
	case a.Kind() == reflect.Pointer:
		return cmp.Compare(a.Pointer(), b.Pointer())
	}
	return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
}
