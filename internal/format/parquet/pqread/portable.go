//go:build !amd64 || purego

package pqread

// Without assembly these do nothing, and leave it all to their callers.

func tryDecodeSnappy(dst, elements []byte) bool { return false }

func tryGather(dst, dict []byte, width int, indexes []int32) (done int) { return 0 }

func trySpread[T signed](slots []T, bitmap []byte, present int, kept T) bool { return false }

func tryAllBelow(indexes []int32, limit int) (done int) { return 0 }

func (v *values) tryGatherByteArrays(dict *dictionary, indexes []int32) (done int) { return 0 }

func (v *values) trySplit(plain []byte, s stretch) ([]byte, stretch) { return plain, s }
