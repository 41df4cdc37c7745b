package notebook

import (
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/net/html"
)

func export(t *testing.T, cells ...*Cell) string {
	t.Helper()
	var b strings.Builder
	files := fstest.MapFS{"my plot.png": {Data: []byte("png")}, "secret.txt": {Data: []byte("secret")}}
	if err := (&Notebook{Cells: cells}).WriteHTML(&b, "</title><script>", files); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"a $x_1 * y_2$ *b*":                "<msub><mi>y</mi><mrow><mn>2</mn></mrow></msub></mrow></math> <em>b</em>",
		"$$\na\n+ b\n$$":                   "<mi>a</mi><mo>+</mo><mi>b</mi>",
		"\\begin{align}a &= b\\end{align}": "<mtable",
		"| h |\n|--:|\n| $|x|$ |":          `<td style="text-align: right"><math`,
		"`$a$` and \\$1 or \\$2":           "<code>$a$</code> and $1 or $2",
		"$1 now\n\n$2 later":               "<p>$2 later</p>",
		"    $a<b$":                        "<code>$a&lt;b$",
		"```go\nfor x < 1\n```":            `<span class="keyword">for</span> x &lt; <span class="number">1</span>`,
		"H<sub>2</sub>":                    "H<sub>2</sub>",
		"![](my%20plot.png)":               `src="data:image/png;base64,cG5n"`,
		"![](attachment:a.png)":            `src="data:image/png;base64,YQ=="`,
		"![](secret.txt)":                  "[picture: secret.txt]",
		"![far](https://a.invalid/b.png)":  `<a href="https://a.invalid/b.png">[picture: far]</a>`,
	} {
		c := &Cell{Type: Markdown, Source: Text(source), Attachments: map[string]Fields{"a.png": {"image/png": []byte(`"YQ=="`)}}}
		if _, got, _ := strings.Cut(export(t, c), "<main>"); !strings.Contains(got, want) {
			t.Errorf("%q: got %s\nwant %s", source, got, want)
		}
	}
}

// FuzzTextStaysText puts the same text everywhere but in an HTML output, and looks for anything active.
func FuzzTextStaysText(f *testing.F) {
	for _, text := range []string{
		`</pre></code><script>alert(1)</script>`,
		`"><img src=x onerror=alert(1)>`,
		`$\text{</math><script>}$ $\<script>$ $\left<script>$ $$\begin{"><script>}$$`,
		`[a](javascript:alert(1)) <a href="$x$" title='$" onclick="a$'>b</a> <iframe src=a>`,
		"```go\n// <script>\n```\n# $\"$",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		code := &Cell{Type: Code, Source: Text(text), Outputs: []*Output{{Type: "stream", Stream: text, Text: Text(text)}, {Type: "error"}}}
		code.Outputs[1].Traceback = []string{text}
		for _, mime := range append([]string{"text/plain", "text/latex", "text/markdown", "application/json"}, pictureTypes...) {
			out := new(Output)
			out.Data.set("text/plain", text)
			out.Data.set(mime, text)
			code.Outputs = append(code.Outputs, out)
		}
		page := export(t, code, &Cell{Type: Markdown, Source: Text(text)}, &Cell{Type: Raw, Source: Text(text)})
		root, err := html.Parse(strings.NewReader(page))
		if err != nil {
			t.Skip("nested too deeply to check")
		}
		for n := range root.Descendants() {
			if n.Type == html.ElementNode && (n.Data == "script" || n.Data == "iframe") {
				t.Fatalf("found <%s> in %s", n.Data, page)
			}
			for _, a := range n.Attr {
				if strings.HasPrefix(a.Key, "on") || a.Key == "href" && strings.HasPrefix(a.Val, "javascript:") || a.Key == "src" && !strings.HasPrefix(a.Val, "data:") {
					t.Fatalf("found %s=%q", a.Key, a.Val)
				}
			}
		}
	})
}

func TestOutputs(t *testing.T) {
	counter := &Cell{Type: Code, Outputs: []*Output{{Type: "stream", Text: "1%\r50%\r100%\nend\r\n"}}}
	page := export(t, append(read(t, sample(t)).Cells, counter)...)
	for _, want := range []string{
		"<div><table><tbody><tr><td>unclosed</td></tr></tbody></table></div>",
		"\nfirst\nx &lt; y\n</pre>",
		">\n100%\nend",
		"\nPanic: oh</pre>",
		`alt="&lt;picture&gt;" width="40">`,
		"<mi>η</mi>",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}
