// Package proctree reads from Linux's /proc what a process and its children use.
// A process that ends meanwhile counts as nothing.
package proctree

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Tree holds process ids, the root's first.
type Tree []int

// Of finds a process's descendants.
func Of(root int) Tree {
	children := make(map[int][]int)
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			parent := int(number(fmt.Sprintf("/proc/%d/status", pid), "\nPPid:"))
			children[parent] = append(children[parent], pid)
		}
	}
	tree := Tree{root}
	for i := 0; i < len(tree); i++ {
		tree = append(tree, children[tree[i]]...)
	}
	return tree
}

// CPU is the time that all threads have run, in user and kernel mode.
func (t Tree) CPU() (total time.Duration) {
	for _, path := range t.glob("task/*/schedstat") {
		total += time.Duration(number(path, ""))
	}
	return total
}

// PSS is the bytes in memory, with each shared page divided among its users.
func (t Tree) PSS() (total int64) {
	for _, path := range t.glob("smaps_rollup") {
		total += number(path, "\nPss:") << 10
	}
	return total
}

// Descriptors counts the open files.
func (t Tree) Descriptors() int { return len(t.glob("fd/*")) }

func (t Tree) glob(pattern string) (paths []string) {
	for _, pid := range t {
		found, _ := filepath.Glob(fmt.Sprintf("/proc/%d/%s", pid, pattern))
		paths = append(paths, found...)
	}
	return paths
}

// number reads the one that follows a label in a file.
func number(path, label string) (n int64) {
	text, _ := os.ReadFile(path)
	if _, rest, found := strings.Cut(string(text), label); found {
		_, _ = fmt.Sscan(rest, &n)
	}
	return n
}
