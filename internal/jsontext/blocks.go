package jsontext

import (
	"encoding/binary"
	"math/bits"
)

// Source code has an escape every dozen bytes, at places that no processor can predict.
// So the fast loops find all special bytes of a block first, without a branch, and then
// copy a whole block for each stretch between two of them, to be overwritten by the next.
const (
	blockBytes = 64
	// readAhead and writeAhead are how far the work on one block may reach.
	readAhead  = 2 * blockBytes
	writeAhead = 4 * blockBytes
)

// specials has a bit for each quote, backslash and control character of a block.
func specials(b *[readAhead]byte) uint64 {
	return specialsOf(b[0:]) | specialsOf(b[8:])<<8 | specialsOf(b[16:])<<16 | specialsOf(b[24:])<<24 |
		specialsOf(b[32:])<<32 | specialsOf(b[40:])<<40 | specialsOf(b[48:])<<48 | specialsOf(b[56:])<<56
}

// specialsOf looks at eight bytes. Each sum carries into a byte's high bit if the byte is plain.
func specialsOf(b []byte) uint64 {
	const ones, gather = 0x0101010101010101, 0x0002040810204081
	word := binary.LittleEndian.Uint64(b)
	low := word & (ones * 0x7f)
	plain := ((low^ones*'"')+ones*0x7f)&((low^ones*'\\')+ones*0x7f)&(low+ones*(0x80-' ')) | word
	return (ones * 0x80 &^ plain) * gather >> 56
}

// copyBlock is in parts that the compiler turns into single moves.
func copyBlock(dst, src *[blockBytes]byte) {
	*(*[16]byte)(dst[0:]) = [16]byte(src[0:])
	*(*[16]byte)(dst[16:]) = [16]byte(src[16:])
	*(*[16]byte)(dst[32:]) = [16]byte(src[32:])
	*(*[16]byte)(dst[48:]) = [16]byte(src[48:])
}

// escapeBlocks stops at a rare control character, and before the end of either slice.
func escapeBlocks(dst, src []byte) (written, read int) {
	for read+readAhead <= len(src) && written+writeAhead <= len(dst) {
		from, to := (*[readAhead]byte)(src[read:]), (*[writeAhead]byte)(dst[written:])
		r, w := 0, 0
		for found := specials(from); found != 0; found &= found - 1 {
			at := bits.TrailingZeros64(found)
			copyBlock((*[blockBytes]byte)(to[w&127:]), (*[blockBytes]byte)(from[r&63:]))
			w += at - r
			letter := escaped[from[at]]
			if letter == 0 {
				return written + w, read + at
			}
			to[w&127], to[w&127+1] = '\\', letter
			r, w = at+1, w+2
		}
		copyBlock((*[blockBytes]byte)(to[w:]), (*[blockBytes]byte)(from[r:]))
		read, written = read+blockBytes, written+w+blockBytes-r
	}
	return written, read
}

// unescapeBlocks stops at any special byte but a two-byte escape, and before the end of either slice.
func unescapeBlocks(dst, src []byte) (written, read int) {
	for read+readAhead <= len(src) && written+readAhead <= len(dst) {
		from, to := (*[readAhead]byte)(src[read:]), (*[readAhead]byte)(dst[written:])
		r, w := 0, 0
		for found := specials(from); found != 0; {
			at := bits.TrailingZeros64(found)
			copyBlock((*[blockBytes]byte)(to[w&63:]), (*[blockBytes]byte)(from[r&63:]))
			w += at - r
			c := unescaped[from[at+1]]
			if from[at] != '\\' || c == 0 {
				return written + w, read + at
			}
			to[w&63] = c
			r, w, found = at+2, w+1, found&^(3<<(at&63))
		}
		if r < blockBytes {
			copyBlock((*[blockBytes]byte)(to[w&63:]), (*[blockBytes]byte)(from[r&63:]))
			r, w = blockBytes, w+blockBytes-r
		}
		read, written = read+r, written+w
	}
	return written, read
}
