//go:build unix

package sys

import "os"

// openNotifier gives a Flag's descriptors to Go's poller.
func openNotifier() (*Notifier, error) {
	f, err := NewFlag()
	if err != nil {
		return nil, err
	}
	n := &Notifier{read: os.NewFile(uintptr(f.read), "notifier"), fd: uintptr(f.write)}
	if f.write != f.read {
		n.write = os.NewFile(uintptr(f.write), "notifier")
	}
	return n, nil
}
