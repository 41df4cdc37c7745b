package randprog

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
)

var (
	//go:embed helpers.txt
	helperText string
	//go:embed idioms.txt
	idiomText string

	// helpers are declarations that programs share. Each paragraph's first name is the one that they use.
	helpers = strings.Split(strings.TrimSpace(helperText), "\n\n")
	// idioms are statements with holes; see expand.
	idioms = strings.Split(strings.TrimSpace(idiomText), "\n\n")
)

// panics each panic, with nothing else happening in the same statement.
var panics = []string{
	"panic($P)",
	`panic(fmt.Errorf("at %v: %w", $P, errBase))`,
	"panic(&failure{$I})",
	"_ = []int{1, 2}[same(2)]",
	"_ = make([]$p, 2)[same(1):same(3)]",
	"_ = 1 / same(0)",
	"_ = 1 << same(-1)",
	"var none *$p\nfmt.Println(*none)",
	"var none map[int]$p\nnone[1] = *new($p)",
	"var none func()\nnone()",
	"var none fmt.Stringer\n_ = none.String()",
	"_ = any(struct{}{}).($p)",
	"_ = any([]int{}) == any([]int{})",
	"shut := make(chan $p)\nclose(shut)\nclose(shut)",
	"defer panic(\"second\")\npanic(\"first\")",
}

func (g *generator) idiom() string {
	if g.pure {
		return ""
	}
	return "{\n" + g.expand(pick(g, idioms...)) + "\n}"
}

var hole = regexp.MustCompile(`\$(show\(.*?\)\$|\w+)`)

// expand fills the holes of an idiom. $t is any type and $p a plain one, each
// the same throughout. $T, $P and $I are expressions of those types and of int,
// and $toT and $toP places to assign to. $show(x)$ prints x, which is a $t.
// $body is a block that does not jump, return or panic.
func (g *generator) expand(idiom string) string {
	t, p := g.anyType(), g.plainType()
	defer g.scope()()
	g.inside, g.loops, g.mayPanic = nil, nil, false
	g.repeat *= 3
	return hole.ReplaceAllStringFunc(idiom, func(h string) string {
		switch h {
		case "$t":
			return t.name
		case "$p":
			return p.name
		case "$T":
			return "(" + g.expression(t, 1) + ")"
		case "$P":
			return "(" + g.expression(p, 1) + ")"
		case "$I":
			return g.varying(g.basic("int"), 1)
		case "$toT":
			return g.target(t)
		case "$toP":
			return g.target(p)
		case "$body":
			return "{" + g.body() + "}"
		}
		return g.print(h[len("$show"):len(h)-1], t)
	})
}

var (
	word         = regexp.MustCompile(`\w+\.?`)
	declaredName = regexp.MustCompile(`^\w+ \(?\s*(\w+)`)
)

func words(code string) map[string]bool {
	set := map[string]bool{}
	for _, w := range word.FindAllString(code, -1) {
		set[w], set[strings.TrimSuffix(w, ".")] = true, true
	}
	return set
}

// helpersOf returns the helpers that code needs. A helper uses only earlier ones.
func helpersOf(code string) []string {
	used := words(code)
	var needed []string
	for _, h := range slices.Backward(helpers) {
		if used[declaredName.FindStringSubmatch(h)[1]] {
			needed = append(needed, h)
			for w := range words(h) {
				used[w] = true
			}
		}
	}
	slices.Reverse(needed)
	return needed
}

func importsOf(code string) []string {
	used := words(code)
	packages := []string{"cmp", "errors", "fmt", "io", "iter", "maps", "math", "runtime", "slices", "sort", "strings", "sync"}
	return filter(packages, func(p string) bool { return used[p+"."] })
}
