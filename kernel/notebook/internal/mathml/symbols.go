package mathml

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// These tables hold entries of the form " name:character".
const (
	letters = " alpha:α beta:β gamma:γ delta:δ epsilon:ϵ varepsilon:ε zeta:ζ eta:η theta:θ vartheta:ϑ iota:ι kappa:κ" +
		" lambda:λ mu:μ nu:ν xi:ξ omicron:ο pi:π varpi:ϖ rho:ρ varrho:ϱ sigma:σ varsigma:ς tau:τ upsilon:υ phi:ϕ varphi:φ chi:χ" +
		" psi:ψ omega:ω Gamma:Γ Delta:Δ Theta:Θ Lambda:Λ Xi:Ξ Pi:Π Sigma:Σ Upsilon:Υ Phi:Φ Psi:Ψ Omega:Ω ell:ℓ hbar:ℏ"
	ordinary = " infty:∞ partial:∂ nabla:∇ top:⊤ intercal:⊺ bot:⊥ emptyset:∅ varnothing:∅ forall:∀ exists:∃ neg:¬ prime:′ angle:∠" +
		" degree:° dagger:† Re:ℜ Im:ℑ aleph:ℵ ldots:… dots:… cdots:⋯ vdots:⋮ ddots:⋱ checkmark:✓ square:□ triangle:△" +
		` backslash:\ %:% $:$ textdollar:$ #:# &:& _:_`
	operators = " times:× cdot:⋅ div:÷ pm:± mp:∓ ast:∗ star:⋆ circ:∘ bullet:∙ odot:⊙ oslash:⊘ otimes:⊗ oplus:⊕ ominus:⊖" +
		" cap:∩ cup:∪ setminus:∖ wedge:∧ land:∧ vee:∨ lor:∨ le:≤ leq:≤ ge:≥ geq:≥ lt:< gt:> ne:≠ neq:≠ ll:≪ gg:≫" +
		" lesssim:≲ gtrsim:≳ approx:≈ sim:∼ simeq:≃ cong:≅ equiv:≡ propto:∝ triangleq:≜ coloneqq:≔ doteq:≐ prec:≺ succ:≻" +
		" preceq:⪯ succeq:⪰ in:∈ notin:∉ ni:∋ subset:⊂ supset:⊃ subseteq:⊆ supseteq:⊇ perp:⟂ parallel:∥ mid:∣ colon::" +
		" to:→ rightarrow:→ gets:← leftarrow:← leftrightarrow:↔ Rightarrow:⇒ Leftarrow:⇐ Leftrightarrow:⇔ implies:⟹ iff:⟺" +
		" longrightarrow:⟶ longleftarrow:⟵ mapsto:↦ uparrow:↑ downarrow:↓" +
		" sum:∑ prod:∏ int:∫ iint:∬ oint:∮ bigcup:⋃ bigcap:⋂ bigoplus:⨁ bigotimes:⨂" +
		" {:{ }:} lbrace:{ rbrace:} lbrack:[ rbrack:] |:‖ Vert:‖ lVert:‖ rVert:‖ vert:| lvert:| rvert:|" +
		" langle:⟨ rangle:⟩ lfloor:⌊ rfloor:⌋ lceil:⌈ rceil:⌉"
	accents = " hat:ˆ widehat:ˆ check:ˇ tilde:˜ widetilde:˜ bar:¯ dot:˙ ddot:¨ vec:→ overrightarrow:→ breve:˘ acute:´ grave:`"
)

func lookup(table, name string) (rune, bool) {
	_, rest, found := strings.Cut(table, " "+name+":")
	r, _ := utf8.DecodeRuneInString(rest)
	return r, found
}

var (
	functions = strings.Fields(`\sin \cos \tan \cot \sec \csc \sinh \cosh \tanh \coth \arcsin \arccos \arctan \exp \log \ln \lg
		\det \dim \ker \deg \arg \gcd \Pr \min \max \sup \inf \lim \limsup \liminf \argmin \argmax \mod \bmod`)
	// withLimits have their scripts below and above.
	withLimits = strings.Fields(`\sum \prod \bigcup \bigcap \bigoplus \bigotimes \min \max \sup \inf \lim \limsup \liminf
		\argmin \argmax \underbrace \overbrace`)

	// Widths and heights, in em.
	spaces = map[string]float64{",": 0.1667, ":": 0.222, ">": 0.222, ";": 0.278, " ": 0.333, "\n": 0.333, "": 0, "quad": 1, "qquad": 2}
	sizes  = map[string]float64{"big": 1.2, "Big": 1.8, "bigg": 2.4, "Bigg": 3}
)

// A font is a range of Unicode's mathematical letters, given by its first character of each kind.
// The zero font is the usual italic.
type font struct {
	upright              bool
	latin, greek, digits rune
	// exceptions pairs letters with the older characters that the range leaves holes for.
	exceptions string
}

var fonts = map[string]font{
	"mathit":     {},
	"mathrm":     {upright: true},
	"mathbf":     {latin: '𝐀', greek: '𝚨', digits: '𝟎'},
	"boldsymbol": {latin: '𝑨', greek: '𝜜', digits: '𝟎'},
	"bm":         {latin: '𝑨', greek: '𝜜', digits: '𝟎'},
	"mathsf":     {latin: '𝖠', digits: '𝟢'},
	"mathtt":     {latin: '𝙰', digits: '𝟶'},
	"mathbb":     {latin: '𝔸', digits: '𝟘', exceptions: " C:ℂ H:ℍ N:ℕ P:ℙ Q:ℚ R:ℝ Z:ℤ"},
	"mathfrak":   {latin: '𝔄', exceptions: " C:ℭ H:ℌ I:ℑ R:ℜ Z:ℨ"},
	"mathcal":    script,
	"mathscr":    script,
}

var script = font{latin: '𝒜', exceptions: " B:ℬ E:ℰ F:ℱ H:ℋ I:ℐ L:ℒ M:ℳ R:ℛ e:ℯ g:ℊ o:ℴ"}

// restyle returns r in the font, or r itself if the font lacks it.
func (f font) restyle(r rune) rune {
	if old, ok := lookup(f.exceptions, string(r)); ok {
		return old
	}
	for _, run := range []struct{ first, last, base, offset rune }{
		{'A', 'Z', f.latin, 0}, {'a', 'z', f.latin, 26}, {'Α', 'Ω', f.greek, 0}, {'α', 'ω', f.greek, 26}, {'0', '9', f.digits, 0},
	} {
		if run.base != 0 && r >= run.first && r <= run.last {
			return run.base + run.offset + r - run.first
		}
	}
	return r
}

func (f font) identifier(r rune) string {
	if r = f.restyle(r); f.upright || unicode.Is(unicode.Greek, r) && unicode.IsUpper(r) {
		return leaf(`mi mathvariant="normal"`, string(r))
	}
	return leaf("mi", string(r))
}
