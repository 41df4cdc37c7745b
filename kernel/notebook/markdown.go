package notebook

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io/fs"
	"mime"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"rulelab/kernel/notebook/internal/mathml"
)

// These are made on first use, since a kernel never needs them.
var (
	converter = sync.OnceValue(func() goldmark.Markdown {
		return goldmark.New(
			goldmark.WithExtensions(extension.GFM),
			goldmark.WithParserOptions(parser.WithAutoHeadingID()),
			goldmark.WithRendererOptions(goldhtml.WithUnsafe()), // the sanitizer follows
		)
	})
	sanitizer = sync.OnceValue(func() *bluemonday.Policy {
		p := bluemonday.UGCPolicy()
		p.AllowDataURIImages()
		p.AllowURLSchemes("attachment")
		p.AllowAttrs("class").Matching(regexp.MustCompile(`^language-go$`)).OnElements("code")
		p.AllowAttrs("type", "checked", "disabled").OnElements("input")
		p.AllowStyles("text-align", "color", "background-color").Globally()
		p.AllowElements("kbd", "center")
		return p
	})
	// mathSpans matches code and escapes, to pass over them, and in its one group mathematics.
	mathSpans = sync.OnceValue(func() *regexp.Regexp {
		const environments = `(?:equation|align|alignat|gather|multline|eqnarray)\*?`
		return regexp.MustCompile("(?s)```.*?```|``[^\n]*?``|`[^`\n]*`|" + `\\\$|(` +
			`\$\$.+?\$\$|\$(?:\\.|[^$\\\n]|\n[^$\\\n]|\n\\.)+\$|\\\(.+?\\\)|\\\[.+?\\\]|` +
			`\\begin\{` + environments + `\}.+?\\end\{` + environments + `\})`)
	})
)

// markdown writes Markdown as Jupyter shows it: with mathematics, tables and harmless HTML.
func (p *page) markdown(source string, attachments map[string]Fields) {
	text, maths := liftMaths(source)
	var converted strings.Builder
	if err := converter().Convert([]byte(text), &converted); err != nil {
		p.plain("raw", source)
		return
	}
	p.fragment(sanitizer().Sanitize(converted.String()), func(root *html.Node) {
		maths.restore(root)
		for _, n := range slices.Collect(root.Descendants()) {
			switch {
			case n.DataAtom == atom.Img:
				p.embed(n, attachments)
			case n.DataAtom == atom.Code && attribute(n, "class").Val != "" && n.FirstChild != nil && n.FirstChild.Type == html.TextNode:
				n.FirstChild.Type, n.FirstChild.Data = html.RawNode, highlight(n.FirstChild.Data)
			}
		}
	})
}

// attribute returns an attribute of n, or an empty one that belongs to nothing.
func attribute(n *html.Node, key string) *html.Attribute {
	if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key }); i >= 0 {
		return &n.Attr[i]
	}
	return new(html.Attribute)
}

// embed puts a picture into the page. One that is not at hand becomes a link.
func (p *page) embed(img *html.Node, attachments map[string]Fields) {
	src := attribute(img, "src")
	if strings.HasPrefix(src.Val, "data:") {
		return
	}
	name, _ := url.PathUnescape(src.Val)
	var data string
	if name, attached := strings.CutPrefix(name, "attachment:"); attached {
		data, _ = pictureURL(attachments[name])
	} else if kind := mime.TypeByExtension(path.Ext(name)); p.files != nil && slices.Contains(pictureTypes, kind) {
		if file, err := fs.ReadFile(p.files, path.Clean(name)); err == nil {
			data = dataURL(kind, file)
		}
	}
	if data != "" {
		src.Val = data
		return
	}
	img.AppendChild(&html.Node{Type: html.TextNode, Data: "[picture: " + cmp.Or(attribute(img, "alt").Val, name) + "]"})
	img.Data, img.DataAtom, img.Attr = "a", atom.A, []html.Attribute{{Key: "href", Val: src.Val}}
}

// maths is the mathematics of a text. As in Jupyter, it is lifted out before
// Markdown is read, where its underscores, stars and bars would mean other things.
type maths struct {
	mark    string // a placeholder is mark, an index, and mark again
	sources []string
}

func liftMaths(source string) (string, *maths) {
	m := &maths{mark: rand.Text()}
	var text strings.Builder
	done := 0
	for _, match := range mathSpans().FindAllStringSubmatchIndex(source, -1) {
		if start, end := match[2], match[3]; start >= 0 {
			fmt.Fprintf(&text, "%s%s%d%s", source[done:start], m.mark, len(m.sources), m.mark)
			m.sources, done = append(m.sources, source[start:end]), end
		}
	}
	return text.String() + source[done:], m
}

// restore replaces the placeholders under root: with MathML in prose, and with their source elsewhere.
func (m *maths) restore(root *html.Node) {
	same := func(s string) string { return s }
	for n := range root.Descendants() {
		for i, a := range n.Attr {
			if a.Key == "id" { // a heading's, which is in lower case
				a.Val = strings.ReplaceAll(a.Val, strings.ToLower(m.mark), "")
			}
			n.Attr[i].Val = m.replace(a.Val, same, same)
		}
		switch {
		case n.Type != html.TextNode || !strings.Contains(n.Data, m.mark):
		case n.Parent.DataAtom == atom.Code || n.Parent.DataAtom == atom.Pre:
			n.Data = m.replace(n.Data, same, same)
		default:
			n.Type, n.Data = html.RawNode, m.replace(n.Data, html.EscapeString, typeset)
		}
	}
}

func (m *maths) replace(text string, prose, math func(string) string) string {
	parts := strings.Split(text, m.mark)
	for i, part := range parts {
		if n, err := strconv.Atoi(part); i%2 == 1 && err == nil && n >= 0 && n < len(m.sources) {
			parts[i] = math(m.sources[n])
		} else {
			parts[i] = prose(part)
		}
	}
	return strings.Join(parts, "")
}

// typeset returns MathML for mathematics with its delimiters.
func typeset(source string) string {
	switch inner := func(n int) string { return source[n : len(source)-n] }; source[:2] {
	case "$$", `\[`:
		return mathml.Convert(inner(2), true)
	case `\(`:
		return mathml.Convert(inner(2), false)
	case `\b`:
		return mathml.Convert(source, true)
	default:
		return mathml.Convert(inner(1), false)
	}
}
