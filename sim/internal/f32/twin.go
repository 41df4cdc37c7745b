package f32

import "unsafe"

func (o operand) element(repeat, offset int) *float32 {
	return (*float32)(unsafe.Add(unsafe.Pointer(o.at), repeat*o.step+offset))
}

func (o operand) block(repeat, row int) *[Block]float32 {
	return (*[Block]float32)(unsafe.Pointer(o.element(repeat, row*o.row)))
}

// runGo is the pure-Go twin of the assembly.
func runGo(x *call) {
	if x.op == opFetch {
		return
	}
	if x.op == opTranspose {
		for i := range Block {
			for j, v := range x.a.block(0, i) {
				*x.c.element(0, 4*(j*Block+i)) = v
			}
		}
		return
	}
	for n := range x.count {
		switch {
		case x.op <= maxRows:
			for i := range x.op {
				x.productRow(n, i, x.k, x.aCol)
			}
		case x.op == opMix3:
			x.productRow(n, 0, 3, 4)
		case x.op == opMix5:
			x.productRow(n, 0, 5, 4)
		default:
			x.elementwise(x.a.block(n, 0), x.b.block(n, 0), x.c.block(n, 0), x.d.block(n, 0))
		}
	}
}

func (x *call) productRow(n, i, k, aCol int) {
	row := x.c.block(n, i)
	if x.add == 0 {
		clear(row[:])
	}
	for j := 0; j < Block; j += 8 {
		c := (*[8]float32)(row[j:])
		c0, c1, c2, c3, c4, c5, c6, c7 := c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7]
		for p := range k {
			a, b := *x.a.element(n, i*x.a.row+p*aCol), (*[8]float32)(x.b.block(n, p)[j:])
			c0, c1, c2, c3 = c0+a*b[0], c1+a*b[1], c2+a*b[2], c3+a*b[3]
			c4, c5, c6, c7 = c4+a*b[4], c5+a*b[5], c6+a*b[6], c7+a*b[7]
		}
		*c = [8]float32{c0, c1, c2, c3, c4, c5, c6, c7}
	}
}

func (x *call) elementwise(a, b, c, d *[Block]float32) {
	for i := range c {
		switch x.op {
		case opAffine:
			c[i] = max(x.s, c[i]*a[i]+b[i]+d[i])
		case opGate:
			if !(a[i] > 0) {
				c[i] = 0
			}
		case opCombine:
			c[i] = x.s*a[i] + x.t*b[i]
		case opMax:
			c[i] = max(a[i], b[i], d[i])
		case opRoute:
			if !(a[i] > b[i]) {
				d[i], c[i] = d[i]+c[i], 0
			}
		case opDot:
			c[i] += a[i] * b[i]
		case opDescend:
			d[i] = float32(x.s*d[i]+x.t*a[i]+x.tiny) - x.tiny
			c[i] -= x.u * d[i]
		}
	}
}
