// Package md5lanes computes the MD5 sums (RFC 1321) of many short messages side by side.
// Each step of one sum waits for the last, so a sum alone leaves most of a core idle.
package md5lanes

import (
	"crypto/md5"
	"encoding/binary"
	"math/bits"
	"unsafe"
)

const (
	lanes = 16
	// longest keeps one message from holding up the other lanes for long.
	longest = 4096
)

// A vector has a word for each lane.
type vector [lanes]uint32

// Sums sets sums[i] to the sum of messages[i].
func Sums(sums [][md5.Size]byte, messages []string) {
	for len(messages) > 0 {
		group := messages[:min(lanes, len(messages))]
		if hasVectors && len(group) > 1 {
			sumGroup(sums, group)
		} else {
			for i, message := range group {
				sums[i] = sum(message)
			}
		}
		sums, messages = sums[len(group):], messages[len(group):]
	}
}

func sum(message string) [md5.Size]byte {
	return md5.Sum(unsafe.Slice(unsafe.StringData(message), len(message)))
}

var initial = func() (state [4]vector) {
	for i, word := range []uint32{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476} {
		for lane := range lanes {
			state[i][lane] = word
		}
	}
	return state
}()

// lastBlock is the index of the block that ends in the message's length.
func lastBlock(message string) int { return (len(message) + 8) / md5.BlockSize }

func sumGroup(sums [][md5.Size]byte, group []string) {
	var open uint32 // a bit for each lane that is not done
	for lane, message := range group {
		if len(message) > longest {
			sums[lane] = sum(message)
		} else {
			open |= 1 << lane
		}
	}
	state := initial
	for block := 0; open != 0; block++ {
		var words [16]vector
		var ending uint32
		for rest := open; rest != 0; rest &= rest - 1 {
			lane := bits.TrailingZeros32(rest) % lanes
			message := group[lane]
			if start := block * md5.BlockSize; start <= len(message) {
				load(&words, lane, message[start:])
			}
			if block == lastBlock(message) {
				words[14][lane], ending = 8*uint32(len(message)), ending|1<<lane
			}
		}
		mix(&state, &words)
		for open &^= ending; ending != 0; ending &= ending - 1 {
			lane := bits.TrailingZeros32(ending) % lanes
			sum := &sums[lane]
			binary.LittleEndian.PutUint64(sum[:], uint64(state[0][lane])|uint64(state[1][lane])<<32)
			binary.LittleEndian.PutUint64(sum[8:], uint64(state[2][lane])|uint64(state[3][lane])<<32)
		}
	}
}

// load puts a block of a message in a lane, and the bit that marks its end if there is room.
func load(words *[16]vector, lane int, rest string) {
	for i := range words {
		if len(rest) < 4 {
			word := uint32(0x80)
			for j := len(rest) - 1; j >= 0; j-- {
				word = word<<8 | uint32(rest[j])
			}
			words[i][lane] = word
			return
		}
		words[i][lane], rest = uint32(rest[0])|uint32(rest[1])<<8|uint32(rest[2])<<16|uint32(rest[3])<<24, rest[4:]
	}
}
