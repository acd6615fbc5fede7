// Command fleet runs a hub and its workers as local processes.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

func main() {
	if len(os.Args) != 3 || os.Args[1] != "tool" {
		fmt.Fprintln(os.Stderr, "usage: fleet tool NAME")
		os.Exit(2)
	}
	path, err := tools.Path(context.Background(), tools.Tool(os.Args[2]))
	if err != nil {
		fmt.Fprintln(os.Stderr, "fleet:", err)
		os.Exit(1)
	}
	fmt.Println(path)
}
