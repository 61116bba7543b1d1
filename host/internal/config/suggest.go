package config

import "strings"

// maxTypos is how many edits surely make a slip. A suggestion for a long key may be further off.
const maxTypos = 2

func (v *value) unknownKey(known ...string) error {
	if meant := closest(v.name, known, min(max(maxTypos, len(v.name)/2), 2*maxTypos)); meant != "" {
		return v.errorf("unknown key; did you mean %s?", meant)
	}
	return v.errorf("unknown key; the keys here are %s", strings.Join(known, ", "))
}

// closest returns the known key nearest to name, or "" if all are more than
// limit edits away. Case, underscores and hyphens make no difference.
func closest(name string, known []string, limit int) string {
	name = fold(name)
	best := ""
	for _, key := range known {
		if len(name) > len(key)+limit {
			continue
		}
		if d := editDistance(name, fold(key)); d <= limit {
			best, limit = key, d-1
		}
	}
	return best
}

func fold(key string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(key), "_", ""), "-", "")
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
