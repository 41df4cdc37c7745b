package mathml

import (
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode"
)

// outline writes an element as name(children), leaving out rows and the tags of single symbols.
func outline(mathml string) string {
	mathml = regexp.MustCompile(`</?(math|mrow|mi|mo|mn|mtext|mspace)( [^>]*)?>`).ReplaceAllString(mathml, "")
	mathml = regexp.MustCompile(`</\w+>`).ReplaceAllString(mathml, ")")
	return regexp.MustCompile(`<m(\w+)[^>]*>`).ReplaceAllString(mathml, "$1(")
}

var cases = map[string]string{
	`\Delta W_1 = \eta\,W_2^\top (Y - \hat{Y})`: "Δsub(W1)=ηsubsup(W2⊤)(Y−over(Yˆ))",
	`x^23 + \frac12`:                                "sup(x2)3+frac(12)",
	`\sum_{i=1}^n \int_0^1 f'`:                      "underover(∑i=1n)subsup(∫01)f′",
	`\sqrt[3]{x} \sqrt y`:                           "root(x3)sqrt(y)",
	`\left\lVert a \right\rVert^2`:                  "sup(‖a‖2)",
	`\mathbf{W}\mathbb R\mathcal L\bm\beta`:         "𝐖ℝℒ𝜷",
	`\text{if $x<1$, a\_b}`:                         "if\u00a0x&lt;1,\u00a0a_b",
	`\begin{cases} a & b \\ c & d \\ \end{cases} e`: "{table(tr(td(a)td(b))tr(td(c)td(d)))e",
	`a &= b \\[2pt] &= c`:                           "table(tr(td(a)td(=b))tr(td()td(=c)))",
	"a % note\n \\% \\nosuch b":                     `a%error(\nosuch)b`,
	`\operatorname{tr} A \odot \tanh(x)`:            "trA⊙tanh(x)",
}

func TestConvert(t *testing.T) {
	for latex, want := range cases {
		if got := outline(Convert(latex, false)); got != want {
			t.Errorf("%s: got %s, want %s", latex, got, want)
		}
	}
}

func FuzzConvert(f *testing.F) {
	for latex := range cases {
		f.Add(latex)
	}
	f.Add(strings.Repeat(`{\frac\text{$`, 300))
	f.Fuzz(func(t *testing.T, latex string) {
		mathml := Convert(latex, true)
		if strings.ContainsFunc(latex, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' || r == unicode.ReplacementChar }) {
			return // XML cannot hold it
		}
		for d := xml.NewDecoder(strings.NewReader(mathml)); ; {
			if _, err := d.Token(); errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				t.Fatalf("%v in %s", err, mathml)
			}
		}
	})
}
