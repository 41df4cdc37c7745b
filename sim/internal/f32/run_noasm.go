//go:build noasm || !(amd64 || arm64)

package f32

func run(x *call) { runGo(x) }
