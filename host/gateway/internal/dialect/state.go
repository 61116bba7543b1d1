package dialect

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"github.com/llmhost/llmhost/sdk/llm"
)

// statePrefix tells our state from a provider's own, and gives the format's version.
const statePrefix = "llmhost1."

// Note is one block's replay state, with its issuer, on its way through a client.
type Note struct {
	// For is the [Anchor] of the block that it belongs to, or "" for the block that carries it.
	For string `json:"for,omitempty"`
	// Text is the carrying block's text, where the dialect cannot give that back.
	Text   string     `json:"text,omitempty"`
	Replay llm.Replay `json:"replay"`
}

// Anchor names a block by what a client sends back of it.
func Anchor(b llm.Block) string {
	if b.ToolCall != nil {
		return string(b.Kind) + ":" + b.ToolCall.ID
	}
	return string(b.Kind) + ":" + strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(b.Text))), 36)
}

// EncodeState packs notes for a dialect's opaque slot. The gateway keeps nothing itself.
func EncodeState(notes []Note) string {
	data, _ := json.Marshal(notes) // It holds only strings.
	return statePrefix + base64.RawURLEncoding.EncodeToString(data)
}

// decodeState takes state that is not ours, or is damaged, for none: its issuer is unknown.
func decodeState(state string) (notes []*Note) {
	encoded, ours := strings.CutPrefix(state, statePrefix)
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ours || err != nil {
		return nil
	}
	// One at a time, or a list of empty notes would take thirty times its size before it could be refused.
	list := json.NewDecoder(bytes.NewReader(data))
	if opening, _ := list.Token(); opening != json.Delim('[') {
		return nil
	}
	for list.More() {
		note := new(Note)
		if list.Decode(note) != nil || note.Replay == (llm.Replay{}) {
			return nil
		}
		notes = append(notes, note)
	}
	if closing, _ := list.Token(); closing != json.Delim(']') {
		return nil
	}
	return notes
}

// Restore turns the items of an assistant turn, as a client sent them back, into blocks with
// their replay state. Reasoning that only carried the state of other blocks is left out.
func Restore(items []Item) []llm.Block {
	blocks := make([]llm.Block, len(items))
	var anchored []*Note
	for i, item := range items {
		blocks[i] = item.Block
		for _, note := range decodeState(item.State) {
			if note.For != "" {
				anchored = append(anchored, note)
				continue
			}
			if blocks[i].Replay = &note.Replay; note.Text != "" {
				blocks[i].Text = note.Text
			}
		}
	}
	if len(anchored) > 0 {
		attach(blocks, anchored)
	}
	return slices.DeleteFunc(blocks, func(b llm.Block) bool { return b.Kind == llm.BlockReasoning && b.Text == "" && b.Replay == nil })
}

func attach(blocks []llm.Block, notes []*Note) {
	free := make(map[string][]int)
	for i, b := range blocks {
		anchor := Anchor(b)
		free[anchor] = append(free[anchor], i)
	}
	for _, note := range notes {
		if places := free[note.For]; len(places) > 0 {
			blocks[places[0]].Replay, free[note.For] = &note.Replay, places[1:]
		}
	}
}

// RestoreMerged is [Restore] for a dialect with one field for a turn's reasoning, and a list of states.
func RestoreMerged(reasoning string, states []string, rest []Item) []llm.Block {
	var items []Item
	textIsCarried := false
	for _, state := range states {
		item := Item{Block: llm.Block{Kind: llm.BlockReasoning}, State: state}
		for _, note := range decodeState(state) {
			textIsCarried = textIsCarried || note.Text != ""
			if note.For == "" && note.Replay.Wire == llm.WireChat && note.Text == "" {
				item.Text, reasoning = reasoning, ""
			}
		}
		items = append(items, item)
	}
	if reasoning != "" && !textIsCarried {
		items = slices.Insert(items, 0, Item{Block: llm.Block{Kind: llm.BlockReasoning, Text: reasoning}})
	}
	return Restore(append(items, rest...))
}
