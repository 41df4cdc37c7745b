package kernel_test

import (
	"context"
	"log"

	"rulelab/kernel"
)

var language kernel.Interpreter

func ExampleListen() {
	connection, err := kernel.ReadConnection("connection.json")
	if err != nil {
		log.Fatal(err)
	}
	k, err := kernel.Listen(connection, kernel.Info{Name: "mine"}, language)
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := kernel.WithParent(context.Background())
	defer cancel()
	k.Serve(ctx)
}
