//go:build !amd64 || purego

package md5lanes

// Without vectors every sum is crypto/md5's, and mix is not called.
const hasVectors = false

func mix(*[4]vector, *[16]vector) {}
