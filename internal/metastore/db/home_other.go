//go:build !linux && !darwin

package db

import "os"

// homeOfFile takes a file that was moved for a copy, which is the safe mistake.
func homeOfFile(path string) (Home, error) {
	host, err := os.Hostname()
	return Home{ID: "file " + path + " on " + host}, err
}
