package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/llmhost/llmhost/host/internal/cli/terminal"
)

// printJSON writes value as one line.
func printJSON[T any](w io.Writer, value T) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return wrote(err)
	}
	_, err := w.Write(terminal.EscapeJSON(line.Bytes()))
	return wrote(err)
}

// report collects text for people. Whatever goes in is made safe for a terminal.
type report struct{ text strings.Builder }

func (r *report) line(text string) { r.text.WriteString(terminal.Clean(text) + "\n") }

// row adds a line of cells, which are aligned with those of the rows next to it.
func (r *report) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = terminal.Line(cell)
	}
	r.line(strings.Join(cells, "\t"))
}

func (r *report) print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, r.text.String()); err != nil {
		return wrote(err)
	}
	return wrote(table.Flush())
}

// count gives "1 route" or "2 routes".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func join[S ~string](items []S) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	return strings.Join(texts, ", ")
}

// orEmpty makes a missing list [] in JSON, not null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// errorText is "" for no error.
func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
