// Misfit is the plugin that tests use to misbehave. The model's name picks how a
// stream goes. A last line of "#misfit key=value&…" appended to the binary picks
// the rest, and makes it another version as far as the host can tell:
//
//	mode     sdk (the default), raw, relay, recovery, or a way of failing to start
//	flaw     the conformance rule that a relay breaks, or "health" for raw to answer no check
//	route    the route to offer, "misfit" by default
//	version  what Describe and the model "version" answer
//	retries  the maxRetries of its own policy
package main

import (
	"bytes"
	"cmp"
	"fmt"
	"log"
	"net/url"
	"os"
	"time"
)

func main() {
	options := trailer()
	route := cmp.Or(options.Get("route"), "misfit")
	switch options.Get("mode") {
	case "raw":
		serveRaw(route, options.Get("flaw"))
	case "relay":
		serveRelay(route, options.Get("flaw"))
	case "recovery":
		serveRecovery(options.Get("fault"), options.Get("marker"))
	case "exit":
		log.Fatal("libfoo.so is missing")
	case "silent":
		time.Sleep(time.Hour)
	case "handshake":
		fmt.Println(options.Get("line"))
		time.Sleep(time.Hour)
	default:
		serveAdapter(route, options)
	}
}

func trailer() url.Values {
	path, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	tail := make([]byte, 2048)
	if info, err := file.Stat(); err == nil {
		_, _ = file.ReadAt(tail, info.Size()-int64(len(tail)))
	}
	_, query, _ := bytes.Cut(tail, []byte("\n#misfit "))
	options, _ := url.ParseQuery(string(query))
	return options
}
