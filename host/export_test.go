package host

import "time"

// LeaveWorkers lets all libraries make only count threads, until restore is called.
func LeaveWorkers(count int32) (restore func()) {
	for !workerCount.CompareAndSwap(0, mostWorkers-count) { // those of closed instances may still be ending
		time.Sleep(time.Millisecond)
	}
	return func() { workerCount.Add(count - mostWorkers) }
}
