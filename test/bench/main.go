//go:build linux

// Command bench measures the built gateway against a reverse proxy that parses nothing.
// It runs itself as that proxy and as the provider, so that each has a process of its own.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"syscall"
)

func main() {
	bin := flag.String("bin", "bin", "the `folder` that make build filled")
	rounds := flag.Int("rounds", 5, "how many runs each median is of")
	only := flag.String("only", "", "a `regexp` for the rows to run")
	role := flag.String("role", "", "internal: provider, or the address to be a proxy for")
	flag.Parse()
	log.SetFlags(0)
	if *role != "" {
		log.Fatal(play(*role))
	}
	if err := run(*bin, *only, *rounds); err != nil {
		log.Fatal(err)
	}
}

func run(bin, only string, rounds int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	fmt.Printf("%-62s %10s %10s %10s %7s\n", "Work", "direct", "proxy", "llmhost", "ratio")
	for _, r := range rows() {
		if !wanted.MatchString(r.name) {
			continue
		}
		line, err := r.measure(ctx, bin, max(rounds, 1))
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		fmt.Printf("%-62s %s\n", r.name, line)
	}
	return nil
}
