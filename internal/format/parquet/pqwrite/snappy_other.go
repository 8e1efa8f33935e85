//go:build !amd64 || purego

package pqwrite

const hasLanes = false

type laneSpace struct{}

func (*laneSpace) appendBlocks(dst, src []byte) (elements, rest []byte) { return dst, src }

func emitMatches(dst, block []byte, matches []match, origin uint16) (written, consumed int) {
	return emitMatchesPortable(dst, block, matches, origin)
}
