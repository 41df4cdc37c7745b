package asmgen

import "fmt"

// Transpose32 transposes 8 rows by 4 columns of float32 into 4 rows by 8. The
// functions give the address of each row of the destination and source. It
// changes vector registers 0 to 7.
func (a *Asm) Transpose32(dst, src func(row, offset int) Mem) {
	// Two rounds of interleaving transpose the 4×4 block in each 128 bits of registers 0 to 3.
	interleave := func(low, high, reg string) {
		for _, s := range [][3]int{{4, 0, 2}, {6, 1, 3}, {0, 4, 6}, {2, 5, 7}} {
			x, y := fmt.Sprintf(reg, s[1]), fmt.Sprintf(reg, s[2])
			a.op("%s %s, %s, %s", low, y, x, fmt.Sprintf(reg, s[0]))
			a.op("%s %s, %s, %s", high, y, x, fmt.Sprintf(reg, s[0]+1))
		}
	}
	if a.neon() {
		for half := range 2 {
			for row := range 4 {
				a.Load(V(row), src(4*half+row, 0))
			}
			interleave("VZIP1", "VZIP2", "V%d.S4")
			for row := range 4 {
				a.Store(dst(row, 16*half), V(row))
			}
		}
		return
	}
	for row := range 4 {
		a.op("VMOVUPS %s, X%d", a.mem(src(row, 0)), row)
		a.op("VINSERTF128 $1, %s, Y%d, Y%[2]d", a.mem(src(row+4, 0)), row)
	}
	interleave("VUNPCKLPS", "VUNPCKHPS", "Y%d")
	for row := range 4 {
		a.op("VMOVUPS Y%d, %s", row, a.mem(dst(row, 0)))
	}
}
